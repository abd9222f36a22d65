"""The text of `--help`."""

from graphclust.cli.main import SUBCOMMANDS
from graphclust.experiments.conf import CONF

HEADER = """\
Deep clustering of graphs, hypergraphs and interactions, without labels.

  graphclust model=agcn dataset=cora seed=0 model.epochs=50           one run
  graphclust -m model=agcn,diffusion dataset=cora 'seed=range(5)'     a sweep, which resumes
  graphclust experiment=agcn_table hydra/launcher=joblib              a ready sweep, on all cores
  graphclust tune model=agcn dataset=cora trials=30                   a search for the best parameters
  graphclust dataset=files dataset.edges=e.csv dataset.features=n.csv your own data
"""
FOOTER = "--version prints the version, --cfg job the composed configuration, and --hydra-help Hydra's other flags."


def show_help(*config_names: str) -> None:
    """The subcommands, and the settings with the comments that `conf/` gives them."""
    print(HEADER, "Commands:", sep="\n")
    for name, summary in SUBCOMMANDS.items():
        print(f"  graphclust {name:<12} {summary}")
    print("\nSettings, with their defaults:")
    for name in config_names[::-1]:  # a subcommand's own come first
        for line in (CONF / f"{name}.yaml").read_text(encoding="utf-8").splitlines():
            key, colon, rest = line.removeprefix("  - ").partition(": ")
            if colon and key.isidentifier():
                default, _, meaning = rest.partition("  # ")
                print(f"  {f'{key}={default}':<22} {meaning}".rstrip())
    print(f"\n{FOOTER}")
