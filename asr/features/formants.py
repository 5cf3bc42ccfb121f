"""F1 to F3 at given moments, by weighted linear prediction.

Plain linear prediction draws a formant towards the nearest harmonic, which spoils F1 in high voices. So the
fit is made twice. The second one favours the samples that follow a glottal pulse, where the vocal tract rings
freely, and discounts the pulse itself. The first fit's error shows where the pulses are.
"""

from functools import lru_cache

import numpy as np

from asr.features.pitch import RATE
from asr.kernels.arrays import Doubles, Floats
from asr.kernels.jit import inlined, kernel

FORMANTS = 3
POLES = 10
"""Two for each of the five formants under the ceiling."""

# A Hann window of this length is about as wide as Praat's Gaussian of "25 ms".
_WINDOW_SECONDS = 0.035
_PRE_EMPHASIS_HZ = 50.0
_RINGING_SECONDS = 0.0015
# Added to the weights' numerator and denominator, in units of the mean squared error.
_RINGING_FLOOR, _PULSE_FLOOR = 0.1, 0.1
# Poles this near to either end of the band only shape the spectrum's slope.
_LOWEST_HZ, _CEILING_MARGIN_HZ = 150.0, 50.0

# The resampling filter.
_TAPS, _PHASES = 48, 128


def measure_formants(
    samples: np.ndarray, times: np.ndarray, ceiling: float, poles: int = POLES
) -> tuple[Doubles, Doubles]:
    """F1 to F3 of 16 kHz mono `samples`, and their bandwidths: each (vowels, points, 3) Hz, NaN if not found.

    `times` is (vowels, points), in seconds. Only the samples around each row's times are analysed.
    `ceiling` is the top of the analysed band in Hz, as in Praat.
    """
    if samples.ndim != 1 or len(samples) < _TAPS:
        raise ValueError(f"samples must be one channel of {_TAPS} or more, not of shape {samples.shape}")
    if times.ndim != 2 or not times.shape[1] or not ((times >= 0) & (times <= len(samples) / RATE)).all():
        raise ValueError("times must be shaped (vowels, points), and lie within the samples")
    if not (1000 <= ceiling <= RATE / 2 and 2 <= poles <= 2 * POLES):
        raise ValueError(f"the ceiling must be 1000 to {RATE // 2} Hz, and the poles 2 to {2 * POLES}")
    taps, window = _analysis(ceiling)
    rate = 2.0 * ceiling
    starts = np.rint(times * rate).astype(np.int64) - len(window) // 2 - poles
    firsts = starts.min(axis=1)
    offsets = np.ascontiguousarray(starts - firsts[:, None])
    found = np.full((2, *times.shape, FORMANTS), np.nan)
    _formants(np.ascontiguousarray(samples, np.float32), firsts, offsets, taps, window, rate, poles, *found)
    return found[0], found[1]


