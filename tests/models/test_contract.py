"""One contract for every model."""

from contextlib import nullcontext

import pytest

from graphclust.models.registry import BUILT_IN, create_model
from graphclust.ops.reuse import Reuse
from graphclust.testing import CHECKS, check_is_repeatable_and_leaves_no_trace, check_model

# Narrower layers keep the suite quick. Only the check of planted clusters needs a schedule of some length.
NARROW = {"width": 32, "widths": (32, 32), "attribute_width": 32, "structure_width": 16, "graph_widths": (32,)}
PLANTED = {
    "agcn_paper": {"widths": (32, 32, 64, 10), "epochs": 30, "pretrain_batch_size": 60, "learning_rate": 5e-3},
    "hypergcn_paper": {"pretrain_epochs": 30, "epochs": 4},
    "ciah_paper": {"n_init": 2, "epochs": 60, "learning_rate": 0.02},
    "dmon_paper": {"epochs": 100, "learning_rate": 0.01},
    "mincut_paper": {"widths": (32, 32), "epochs": 100, "learning_rate": 0.01},
    "node2vec_paper": {"width": 8, "epochs": 15, "learning_rate": 0.1},
}
PLANTED["sdcn_paper"] = PLANTED["agcn_paper"]
PREPARED = {check: Reuse() for check in CHECKS}


@pytest.fixture(autouse=True)
def shared_preparation(check, monkeypatch):
    """As in a sweep, models share the preparation of a check's data. Fits that must repeat each do all their work."""
    monkeypatch.setattr("graphclust.ops.reuse.KEPT_RESULTS", 1000)
    with nullcontext() if check is check_is_repeatable_and_leaves_no_trace else PREPARED[check].active():
        yield


def quick(name, most_epochs):
    parameters = create_model(name).get_params()
    changed = {key: min(value, most_epochs) for key, value in parameters.items() if key.endswith("epochs")}
    return changed | {key: NARROW[key] for key in parameters.keys() & NARROW if name.endswith("_paper")}


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.__name__)
@pytest.mark.parametrize("name", BUILT_IN)
def test_contract(name, check):
    if check is CHECKS[0] or name == "node2vec_paper":
        check_model(name, (check,), **PLANTED.get(name, quick(name, 40 if name.endswith("_paper") else 10)))
    else:
        check_model(name, (check,), **quick(name, 2) | ({"n_init": 2} if name == "ciah_paper" else {}))
