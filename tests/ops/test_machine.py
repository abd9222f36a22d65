"""The memory probe, and torch's private operator."""

from unittest.mock import MagicMock

import pytest
import torch

from graphclust.ops import dense, memory
from graphclust.ops.device import CPU, available_bytes, has_bfloat16, pick_device
from graphclust.ops.replay import WARM_UP_STEPS, Replayed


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
    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX512")
    monkeypatch.setattr(dense, "has_onednn", dense.has_onednn.__wrapped__)
    x = torch.randn(300, 300)
    assert dense.matmul(x, x).equal(x @ x)


def test_a_second_gpu_is_set_up_and_asked_about_itself(monkeypatch):
    cuda = MagicMock(device_count=lambda: 2)
    monkeypatch.setattr(torch, "cuda", cuda)
    has_bfloat16(pick_device("cuda:1"))
    names = [name for name, *_ in cuda.mock_calls]
    assert names[:4] == ["init", "device", "device().__enter__", "is_bf16_supported"]
    cuda.device.assert_called_with(torch.device("cuda:1"))


def test_an_error_while_recording_ends_the_capture(monkeypatch):
    monkeypatch.setattr(torch, "cuda", MagicMock())
    replayed = Replayed(MagicMock(side_effect=[0] * WARM_UP_STEPS + [ValueError("the cause")]))
    replayed.graph.capture_end.side_effect = RuntimeError("the capture is broken")
    with pytest.raises(ValueError, match="the cause"):
        for _ in range(WARM_UP_STEPS + 1):
            replayed(None)
    replayed.graph.capture_end.assert_called_once()
