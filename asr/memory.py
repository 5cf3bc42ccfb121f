"""Tells the C library how to treat the memory that this process frees."""

import ctypes
import os
import platform
from functools import cache

# M_TRIM_THRESHOLD, M_TOP_PAD and M_MMAP_THRESHOLD of malloc.h.
_MALLOC_SETTINGS = {-1: 2**28, -2: 2**26, -3: 2**25}


@cache
def keep_freed_memory() -> None:
    """Let glibc reuse freed memory, unless the user has tuned it with its own variables.

    Every pass frees its arrays and allocates them again. Handing them back to the system in between costs a
    tenth of the time, and makes threads wait for each other.
    """
    is_tuned = "MALLOC_TRIM_THRESHOLD_" in os.environ or "glibc.malloc" in os.environ.get(
        "GLIBC_TUNABLES", ""
    )
    if not is_tuned and platform.libc_ver()[0] == "glibc":
        for setting, size in _MALLOC_SETTINGS.items():
            ctypes.CDLL(None).mallopt(setting, size)
