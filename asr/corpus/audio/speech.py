"""The audio of one utterance: in memory if it is short, and read in blocks if it is long."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from asr.corpus.audio.reading import audio_duration, prepare_samples, read_audio, stream_audio
from asr.corpus.records import Utterance
from asr.kernels.arrays import Floats
from lexicon.errors import InputError

LONG_SECONDS = 45
"""Longer audio is aligned in windows."""


@dataclass(frozen=True, eq=False)
class Speech:
    """Mono audio at `rate` that begins `start` seconds into its file."""

    rate: int
    held: Floats | None
    path: Path | None = None
    start: float = 0.0
    end: float | None = None
    channel: int | None = None

    @property
    def is_long(self) -> bool:
        return self.held is None or len(self.held) > LONG_SECONDS * self.rate

    def samples(self) -> Floats:
        """All of it, as float32 (samples,). Long audio is read again."""
        if self.held is not None:
            return self.held
        return read_audio(self._path(), self.rate, self.start, self.end, self.channel)

    def blocks(self) -> Iterable[Floats]:
        """The same samples, without holding more of them than are held already."""
        if self.held is not None:
            return [self.held]
        return stream_audio(self._path(), self.rate, self.start, self.end, self.channel)

    def _path(self) -> Path:
        if self.path is None:
            raise ValueError("speech needs samples or a path")
        return self.path


def open_speech(
    path: Path, rate: int, start: float = 0.0, end: float | None = None, channel: int | None = None
) -> Speech:
    """A stretch of an audio file."""
    is_long = (audio_duration(path) if end is None else end) - start > LONG_SECONDS
    return Speech(
        rate, None if is_long else read_audio(path, rate, start, end, channel), path, start, end, channel
    )


def open_utterance(utterance: Utterance, rate: int) -> Speech:
    """Its stretch of its audio file, from its speaker's own channel if there is one."""
    return open_speech(utterance.audio, rate, utterance.start, utterance.end, utterance.channel)


def read_utterance(utterance: Utterance, rate: int) -> Floats:
    """The samples of `open_utterance`, however many they are."""
    return read_audio(utterance.audio, rate, utterance.start, utterance.end, utterance.channel)


def as_speech(audio: Path | str | np.ndarray, rate: int | None, target_rate: int) -> Speech:
    """An audio file, or an array of samples at `rate`, as the engines take them."""
    if not isinstance(audio, np.ndarray):
        return open_speech(Path(audio), target_rate)
    if rate is None:
        raise InputError("an array of samples needs its rate; pass it, as in rate=16000")
    return Speech(target_rate, prepare_samples(audio, rate, target_rate))


class SlidingReader:
    """Reads a stream of samples in stretches that may overlap, but never start before the last one."""

    def __init__(self, blocks: Iterable[Floats]) -> None:
        self._blocks = iter(blocks)
        self._held, self._first = np.empty(0, np.float32), 0

    def read(self, first: int, count: int) -> Floats:
        """`count` samples from sample `first`, or as many as there are."""
        parts, end = [self._held[first - self._first :]], self._first + len(self._held)
        while end < first + count and (block := next(self._blocks, None)) is not None:
            if end + len(block) > first:
                parts.append(block[max(first - end, 0) :])
            end += len(block)
        self._held, self._first = np.concatenate(parts) if len(parts) > 1 else parts[0], first
        return self._held[:count]
