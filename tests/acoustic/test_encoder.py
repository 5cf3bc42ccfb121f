import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import erf, softmax

from asr.acoustic.neural import encoder as module
from asr.acoustic.neural.encoder import Encoder, encode, load_encoder, log_mel, mel_powers, save_encoder
from asr.acoustic.neural.whisper import as_encoder
from asr.storage.archive import write_archive
from lexicon import InputError
from tests.engine import random_whisper


@pytest.fixture(scope="module")
def whisper(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whisper")
    return random_whisper(folder, width=128, layers=2), folder


def sound(seconds):
    random = np.random.default_rng(0)
    loudness = np.repeat(random.uniform(0.05, 1, round(10 * seconds)), 1600)
    return (0.1 * loudness * np.convolve(random.normal(size=len(loudness)), [1, 0.9], "same")).astype(
        np.float32
    )


def plain_whisper(weights, bands):
    """The published architecture, in doubles, from the weights as Transformers stores them."""

    def get(name):
        return weights.get(f"model.encoder.{name}", np.zeros(1)).astype(np.float64)

    def gelu(x):
        return x * (1 + erf(x / 2**0.5)) / 2

    def convolve(x, name, stride):
        windows = sliding_window_view(np.pad(x, ((1, 1), (0, 0))), 3, axis=0)[::stride]
        return gelu(np.einsum("tik,oik->to", windows, get(f"{name}.weight")) + get(f"{name}.bias"))

    def linear(x, name):
        return x @ get(f"{name}.weight").T + get(f"{name}.bias")

    def norm(x, name):
        standard = (x - x.mean(axis=1, keepdims=True)) / np.sqrt(x.var(axis=1, keepdims=True) + 1e-5)
        return standard * get(f"{name}.weight") + get(f"{name}.bias")

    x = convolve(convolve(bands, "conv1", 1), "conv2", 2)
    angles = np.arange(len(x))[:, None] * np.exp(-np.log(10_000) / 63 * np.arange(64))
    x += np.hstack([np.sin(angles), np.cos(angles)])
    for layer in ("layers.0", "layers.1"):
        inputs = norm(x, f"{layer}.self_attn_layer_norm")
        parts = (np.hsplit(linear(inputs, f"{layer}.self_attn.{part}_proj"), 2) for part in "qkv")
        heads = [softmax(q @ k.T / 8, axis=1) @ v for q, k, v in zip(*parts, strict=True)]
        x += linear(np.hstack(heads), f"{layer}.self_attn.out_proj")
        x += linear(gelu(linear(norm(x, f"{layer}.final_layer_norm"), f"{layer}.fc1")), f"{layer}.fc2")
    return norm(x, "layer_norm")


@pytest.mark.parametrize("seconds", [0.1, 3])
def test_the_fast_encoder_agrees_with_the_plain_one(whisper, seconds):
    weights, folder = whisper
    samples = sound(seconds)
    expected = plain_whisper(weights, log_mel(mel_powers(samples, 80)))
    assert np.std(encode(as_encoder(folder), samples) - expected) < 0.04 * np.std(expected)


def test_long_audio_agrees_with_its_own_pieces(whisper):
    encoder, samples = as_encoder(whisper[1]), sound(21)
    whole, overlap = encode(encoder, samples), module.OVERLAP
    assert whole.shape == (1050, 128)
    for first in (0, 350, 700):
        start = max(first - overlap, 0)
        piece = encode(encoder, samples[320 * start : 320 * (first + 350 + overlap)])
        assert np.std(piece[first - start :][:350] - whole[first : first + 350]) < 0.03 * np.std(whole)


def test_level_and_an_odd_frame_change_nothing_and_silence_is_finite(whisper):
    encoder, samples = as_encoder(whisper[1]), sound(1)
    assert np.std(encode(encoder, samples / 300) - encode(encoder, samples)) < 0.03
    assert len(encode(encoder, samples[:-160])) == 50
    assert np.isfinite(encode(encoder, 0 * samples)).all()


def test_an_encoder_survives_its_file_and_a_worker(whisper, tmp_path):
    encoder = as_encoder(whisper[1])
    expected = encode(encoder, sound(1))
    save_encoder(encoder, tmp_path / "own")
    for copy in (as_encoder(tmp_path / "own"), pickle.loads(pickle.dumps(encoder))):
        assert copy.identity == encoder.identity
        np.testing.assert_array_equal(encode(copy, sound(1)), expected)


@pytest.mark.parametrize(
    "change",
    [
        {"../../other": np.zeros(1, np.int8)},
        {"0.merge": np.zeros((128, 64), np.int8)},
        {"0.merge": np.zeros((128, 128), np.float32)},
        {"norm": np.full((2, 128), np.nan, np.float32)},
        {"7.attention": np.zeros((128, 384), np.int8)},
        {"first": np.zeros(3, np.int8)},
    ],
)
def test_only_exactly_an_encoders_arrays_are_read_or_written(whisper, tmp_path, change):
    arrays = {**as_encoder(whisper[1]).arrays, **change}
    write_archive(tmp_path / "bad", "encoder", 1, {}, arrays)
    with pytest.raises(InputError, match="damaged"):
        load_encoder(tmp_path / "bad")
    with pytest.raises((ValueError, IndexError)):
        save_encoder(Encoder(arrays), tmp_path / "other")


def test_what_is_no_whisper_is_named(tmp_path):
    with pytest.raises(InputError, match="no such folder"):
        as_encoder(tmp_path / "missing")
    with pytest.raises(InputError, match="cannot be read"):
        as_encoder(tmp_path)


def test_the_runtime_leaves_no_telemetry_files(whisper, tmp_path):
    code = "import sys, numpy; from asr.acoustic.neural import runtime, whisper; "
    code += "runtime.make_session(whisper.as_encoder(sys.argv[1]).arrays, 2, 64)"
    environment = {"HOME": str(tmp_path), "TMPDIR": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)}
    subprocess.run([sys.executable, "-c", code, whisper[1]], env=environment, check=True)
    assert not [
        path for path in tmp_path.rglob("*") if "stress-asr" not in path.parts and path.name != ".cache"
    ]
