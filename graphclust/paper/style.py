"""The look that all figures share: a two-column paper's sizes, and series that differ in more than colour."""

import os
import warnings
from collections.abc import Callable
from functools import wraps
from io import BytesIO
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure

from graphclust.atomic import write_whole

COLUMN, PAGE = 3.3, 6.9  # inches
FORMATS = ("pdf", "svg", "png")
MOST_PANELS, MOST_SERIES = 12, 12
_COLOURS = ("#000000", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")  # Okabe and Ito's
_MARKERS = "os^DvPX<>*hp"
_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))
_SETTINGS: Any = {
    **dict.fromkeys(("font.size", "axes.titlesize", "figure.labelsize"), 8),
    **dict.fromkeys(("xtick.labelsize", "ytick.labelsize", "legend.fontsize"), 7),
    "font.family": ["STIXGeneral", "DejaVu Sans"],  # like Times, and shipped with matplotlib
    "mathtext.fontset": "stix",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "lines.linewidth": 1,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.usetex": False,
}


class Plot(Figure):
    """A notebook shows it without pyplot."""

    def _repr_png_(self) -> bytes:
        return _as_bytes(self, "png", 150)


def _as_bytes(figure: Figure, kind: str, dpi: int) -> bytes:
    with rc_context(_SETTINGS), BytesIO() as image:
        figure.savefig(image, format=kind, dpi=dpi)
        return image.getvalue()


def styled[**P](draw: Callable[P, Figure]) -> Callable[P, Figure]:
    """The user's own matplotlib settings stay as they are."""

    @wraps(draw)
    def in_style(*arguments: P.args, **options: P.kwargs) -> Figure:
        with rc_context(_SETTINGS):
            return draw(*arguments, **options)

    return in_style


def text(name: Any) -> str:
    """A user's name, which matplotlib would take for a formula between two dollar signs."""
    return "".join(filter(str.isprintable, str(name))).replace("$", r"\$")


def look(index: int, **changed: Any) -> dict[str, Any]:
    colour, marker, dashes = (options[index % len(options)] for options in (_COLOURS, _MARKERS, _DASHES))
    return {"color": colour, "marker": marker, "linestyle": dashes} | changed


def panels(count: int, height: float = 1.7, across: int = 4, **options: Any) -> tuple[Figure, list[Any]]:
    """One or two panels take a column, and more take the page's width."""
    down = -(-count // across)
    across = -(-count // down)
    figure = Plot((COLUMN if count <= 2 else PAGE, height * down), layout="constrained")
    found = list(figure.subplots(down, across, squeeze=False, **options).flat)
    for spare in found[count:]:
        spare.remove()
    return figure, found[:count]


def legend(figure: Figure, entries: dict[str, Any]) -> None:
    """Below the panels, in as many columns as the longest name allows."""
    width, height = figure.get_size_inches()
    across = max(1, min(len(entries), int(width / (0.55 + 0.045 * max(map(len, entries))))))
    figure.set_figheight(height + 0.05 + 0.15 * -(-len(entries) // across))
    figure.legend(entries.values(), map(text, entries), loc="outside lower center", ncols=across, handlelength=3)


def at_most(count: int, items: list[Any], what: str) -> list[Any]:
    if len(items) > count:
        warnings.warn(
            f"A figure has room for {count} of the {len(items)} {what}. Choose with models= and datasets=.",
            stacklevel=4,
        )
    return items[:count]


def save(figure: Figure, path: str | os.PathLike[str]) -> list[Path]:
    """Writes a figure to disk.

    Parameters
    ----------
    figure : Figure
        Any figure of matplotlib.
    path : str or Path
        The file. If it does not end in a format, the figure is written as PDF, SVG and PNG.

    Returns
    -------
    list of Path
        The files.

    Examples
    --------
    >>> [file.name for file in paper.save(paper.robustness("results"), "paper/robustness")]
    ['robustness.pdf', 'robustness.svg', 'robustness.png']
    """
    path = Path(path).expanduser()
    files = [path] if path.suffix[1:].lower() in FORMATS else [path.with_name(f"{path.name}.{end}") for end in FORMATS]
    for file in files:
        write_whole(file, _as_bytes(figure, file.suffix[1:].lower(), 300))
    return files
