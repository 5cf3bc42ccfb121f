"""Samples to log mel band powers, every 10 ms."""

import numpy as np

from asr.kernels.arrays import Floats
from asr.kernels.jit import bare_kernel, inlined
from asr.kernels.lanes import WIDE, load_wide, maximum, minimum, store, wide

FRAME_RATE = 100


def mel_filters(bands: int, fft_size: int, rate: int, low: float, high: float) -> Floats:
    """Triangular filters between `low` and `high` Hz, of shape (bands, fft_size // 2 + 1)."""
    from python_speech_features import get_filterbanks

    return get_filterbanks(bands, fft_size, rate, low, high).astype(np.float32)


def band_powers(samples: Floats, rate: int, window: Floats, preemphasis: float, filters: Floats) -> Floats:
    """The power in each filter, of shape (frames, bands).

    Frame `t` is centred on the middle of the 10 ms from `t / 100` s, so that frame and time boundaries
    coincide. Each frame loses its mean before pre-emphasis, which removes a DC offset.
    """
    size = 2 * (filters.shape[1] - 1)
    if size < max(4, len(window)) or size & (size - 1):
        raise ValueError("the filters must belong to a power-of-two FFT that holds the window")
    hop = rate // FRAME_RATE
    powers = np.empty((len(samples) // hop, len(filters)), np.float32)
    half = size // 2
    bits = half.bit_length() - 1
    reversed_bits = sum(((np.arange(half) >> bit) & 1) << (bits - 1 - bit) for bit in range(bits))
    angles = -2 * np.pi * np.arange(half + 1) / size
    used = filters != 0
    spans = np.stack([used.argmax(axis=1), half + 1 - used[:, ::-1].argmax(axis=1)], axis=1)
    _band_powers(
        np.ascontiguousarray(samples, np.float32), hop, window, np.float32(preemphasis), filters, spans,
        np.asarray(reversed_bits), np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32),
        np.zeros((3, size + 1, WIDE), np.float32), powers,
    )  # fmt: skip
    return powers


@bare_kernel
def _band_powers(
    samples: Floats,
    hop: int,
    window: Floats,
    preemphasis: np.float32,
    filters: Floats,
    spans: np.ndarray,
    reversed_bits: np.ndarray,
    cosines: Floats,
    sines: Floats,
    scratch: Floats,
    powers: Floats,
) -> None:
    """One frame in each lane, from samples to bands without leaving the cache."""
    raw, packed, spectrum = scratch[0], scratch[1], scratch[2]
    length, half = len(window), len(reversed_bits)
    for first in range(0, len(powers), WIDE):
        # Row 0 is the sample before the window, for pre-emphasis. Beyond the ends, the last sample repeats.
        for frame in range(WIDE):
            start = (first + frame) * hop + (hop - length) // 2 - 1
            if 0 <= start < len(samples) - length:
                piece = samples[start:]
                for index in range(length + 1):
                    raw[index, frame] = piece[index]
            else:
                for index in range(length + 1):
                    raw[index, frame] = samples[minimum(maximum(start + index, 0), len(samples) - 1)]
        total = wide(0.0)
        for index in range(1, length + 1):
            total = total + load_wide(raw, index * WIDE)
        offset = total * wide((1 - preemphasis) / length)
        # A real FFT is a complex one of half the size, on even and odd samples.
        for index in range(2 * half):
            value = wide(0.0)
            if index < length:
                value = load_wide(raw, (index + 1) * WIDE) - wide(preemphasis) * load_wide(raw, index * WIDE)
                value = (value - offset) * wide(window[index])
            store(packed, (2 * reversed_bits[index >> 1] + (index & 1)) * WIDE, value)
        _fft(packed, half, cosines, sines)
        for index in range(half + 1):
            here, mirror = 2 * WIDE * (index & (half - 1)), 2 * WIDE * (-index & (half - 1))
            a, b = load_wide(packed, here), load_wide(packed, here + WIDE)
            c, d = load_wide(packed, mirror), load_wide(packed, mirror + WIDE)
            cosine, sine = wide(cosines[index]), wide(sines[index])
            real = a + c + cosine * (b + d) + sine * (a - c)
            imaginary = b - d + sine * (b + d) - cosine * (a - c)
            store(spectrum, index * WIDE, (real * real + imaginary * imaginary) * wide(1 / (8 * half)))
        for band in range(len(filters)):
            total = wide(0.0)
            for index in range(spans[band, 0], spans[band, 1]):
                total = total + wide(filters[band, index]) * load_wide(spectrum, index * WIDE)
            store(raw, 0, total)
            for frame in range(minimum(WIDE, len(powers) - first)):
                powers[first + frame, band] = raw[0, frame]


@inlined
def _fft(packed: Floats, size: int, cosines: Floats, sines: Floats) -> None:
    """Radix-2 butterflies in place, on bit-reversed rows of alternating real and imaginary parts."""
    span = 1
    while span < size:
        for phase in range(span):
            cosine, sine = wide(cosines[phase * (size // span)]), wide(sines[phase * (size // span)])
            index = phase
            while index < size:
                low, high = 2 * WIDE * index, 2 * WIDE * (index + span)
                a, b = load_wide(packed, low), load_wide(packed, low + WIDE)
                c, d = load_wide(packed, high), load_wide(packed, high + WIDE)
                real, imaginary = c * cosine - d * sine, c * sine + d * cosine
                store(packed, low, a + real)
                store(packed, low + WIDE, b + imaginary)
                store(packed, high, a - real)
                store(packed, high + WIDE, b - imaginary)
                index += 2 * span
        span *= 2
