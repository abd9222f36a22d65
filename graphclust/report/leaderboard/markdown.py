"""Tables as Markdown."""

import re

from graphclust.report.leaderboard.tables import Cell, Table


def to_markdown(tables: list[Table]) -> str:
    return "\n".join(map(_table, tables))


def _table(table: Table) -> str:
    rule = ["---" if index < table.text_columns else "--:" for index in range(len(table.header))]
    lines = [list(map(_escape, table.header)), rule, *(list(map(_cell, line)) for line in table.lines)]
    grid = "\n".join(f"| {' | '.join(line)} |" for line in lines)
    return "\n\n".join([f"### {table.title}", grid, *map(_escape, table.notes)]) + "\n"


def _cell(cell: Cell) -> str:
    text = _escape(cell.text)
    return (f"**{text}**" if cell.bold else text) + _escape(cell.marks)


def _escape(text: str) -> str:
    text = " ".join(text.split()).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    # An underscore inside a word means nothing to Markdown, and model names are full of them.
    return re.sub(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
