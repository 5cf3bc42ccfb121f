"""Shortens a command's first run: other processes compile its largest kernels while it compiles the rest.

numba compiles one function at a time in a process, whatever its threads.
"""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

from asr.cli import console, kernel_examples
from asr.cli.kernel_examples import EXAMPLES, scoring, searching, tracking_pitch
from asr.kernels.cache import missing_kernels, on_miss

_POLL_SECONDS = 0.02
_AHEAD = {
    "align": [searching],
    "decode": [searching],
    "assess": [searching, tracking_pitch],
    "train": [searching, scoring],
    "study": [searching, scoring],
    "demo": [searching, scoring],
}


@contextmanager
def compiling_ahead(arguments: Sequence[str]) -> Iterator[None]:
    """Around the command with these arguments. If it has to compile, that is said on standard error."""
    helpers = _start_helpers(arguments)
    tell = cache(lambda: console.note("compiling for this machine, once; later runs start sooner"))

    def wait(kernel: str) -> bool:
        tell()
        if kernel not in helpers:
            return False
        if helpers[kernel].poll() is not None:
            del helpers[kernel]  # After one last look, it is compiled here.
        time.sleep(_POLL_SECONDS)
        return True

    on_miss.append(wait)
    try:
        yield
    finally:
        on_miss.remove(wait)
        for helper in helpers.values():
            helper.kill()
            helper.wait()


def _start_helpers(arguments: Sequence[str]) -> dict[str, subprocess.Popen[bytes]]:
    """By kernel, the process that compiles it. With this one, they are no more than the cores or `--jobs`."""
    examples = _AHEAD.get(arguments[0], []) if arguments else []
    helpers: dict[str, subprocess.Popen[bytes]] = {}
    jobs = re.search(r" (?:--jobs[ =]|-j ?)(\d{1,4})\b", " ".join(arguments))
    count = min(len(examples), (int(jobs[1]) if jobs else os.process_cpu_count() or 1) - 1)
    for number in range(count):
        if own := missing_kernels([name for name in EXAMPLES if EXAMPLES[name] in examples[number::count]]):
            # If it fails, the command compiles those kernels itself, and reports what is wrong.
            command, quiet = [sys.executable, "-P", "-m", kernel_examples.__name__, *own], subprocess.DEVNULL
            helpers |= dict.fromkeys(own, subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet))
    return helpers
