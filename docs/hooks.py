"""MkDocs' hooks, which put the docstrings and the pages at the top of the repository into the site."""

import re
import sys
from inspect import isclass, isfunction, signature
from pathlib import Path
from pkgutil import resolve_name

from mkdocs.structure.files import File

from graphclust.docstrings import completed, entries, sections
from graphclust.models.base import Clusterer
from graphclust.models.registry import BUILT_IN, recipe_of

ROOT = Path(__file__).parents[1]
TOP_PAGES = ("README.md", "CHANGELOG.md", "CONTRIBUTING.md")
MODELS = sorted(name for name in BUILT_IN if not name.endswith("_paper"))
METHOD = r"\(\.\./graphclust/methods/[\w/]+\.py\)"


def on_config(config):
    section = next(entry["Models"] for entry in config.nav if isinstance(entry, dict) and "Models" in entry)
    section[:] = [f"models/{name}.md" for name in MODELS]


def on_files(files, config):
    for name in TOP_PAGES:
        text = (ROOT / name).read_text(encoding="utf-8").replace("](docs/", "](")
        files.append(File.generated(config, name, content=text))
    for name in MODELS:
        files.append(File.generated(config, f"models/{name}.md", content=model_page(name)))
    files.append(File.generated(config, "CITATION.cff", abs_src_path=str(ROOT / "CITATION.cff")))


def on_page_markdown(markdown, **_):
    """In the repository, a method's equations and parameters are behind links to its file. Here they are shown."""
    markdown = re.sub(rf"^\[The equations of `(\w+)`\]{METHOD}.*$", lambda m: equations(m[1]), markdown, flags=re.M)
    markdown = re.sub(rf"(\[`(\w+)`\]){METHOD}", r"\1(models/\2.md)", markdown)
    markdown = re.sub(r"\]\(\.\./([A-Z]+\.md)", r"](\1", markdown)
    return re.sub(r"^- `(graphclust[\w.]+)`$", lambda m: reference(m[1]), markdown, flags=re.M)


def equations(name):
    """A method's file begins with its title and its equations."""
    body = sys.modules[recipe_of(name).model_class.__module__].__doc__.partition("\n")[2].strip("\n")
    return f"```text\n{body}\n```" if body else ""


def model_page(name):
    names = [other for other in (name, f"{name}_paper") if other in BUILT_IN]
    models = [recipe_of(other).create(other) for other in names]
    doc, parts = models[0].__doc__, sections(models[0].__doc__)
    rows = [["parameter", *(f"`{other}`" for other in names), "meaning"], ["---"] * (len(names) + 2)]
    for parameter, (kind, text) in entries(doc).items():
        values = [model.get_params() for model in models]
        cells = [f"`{own[parameter]!r}`" if parameter in own else "no effect" for own in values]
        rows.append([f"`{parameter}`", *cells, f"{text} It takes {kind.partition(', default=')[0]}."])
    shared = entries(Clusterer.__doc__, "Attributes")
    own = {key: entry for key, entry in entries(doc, "Attributes").items() if key not in shared}
    blocks = [
        f"# {name}",
        parts[""],
        parts.get("References", ""),
        equations(name),
        "## Parameters",
        "\n".join(f"| {' | '.join(row)} |" for row in rows),
        "## After fitting",
        f"It has all that [every `Clusterer`](../reference.md#clusterer) has{', and these' * bool(own)}.",
        listed(own),
        *methods(type(models[0])),
        "## Example",
        f"```pycon\n{parts['Examples']}\n```",
    ]
    return "\n\n".join(filter(None, blocks))


def reference(path):
    target, (module, _, name) = resolve_name(path), path.rpartition(".")
    owner = resolve_name(module)
    if isclass(owner):
        return f"#### {owner.__name__}.{name}\n\n{described(target)}\n"
    return f"### {name}\n\n`from {module} import {name}`\n\n{described(target)}\n"


def methods(model_class):
    """Those of its own that take documented parameters."""
    for name, method in vars(model_class).items():
        if isfunction(method) and entries(method.__doc__):
            yield f"### {name}\n\n{described(method)}"


def described(target):
    blocks = []
    has_signature = not (isclass(target) and issubclass(target, BaseException)) and signature(target)
    for title, text in sections(doc := completed(target) if has_signature else target.__doc__).items():
        if title in ("Parameters", "Returns", "Attributes"):
            text = listed({name: entry for name, entry in entries(doc, title).items() if entry.text})
        if text:
            blocks += [f"**{title}**"] * bool(title) + [f"```pycon\n{text}\n```" if title == "Examples" else text]
    return "\n\n".join(blocks)


def listed(described):
    return "\n\n".join(f"`{name}`{f' — {kind}' * bool(kind)}\n:   {text}" for name, (kind, text) in described.items())
