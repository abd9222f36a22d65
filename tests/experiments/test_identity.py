import sys

import numpy as np
import pytest
import scipy.sparse as sp

from graphclust import Graph, Hypergraph, Interactions, Objects
from graphclust.experiments import identity
from graphclust.experiments.identity import code_digest, fingerprint


def test_a_fingerprint_sees_every_part_of_the_data():
    ring, x = np.roll(np.eye(3), 1, axis=0), np.arange(6.0).reshape(3, 2)

    def variants():
        return [
            (Graph(ring, x), None),
            (Graph(ring, x), np.array([0, 0, 1])),
            (Graph(ring, x), np.array([0, 1, 1])),
            (Graph(2 * ring, x), None),
            (Graph(ring, x + 1), None),
            (Graph(ring, sp.eye_array(3)), None),
            (Graph(ring, x, ids=["7", "b", "c"]), None),
            (Graph(ring, x, ids=["007", "b", "c"]), None),
            (Hypergraph(ring, x), None),
            (Hypergraph(ring, x, weights=[1, 2, 3]), None),
            (Interactions({"user": Objects(ring, x)}), None),
            (Interactions({"user": Objects(ring, x + 1)}), None),
            (Interactions({"shop": Objects(ring, x)}), None),
        ]

    first, second = ([fingerprint(*variant) for variant in variants()] for _ in range(2))
    assert first == second and len(set(first)) == len(first)


def fresh_digest(module):
    identity._READ.clear()
    for cached in (code_digest, identity._source_file):
        cached.cache_clear()
    return code_digest(module)


def test_a_users_code_counts_with_all_that_it_imports(tmp_path, monkeypatch):
    (tmp_path / "own_helpers").mkdir()
    files = {
        "own_method.py": "import numpy\ndef late():\n    from own_helpers import maths\n",
        "own_helpers/__init__.py": "",
        "own_helpers/maths.py": "from .deeper import x\n",
        "own_helpers/deeper.py": "x = 1\n",
        "own_unused.py": "",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    for name, text in files.items():
        before = fresh_digest("own_method")
        (tmp_path / name).write_text(f"{text}y = 2\n")
        assert (fresh_digest("own_method") != before) == (name != "own_unused.py"), name
    assert "own_helpers" not in sys.modules


@pytest.mark.parametrize(
    ("edited", "counts"),
    [
        ("methods/kmeans.py", True),
        ("ops/svd.py", True),
        ("metrics/supervised.py", True),
        ("experiments/measure.py", True),
        ("methods/agcn.py", False),
        ("report/leaderboard/tables.py", False),
    ],
)
def test_only_the_code_that_computes_a_model_counts(monkeypatch, edited, counts):
    before, read = code_digest("graphclust.methods.kmeans"), identity._read

    def read_edited(module, file):
        content, imported = read(module, file)
        return content + "!" * file.as_posix().endswith(edited), imported

    monkeypatch.setattr(identity, "_read", read_edited)
    assert (code_digest.__wrapped__("graphclust.methods.kmeans") != before) == counts
