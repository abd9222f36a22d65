"""Completes docstrings in scikit-learn's form, so that each description, type and default is written once."""

import re
from collections.abc import Callable, Mapping
from inspect import cleandoc, signature
from textwrap import fill
from typing import Any, NamedTuple

ORDER = ("Parameters", "Returns", "Attributes", "References", "Examples")
WIDTH = 100


class Entry(NamedTuple):
    """One parameter or attribute."""

    kind: str
    text: str


def sections(doc: str | None) -> dict[str, str]:
    """Each section's text by its title. The opening has the title ""."""
    parts = ["", *re.split(r"^(\w[\w ]*)\n-{3,}\n", cleandoc(doc or ""), flags=re.MULTILINE)]
    return {title: text.strip("\n") for title, text in zip(parts[::2], parts[1::2], strict=True)}


def entries(doc: str | None, title: str = "Parameters") -> dict[str, Entry]:
    """The entries of one section, by name."""
    found = re.findall(r"^(\S.*?)(?: ?: (.*))?$((?:\n+ .*)*)", sections(doc).get(title, ""), re.MULTILINE)
    return {name: Entry(kind, " ".join(text.split())) for name, kind, text in found}


def completed(target: Any, *others: str | None, kinds: Mapping[str, str] = {}, **missing: str) -> str:
    """The docstring of `target`, with its defaults, and with the parameters and attributes that `others` describe.

    `kinds` gives keyword parameters their types and their order, and `missing` the sections that it may lack.
    """
    docs, taken = (target.__doc__, *others), signature(target).parameters
    known, attributes = (_first_of_each(docs, title) for title in ("Parameters", "Attributes"))
    first = [name for name, parameter in taken.items() if parameter.kind == parameter.POSITIONAL_OR_KEYWORD]
    parameters = {}
    for parameter in (taken[name] for name in (*first, *kinds, *taken) if name in taken):
        name = "**" * (parameter.kind == parameter.VAR_KEYWORD) + parameter.name
        kind, text = known.get(name, ("", ""))
        default = repr(parameter.default)
        default = "" if default.startswith(("<", "(<")) else f"default={default}"  # none, or no plain value
        parameters[name] = Entry(
            ", ".join(filter(None, [kinds.get(name) or kind.partition(", default=")[0], default])), text
        )
    parts = missing | sections(target.__doc__)
    parts |= {"Parameters": _written(parameters), "Attributes": _written(attributes)}
    titled = (
        f"{title}\n{'-' * len(title)}\n{parts[title]}"
        for title in dict.fromkeys([*ORDER, *parts])
        if title and parts.get(title)
    )
    return "\n\n".join([parts[""], *titled]) + "\n"


def sharing[Target: Callable[..., Any]](*others: str | None) -> Callable[[Target], Target]:
    """A decorator that makes a function's or class's docstring `completed` from these."""

    def complete(target: Target) -> Target:
        target.__doc__ = completed(target, *others)
        return target

    return complete


def _first_of_each(docs: tuple[str | None, ...], title: str) -> dict[str, Entry]:
    found: dict[str, Entry] = {}
    for doc in docs:
        found |= {name: entry for name, entry in entries(doc, title).items() if name not in found}
    return found


def _written(described: Mapping[str, Entry]) -> str:
    lines = []
    for name, (kind, text) in described.items():
        lines += [
            f"{name} : {kind}" if kind else name,
            fill(text, WIDTH, initial_indent="    ", subsequent_indent="    "),
        ]
    return "\n".join(filter(None, lines))
