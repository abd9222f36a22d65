// Finds items by any part of their name or id. Users' text only ever goes into textContent.
const { items, clusters } = JSON.parse(document.getElementById("items").textContent);
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const box = document.getElementById("query");
const list = document.getElementById("found");
const status = document.getElementById("status");
const SHOWN = 20;
let keys;

function search() {
  keys ??= items.map(([name]) => plain(name));
  const query = plain(box.value).trim();
  const words = query.split(/\s+/);
  const exact = (at) => keys[at] === query || keys[at].endsWith(`(${query})`);
  const hits = query ? [...keys.keys()].filter((at) => words.every((word) => keys[at].includes(word))) : [];
  const first = [...hits.filter(exact), ...hits.filter((at) => !exact(at))].slice(0, SHOWN);
  list.replaceChildren(...first.map((at) => {
    const [name, cluster, confidence, strangeness] = items[at];
    const row = document.createElement("li");
    const link = Object.assign(document.createElement("a"), {
      href: `#cluster-${cluster}`,
      textContent: `${cluster}: ${clusters[cluster]}`,
    });
    const item = Object.assign(document.createElement("bdi"), { textContent: name });
    row.append(item, " is in ", link, `, with confidence ${confidence}% and outlier score ${strangeness}.`);
    return row;
  }));
  const more = hits.length > SHOWN ? ` The first ${SHOWN} are shown.` : "";
  status.textContent = query ? `${hits.length.toLocaleString("en")} found.${more}` : "";
}

box.addEventListener("input", search);
document.getElementById("search").hidden = false;
