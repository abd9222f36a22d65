"""Tables as LaTeX, to be `\\input` in a document that loads booktabs."""

import unicodedata
from collections.abc import Iterator
from dataclasses import replace

from graphclust.report.leaderboard.tables import Cell, Table

# What fits on a page of the article class at \footnotesize.
PAGE_LINES, PAGE_LETTERS, WRAP_LETTERS = 36, 82, 28
# LaTeX holds back only so many floats.
TABLES_BETWEEN_FLUSHES = 12

_SPECIAL = {letter: rf"\{letter}" for letter in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\texttt{\char18}",
    # In braces, so that none reads as an argument of the \\ before it.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "±": r"$\pm$",
    "–": "--",
    "†": r"$^\dagger$",
    "‡": r"$^\ddagger$",
}
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau phi chi psi omega"
_SYMBOLS = f"{_GREEK} Gamma Delta Theta Lambda Sigma Phi Omega le ge times to".split()
_SPECIAL |= {sign: f"$\\{name}$" for sign, name in zip("αβγδεζηθικλμνξπρστφχψωΓΔΘΛΣΦΩ≤≥×→", _SYMBOLS, strict=True)}
_ACCENTS = set("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327")


def to_latex(tables: list[Table]) -> str:
    parts = ["% Needs \\usepackage{booktabs}.\n"]
    for count, page in enumerate((page for table in tables for page in _pages(table)), 1):
        parts.append(_table(page) + "\\clearpage\n" * (count % TABLES_BETWEEN_FLUSHES == 0))
    return "\n".join(parts)


def _widths(table: Table) -> list[int]:
    columns = zip(table.header, *([cell.text + cell.marks for cell in line] for line in table.lines), strict=True)
    return [max(map(len, column)) for column in columns]


def _pages(table: Table) -> Iterator[Table]:
    """The table in parts that fit a page, each of which repeats the text columns."""
    widths = [min(width, WRAP_LETTERS) + 1 for width in _widths(table)]
    names = list(range(table.text_columns))
    parts = [names]
    for column in range(table.text_columns, len(widths)):
        if parts[-1] != names and sum(widths[index] for index in [*parts[-1], column]) > PAGE_LETTERS:
            parts.append(names)
        parts[-1] = [*parts[-1], column]
    height = PAGE_LINES // max(1, -(-max(_widths(table)) // WRAP_LETTERS)) or 1
    for part in parts:
        for first in range(0, len(table.lines), height):
            lines = [[line[index] for index in part] for line in table.lines[first : first + height]]
            yield replace(table, header=[table.header[index] for index in part], lines=lines)


def _table(table: Table) -> str:
    columns = "l" * table.text_columns + "r" * (len(table.header) - table.text_columns)

    def line(cells: list[Cell]) -> str:
        return " & ".join(map(_cell, cells)) + r" \\"

    return "\n".join(
        [
            r"\begin{table}[htbp]",
            r"\centering\footnotesize\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{escape(' '.join([f'{table.title}.', *table.notes]))}}}",
            r"\smallskip",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\toprule",
            line(list(map(Cell, table.header))),
            r"\midrule",
            *map(line, table.lines),
            r"\bottomrule",
            r"\end{tabular}",
            "\\end{table}\n",
        ]
    )


def _cell(cell: Cell) -> str:
    text = escape(cell.text)
    text = (rf"\textbf{{{text}}}" if cell.bold else text) + escape(cell.marks)
    if len(cell.text) > WRAP_LETTERS:
        return rf"\parbox[t]{{{WRAP_LETTERS / 2}em}}{{\raggedright {text}\strut}}"
    return text


def escape(text: str) -> str:
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    return "".join(_SPECIAL.get(letter) or _letter(letter) for letter in text.replace("--", "-\0-"))


def _letter(letter: str) -> str:
    """pdflatex stops at a letter that it has no glyph for, so such a one is shown as its code point."""
    if letter == "\0":  # keeps two hyphens from joining into a dash
        return "{}"
    base, *accents = list(unicodedata.normalize("NFD", letter))
    latin = letter < "\u0180" and base.isascii() and base.isprintable() and set(accents) <= _ACCENTS
    return letter if latin or letter in "ßøØæÆœŒłŁ" else f"{{[}}U+{ord(letter):04X}{{]}}"
