"""One contract for every model."""

import pytest

from graphclust.models.registry import BUILT_IN
from graphclust.testing import CHECKS, check_model

# Shorter schedules and narrower layers keep the suite quick.
QUICK = {
    "agcn": {"epochs": 30},
    "sdcn": {"epochs": 30},
    "agcn_paper": {
        "widths": (32, 32, 64, 10),
        "epochs": 30,
        "pretrain_batch_size": 60,
        "learning_rate": 5e-3,
    },
    "gcc_lda_paper": {"epochs": 6, "width": 32, "attribute_width": 32},
    "hypergcn_paper": {"pretrain_epochs": 30, "epochs": 4},
    "hypergcn_semi": {"epochs": 30},
    "hypergcn_semi_paper": {"epochs": 40},
    "ciah_paper": {"epochs": 4, "n_init": 2},
    "ciah": {"epochs": 5},
    "dmon": {"epochs": 30, "learning_rate": 0.01},
    "ns4gc": {"epochs": 10},
}


@pytest.mark.parametrize("check", CHECKS, ids=lambda check: check.__name__)
@pytest.mark.parametrize("name", BUILT_IN)
def test_contract(name, check):
    if (name, check) == ("ciah_paper", CHECKS[0]):
        check_model(name, (check,), n_init=3, epochs=60, learning_rate=0.02)
    else:
        check_model(name, (check,), **QUICK.get(name, {}))
