"""BibTeX for the methods and datasets of a table."""

import csv
import re
import unicodedata
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from graphclust.experiments.job import Record
from graphclust.models.registry import BUILT_IN, recipe_of
from graphclust.report.leaderboard.latex import escape
from graphclust.report.leaderboard.rows import Row

# "Authors. Title. Venue Year." A full stop after an initial ends nothing.
_CITATION = re.compile(
    r"(?P<authors>.+?(?<!\b[A-Z]))\. (?P<title>.+?)(?:\.|(?<=\?)) (?:(?P<venue>[^.]+) )?(?P<year>\d{4})\.?"
)
_KEY = re.compile(r"@\w+\s*\{\s*([^\s,{}]+)\s*,")
_JOURNAL = re.compile(
    "Journal|Transactions|Magazine|Reports|Forum|Nature|Science|Physica|Ecology|PLOS|PNAS|JMLR|TKDE|TNNLS"
    "|^(Cell|Information Retrieval|Machine Learning|Pattern Recognition)$"
)


def references_of(record: Record) -> list[str]:
    """Early records of format 1 do not hold their model's citation."""
    known = "citation" not in record and record["model"] in BUILT_IN
    citation = recipe_of(record["model"]).model_class.citation if known else record.get("citation")
    return [as_entry(citation)] if citation else []


def keys_of(entries: Iterable[str]) -> str:
    return ",".join(key for entry in entries for key in _KEY.findall(entry))


def bibliography(rows: list[Row]) -> str:
    """A comment above the entries says which dataset has which keys."""
    records = [row.counted[0].record for row in rows]
    methods = [
        entry for record in {record["model"]: record for record in records}.values() for entry in references_of(record)
    ]
    loaded = sorted(
        {record.get("config", {}).get("dataset", record["dataset"]) for record in records} & _of_datasets().keys()
    )
    notes = "".join(f"% {name}: \\cite{{{keys_of(_of_datasets()[name])}}}\n" for name in loaded)
    entries = {
        keys_of([entry]): entry for entry in methods + [entry for name in loaded for entry in _of_datasets()[name]]
    }
    return "\n".join([*[notes] * bool(notes), *entries.values()])


@cache
def _of_datasets() -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    with Path(__file__).with_name("references.csv").open(encoding="utf-8") as table:
        for line in csv.DictReader(table):
            for name in line["datasets"].split():
                found.setdefault(name, []).append(as_entry(line["citation"]))
    return found


def as_entry(citation: str) -> str:
    """A citation that is BibTeX already stays as it is, and one of no known form becomes a note."""
    if _KEY.match(citation := citation.strip()):
        return f"{citation}\n"
    if not (parts := _CITATION.fullmatch(citation)):
        key = _letters(citation)[:24]
        return _entry("misc", key, {"key": key, "note": _text(citation)})
    authors = parts["authors"].replace(" et al", ", others").split(", ")
    word = next((word for word in re.findall(r"\w+", parts["title"]) if len(word) > 3), "")
    key = _letters(authors[0].split()[-1] + parts["year"] + word)
    venue = parts["venue"] or ""
    kind, place = ("article", "journal") if _JOURNAL.search(venue) else ("inproceedings", "booktitle")
    kind, place = (kind, place) if venue and not venue.startswith("UCI") else ("misc", "howpublished")
    # The inner braces keep the title's capitals.
    fields = {"author": " and ".join(map(_text, authors)), "title": f"{{{_text(parts['title'])}}}"}
    return _entry(kind, key, fields | {place: _text(venue), "year": parts["year"]})


def _entry(kind: str, key: str, fields: dict[str, str]) -> str:
    lines = ",\n".join(f"  {name} = {{{value}}}" for name, value in fields.items() if value)
    return f"@{kind}{{{key},\n{lines}\n}}\n"


def _text(text: str) -> str:
    """BibTeX counts braces even after a backslash."""
    return escape(text.replace("{", "(").replace("}", ")"))


def _letters(text: str) -> str:
    return re.sub("[^a-z0-9]", "", unicodedata.normalize("NFKD", text).lower()) or "reference"
