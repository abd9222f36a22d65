"""Writes every table and figure that the runs allow."""

import os
from collections.abc import Callable, Sequence
from inspect import signature
from pathlib import Path
from typing import Any

from graphclust.docstrings import sharing
from graphclust.errors import unknown
from graphclust.paper import curves, parameters, ranks, scatter, tables
from graphclust.paper.selection import OPTIONS_DOC, NothingToShow, Runs, read
from graphclust.paper.style import save

TABLES: dict[str, Callable[..., Any]] = {"table": tables.table, "ablation": tables.ablation}
PARTS: dict[str, Callable[..., Any]] = TABLES | {
    draw.__name__: draw
    for draw in (
        parameters.sensitivity,
        curves.convergence,
        curves.robustness,
        ranks.critical_difference,
        scatter.accuracy_against_time,
        scatter.embeddings,
    )
}
OPTIONS = {name for make in PARTS.values() for name in signature(make).parameters} - {"runs", "output"}


@sharing(OPTIONS_DOC)
def write_all(
    runs: Runs, output: str | os.PathLike[str] = "paper", only: Sequence[str] = (), **options: Any
) -> dict[str, list[Path] | str]:
    """Writes every table and figure that the runs allow.

    Parameters
    ----------
    output : str or Path
        The folder to write into.
    only : list of str
        The functions' names, if only some are wanted. It is an error if one of these cannot be made.
    **options
        Each goes to the functions that take it.

    Returns
    -------
    dict
        For each table and figure, its files, or the reason why it has none.

    Examples
    --------
    >>> list(paper.write_all("results", "paper", only=["table", "ablation"]))
    ['table', 'ablation']
    """
    only = [only] if isinstance(only, str) else only
    for what, names, known in (("table or figure", only, PARTS), ("option", options, OPTIONS)):
        for name in set(names).difference(known):
            raise unknown(what, name, known)
    records, folder = read(runs), Path(output).expanduser()
    made: dict[str, list[Path] | str] = {}
    for name in only or PARTS:
        own = {key: value for key, value in options.items() if key in signature(PARTS[name]).parameters}
        try:
            if name in TABLES:
                PARTS[name](records, folder / name, **own)
                made[name] = [folder / f"{name}.tex", *[folder / f"{name}.bib"] * (name == "table")]
            else:
                made[name] = save(PARTS[name](records, **own), folder / name)
        except NothingToShow as reason:
            if only:
                raise
            made[name] = str(reason)
    return made
