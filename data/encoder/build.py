"""Trains the shipped encoder, starting from Whisper-tiny's. It needs torch and the extra `encoders`.

    python -m data.encoder.build TEACHER --corpora ~/corpora --native TUNING_CORPUS --work DIR

TEACHER is a model from `stress-asr train --preset neural --encoder openai/whisper-tiny.en`, and hears clean
speech. The student hears it degraded, and learns to give the teacher's embeddings and, through the teacher's
head, its posteriors. Run the same command again to resume.
"""

import argparse
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from asr.acoustic import load_model
from asr.acoustic.model import Head
from asr.acoustic.neural import encoder as runtime
from asr.acoustic.neural.encoder import RATE, STRIDE
from asr.acoustic.neural.whisper import whisper_weights
from asr.corpus import Utterance, read_audio, read_corpus
from asr.features.degradation import at_speed, degrade
from asr.storage.outputs import atomic_path
from data.english.speech import training_speech
from lexicon import InputError

SHARES = {"natives": 0.58, "learners": 0.23, "kathleen": 0.03, "words": 0.1, "dutch": 0.06}
PIECE_SECONDS = (1, 2, 2, 4, 4, 4, 8, 8)
BATCH_SECONDS = 16
CLEAN_SHARE = 0.2
SPEEDS = (0.85, 1.2)
EMBEDDING_WEIGHT = 3.0
CHECK_EVERY = 250

HOP = RATE // 100
Batch = tuple[np.ndarray, np.ndarray]
"""The log mel bands of some pieces of speech, clean and degraded."""


def gather(corpora: Path, native: Path) -> dict[str, list[np.ndarray]]:
    """Every source's recordings in half precision. Those that start with "test" only show the progress."""

    def corpus(*folders: Path) -> list[Utterance]:
        return [one for folder in folders for one in read_corpus(folder, need_text=False).utterances]

    sources = training_speech(corpora) | {
        "dutch": corpus(corpora / "nl-nathalie", corpora / "nl-flemishguy"),
        "noises": corpus(corpora / "noises"),
        "test natives": corpus(native)[::3],
        "test accents": corpus(corpora / "accents")[::3],
    }
    return {name: list(recordings(utterances)) for name, utterances in sources.items()}


def recordings(utterances: list[Utterance]) -> Iterator[np.ndarray]:
    for one in utterances:
        with suppress(InputError):  # a few files are damaged
            samples = read_audio(one.audio, RATE, one.start, one.end)
            yield (samples / np.abs(samples).max()).astype(np.float16)


