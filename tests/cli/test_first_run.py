import importlib
import os
import subprocess
import sys

import pytest

from asr import Assessor
from asr.bundled import DATA
from asr.cli import first_run
from asr.cli.kernel_examples import EXAMPLES
from asr.corpus import read_audio, read_corpus
from asr.kernels import cache

COMMAND = """
import sys
from asr.cli import first_run
from asr.cli.kernel_examples import scoring

first_run._AHEAD["train"] = [scoring]
with first_run.compiling_ahead(["train", "--jobs=2"]):
    scoring()
    from asr.acoustic.scores import _fill_matrix

    print(len(_fill_matrix.stats.cache_hits), "numba.np.linalg" in sys.modules)
"""


def test_a_first_run_says_so_and_loads_what_another_process_compiled(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (
        subprocess.run([sys.executable, "-c", COMMAND], env=environment, capture_output=True, text=True)
        for _ in range(2)
    )
    assert (first.stdout, first.stderr.count("compiling")) == ("1 False\n", 1)
    assert (second.stdout, second.stderr) == ("1 False\n", "")


def test_the_examples_have_the_types_of_real_calls():
    one = read_corpus(DATA / "demo/test").utterances[0]
    Assessor().assess(read_audio(one.audio, 16000, one.start, one.end), one.text, rate=16000)
    packages = {"viterbi": "search", "scores": "acoustic", "pitch": "features"}
    for name, example in EXAMPLES.items():
        example()
        module, function = name.split(".")
        kernel = getattr(importlib.import_module(f"asr.{packages[module]}.{module}"), function)
        assert len(kernel.signatures) == 1
    assert cache.missing_kernels([*EXAMPLES, "viterbi._other"]) == ["viterbi._other"]


@pytest.fixture
def started(monkeypatch):
    """The helpers that are started. Each fails at once."""
    commands, start = [], subprocess.Popen
    monkeypatch.setattr(first_run, "missing_kernels", list)
    monkeypatch.setattr(
        subprocess,
        "Popen",
        lambda command, **_: commands.append(command) or start([sys.executable, "-c", "exit(1)"]),
    )
    return commands


@pytest.mark.parametrize(
    ("line", "helpers"),
    [("assess a -j1", 0), ("assess a --jobs=2", 1), ("assess a --jobs 8", 2), ("wer a b", 0), ("", 0)],
)
def test_helpers_stay_within_jobs(started, line, helpers):
    with first_run.compiling_ahead(line.split()):
        assert len(started) == helpers


def test_a_command_does_not_wait_for_a_helper_that_failed(started):
    with first_run.compiling_ahead(["align", "--jobs", "2"]):
        (wait,) = cache.on_miss
        assert wait("viterbi._search")
        assert not all(wait("viterbi._search") for _ in range(3000))
    assert cache.on_miss == []
