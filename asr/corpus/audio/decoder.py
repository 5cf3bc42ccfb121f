"""What the readers of audio formats have in common."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lexicon.errors import InputError

BLOCK_VALUES = 2**20
LOSSY_SLACK_SECONDS = 0.25
"""Lossy formats give their length only to within a few codec frames."""


@dataclass(frozen=True)
class AudioInfo:
    """What a file's header says: samples a second, channels, and samples in each channel."""

    rate: int
    channels: int
    frames: int

    @property
    def duration(self) -> float:
        """In seconds."""
        return self.frames / self.rate


@dataclass(frozen=True)
class Decoder(AudioInfo):
    """Open audio. `blocks(first, last)` yields those frames as float32 (frames, channels) arrays."""

    name: Path | str
    blocks: Callable[[int, int], Iterator[np.ndarray]]


def truncated(name: Path | str) -> InputError:
    """The error for a file that holds less than it declares."""
    return InputError(f"{name}: the audio is truncated or damaged; copy or export it again")