def piece(source: list[np.ndarray], length: int, speed: float, random: np.random.Generator) -> np.ndarray:
    """So many samples from a random place. Further recordings follow one that is too short."""
    wanted, sound = int(length * speed) + HOP, source[random.integers(len(source))]
    # A recording's own start and end are drawn more often than any other place.
    room = max(len(sound) - wanted, 0)
    parts = [sound[np.clip(random.integers(-RATE // 2, room + RATE // 2), 0, room) :]]
    while sum(map(len, parts)) < wanted:
        parts.append(source[random.integers(len(source))])
    return at_speed(np.concatenate(parts)[:wanted].astype(np.float32), speed)[:length]


def make_batch(sources: dict[str, list[np.ndarray]], seed: int, test: str | None = None) -> Batch:
    random = np.random.default_rng(seed)
    seconds, rows = 4 if test else random.choice(PIECE_SECONDS), []
    for name in random.choice(list(SHARES), BATCH_SECONDS // seconds, p=list(SHARES.values())):
        speed = 1.0 if test or random.random() < 0.3 else round(random.uniform(*SPEEDS) * 160) / 160
        clean = piece(sources[test or name], RATE * seconds, speed, random)
        stays_clean = not test and random.random() < CLEAN_SHARE
        degraded = clean if stays_clean else degrade(clean, random, sources["natives"], sources["noises"])
        rows.append([runtime.log_mel(runtime.mel_powers(each, 80)) for each in (clean, degraded)])
    clean, degraded = map(np.array, zip(*rows, strict=True))
    return clean, degraded


def embed(weights: dict[str, torch.Tensor], bands: torch.Tensor) -> torch.Tensor:
    """What `asr.acoustic.neural.encoder` computes, in floats, for bands of shape (batch, frames, bands)."""

    def linear(value: torch.Tensor, name: str) -> torch.Tensor:
        return functional.linear(value, weights[name], weights[f"{name}.bias"])

    def normalised(value: torch.Tensor, name: str) -> torch.Tensor:
        return functional.layer_norm(value, value.shape[-1:], weights[name][0], weights[name][1])

    def convolved(value: torch.Tensor, name: str, stride: int) -> torch.Tensor:
        padded, count = functional.pad(value, (0, 0, 1, 1)), value.shape[1]
        return functional.gelu(
            linear(torch.cat([padded[:, tap : tap + count : stride] for tap in range(3)], 2), name)
        )

    value = convolved(convolved(bands, "first", 1), "second", STRIDE).float()
    value = value + torch.from_numpy(runtime.positions(value.shape[2])[: value.shape[1]])
    for layer in range(sum(name.endswith(".attention") for name in weights)):
        projected = linear(normalised(value, f"{layer}.attention_norm"), f"{layer}.attention")
        parts = projected.unflatten(2, (3, -1, runtime.HEAD_WIDTH)).permute(2, 0, 3, 1, 4)
        value = value + linear(
            functional.scaled_dot_product_attention(*parts).transpose(1, 2).flatten(2), f"{layer}.merge"
        )
        expanded = functional.gelu(linear(normalised(value, f"{layer}.expand_norm"), f"{layer}.expand"))
        value = value + linear(expanded, f"{layer}.contract")
    return normalised(value, "norm")


def as_tensors(weights: dict[str, np.ndarray]) -> dict[str, torch.Tensor]:
    tensors = {}
    for name, array in weights.items():
        parts = {name: array} if name.endswith("norm") else {name: array[:-1].T, f"{name}.bias": array[-1]}
        tensors |= {key: torch.tensor(np.ascontiguousarray(part, np.float32)) for key, part in parts.items()}
    return tensors


def as_arrays(tensors: dict[str, torch.Tensor]) -> dict[str, np.ndarray]:
    arrays = {name: tensor.detach().numpy() for name, tensor in tensors.items()}
    return {
        name: array if name.endswith("norm") else np.vstack([array.T, arrays[f"{name}.bias"]])
        for name, array in arrays.items()
        if not name.endswith(".bias")
    }


def log_posteriors(head: Head, embeddings: torch.Tensor) -> torch.Tensor:
    """Of shape (frames, densities)."""
    network, value = head.network, embeddings
    for layer in map(torch.from_numpy, network.layers):
        value = (value if value is embeddings else value.relu()) @ layer[:-1] + layer[-1]
    outputs = torch.from_numpy(network.outputs)
    scores = value.reshape(-1, outputs.shape[1] - 1) @ outputs[:, :-1].T
    return (scores + (outputs[:, -1] + torch.from_numpy(np.log(head.priors)))).log_softmax(1)


def losses(
    student: dict[str, torch.Tensor], teacher: Head, clean: np.ndarray, heard: np.ndarray
) -> torch.Tensor:
    """The divergence of the posteriors in nats a frame, and the mean squared distance of the embeddings."""
    target = torch.from_numpy(np.array([runtime.encode_window(teacher.encoder, bands) for bands in clean]))
    found = embed(student, torch.from_numpy(heard))
    posteriors = (log_posteriors(teacher, each) for each in (found, target))
    divergence = functional.kl_div(*posteriors, reduction="batchmean", log_target=True)
    return torch.stack([divergence, functional.mse_loss(found, target)])


@torch.no_grad()
def test_losses(student: dict[str, torch.Tensor], teacher: Head, sources: dict[str, list[np.ndarray]]) -> str:
    """What the student has yet to learn of degraded speech, and what it has forgotten of clean accents."""
    found = []
    for name, which in (("test natives", 1), ("test accents", 0)):
        batches = (make_batch(sources, seed, name) for seed in range(8))
        mean = torch.stack([losses(student, teacher, batch[0], batch[which]) for batch in batches]).mean(0)
        found.append(f"{('clean', 'degraded')[which]} {name[5:]} {mean.numpy().round(3)}")
    return "; ".join(found)


def train(
    sources: dict[str, list[np.ndarray]], teacher: Head, options: argparse.Namespace
) -> dict[str, torch.Tensor]:
    """The student's weights."""
    checkpoint = options.work / "student.pt"
    done, student, state = (
        torch.load(checkpoint)
        if checkpoint.exists()
        else (0, as_tensors(whisper_weights(options.start)), None)
    )
    optimiser = torch.optim.Adam(
        [value.requires_grad_() for value in student.values()], betas=(0.9, 0.98), fused=True
    )
    if state:
        optimiser.load_state_dict(state)
    for step in range(done, options.steps):
        if step % CHECK_EVERY == 0:
            print(f"step {step}: {test_losses(student, teacher, sources)}", flush=True)
        optimiser.param_groups[0]["lr"] = options.rate * min(
            (step + 1) / 100, 1, 1.5 * (1 - step / options.steps)
        )
        divergence, distance = losses(student, teacher, *make_batch(sources, 1000 + step))
        optimiser.zero_grad()
        (divergence + EMBEDDING_WEIGHT * distance).backward()
        torch.nn.utils.clip_grad_norm_(student.values(), 5.0)
        optimiser.step()
        if (step + 1) % 50 == 0:
            with atomic_path(checkpoint) as unfinished:
                torch.save((step + 1, student, optimiser.state_dict()), unfinished)
    print(f"step {options.steps}: {test_losses(student, teacher, sources)}")
    return student


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("teacher", type=Path)
    parser.add_argument("--corpora", type=Path, required=True)
    parser.add_argument(
        "--native", type=Path, required=True, help="unheard native speech, to show progress on"
    )
    parser.add_argument("--work", type=Path, required=True, help="keeps the checkpoint, and gets the encoder")
    parser.add_argument("--start", default="openai/whisper-tiny.en")
    parser.add_argument("--steps", type=int, default=5500)
    parser.add_argument("--rate", type=float, default=6e-5)
    options = parser.parse_args()
    torch.set_flush_denormal(True)
    student = train(gather(options.corpora, options.native), load_model(options.teacher).head, options)
    runtime.save_encoder(
        runtime.make_encoder(as_arrays(student)), options.work / runtime.SHIPPED_ENCODER.name
    )


if __name__ == "__main__":
    main()
