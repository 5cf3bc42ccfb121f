"""A pretrained speech encoder with Whisper's architecture: samples to one embedding every 20 ms.

It is stored as plain arrays. The graph that onnxruntime runs is built here, from arrays whose shapes have
been checked, so a stranger's file can name no operator and no other file.
"""

import hashlib
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from asr.bundled import DATA
from asr.features.filterbank import band_powers
from asr.kernels.arrays import Floats
from asr.parallel import share_out
from asr.storage.archive import damaged, read_archive, write_archive

FORMAT_VERSION = 1
SHIPPED_ENCODER = DATA / "encoder" / "speech.encoder"

RATE = 16000
STRIDE = 2
"""Frames of 10 ms in one embedding."""

WINDOW = 400
"""The most embeddings that attend to each other. Longer audio is encoded in windows that overlap."""

OVERLAP = 16
"""The embeddings on each side of a window that are only its context."""

HEAD_WIDTH = 64
MAX_WIDTH, MAX_LAYERS, MAX_BANDS = 1280, 32, 128

_FFT_SIZE = 512
_HANN = np.hanning(401)[:400].astype(np.float32)
# Every window is brought to the band power that Whisper sees in speech of an ordinary level.
_LEVEL, _FLOOR = 2.0, 1e-6
# Eight-bit products without VNNI instructions overflow on weights beyond this.
_LARGEST_WEIGHT = 63

_building = threading.Lock()


@dataclass(frozen=True, eq=False)
class Encoder:
    """A linear layer has the arrays `NAME`, 8-bit integers of shape (inputs, outputs), and `NAME.affine`.

    That holds each output's scale and bias, as does the one array of a layer normalisation.
    """

    arrays: Mapping[str, np.ndarray]

    @property
    def bands(self) -> int:
        return len(self.arrays["first"]) // 3

    @property
    def width(self) -> int:
        return self.arrays["first"].shape[1]

    @property
    def layers(self) -> int:
        return sum(name.endswith(".attention") for name in self.arrays)

    @cached_property
    def identity(self) -> str:
        """A digest that tells encoders apart. Training changes every layer's scales, so those suffice."""
        floats = (array for _, array in sorted(self.arrays.items()) if array.dtype == np.float32)
        return hashlib.sha256(b"".join(array.tobytes() for array in floats)).hexdigest()[:16]

    def __getstate__(self) -> dict[str, Any]:
        return {"arrays": self.arrays}  # A worker builds its own session.


def make_encoder(weights: Mapping[str, np.ndarray]) -> Encoder:
    """From floats: a linear layer of shape (inputs + 1, outputs) with its bias last, and the norms."""
    arrays = {}
    for name, array in weights.items():
        if name.endswith("norm"):
            arrays[name] = array.astype(np.float32)
            continue
        scales = np.maximum(np.abs(array[:-1]).max(axis=0), 1e-8) / _LARGEST_WEIGHT
        arrays[name] = np.rint(array[:-1] / scales).astype(np.int8, order="C")
        arrays[f"{name}.affine"] = np.array([scales, array[-1]], np.float32)
    return Encoder(arrays)


def check_encoder(encoder: Encoder) -> None:
    """Raise ValueError unless the arrays are exactly those of an encoder within the limits."""
    bands, width, layers = encoder.bands, encoder.width, encoder.layers
    if not (0 < bands <= MAX_BANDS and 0 < width <= MAX_WIDTH and layers <= MAX_LAYERS) or width % HEAD_WIDTH:
        raise ValueError(f"its encoder is past the limits of {MAX_LAYERS} layers of width {MAX_WIDTH}")
    linear = {"first": (3 * bands, width), "second": (3 * width, width)}
    norms = ["norm"]
    for layer in range(layers):
        sizes = {"attention": (1, 3), "merge": (1, 1), "expand": (1, 4), "contract": (4, 1)}
        linear |= {f"{layer}.{name}": (a * width, b * width) for name, (a, b) in sizes.items()}
        norms += [f"{layer}.attention_norm", f"{layer}.expand_norm"]
    expected = {name: (shape, "int8") for name, shape in linear.items()}
    expected |= {f"{name}.affine": ((2, shape[1]), "float32") for name, shape in linear.items()}
    expected |= dict.fromkeys(norms, ((2, width), "float32"))
    if {name: (array.shape, array.dtype.name) for name, array in encoder.arrays.items()} != expected:
        raise ValueError("its encoder has the wrong shape")
    if not all(np.abs(array).max() < 1e4 for array in encoder.arrays.values() if array.dtype.kind == "f"):
        raise ValueError("its encoder holds impossible values")