@lru_cache(maxsize=64)
def _analysis(ceiling: float) -> tuple[Floats, Floats]:
    """The (phases, taps) filter that resamples to twice the ceiling, and the window at that rate."""
    offsets = np.arange(1 - _TAPS // 2, _TAPS // 2 + 1) - np.arange(_PHASES)[:, None] / _PHASES
    taps = np.sinc(2 * ceiling / RATE * offsets) * np.cos(np.pi * offsets / _TAPS) ** 2
    window = np.hanning(round(_WINDOW_SECONDS * 2 * ceiling))
    return (taps / taps.sum(axis=1, keepdims=True)).astype(np.float32), window.astype(np.float32)


@kernel
def _formants(
    samples: Floats,
    firsts: np.ndarray,
    offsets: np.ndarray,
    taps: Floats,
    window: Floats,
    rate: float,
    poles: int,
    found: Doubles,
    widths: Doubles,
) -> None:
    """Each frame starts `offsets[vowel, point]` after `firsts[vowel]`, in samples at `rate`."""
    weights, scratch = np.empty(len(window), np.float32), np.empty(len(window), np.float32)
    covariance, predictor = np.empty((poles + 1, poles + 1)), np.empty(poles + 1)
    for vowel in range(len(firsts)):
        signal = np.empty(max(offsets[vowel]) + len(window) + poles, np.float32)
        _fill_emphasised(samples, taps, rate, firsts[vowel], signal)
        for point in range(offsets.shape[1]):
            frame = signal[offsets[vowel, point] :]
            _fill_covariance(frame, window, scratch, predictor, covariance)
            _solve(covariance, predictor)
            _fill_weights(frame, predictor, window, int(_RINGING_SECONDS * rate + 0.5), scratch, weights)
            _fill_covariance(frame, weights, scratch, predictor, covariance)
            _solve(covariance, predictor)
            if np.isfinite(predictor[1]):  # Digital silence has no solution.
                _fill_resonances(predictor, rate, found[vowel, point], widths[vowel, point])


@inlined
def _fill_emphasised(samples: Floats, taps: Floats, rate: float, first: int, signal: Floats) -> None:
    """The samples at `rate`, from sample `first` at that rate, with pre-emphasis and without offset."""
    step, emphasis = RATE / rate * _PHASES, np.float32(np.exp(-2 * np.pi * _PRE_EMPHASIS_HZ / rate))
    previous = np.float32(0)
    for index in range(-1, len(signal)):
        position = int((first + index) * step + 0.5)
        start = min(max(position // _PHASES + 1 - _TAPS // 2, 0), len(samples) - _TAPS)
        stretch, phase = samples[start:], taps[position % _PHASES]
        value = np.float32(0)
        for tap in range(_TAPS):
            value += phase[tap] * stretch[tap]
        signal[max(index, 0)] = value - emphasis * previous
        previous = value
    # The covariances lose their means too, but a large offset would have used up their precision.
    total = np.float32(0)
    for index in range(len(signal)):
        total += signal[index]
    for index in range(len(signal)):
        signal[index] -= total / np.float32(len(signal))


@inlined
def _fill_covariance(
    frame: Floats, weights: Floats, weighted: Floats, sums: Doubles, covariance: Doubles
) -> None:
    """The lower triangle, by lag. `frame` starts as many samples before the window as there are poles.

    It is taken about the weighted means, because the source between two pulses has an offset of its own.
    """
    poles, weight = len(covariance) - 1, np.float32(0)
    for index in range(len(weights)):
        weight += weights[index]
    for row in range(poles + 1):
        early, total = frame[poles - row :], np.float32(0)
        for index in range(len(weights)):
            weighted[index] = weights[index] * early[index]
            total += weighted[index]
        sums[row] = total
        for column in range(row + 1):
            late, total = frame[poles - column :], np.float32(0)
            for index in range(len(weights)):
                total += weighted[index] * late[index]
            covariance[row, column] = total - sums[row] * sums[column] / weight


@inlined
def _solve(covariance: Doubles, predictor: Doubles) -> None:
    """The filter [1, a1, a2, ...] of least error. Cholesky's factor is made in place, diagonal inverted."""
    size = len(covariance)
    for row in range(1, size):
        covariance[row, row] *= 1 + 1e-5  # More than the rounding of the float32 sums.
        for column in range(1, row + 1):
            value = covariance[row, column]
            for inner in range(1, column):
                value -= covariance[row, inner] * covariance[column, inner]
            covariance[row, column] = (
                value * covariance[column, column] if column < row else 1 / np.sqrt(value)
            )
        value = -covariance[row, 0]
        for inner in range(1, row):
            value -= covariance[row, inner] * predictor[inner]
        predictor[row] = value * covariance[row, row]
    for row in range(size - 1, 0, -1):
        value = predictor[row]
        for inner in range(row + 1, size):
            value -= covariance[inner, row] * predictor[inner]
        predictor[row] = value * covariance[row, row]
    predictor[0] = 1


@inlined
def _fill_weights(
    frame: Floats, predictor: Doubles, window: Floats, ringing: int, errors: Floats, weights: Floats
) -> None:
    """The window, times the mean squared error of the `ringing` samples before, over each sample's own."""
    poles, length = len(predictor) - 1, len(window)
    errors[:] = 0
    for lag in range(poles + 1):
        early, coefficient = frame[poles - lag :], np.float32(predictor[lag])
        for index in range(length):
            errors[index] += coefficient * early[index]
    mean = np.float32(0)
    for index in range(length):
        errors[index] *= errors[index]
        mean += errors[index]
    mean /= np.float32(length)
    weights[:] = np.float32(_RINGING_FLOOR * ringing) * mean
    for lag in range(1, ringing + 1):
        later = weights[lag:]
        for index in range(length - lag):
            later[index] += errors[index]
    for index in range(length):
        weights[index] *= window[index] / (errors[index] + np.float32(_PULSE_FLOOR) * mean)


@inlined
def _fill_resonances(polynomial: Doubles, rate: float, lowest: Doubles, widths: Doubles) -> None:
    """Put the lowest resonances in order into `lowest`, which holds NaN. Roots are divided out in place."""
    degree = len(polynomial) - 1
    while degree > 1:
        root = _root(polynomial, degree)
        if abs(root.imag) < 1e-4:
            for index in range(1, degree):
                polynomial[index] += root.real * polynomial[index - 1]
            degree -= 1
            continue
        twice_real, squared_radius = 2 * root.real, root.real**2 + root.imag**2
        polynomial[1] += twice_real * polynomial[0]
        for index in range(2, degree - 1):
            polynomial[index] += twice_real * polynomial[index - 1] - squared_radius * polynomial[index - 2]
        degree -= 2
        hertz = abs(np.arctan2(root.imag, root.real)) * rate / (2 * np.pi)
        if _LOWEST_HZ < hertz < rate / 2 - _CEILING_MARGIN_HZ:
            width = abs(np.log(squared_radius)) * rate / (2 * np.pi)
            for place in range(len(lowest)):
                if np.isnan(lowest[place]) or hertz < lowest[place]:
                    hertz, lowest[place] = lowest[place], hertz
                    width, widths[place] = widths[place], width


@inlined
def _root(polynomial: Doubles, degree: int) -> complex:
    """One root, by Laguerre's method. LAPACK's eigenvalues would cost more than all the rest."""
    root = 0.8 + 0.4j
    for iteration in range(60):
        value, slope, half_curve = polynomial[0] + 0j, 0j, 0j
        for index in range(1, degree + 1):
            half_curve = half_curve * root + slope
            slope = slope * root + value
            value = value * root + polynomial[index]
        spread = np.sqrt((degree - 1) * ((degree - 1) * slope * slope - 2 * degree * value * half_curve))
        divisor = slope + spread if (slope * spread.conjugate()).real > 0 else slope - spread
        # numba's complex division raises at zero.
        step = degree * value * divisor.conjugate() * (1 / (divisor.real**2 + divisor.imag**2))
        root -= step if iteration % 8 < 7 else 0.4 * step  # A short step breaks the rare cycle.
        if step.real**2 + step.imag**2 < 1e-9:
            break
    return root
