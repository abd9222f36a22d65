"""The kernels against dense torch, SciPy and scikit-learn."""

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.neighbors import NearestNeighbors
from torch.testing import assert_close

from graphclust.losses import contrastive, dec
from graphclust.losses.reconstruction import mean_squared_error
from graphclust.nn.dense import MLP
from graphclust.nn.dropout import keep_mask
from graphclust.ops import knn, segment
from graphclust.ops.adam import Adam
from graphclust.ops.dense import has_onednn, matmul, to_matrix, unit_rows
from graphclust.ops.diffusion import diffuse, graph_walk, hypergraph_walk
from graphclust.ops.discriminant import discriminant
from graphclust.ops.kmeans import kmeans, squared_distances
from graphclust.ops.reuse import Reuse, reused
from graphclust.ops.ridge import ridge
from graphclust.ops.sparse import Sparse, edge_dots
from graphclust.ops.spectrum import leading_eigenvectors
from graphclust.ops.svd import principal_axes
from tests import plain

matrices = st.builds(
    lambda rows, columns, density, seed: Sparse.from_scipy(sp.random_array((rows, columns), density=density, rng=seed)),
    st.integers(1, 12),
    st.integers(1, 12),
    st.sampled_from([0.0, 0.2, 1.0]),
    st.integers(0, 99),
)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def assert_same(fast, slow, *leaves, tolerance=1e-4):
    direction = torch.randn_like(slow)
    sides = [(side, *torch.autograd.grad(side, leaves, direction, retain_graph=True)) for side in (fast, slow)]
    assert_close(*sides, rtol=tolerance, atol=tolerance)


@given(matrices)
def test_sparse_products(a):
    a.values.requires_grad_()
    left, right = (torch.randn(size, 3, requires_grad=True) for size in a.shape)
    assert_same(a @ right, a.to_dense() @ right, a.values, right)
    assert_same(a.T @ left, a.to_dense().T @ left, a.values, left)
    assert_same(edge_dots(a.pattern, left, right), (left @ right.T)[a.rows, a.columns], left, right)


@given(matrices, st.data())
def test_sparse_selection(a, data):
    rows, columns = (torch.tensor(sorted(data.draw(st.sets(st.integers(0, n - 1), min_size=1)))) for n in a.shape)
    assert_close(a[rows].keep_columns(columns).to_dense(), a.to_dense()[rows][:, columns])
    assert_close(a.row_sums(), a.to_dense().sum(1))


@given(matrices)
def test_segment_softmax(a):
    scores = (50 * a.values).requires_grad_()
    slow = torch.cat([part.softmax(0) for part in scores.split(a.pattern.offsets.diff().tolist())])
    assert_same(segment.segment_softmax(scores, a.pattern), slow, scores)


def test_segments_through_pyg_agree(monkeypatch):
    a = Sparse.from_scipy(sp.random_array((20, 20), density=0.1, rng=0))
    expected = segment.segment_softmax(a.values, a.pattern)
    monkeypatch.setattr(segment, "_pyg", pytest.importorskip("torch_geometric.utils"))
    assert_close(segment.segment_softmax(a.values, a.pattern), expected)


@pytest.mark.parametrize("layout", ["plain", "transposed", "sliced"])
@pytest.mark.parametrize("shape", [(300, 200, 90), (90, 200, 300), (30, 9000, 20)])
def test_large_dense_products(layout, shape, monkeypatch):
    # oneDNN is then tested on processors where it would not be chosen.
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX512")
    monkeypatch.setattr("graphclust.ops.dense.has_onednn", has_onednn.__wrapped__)

    def matrix(rows, columns):
        if layout == "transposed":
            return torch.randn(columns, rows).T.requires_grad_()
        return torch.randn(rows, columns + (layout == "sliced"))[:, :columns].requires_grad_()

    left, right, bias = matrix(*shape[:2]), matrix(*shape[1:]), torch.randn(shape[2], requires_grad=True)
    assert_same(matmul(left, right, bias), left @ right + bias, left, right, bias, tolerance=1e-3)


