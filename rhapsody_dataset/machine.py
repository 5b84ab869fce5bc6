"""What this process may use."""

import os


def cores() -> int:
    """Count the cores that we are allowed on, which in a container or a job is fewer than the machine has."""
    if (chosen := os.environ.get("RHAPSODY_CORES", "")).isdecimal() and int(chosen):
        return int(chosen)
    allowed = getattr(os, "sched_getaffinity", None)
    return len(allowed(0)) if allowed else os.cpu_count() or 1
