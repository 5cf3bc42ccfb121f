"""Fundamental frequency every 10 ms: peaks of the normalised cross-correlation, chosen by Viterbi."""

import numpy as np

from asr.kernels.jit import inlined, kernel

RATE = 16000
HOP = 160
PITCH_FLOOR = 60.0
PITCH_CEILING = 600.0

# Times a speaker's median pitch. Quartiles would be spoilt by the very errors that the range must prevent.
_RANGE_FACTORS = (0.5, 2.5)

# The search runs at half the rate, on the band that holds the strongest harmonics.
_SEARCH_RATE = RATE // 2
_SEARCH_HOP = HOP // 2
_SEARCH_BAND = (50.0, 1500.0)
_FILTER_TAPS = 64
_WINDOW = 192
_LONGEST_LAG = int(_SEARCH_RATE / PITCH_FLOOR) + 1
_MARGIN = _WINDOW + _LONGEST_LAG
_CANDIDATES = 6

# The path's scores, in units of correlation; they have the roles of Praat's settings of the same names.
_VOICING_THRESHOLD = 0.5
_SILENCE_THRESHOLD = 0.04
_OCTAVE_COST = 0.03
_OCTAVE_JUMP_COST = 0.6
_VOICED_UNVOICED_COST = 0.2


def track_pitch(samples: np.ndarray, usual_pitch: float | None = None) -> np.ndarray:
    """Pitch in Hz of 16 kHz mono `samples`: float32 (len(samples) // 160,), and 0 where unvoiced.

    Frame `i` is centred on `(i + 0.5) * 10` ms. The speaker's median, `usual_pitch`, narrows the search,
    and weakens the harmonics above it, which a first formant can make stronger than the fundamental.
    """
    if samples.ndim != 1:
        raise ValueError(f"samples must be one channel, not an array of shape {samples.shape}")
    if usual_pitch is not None and not PITCH_FLOOR <= usual_pitch <= PITCH_CEILING:
        raise ValueError(
            f"the usual pitch must be {PITCH_FLOOR:g} to {PITCH_CEILING:g} Hz, not {usual_pitch}"
        )
    frames = len(samples) // HOP
    if frames == 0:
        return np.zeros(0, np.float32)
    signal = _decimate(np.ascontiguousarray(samples, np.float32), _low_pass())
    lowest, highest = PITCH_FLOOR, PITCH_CEILING
    if usual_pitch is not None:
        lowest, highest = np.clip(np.multiply(usual_pitch, _RANGE_FACTORS), lowest, highest).tolist()
        _roll_off(signal, usual_pitch)
    lags = int(_SEARCH_RATE / highest), int(_SEARCH_RATE / lowest) + 1
    frequencies, strengths, amplitudes = _find_candidates(signal, frames, lags)
    # A high percentile, so that one click does not silence the speech around it.
    loud = max(float(np.percentile(amplitudes, 99)), 1e-12)
    strengths[:, 0] = _VOICING_THRESHOLD + np.maximum(0, 1 - amplitudes / (_SILENCE_THRESHOLD * loud))
    return _best_path(frequencies, strengths)


def _low_pass() -> np.ndarray:
    taps = np.sinc(2 * _SEARCH_BAND[1] / RATE * (np.arange(_FILTER_TAPS) - (_FILTER_TAPS - 1) / 2))
    taps *= np.hamming(_FILTER_TAPS)
    return (taps / taps.sum()).astype(np.float32)