@pytest.mark.parametrize("width", [30, 600])
@pytest.mark.parametrize("sparse", [False, True])
def test_principal_axes(width, sparse):
    x = torch.randn(200, 8) @ torch.randn(8, width) + 0.1 * torch.randn(200, width) + 1
    _, sizes, axes = torch.linalg.svd(x - x.mean(0))
    found_sizes, found = principal_axes(to_matrix(sp.csr_array(x.numpy())) if sparse else x, 4, x.mean(0))
    assert_close(found_sizes, sizes[:4], rtol=1e-3, atol=0)
    assert_close((axes[:4] @ found).abs(), torch.eye(4), atol=1e-2, rtol=0)


@pytest.mark.parametrize("n", [7, 1203])
def test_exact_neighbours_far_from_the_origin(n):
    x = torch.randn(n, 5) + 1000
    distances, _ = NearestNeighbors(n_neighbors=6).fit(x.double()).kneighbors()
    found, squares = knn.nearest_neighbours(x, 6)
    assert_close(squares.sqrt().double(), torch.tensor(distances), atol=1e-3, rtol=0)
    assert_close((x[found] - x[:, None]).norm(dim=2).double(), torch.tensor(distances), atol=1e-3, rtol=0)


def test_approximate_neighbours_are_mostly_the_exact_ones(monkeypatch):
    x = torch.tensor(make_blobs(3000, 8, centers=10, random_state=0)[0]).float()
    exact, _ = knn.nearest_neighbours(x, 5)
    monkeypatch.setattr(knn, "EXACT_UP_TO", 100)
    found, _ = knn.nearest_neighbours(x, 5)
    assert (found[:, :, None] == exact[:, None]).any(2).float().mean() > 0.9


@pytest.mark.parametrize("storage", [np.asarray, sp.csr_array])
@pytest.mark.parametrize("n", [500, 25_000])
def test_kmeans_is_as_good_as_scikit_learns(storage, n):
    points = make_blobs(n, 6, centers=12, cluster_std=2.5, random_state=0)[0]
    x = to_matrix(storage(points))
    inertia = squared_distances(x, kmeans(x, 12)).amin(1).sum()
    assert inertia <= 1.005 * KMeans(12, n_init=3, random_state=0).fit(points).inertia_


def test_kmeans_takes_fewer_distinct_points_than_clusters():
    x = torch.tensor([[0.0], [1.0]]).repeat(5, 1)
    assert squared_distances(x, kmeans(x, 4)).amin(1).max() < 1e-6


def test_walks_and_diffusion():
    h = (torch.rand(30, 8) < 0.15).float()
    weights, x = torch.rand(8) + 0.5, torch.randn(30, 3)
    step = torch.nn.functional.normalize(h * weights, p=1) @ torch.nn.functional.normalize(h.T, p=1)
    step += torch.diag(h.sum(1) == 0)
    assert_close(hypergraph_walk(to_matrix(sp.csr_array(h * weights)))(x), step @ x)

    adjacency = ((h @ h.T) > 0).float().fill_diagonal_(0)
    step = plain.normalised(adjacency, by_rows=True)
    assert_close(
        diffuse(graph_walk(to_matrix(sp.csr_array(adjacency * 77))), x, 0.5),
        (step @ (step @ x + x) / 2 + x) / 2,
    )


def test_leading_eigenvectors():
    upper = sp.random_array((400, 400), density=0.02, rng=0)
    a = torch.tensor((upper + upper.T).toarray()).float()
    scale = (a.sum(1) + a.sum(1).mean()).rsqrt()
    values, _ = leading_eigenvectors(to_matrix(upper + upper.T), 4)
    assert_close(values, torch.linalg.eigvalsh(a * scale * scale[:, None]).flip(0)[:4], atol=1e-3, rtol=0)


def test_ridge():
    x, targets = to_matrix(sp.random_array((50, 12), density=0.3, rng=0)), torch.randn(50, 3)
    dense = x.to_dense()
    expected = torch.linalg.solve(dense.T @ dense + 0.3 * torch.eye(12), dense.T @ targets)
    assert_close(ridge(x, targets, 0.3), expected, atol=1e-4, rtol=1e-3)


