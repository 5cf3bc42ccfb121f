"""Where compiled kernels are kept. It does not import numba, so a command can look there at once."""

import hashlib
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

import platformdirs

# numba notices a change to a kernel's own file only. These files are compiled into other files' kernels.
_SHARED_SOURCES = (
    "kernels/compilers.py",
    "kernels/jit.py",
    "kernels/lanes.py",
    "acoustic/scores.py",
    "acoustic/topology.py",
    "search/beam.py",
)

on_miss: list[Callable[[str], bool]] = []
"""Each is told the name of a kernel that has to be compiled, such as `viterbi._search`.

If one returns True, the folder is searched again instead.
"""


@cache
def kernel_folder() -> Path | None:
    """The folder for this release's kernels, or None if it cannot be made."""
    package = Path(__file__).parents[1]
    sources = b"".join((package / name).read_bytes() for name in _SHARED_SOURCES)
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("stress-asr"))
    folder = root / f"kernels-{hashlib.sha256(sources).hexdigest()[:12]}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder


def missing_kernels(names: list[str]) -> list[str]:
    """Those that were never compiled for this Python, if another process could leave them in the folder."""
    folder, python = kernel_folder(), "py{}{}".format(*sys.version_info)
    if folder is None or not os.access(folder, os.W_OK):
        return []
    return [name for name in names if not any(folder.glob(f"*/{name}-*.{python}*.nbi"))]