@kernel
def _decimate(samples: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """The search band at half the rate, between margins of zeros."""
    signal = np.zeros(len(samples) // 2 + 2 * _MARGIN, np.float32)
    leak = 2 * np.pi * _SEARCH_BAND[0] / _SEARCH_RATE
    offset = samples[:HOP].mean()
    for index in range(_FILTER_TAPS // 4, len(samples) // 2 - _FILTER_TAPS // 4):
        stretch = samples[2 * index - _FILTER_TAPS // 2 :]
        value = np.float32(0)
        for tap in range(len(taps)):
            value += taps[tap] * stretch[tap]
        offset += leak * (value - offset)
        signal[_MARGIN + index] = value - offset
    return signal


@kernel
def _roll_off(signal: np.ndarray, corner: float) -> None:
    """Weaken `signal` in place by 6 dB an octave above `corner` Hz."""
    memory = np.exp(-2 * np.pi * corner / _SEARCH_RATE)
    for index in range(1, len(signal)):
        signal[index] += memory * signal[index - 1]


@inlined
def _correlate(
    stretch: np.ndarray, lags: tuple[int, int], energies: np.ndarray, correlation: np.ndarray
) -> float:
    """Fill `correlation` by lag, with each pair of windows about the middle; returns the RMS there."""
    for index in range(len(stretch)):
        energies[index + 1] = energies[index] + stretch[index] * stretch[index]
    for lag in range(lags[0] - 1, lags[1] + 2):
        first = (len(stretch) - _WINDOW - lag) // 2
        early, late = stretch[first:], stretch[first + lag :]
        product = np.float32(0)
        for index in range(_WINDOW):
            product += early[index] * late[index]
        early_energy = energies[first + _WINDOW] - energies[first]
        late_energy = energies[first + lag + _WINDOW] - energies[first + lag]
        correlation[lag] = product / np.sqrt(early_energy * late_energy + 1e-30)
    middle = (len(stretch) - _WINDOW) // 2
    return np.sqrt((energies[middle + _WINDOW] - energies[middle]) / _WINDOW)


@kernel
def _find_candidates(
    signal: np.ndarray, frames: int, lags: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each frame's strongest periodicities, and its RMS. Candidate 0 stands for "unvoiced"."""
    frequencies = np.zeros((frames, _CANDIDATES + 1), np.float32)
    strengths = np.full((frames, _CANDIDATES + 1), -np.inf, np.float32)
    amplitudes = np.zeros(frames, np.float32)
    reach = _MARGIN // 2 + 2
    energies = np.zeros(2 * reach + 1)
    correlation = np.zeros(_LONGEST_LAG + 2)
    for frame in range(frames):
        centre = _MARGIN + frame * _SEARCH_HOP + _SEARCH_HOP // 2
        amplitudes[frame] = _correlate(signal[centre - reach : centre + reach], lags, energies, correlation)
        for lag in range(lags[0], lags[1] + 1):
            before, peak, after = correlation[lag - 1], correlation[lag], correlation[lag + 1]
            if peak < _VOICING_THRESHOLD / 2 or peak <= before or peak < after:
                continue
            shift = 0.5 * (after - before) / (2 * peak - before - after)
            frequency = _SEARCH_RATE / (lag + shift)
            strength = peak + 0.25 * (after - before) * shift + _OCTAVE_COST * np.log2(frequency / 200)
            weakest = 1 + np.argmin(strengths[frame, 1:])
            if strength > strengths[frame, weakest]:
                strengths[frame, weakest] = strength
                frequencies[frame, weakest] = frequency
    return frequencies, strengths, amplitudes


@kernel
def _best_path(frequencies: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    frames, candidates = frequencies.shape
    octaves = np.log2(np.maximum(frequencies, np.float32(1)))
    came_from = np.zeros((frames, candidates), np.int8)
    scores = strengths[0].astype(np.float64)
    previous_scores = np.empty_like(scores)
    for frame in range(1, frames):
        scores, previous_scores = previous_scores, scores
        for now in range(candidates):
            best = -np.inf
            for before in range(candidates):
                if now == 0 or before == 0:
                    cost = 0.0 if now == before else _VOICED_UNVOICED_COST
                else:
                    cost = _OCTAVE_JUMP_COST * abs(octaves[frame, now] - octaves[frame - 1, before])
                if previous_scores[before] - cost > best:
                    best = previous_scores[before] - cost
                    came_from[frame, now] = before
            scores[now] = best + strengths[frame, now]
    pitch = np.zeros(frames, np.float32)
    chosen = int(np.argmax(scores))
    for frame in range(frames - 1, -1, -1):
        pitch[frame] = frequencies[frame, chosen]
        chosen = int(came_from[frame, chosen])
    return pitch
