"""Runs a command in a process of its own, for its wall time and peak memory."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from asr.bundled import DATA
from asr.corpus import Utterance, read_audio, read_corpus

COMMAND = Path(sys.executable).with_name("stress-asr")


@dataclass(frozen=True)
class Timing:
    seconds: float
    gigabytes: float
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"


def timed(*command: object, cores: int | None = None, **environment: str) -> Timing:
    """Run `command`, on the first `cores` cores if given. A failure stops the benchmark."""
    words = [str(word) for word in command]
    if cores:
        words = ["taskset", "-c", ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores])), *words]
    # A child's own peak would include the memory of this process, from which it is forked.
    with tempfile.NamedTemporaryFile("r") as peak:
        start = time.perf_counter()
        done = subprocess.run(
            ["time", "-f", "%M", "-o", peak.name, *words], env=os.environ | environment,
            capture_output=True, text=True, check=False,
        )  # fmt: skip
        seconds = time.perf_counter() - start
        if done.returncode:
            sys.exit(f"{' '.join(words)} failed:\n{done.stderr[-2000:]}")
        return Timing(seconds, int(peak.read()) / 2**20, done.stdout)


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*names: str) -> None:
    row(*names)
    print("|" + "---|" * len(names))


def word_errors(corpus: Path, words: Path) -> str:
    rate = json.loads(timed(COMMAND, "wer", corpus, words, "--json").output)
    low, high = rate["interval"]
    return f"{rate['wer']:.2%} ({100 * low:.1f} to {100 * high:.1f})"


def joined(utterances: Sequence[Utterance], folder: Path) -> Path:
    """The utterances as one recording with its transcript, in a new folder."""
    path = folder / "joined.flac"
    folder.mkdir()
    samples = [read_audio(one.audio, 16000, one.start, one.end) for one in utterances]
    soundfile.write(path, np.concatenate(samples), 16000)
    path.with_suffix(".lab").write_text(" ".join(one.text for one in utterances), encoding="utf-8")
    return path


@dataclass(frozen=True)
class Task:
    """The benchmark's inputs, and the commands on them that several parts time."""

    train: Path
    test: Path
    lexicon: Path
    closed: Path
    open: Path
    work: Path
    presets: list[str]
    peers: str
    kaldi: str | None
    hard: Path | None
    dutch: Path | None

    def needed(self, option: str) -> Any:
        return getattr(self, option) or sys.exit(f"this part needs --{option}")

    def small(self, corpus: Path | None = None) -> Path:
        """A corpus of the first utterance of `corpus`, by default the test speech."""
        corpus = corpus or self.test
        return joined(read_corpus(corpus).utterances[:1], self.fresh(f"small-{corpus.name}")).parent

    def compile(self) -> None:
        """Compile the kernels of training and decoding, as a peer's code is, on a little speech."""
        if not (self.work / "compiled.model").exists():
            self.training("best", DATA / "demo/test", "compiled")
            timed(COMMAND, "decode", self.small(), "--model", self.model("compiled"), "--lm", self.closed)

    def fresh(self, name: str) -> Path:
        """A folder in which no earlier run has left anything to reuse."""
        shutil.rmtree(self.work / name, ignore_errors=True)
        return self.work / name

    def training(self, preset: str, corpus: Path | None = None, name: str = "", **options: object) -> Timing:
        model = self.work / f"{name or preset}.model"
        shutil.rmtree(model.with_name(f".{model.name}.unfinished"), ignore_errors=True)
        arguments = (corpus or self.train, "--preset", preset, "--lexicon", self.lexicon, "-o", model)
        return timed(COMMAND, "train", *arguments, **options)

    def model(self, preset: str) -> Path:
        """The model that an earlier part trained, or a new one."""
        if not (self.work / f"{preset}.model").exists():
            self.training(preset)
        return self.work / f"{preset}.model"

    def decoding(self, model: Path, protocol: str, **options: object) -> tuple[Timing, str]:
        """Decode the test speech with the "open" or the "closed" bigram. Returns the WER too."""
        words = self.work / f"{model.stem}-{protocol}.txt"
        arguments = ("--model", model, "--lm", getattr(self, protocol), "--lexicon", self.lexicon)
        # A search graph that an earlier run left in the user's cache would spare work that Kaldi does.
        options |= {"XDG_CACHE_HOME": str(self.fresh("graphs"))}
        timing = timed(
            COMMAND, "decode", self.test, *arguments, "--protocol", protocol, "-o", words, **options
        )
        return timing, word_errors(self.test, words)
