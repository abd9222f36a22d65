import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

from graphclust import load_dataset
from graphclust.data.perturbation import Perturbation
from graphclust.errors import InputError

KINDS = {
    kind: load_dataset("synthetic", n_nodes=600, kind=kind).data for kind in ("graph", "hypergraph", "interactions")
}
shares = st.floats(0, 1)


def entries(data):
    links = sp.triu(data.links()) if data.link_kind == "edges" else data.links()
    return set(zip(*links.nonzero(), strict=True))


@given(st.sampled_from(list(KINDS)), shares, shares, st.integers(0, 99))
def test_exactly_these_shares_of_the_edges_go_and_come(kind, drop, add, seed):
    data = KINDS[kind]
    changed = Perturbation(drop_edges=drop, add_edges=add, perturbation_seed=seed)(data)
    before, after = entries(data), entries(changed)
    assert len(before - after) == pytest.approx(drop * len(before), abs=2)
    assert len(after - before) == pytest.approx(add * len(before), abs=2)
    assert type(changed) is type(data) and changed.features is data.features
    if kind == "graph":
        assert not (changed.adjacency != changed.adjacency.T).nnz and not changed.adjacency.diagonal().any()


@pytest.mark.parametrize("kind", KINDS)
def test_rewiring_moves_edges_and_keeps_degrees(kind):
    data = KINDS[kind]
    changed = Perturbation(rewire_edges=0.5)(data)
    assert len(entries(data) - entries(changed)) / len(entries(data)) == pytest.approx(0.5, abs=0.03)
    for axis in (0, 1):
        lost = data.links().sign().sum(axis) - changed.links().sign().sum(axis)
        assert lost.min() >= 0 and lost.sum() < 0.03 * data.links().nnz


def test_a_seed_fixes_the_damage_and_a_larger_share_extends_it():
    def left(share, seed):
        return entries(load_dataset("synthetic", drop_edges=share, perturbation_seed=seed).data)

    assert left(0.4, 1) < left(0.2, 1) == left(0.2, 1) != left(0.2, 2)


@pytest.mark.parametrize("sparse", [False, True])
def test_features_are_masked_and_blurred_by_their_own_scale(sparse):
    rng = np.random.default_rng(0)
    x = rng.lognormal(size=(600, 60)) * np.logspace(-2, 2, 60) * (rng.random((600, 60)) < (0.04 if sparse else 1))
    data = KINDS["graph"].with_features(x)
    masked = sp.csr_array(Perturbation(mask_features=0.3)(data).features)
    assert masked.nnz / np.count_nonzero(x) == pytest.approx(0.7, abs=0.04)
    assert masked.data == pytest.approx(x[masked.nonzero()])
    noise = Perturbation(feature_noise=0.5)(data).features - x
    assert noise.std(0) / x.std(0) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("digits", {"drop_edges": 0.1}, "need links"),
        ("synthetic", {"drop_edges": 20}, "from 0 to 1"),
        ("synthetic", {"add_edges": 1e4}, "are absent"),
    ],
)
def test_impossible_damage_is_refused(name, damage, message):
    with pytest.raises(InputError, match=message):
        load_dataset(name, **damage)
