"""Where and in what precision the arithmetic runs."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from graphclust.errors import InputError
from graphclust.ops.memory import available_memory

CPU = torch.device("cpu")


def pick_device(name: str) -> torch.device:
    """`auto` is CUDA when there is one."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    kind, _, index = name.partition(":")
    if kind not in ("cpu", "cuda") or not (index or "0").isdigit():
        raise InputError(f"device must be auto, cpu, cuda or cuda:N, not {name!r}.")
    if kind == "cuda" and int(index or 0) >= torch.cuda.device_count():
        raise InputError(f"device={name}, but torch sees {torch.cuda.device_count()} CUDA devices.")
    if kind == "cuda":
        torch.cuda.init()  # calls that name a device, such as those on its memory, do not do this themselves
    return torch.device(name)


def has_bfloat16(device: torch.device) -> bool:
    """Whether bfloat16 products run in hardware. Emulated, they are slower than float32."""
    if device.type == "cuda":
        with torch.cuda.device(device):  # torch asks the current one
            return torch.cuda.is_bf16_supported(including_emulation=False)
    # This asks oneDNN, which also knows when its instruction set has been capped.
    try:
        return torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    except AttributeError, RuntimeError:  # both are private, so a later torch may lack them
        return False


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Draws from `seed` inside, and leaves the random state outside as it was."""
    on_gpu = device.type == "cuda"
    with torch.cuda.device(device if on_gpu else -1), torch.random.fork_rng([device] if on_gpu else []):
        torch.default_generator.manual_seed(seed)
        if on_gpu:
            torch.cuda.manual_seed(seed)
        yield


@contextmanager
def float32_default() -> Iterator[None]:
    """Every kernel here assumes torch's usual default type, which a user's program may have changed.

    Mixed precision is suspended too.
    """
    before = torch.get_default_dtype()
    torch.set_default_dtype(torch.float32)
    try:
        with torch.autocast("cpu", enabled=False), torch.autocast("cuda", enabled=False):
            yield
    finally:
        torch.set_default_dtype(before)


def full_precision(tensor: torch.Tensor) -> torch.autocast:
    """A context that suspends mixed precision on `tensor`'s device."""
    return torch.autocast(tensor.device.type, enabled=False)


def compute_dtype(tensor: torch.Tensor) -> torch.dtype:
    """The type in which products with `tensor` are taken now."""
    kind = tensor.device.type
    return torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else tensor.dtype


def available_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        unused = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + unused
    return available_memory()


def block_rows(width: int, device: torch.device) -> int:
    """How many rows of this width to work on at once: a CPU's cache full, or enough to fill a GPU."""
    return max(64, (2**30 if device.type == "cuda" else 2**21) // max(1, width))
