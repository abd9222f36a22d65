"""The memory probe, and torch's private operator."""

import pytest
import torch

from graphclust.ops import dense, memory
from graphclust.ops.device import CPU, available_bytes


@pytest.mark.parametrize(
    ("own", "files"),
    [
        ("0::/", {"memory.max": "900", "memory.stat": "anon 200\nfile 650"}),
        ("0::/job/step", {"job/memory.max": "900", "job/memory.stat": "anon 200", "job/step/memory.max": "max"}),
        (
            "4:memory:/job\n3:cpu:/",
            {"memory/job/memory.limit_in_bytes": "900", "memory/job/memory.stat": "total_rss 200"},
        ),
    ],
)
def test_training_sees_a_limit_on_any_cgroup_above_it(own, files, tmp_path, monkeypatch):
    for name, text in (files | {"own": own}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(memory, "CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "OWN_CGROUPS", tmp_path / "own")
    assert available_bytes(CPU) == 700


def test_training_sees_a_slurm_jobs_limit(monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "1")
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "4")
    assert available_bytes(CPU) == 0


def test_products_survive_a_torch_without_the_private_operator(monkeypatch):
    monkeypatch.setattr(torch.ops, "mkldnn", None)
    monkeypatch.setattr(dense, "has_onednn", dense.has_onednn.__wrapped__)
    x = torch.randn(300, 300)
    assert dense.matmul(x, x).equal(x @ x)
