"""Where a model in this process runs, and in which numbers."""

import os
from typing import Any, Literal

Device = Literal["cuda", "mps", "cpu"]


def best_device() -> Device:
    import torch

    if torch.cuda.is_available():
        return "cuda"
    if torch.backends.mps.is_available():
        try:
            torch.ones(1, device="mps").sum().item()
        except RuntimeError:  # a virtual Mac reports a GPU that has no memory
            return "cpu"
        return "mps"
    return "cpu"


def has_cuda() -> bool:
    return best_device() == "cuda"


def number_type(device: Device) -> Any:
    """For a chat model. On a CPU, bfloat16 is slow without instructions for it."""
    import torch

    if device == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported() else torch.float16
    native = getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)()
    return torch.bfloat16 if native or device == "mps" else torch.float32


def cores() -> int:
    """The physical cores that this process may use: more threads than that only slow it."""
    import psutil

    physical = psutil.cpu_count(logical=False) or os.cpu_count() or 1
    allowed = getattr(os, "sched_getaffinity", None)
    return min(physical, len(allowed(0))) if allowed else physical
