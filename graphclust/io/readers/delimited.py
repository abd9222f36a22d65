"""Works out how a text file is written, from its first lines, and has Arrow read all of it that way."""

import re
from collections import Counter
from functools import partial

from graphclust.errors import InputError
from graphclust.io.readers.grid import MOST_COLUMNS, split
from graphclust.io.readers.options import Dialect
from graphclust.io.readers.sheet import HEAD_ROWS, Sheet
from graphclust.io.readers.source import Source
from graphclust.io.readers.wide import FEWEST_COLUMNS, WideText

SPACES = " "  # as a separator, any run of spaces and tabs
SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars"}  # of equally good ones, the first wins
SAMPLE_BYTES, MEMORY_PER_BYTE = 2**15, 12
# Numbered nodes as in `(1, 2)`, `1 -> 2` and `1: 2, 3`, or with tabs in some gaps only, as KONECT has them.
_PUNCTUATED = r"\(\d+(, ?[\d.]+)+\),?|\d+ -[->] \d+|\d+:( +\d+,?)*|\d+\t\d+(,? \d+|,\d+)+|\d+ \d+ *\t[-\d.\s]+"
_NETWORKX = r"(.+)([ ,;|\t])\{('.*)?\}"  # an edge, and its attributes as Python prints them


def read_text(source: Source, dialect: Dialect) -> Sheet | WideText:
    text = source.utf8(dialect.encoding, MEMORY_PER_BYTE)
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if dialect.skip:
        text = b"".join(text.split(b"\n", dialect.skip)[dialect.skip :])
    if text.endswith(b"\n\n") or not text.endswith(b"\n"):
        text = text.rstrip(b"\n\x1a") + b"\n"
    if not (lines := _first_lines(text)):
        raise InputError(f"{source} is empty.")
    text, said = _tidied(text, lines, source, dialect)
    lines = _first_lines(text) if said else lines
    separator = dialect.separator or _separator(lines, source)
    widths = [len(line.split() if separator == SPACES else line.split(separator)) for line in lines]
    width, text = Counter(widths).most_common(1)[0][0], _unpadded(text, separator.encode())
    if widths[0] + 1 == width == min(widths[1:]) and re.match(rb'"[^\n]*"\n"', text):
        text = b'""' + separator.encode() + text  # R quotes its rows' names, and writes no cell above them
    how = "spaces" if separator == SPACES else SEPARATORS.get(separator, repr(separator))
    as_sheet = partial(_as_sheet, source, dialect, separator, width, [f"split by {how}", *said])
    is_wide = source.role == "features" and FEWEST_COLUMNS <= width <= MOST_COLUMNS
    return WideText(str(source), text, as_sheet) if is_wide else as_sheet(text)


def _tidied(text: bytes, lines: list[str], source: Source, dialect: Dialect) -> tuple[bytes, list[str]]:
    """The text without what most of its lines have beside their cells, and a note on that."""

    def most(pattern: str) -> list[re.Match[str]]:
        found = [match for line in lines if (match := re.fullmatch(pattern, line))]
        return found if 2 * len(found) > len(lines) else []

    if dialect.separator != ";" and most(r"[^;]*;+\s*") and not any(";" in line.rstrip("; \t") for line in lines):
        return re.sub(rb";+[ \t]*\n", b"\n", text), ["the ; that ends each line dropped"]
    if source.role != "edges":
        return text, []
    if not dialect.separator and most(_PUNCTUATED):
        text = text.translate(bytes.maketrans(b"(),:\t", b"     ")).replace(b"->", b" ").replace(b"--", b" ")
        return text, ["the punctuation between numbers dropped"]
    if not (edges := most(_NETWORKX)) or not re.search(r" \d+$|\}$", lines[0]):  # a header names the columns
        return text, []
    for edge in (edge for edge in edges if len(edge[1].split(edge[2].strip() or None)) != 2 and edge[2] != "\t"):
        raise InputError(f"{source}: {edge[0][:60]!r} is not two ids and their attributes. Write its edges with tabs.")
    text = re.sub(rb"\{.*'weight': (?:np\.\w+\()?([^,)}]+).*\}\n", rb"\1\n", text)
    text = re.sub(rb"\{.*\}\n", b"1\n" if re.search(rb"[^}\n]\n", text) else b"\n", text)
    return text, ["only weight taken from NetworkX's attributes"]


