"""Gives a word of real speech another stress or intonation, by changing its durations, levels and pitch.

It needs `praat-parselmouth`, which is GPL and no part of the toolkit. The vowels keep their quality, as
they often do when a learner misplaces a stress.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import parselmouth
from parselmouth.praat import call

from asr.features.degradation import RATE
from asr.features.pitch import track_pitch

TUNES = ("fall", "rise", "list")
_RAMP_SECONDS = 0.03


@dataclass(frozen=True)
class Change:
    """`vowels` is (syllables, 2) seconds. The stress goes from syllable `old` to `new`, or stays."""

    start: float
    end: float
    vowels: np.ndarray
    old: int
    new: int
    tune: str | None
    """One of TUNES for a word that ends its phrase."""


def resynthesise(samples: np.ndarray, changes: Sequence[Change], random: np.random.Generator) -> np.ndarray:
    """The samples with these changes, which are in order. Without voicing, it raises ValueError."""
    pitch = track_pitch(samples)
    if np.count_nonzero(pitch) < 10:
        raise ValueError("too little of the speech is voiced")
    usual = float(np.median(pitch[pitch > 0]))
    decibels = sum(_gains(samples, change, random) for change in changes)
    sound = parselmouth.Sound(samples * 10 ** (decibels / 20), RATE)
    manipulation = call(sound, "To Manipulation", 0.01, max(usual / 2, 60), usual * 2.2)
    tune, tempo = (call(manipulation, f"Extract {tier} tier") for tier in ("pitch", "duration"))
    for change in changes:
        call(tune, "Remove points between", change.start, change.end)
        for time, semitones in _tune(change, random):
            call(tune, "Add point", time, usual * 2 ** ((semitones + random.normal(0, 0.4)) / 12))
        for (start, end), ratio in zip(change.vowels, _stretches(change, random), strict=True):
            for time, value in (
                (start + 0.001, 1),
                (start + 0.004, ratio),
                (end - 0.004, ratio),
                (end - 0.001, 1),
            ):
                call(tempo, "Add point", time, value)
    call([tune, manipulation], "Replace pitch tier")
    call([tempo, manipulation], "Replace duration tier")
    return call(manipulation, "Get resynthesis (overlap-add)").values[0].astype(np.float32)


def _gains(samples: np.ndarray, change: Change, random: np.random.Generator) -> np.ndarray:
    """(samples,) decibels that make the new syllable as loud as the old one was, and that one softer."""
    decibels = np.zeros(len(samples))
    if change.new != change.old:
        times = np.arange(len(samples)) / RATE
        old, new = change.vowels[[change.old, change.new]]
        loud, soft = (
            samples[round(start * RATE) : round(end * RATE)].std() + 1e-6 for start, end in (old, new)
        )
        raised = np.clip(20 * np.log10(loud / soft) + random.uniform(-1.5, 1), 0, 12)
        for (start, end), gain in ((new, raised), (old, -random.uniform(2, 7))):
            decibels += np.interp(
                times, [start - _RAMP_SECONDS, start, end, end + _RAMP_SECONDS], [0, gain, gain, 0]
            )
    return decibels


def _stretches(change: Change, random: np.random.Generator) -> np.ndarray:
    """(syllables,) the factor on each vowel's duration."""
    seconds = np.diff(change.vowels)[:, 0]
    ratios = np.exp(random.normal(0.05, 0.1, len(seconds)))
    if change.new != change.old:
        ratios[change.new] = np.clip(
            seconds[change.old] / seconds[change.new] * random.uniform(0.9, 1.3), 1.35, 2.6
        )
        ratios[change.old] = random.uniform(0.5, 0.8)
    if change.tune:
        ratios *= random.uniform(1, 1.3)
        ratios[-1] *= random.uniform(0.9, 1.6)
    return ratios.clip(max=3)


def _tune(change: Change, random: np.random.Generator) -> list[tuple[float, float]]:
    """Times, and semitones above the speaker's usual pitch."""
    start, end = change.vowels[change.new]
    last = change.vowels[-1, 1]
    after = change.vowels[min(change.new + 1, len(change.vowels) - 1)] @ [0.3, 0.7]
    middle, height = start + (end - start) * random.uniform(0.2, 0.55), random.uniform(2, 7)
    before = [(vowel.mean(), random.uniform(-1.5, 1)) for vowel in change.vowels[: change.new]]
    match change.tune:
        case "rise":
            low, top = -random.uniform(0.5, 3), random.uniform(4, 9)
            return [*before, (start, low + 0.5), (middle, low), (after, 0.6 * top), (last, top)]
        case "list":
            level = height * random.uniform(0.2, 0.9)
            return [*before, (start, height / 2), (middle, height), (after, level), (last, level)]
    low = -random.uniform(2, 5) if change.tune else random.uniform(-2, 1)
    return [*before, (start, 0.6 * height), (middle, height), (after, 0.8 * low), (last, low)]
