"""Published figures, to stand beside ours."""

import csv
from dataclasses import dataclass, fields
from pathlib import Path

from graphclust.errors import InputError
from graphclust.report.leaderboard.rows import Row

BUILT_IN = Path(__file__).with_name("published.csv")
TOLERANCE = 0.02  # of ACC


@dataclass(frozen=True)
class Figure:
    model: str
    dataset: str
    acc: float | None
    nmi: float | None
    source: str
    protocol: str

    def describes(self, row: Row) -> bool:
        return row.is_preset and (row.model, row.dataset) == (self.model, self.dataset)

    def verdict(self, row: Row) -> str:
        """Like is compared with like: our final answer with a final answer, and otherwise our best epoch."""
        is_final = self.protocol.startswith(("label-free", "semi-supervised"))
        ours = row.measures.get("acc" if is_final else "oracle_acc")
        if self.acc is None or ours is None:
            return ""
        return "reproduced" if ours.mean >= self.acc - TOLERANCE else "not reproduced"


def figures_for(rows: list[Row], published: bool | str, run_or_not: bool = False) -> list[Figure]:
    """The built-in figures of the presets in `rows` (or all), or a user's figures for any method on their datasets."""
    if isinstance(published, str):
        datasets = {row.dataset for row in rows}
        return [figure for figure in _read(Path(published).expanduser()) if figure.dataset in datasets]
    return [figure for figure in _read(BUILT_IN) if published and (run_or_not or any(map(figure.describes, rows)))]


def _read(file: Path) -> list[Figure]:
    columns = [field.name for field in fields(Figure)]
    figures = []
    with file.open(encoding="utf-8-sig", errors="replace", newline="") as text:
        table = csv.DictReader(text, restval="")
        if not set(columns) <= set(table.fieldnames or ()):
            raise InputError(f"{file} needs the comma-separated columns {', '.join(columns)}.")
        for line in table:
            acc, nmi = (_fraction(line[name], f"{file}, line {table.line_num}: {name}") for name in ("acc", "nmi"))
            figures.append(Figure(line["model"], line["dataset"], acc, nmi, line["source"], line["protocol"]))
    return figures


def _fraction(text: str, place: str) -> float | None:
    if not text:
        return None
    if not text.replace(".", "", 1).isdecimal() or float(text) > 1:
        raise InputError(f"{place} must be a fraction from 0 to 1, not {text!r}.")
    return float(text)
