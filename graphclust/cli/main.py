"""Picks the subcommand, and turns the errors that a user can act on into one line."""

import gc
import sys
from importlib import import_module
from io import TextIOWrapper

from graphclust import __version__
from graphclust.errors import GraphclustError, unknown
from graphclust.experiments.lines import say

# Each is the module `cli/<name>.py` with `main(arguments)`, imported only when it is called.
SUBCOMMANDS = {
    "list": "show the models, datasets and experiments, or with model=NAME its parameters",
    "leaderboard": "make tables and a page from the stored runs",
    "tune": "search for each model's best parameters, with equal budgets",
    "paper": "make a paper's LaTeX tables, bibliography and figures from the stored runs",
    "report": "make a page that describes one run's clusters",
    "export": "write your rows or graph with their clusters, as CSV, Parquet, Excel, GEXF or GraphML",
    "predict": "place new items with a saved model",
}
INTERRUPTED = 130


def program() -> None:
    """`main` as a process of its own."""
    try:
        main()
    finally:
        gc.freeze()  # spares a last search for cycles among the many objects that torch has made


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    if isinstance(sys.stdout, TextIOWrapper):  # a terminal's encoding may lack letters of the user's data
        sys.stdout.reconfigure(errors="backslashreplace")
    if "--version" in arguments:
        say(f"graphclust {__version__}")
        return
    try:
        command = "run"
        if arguments and arguments[0].isidentifier():
            command, *arguments = arguments
            if command not in SUBCOMMANDS:
                raise unknown("command", command, SUBCOMMANDS)
        import_module(f"graphclust.cli.{command}").main(arguments)
    except (GraphclustError, OSError) as error:
        say(f"error: {' '.join(str(error).split())}", error=True)
        sys.exit(1)
    except KeyboardInterrupt:
        say("Interrupted. Finished runs are kept, and the same command resumes.", error=True)
        sys.exit(INTERRUPTED)
