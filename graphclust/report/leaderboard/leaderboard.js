// Sorting, filtering and the plot. Names come from users, so they only ever go into textContent.
const [filter, dataset, plot, legend] = ["filter", "dataset", "plot", "legend"].map((id) => document.getElementById(id));
const points = JSON.parse(document.getElementById("points").textContent);
const models = [...new Set(points.map((point) => point.model))].sort();
const datasets = [...dataset.options].map((option) => option.value);
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#888888"];
const SHAPES = ["M-5,0a5,5 0 1,0 10,0a5,5 0 1,0 -10,0", "M-4.5,-4.5h9v9h-9z", "M0,-6l6,10h-12z", "M0,-6l6,6l-6,6l-6,-6z", "M0,6l6,-10h-12z", "M-2,-6h4v4h4v4h-4v4h-4v-4h-4v-4h4z"];
const AREA = { left: 56, right: 880, top: 14, bottom: 356 };

function sortBy(heading) {
  const isText = heading.classList.contains("text");
  const lowFirst = isText || /rank|seconds|MB|conductance|error/.test(heading.textContent);
  const current = heading.getAttribute("aria-sort");
  const ascending = current ? current === "descending" : lowFirst;
  for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  const body = heading.closest("table").tBodies[0];
  const sign = ascending ? 1 : -1;
  const rows = [...body.rows].sort((first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
    if (isText) return sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
    // Missing and failed cells stay last in both directions.
    return !a.dataset.value - !b.dataset.value || sign * (a.dataset.value - b.dataset.value) || 0;
  });
  for (const row of rows) body.append(row);
}

const wantsName = (name) => name.toLowerCase().includes(filter.value.toLowerCase());
const wantsDataset = (name) => !dataset.value || name === dataset.value;

function filterTable(table) {
  const header = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
  if (header[0] !== "model") return;
  if (dataset.value && header.includes(dataset.value)) table.closest("details")?.setAttribute("open", "");
  const isLong = header[2] === "dataset";
  const hidden = header.map((name, index) => !isLong && index > 1 && datasets.includes(name) && !wantsDataset(name));
  for (const row of table.rows) {
    if (!isLong) hidden.forEach((hide, index) => (row.cells[index].hidden = hide));
    const wanted = wantsName(row.cells[0].textContent) && (!isLong || wantsDataset(row.cells[2].textContent));
    row.hidden = row.rowIndex > 0 && !wanted;
  }
}

function draw(parent, tag, attributes, text = "") {
  const element = document.createElementNS(plot.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent.appendChild(element);
}

function marker(parent, model, x, y, filled) {
  const index = models.indexOf(model);
  const colour = COLOURS[index % COLOURS.length];
  const d = SHAPES[Math.floor(index / COLOURS.length) % SHAPES.length];
  const fill = filled ? colour : "transparent";
  return draw(parent, "path", { d, transform: `translate(${x} ${y})`, stroke: colour, fill, opacity: 0.85 });
}

const logTime = (point) => Math.log10(Math.max(point.seconds, 1e-4));
const extent = (values) => values.reduce(([low, high], x) => [Math.min(low, x), Math.max(high, x)], [Infinity, -Infinity]);

// One point for each configuration that ran on as many datasets as any did.
function means() {
  const lines = new Map();
  for (const point of points) lines.set(point.name, [...(lines.get(point.name) ?? []), point]);
  const most = Math.max(...[...lines.values()].map((line) => line.length));
  const mean = (line, value) => line.reduce((sum, point) => sum + value(point), 0) / most;
  return [...lines.values()].filter((line) => line.length === most).map((line) => ({
    ...line[0],
    dataset: `${most} datasets`,
    score: mean(line, (point) => point.score),
    seconds: 10 ** mean(line, logTime),
  }));
}

function nameFrontier(shown, x, y) {
  let best = -Infinity;
  for (const point of shown.filter((point) => point.competes).sort((a, b) => a.seconds - b.seconds)) {
    if (point.score > best) draw(plot, "text", { x: x(logTime(point)) - 8, y: y(point.score) - 3, "text-anchor": "end" }, point.name);
    best = Math.max(best, point.score);
  }
}

function drawPlot() {
  plot.replaceChildren();
  legend.replaceChildren();
  const averaged = plot.dataset.means && !dataset.value;
  const shown = (averaged ? means() : points).filter((point) => wantsName(point.name) && wantsDataset(point.dataset));
  if (!shown.length) return draw(plot, "text", { x: AREA.left, y: 30 }, "Nothing to plot.");
  const [fastest, slowest] = extent(shown.map(logTime));
  const [left, right] = [Math.floor(fastest), Math.floor(slowest) + 1];
  const [worst, best] = extent(shown.map((point) => point.score));
  const span = best - worst || Math.abs(best) / 10 || 1;
  const power = 10 ** Math.floor(Math.log10(span));
  const step = power * (span / power > 5 ? 1 : 0.5);
  const [low, high] = [Math.ceil(worst / step) - 1, Math.floor(best / step) + 1];
  const x = (log) => AREA.left + ((log - left) / (right - left)) * (AREA.right - AREA.left);
  const y = (score) => AREA.bottom - ((score / step - low) / (high - low)) * (AREA.bottom - AREA.top);
  const label = (number) => Number(number.toPrecision(6));

  for (let log = left; log <= right; log++) {
    draw(plot, "line", { x1: x(log), x2: x(log), y1: AREA.top, y2: AREA.bottom });
    draw(plot, "text", { x: x(log), y: AREA.bottom + 18, "text-anchor": "middle" }, label(10 ** log));
  }
  for (let tick = low; tick <= high; tick++) {
    draw(plot, "line", { x1: AREA.left, x2: AREA.right, y1: y(tick * step), y2: y(tick * step) });
    draw(plot, "text", { x: AREA.left - 6, y: y(tick * step) + 4, "text-anchor": "end" }, label(tick * step));
  }
  draw(plot, "text", { x: 468, y: 394, "text-anchor": "middle" }, "seconds to fit");
  draw(plot, "text", { transform: "translate(12 185) rotate(-90)", "text-anchor": "middle" }, plot.dataset.axis);
  for (const point of shown) {
    const tip = `${point.name} on ${point.dataset}: ${point.score.toPrecision(3)} in ${point.seconds.toFixed(2)} s`;
    draw(marker(plot, point.model, x(logTime(point)), y(point.score), point.competes), "title", {}, tip);
  }
  if (averaged) nameFrontier(shown, x, y);
  for (const model of [...new Set(shown.map((point) => point.model))].sort()) {
    const entry = legend.appendChild(document.createElement("span"));
    marker(draw(entry, "svg", { viewBox: "-7 -7 14 14", style: "width: 12px" }), model, 0, 0, true);
    entry.append(` ${model}`);
  }
}

function update() {
  document.querySelectorAll("table").forEach(filterTable);
  drawPlot();
}

for (const heading of document.querySelectorAll("th")) heading.addEventListener("click", () => sortBy(heading));
for (const control of [filter, dataset]) {
  for (const event of ["input", "change"]) control.addEventListener(event, update);
}
update();
