"""What this process may use."""

import ctypes
import os
import platform
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import torch


def cores() -> int:
    """Count the cores that we are allowed on, which in a container or a job is fewer than the machine has."""
    if (chosen := os.environ.get("RHAPSODY_CORES", "")).isdecimal() and int(chosen):
        return int(chosen)
    allowed = getattr(os, "sched_getaffinity", None)
    return len(allowed(0)) if allowed else os.cpu_count() or 1


def torch_device() -> "torch.device":
    """Return the accelerator if one is available, or else the CPU."""
    import torch

    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def release_memory() -> None:
    """Give the system what a CTranslate2 model has freed. It and glibc each keep hundreds of megabytes of it."""
    import ctranslate2

    ctranslate2.clear_cpu_allocator_cache()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
