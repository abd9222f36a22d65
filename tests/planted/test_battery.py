"""Where the clusters are beyond doubt, they are found: with and without k, and by the shared preparation too."""

import numpy as np
import pytest

from graphclust import NoStructureWarning, create_model
from graphclust.io.adapters import as_data
from graphclust.metrics import score
from graphclust.ops.reuse import Reuse
from tests.planted.battery import CASES, NO_STRUCTURE


@pytest.mark.filterwarnings("error::graphclust.errors.NoStructureWarning")
@pytest.mark.parametrize("case", CASES)
def test_planted_clusters_are_found(case):
    data, labels = CASES[case](np.random.default_rng(0))
    data, k, found = as_data(data), labels.max() + 1, {}
    with Reuse().active():
        for name, n_clusters in (("auto", k), ("auto", "auto"), ("diffusion", k), ("agcn", k)):
            model = create_model(
                name, n_clusters=n_clusters, random_state=0, **({"epochs": 10} if name == "agcn" else {})
            )
            found[name, n_clusters] = score(labels, model.fit_predict(data))["ari"]
    assert min(found.values()) >= 0.95, found


@pytest.mark.filterwarnings("ignore:Only")
@pytest.mark.parametrize("case", NO_STRUCTURE)
def test_no_structure_is_one_cluster_or_low_confidence(case):
    data = as_data(NO_STRUCTURE[case](np.random.default_rng(0)))
    with Reuse().active():
        for name in ("auto", "gcc_lda"):
            with pytest.warns(NoStructureWarning, match="one cluster"):
                assert create_model(name, random_state=0).fit(data).n_clusters_ == 1
        with pytest.warns(NoStructureWarning, match="4 clusters are arbitrary"):
            assert create_model("auto", n_clusters=4, random_state=0).fit(data).probabilities_.max() < 0.35