def _as_sheet(source: Source, dialect: Dialect, separator: str, width: int, said: list[str], text: bytes) -> Sheet:
    """Where quotes join lines that would each be a whole row, they are more likely stray than meant."""
    quotes = dialect.quotes is not False and b'"' in text
    grid = split(text, separator, quotes, width)
    if quotes and (joined := text.count(b"\n") - len(grid.lengths)):
        plain = split(text, separator, False, width)
        fits = plain.lengths[plain.used > 0] == width
        doubtful = dialect.quotes is None and width > 1 and bool(fits.any() and fits[fits.argmax() :].all())
        if doubtful and joined > 2:
            grid, said = plain, [*said, f"quotes read as text, since they would join {joined + 1:,} whole rows"]
        else:
            _check_quotes(source, text.decode(), separator, width, dialect, doubtful)
            said = [*said, f"{joined:,} line breaks inside quoted cells"]
    return Sheet(str(source), grid, dialect, said, separator)


def _first_lines(text: bytes) -> list[str]:
    """Without comments, and with a letter for quoted text, which may be cut off here or hold any separator."""
    end = SAMPLE_BYTES
    for _ in range(3):
        end = text.find(b"\n", end) + 1 or len(text)
    sample = re.sub(r'(?<![^\s,;|])"[^"]*(?:""[^"]*)*"', "x", text[:end].decode())
    lines = [line.strip(" ") for line in sample.split("\n") if line.strip()]
    return [line for line in lines if line[0] not in "#%"][:HEAD_ROWS] or lines[-HEAD_ROWS:]


def _separator(lines: list[str], source: Source) -> str:
    """The mark that splits the most lines alike."""

    def evenness(mark: str) -> tuple[int, int]:
        counts = Counter(line.count(mark) for line in lines if mark in line)
        return max((alike, count) for count, alike in counts.items())

    lists_members = source.role == "hyperedges"  # where lines of one member have no separator
    fewest = min(len(lines) / 2, 2 if lists_members else len(lines))
    marks = [mark for mark in SEPARATORS if sum(mark in line for line in lines) >= fewest]
    if not marks:
        phrases = len({len(line.split()) for line in lines[-3:] + lines[:1]}) > 1
        one_column = phrases and source.suffix in (".csv", ".tsv") and "edges" not in source.role
        class_names = source.role == "labels" and len(set(lines)) < 0.8 * len(lines)
        return "\t" if one_column or class_names else SPACES
    found = max(marks, key=evenness)
    rivals = (r";", r"\t", r"^\S+ +\S+ +\d+,\d+$") if found == "," else ()
    if any(all(re.search(rival, line) for line in lines) for rival in rivals):
        raise InputError(f"{source}: {lines[0][:60]!r} can be split in two ways. Set separator.")
    return found


def _unpadded(text: bytes, separator: bytes) -> bytes:
    """Arrow takes one character for a separator, and a quote only at the very start of a cell."""
    if separator == SPACES.encode():
        text = text.replace(b"\t", b" ").lstrip(b" ")
        while b"  " in text:
            text = text.replace(b"  ", b" ")
        return text.replace(b" \n", b"\n").replace(b"\n ", b"\n")
    padded = rb'(?<![^%s\n]) *("[^"]*(?:""[^"]*)*")' % re.escape(separator)
    return re.sub(padded, rb"\1", text) if b'"' in text and separator + b' "' in text else text


def _check_quotes(source: Source, text: str, separator: str, width: int, dialect: Dialect, doubtful: bool) -> None:
    """Where quotes join lines, each must close at the end of a cell, and the lines must not look like rows."""
    end = rf"[{re.escape(separator)}\n]"
    quoted = re.finditer(rf'(?<![^{end[1:]})"(?:[^"]++|"")*+("(?= *{end}))?', text)
    for cell in (cell for cell in quoted if "\n" in cell[0]):
        inner = cell[0].split("\n")[1:-1]
        rows = sum(line.count(separator) == width - 1 for line in inner if line)
        swallows = dialect.quotes is None and rows > max(2 if width > 1 else 20, 0.8 * len(inner))
        if cell[1] and not (doubtful or swallows):
            continue
        line = (dialect.skip or 0) + text.count("\n", 0, cell.start()) + 1
        fault = (
            "may begin a cell of several lines, or be plain text. Set quotes=true or quotes=false"
            if cell[1]
            else "is not closed at the end of a cell. Correct it, or set quotes=false to read quotes as text"
        )
        raise InputError(f"{source}, row {line}: the quote in {cell[0][:40]!r} {fault}.")