def save_encoder(encoder: Encoder, path: Path) -> None:
    """Write the encoder as one file."""
    check_encoder(encoder)
    write_archive(path, "encoder", FORMAT_VERSION, {}, encoder.arrays)


def load_encoder(path: Path) -> Encoder:
    """Read an encoder. A damaged or newer file raises InputError."""
    encoder = Encoder(read_archive(path, "encoder", FORMAT_VERSION)[1])
    try:
        check_encoder(encoder)
    except (LookupError, TypeError, ValueError) as error:
        raise damaged(path, "encoder", error) from None
    return encoder


@cache
def shipped_encoder() -> Encoder:
    """The toolkit's own encoder, loaded once."""
    return load_encoder(SHIPPED_ENCODER)


def encode(encoder: Encoder, samples: Floats) -> Floats:
    """The embeddings of mono samples at 16 kHz, of shape (frames / STRIDE rounded up, width)."""
    powers = mel_powers(samples, encoder.bands)
    count = -(-len(powers) // STRIDE)
    windows = 1 if count <= WINDOW else -(-count // (WINDOW - 2 * OVERLAP))
    embeddings = np.empty((count, encoder.width), np.float32)

    def fill(span: tuple[int, int]) -> None:
        first, last = span
        start = max(first - OVERLAP, 0)
        found = encode_window(encoder, log_mel(powers[STRIDE * start : STRIDE * (last + OVERLAP)]))
        embeddings[first:last] = found[first - start : last - start]

    if count:
        list(share_out(fill, pairwise(count * window // windows for window in range(windows + 1))))
    return embeddings


def mel_powers(samples: Floats, bands: int) -> Floats:
    """Whisper's mel bands, of shape (frames, bands), on the frames of the toolkit's other features."""
    return band_powers(samples, RATE, _HANN, 0.0, _slaney_filters(bands))


def log_mel(powers: Floats) -> Floats:
    """The encoder's input for one window, whatever its level."""
    energy = powers.sum(axis=1, dtype=np.float64) + 1e-20
    # Weighting each frame by its own amplitude keeps pauses from lowering the level.
    level = (energy.sum() / np.sqrt(energy).sum()) ** 2
    return np.log10(powers * (_LEVEL / level) + _FLOOR, dtype=np.float32) / 4 + 1


@cache
def _slaney_filters(bands: int) -> Floats:
    """Triangles of equal area on a scale that is linear up to 1 kHz, which is its mel 15."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2000) / step, bands + 2)
    edges = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp((mels - 15) * step))
    hertz = np.fft.rfftfreq(_FFT_SIZE, 1 / RATE)
    corners = np.lib.stride_tricks.sliding_window_view(edges, 3)
    return np.array([np.interp(hertz, own, [0, 2 / (own[2] - own[0]), 0]) for own in corners], np.float32)


@cache
def positions(width: int) -> Floats:
    """The sinusoids that tell the encoder each embedding's place, of shape (WINDOW, width)."""
    angles = np.outer(np.arange(WINDOW), np.geomspace(1, 1e-4, width // 2))
    return np.hstack([np.sin(angles), np.cos(angles)], dtype=np.float32)


def encode_window(encoder: Encoder, bands: Floats) -> Floats:
    """The embeddings of `log_mel`'s output for at most WINDOW of them."""
    with _building:
        if (session := vars(encoder).get("session")) is None:
            from asr.acoustic.neural.runtime import make_session

            session = vars(encoder)["session"] = make_session(encoder.arrays, encoder.layers, HEAD_WIDTH)
    padded = np.pad(np.pad(bands, ((0, len(bands) % STRIDE), (0, 0)), "edge"), ((1, 1), (0, 0)))
    spliced = np.hstack([padded[:-2], padded[1:-1], padded[2:]])
    inputs = {"spliced": spliced[None], "positions": positions(encoder.width)[: len(spliced) // STRIDE]}
    return session.run(None, inputs)[0][0]