def test_discriminant():
    points, labels = make_blobs(300, 4, centers=3, cluster_std=6, random_state=0)
    x = torch.tensor(points).float()
    weights = discriminant(x, torch.tensor(labels), 3, shrinkage=0)
    expected = LinearDiscriminantAnalysis(solver="lsqr").fit(points, labels).predict_proba(points)
    assert_close((x @ weights[:-1] + weights[-1]).softmax(1), torch.tensor(expected).float(), atol=1e-3, rtol=0)


def test_adam_takes_torchs_steps():
    ours, theirs = (torch.arange(5.0, requires_grad=True) for _ in range(2))
    optimisers = Adam([([ours], 0.1)], weight_decay=0.01), torch.optim.Adam([theirs], 0.1, weight_decay=0.01)
    for _ in range(5):
        theirs.grad = None
        for parameter, optimiser in zip((ours, theirs), optimisers, strict=True):
            parameter.sin().sum().backward()
            optimiser.step()
    assert_close(ours, theirs)


@pytest.mark.parametrize("nu", [1.0, 4.0])
def test_dec(nu):
    h, centres = torch.randn(20, 3, requires_grad=True), torch.randn(4, 3, requires_grad=True)
    log_q, q = dec.soft_assignment(h, centres, nu), plain.student(h, centres, nu)
    assert_same(dec.kl_divergence(dec.target_distribution(log_q), log_q), plain.kl(plain.target(q), q), h, centres)


@pytest.mark.parametrize("n", [2, 1700])
@pytest.mark.parametrize("temperature", [0.5, 0.015])
def test_exact_nt_xent_in_blocks(n, temperature):
    leaves = [torch.randn(n, 6, requires_grad=True) for _ in range(2)]
    first, second = map(unit_rows, leaves)
    assert_same(contrastive.nt_xent(first, second, temperature), plain.nt_xent(first, second, temperature), *leaves)


def test_sampled_pair_losses_estimate_the_exact_ones():
    first, second = (unit_rows(torch.randn(600, 6, requires_grad=True)) for _ in range(2))
    exact = ((first @ second.T - 0.6) / 0.1).sigmoid().masked_fill(torch.eye(600) > 0, 0).sum() / (600 * 599)
    assert_same(contrastive.mean_sigmoid(first, second, 0.6, 0.1, None), exact, first, second)
    assert_close(contrastive.mean_sigmoid(first, second, 0.6, 0.1, 100), exact, rtol=0.05, atol=0)
    assert_close(contrastive.nt_xent(first, second, 0.5, 100), plain.nt_xent(first, second, 0.5), rtol=0.01, atol=0)


@given(matrices)
def test_squared_error_against_a_sparse_target(a):
    output = torch.randn(a.shape, requires_grad=True)
    assert_same(mean_squared_error(output, a), (output - a.to_dense()).square().mean(), output)


def test_an_mlp_can_start_as_the_identity():
    network, x = MLP([5, 12, 9, 6]), torch.randn(10, 5)
    network.start_as_identity(4, gain=3)
    assert_close(network(x), torch.nn.functional.pad(3 * x[:, :4], (0, 2)))


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_dropout_drops_its_share(rate):
    assert keep_mask(100_001, rate, torch.ones(1)).mean() == pytest.approx(1 - rate, abs=0.01)


def test_a_warm_job_is_charged_once_for_what_it_reuses(monkeypatch):
    clock = [0]
    monkeypatch.setattr("time.perf_counter", lambda: clock[0])

    def spend(seconds):
        clock[0] += seconds

    def job():
        reused("outer", lambda: (spend(2), reused("inner", lambda: spend(3))))
        reused("inner", lambda: spend(3))

    store = Reuse()
    for saved in (0, 5, 10):
        with store.active():
            job()
        assert (clock[0], store.saved_seconds) == (5, saved)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_products_with_hubs_on_a_gpu():
    dense = torch.rand(40, 3000) * (torch.rand(40, 3000) < torch.linspace(0, 1, 40)[:, None] ** 4)
    x = torch.randn(3000, 5)
    assert_close((Sparse.from_scipy(dense.numpy(), "cuda") @ x.cuda()).cpu(), dense @ x, atol=1e-3, rtol=1e-4)
