"""Loudness, spectral tilt and pitch every 10 ms, and their values over a vowel."""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from asr.features.pitch import HOP, RATE, track_pitch

FRAMES_PER_SECOND = RATE // HOP

BAND_EDGES = (
    60, 200, 300, 400, 510, 630, 770, 920, 1080, 1270,
    1480, 1720, 2000, 2320, 2700, 3150, 3700, 4400, 5300, 6400,
)  # fmt: skip
"""Zwicker's critical bands in Hz, with the lowest two joined."""

_TILT_SPLIT = BAND_EDGES.index(920)
_TILT_TOP = BAND_EDGES.index(3700)
_WINDOW = 512
_BLOCK_FRAMES = 1024
_SILENT_POWER = 1e-13


@dataclass(frozen=True)
class Prosody:
    """Float32 tracks of one recording; frame `i` is centred on `(i + 0.5) * 10` ms."""

    loudness: np.ndarray
    """(frames,) the level in 60-6400 Hz, in dB; a full-scale sine has -3."""
    tilt: np.ndarray
    """(frames,) the level in 920-3700 Hz minus that in 60-920 Hz, in dB; vocal effort raises it."""
    pitch: np.ndarray
    """(frames,) Hz, and 0 where unvoiced."""
    bands: np.ndarray
    """(frames, 19) the level between each two `BAND_EDGES`, in dB."""


@dataclass(frozen=True)
class SpanProsody:
    """A vowel's duration (s), peak loudness (dB), median pitch (Hz; None if unvoiced) and mean tilt (dB)."""

    duration: float
    loudness: float
    pitch: float | None
    tilt: float


def track_prosody(samples: np.ndarray, usual_pitch: float | None = None) -> Prosody:
    """The tracks of 16 kHz mono `samples`, with `len(samples) // 160` frames."""
    pitch = track_pitch(samples, usual_pitch)
    powers = _band_powers(samples, len(pitch))
    low, high = powers[:, :_TILT_SPLIT].sum(axis=1), powers[:, _TILT_SPLIT:_TILT_TOP].sum(axis=1)
    return Prosody(_decibels(powers.sum(axis=1)), _decibels(high / low), pitch, _decibels(powers))


def span_frames(prosody: Prosody, times: np.ndarray) -> np.ndarray:
    """(spans, 2) the first frame and the one after the last, for times in seconds: always at least one."""
    count = len(prosody.loudness)
    frames = np.rint(times[:, :2] * FRAMES_PER_SECOND).astype(np.intp)
    frames[:, 0] = np.minimum(np.maximum(frames[:, 0], 0), count - 1)
    frames[:, 1] = np.minimum(np.maximum(frames[:, 1], frames[:, 0] + 1), count)
    return frames


def measure_span(prosody: Prosody, start: float, end: float) -> SpanProsody:
    """Measure the stretch between two times in seconds, usually a vowel."""
    frames = slice(*span_frames(prosody, np.array([[start, end]]))[0])
    pitch = median_pitch(prosody.pitch[frames].tolist())
    return SpanProsody(
        end - start, float(prosody.loudness[frames].max()), pitch, float(prosody.tilt[frames].mean())
    )


def median_pitch(track: list[float]) -> float | None:
    """The median of the voiced frames on a log scale, if there are any."""
    voiced = sorted(hertz for hertz in track if hertz > 0)
    return math.sqrt(voiced[len(voiced) // 2] * voiced[(len(voiced) - 1) // 2]) if voiced else None


def _decibels(power: np.ndarray) -> np.ndarray:
    return 10 * np.log10(power)


@cache
def _analysis() -> tuple[np.ndarray, np.ndarray]:
    """The window, and the (bins, bands) matrix that turns squared magnitudes into mean-square power."""
    window = np.hanning(_WINDOW + 1)[:-1]
    band_of_bin = np.digitize(np.fft.rfftfreq(_WINDOW, 1 / RATE), BAND_EDGES) - 1
    members = band_of_bin[:, None] == np.arange(len(BAND_EDGES) - 1)
    return window.astype(np.float32), (members * 2 / (_WINDOW * (window**2).sum())).astype(np.float32)


def _band_powers(samples: np.ndarray, frames: int) -> np.ndarray:
    window, weights = _analysis()
    powers = np.empty((frames, weights.shape[1]), np.float32)
    if frames == 0:
        return powers
    # Repeating the edge samples keeps a DC offset from becoming a step.
    padded = np.pad(samples.astype(np.float32, copy=False), (_WINDOW - HOP) // 2, mode="edge")
    windows = sliding_window_view(padded, _WINDOW)[::HOP]
    for first in range(0, frames, _BLOCK_FRAMES):
        spectrum = scipy.fft.rfft(windows[first : first + _BLOCK_FRAMES] * window)
        powers[first : first + _BLOCK_FRAMES] = (spectrum.real**2 + spectrum.imag**2) @ weights
    return powers + np.float32(_SILENT_POWER)
