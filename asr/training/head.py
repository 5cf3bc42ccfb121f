"""Trains a head on a frozen encoder, from the mixtures' alignment of clean and of degraded speech."""

import math
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import numpy as np

from asr.acoustic import Model
from asr.acoustic.model import Head
from asr.acoustic.neural.encoder import RATE, STRIDE, Encoder, encode
from asr.acoustic.neural.network import Network, bottlenecks
from asr.acoustic.neural.training import HEAD, train_network
from asr.acoustic.topology import SILENCE
from asr.corpus import Utterance, read_corpus
from asr.corpus.audio.speech import read_utterance
from asr.features.degradation import at_speed, degrade
from asr.features.filterbank import FRAME_RATE
from asr.kernels.arrays import Floats, Ints
from asr.parallel import usable_cores
from asr.storage.keys import digest
from asr.storage.outputs import atomic_path
from asr.training.parts import Loaded
from asr.training.steps import Run

MOST_COPIES = 8

_SPEEDS = (0.88, 1.16)
_TALKERS = 12
_EPOCHS = 2
_FEWEST_EXAMPLES = 500_000
_PROBES = 2000
# In nats. Dividing by silence's large prior would otherwise let a weak phone, such as [h], take over a pause.
_SILENCE_BONUS = 1.0


@dataclass(frozen=True, eq=False)
class _Copies:
    """How the audio is heard: as it is, and then degraded in another way in each further copy."""

    encoder: Encoder
    members: Sequence[frozenset[str]]
    """The utterances in each copy."""
    utterances: Mapping[str, Utterance]
    noises: str
    folder: Path


def fit_head(run: Run, model: Model, *, encoder: Encoder, hours: float, noises: str) -> Model:
    """Add the head. It learns from at most `hours` of copies, which bounds its memory and its cache.

    `noises` is a folder of recordings to mix in, or empty.
    """
    originals = replace(run, parts=[part for part in run.parts if part.shard.copy == 0])
    frames = {
        name: length
        for part in originals.parts
        for name, length in zip(part.shard.ids, np.diff(part.shard.bounds).tolist(), strict=True)
    }
    copies = _Copies(encoder, choose_copies(frames, hours), run.utterances, noises, run.embeddings)
    # Memory that is never written costs nothing, so there is room for the slowest copies.
    room = sum(int(frames[name] / STRIDE / _SPEEDS[0]) + 2 for names in copies.members for name in names)
    embeddings, densities = np.empty((room, encoder.width), np.float16), np.empty((room, STRIDE), np.int32)
    used = 0
    for more, labels in originals.each(model, partial(_examples, copies=copies)):
        embeddings[used : used + len(more)], densities[used : used + len(more)] = more, labels
        used += len(more)
    embeddings, densities = embeddings[:used], densities[:used]
    threads = run.jobs if isinstance(run.jobs, int) else usable_cores()
    examples = max(_EPOCHS * used, min(_FEWEST_EXAMPLES, 2 * _EPOCHS * used))
    network = train_network(embeddings, densities, len(model.mixtures), examples, threads, HEAD)
    counts = np.bincount(densities[densities >= 0], minlength=len(model.mixtures)) + 1
    priors = (counts / counts.sum()).astype(np.float32)
    sample = slice(None, None, max(1, used // _PROBES))
    ratio = mean_ratio(network, priors, embeddings[sample], densities[sample].ravel())
    silence = np.unique(model.tying.densities[model.tying.phones == SILENCE])
    network.outputs[silence, -1] += _SILENCE_BONUS
    priors[silence] /= math.exp(_SILENCE_BONUS)  # The posteriors stay as they were.
    return replace(model, head=Head(encoder, network, priors, ratio, model.confidence))


def choose_copies(frames: Mapping[str, int], hours: float) -> list[frozenset[str]]:
    """The utterances in each of two to MOST_COPIES copies, given each one's length in frames.

    The copies hold at most `hours` in all, though each has an utterance. Copies that are smaller than the
    corpus take turns through it in a shuffled order, so that the head hears as many sentences as it can.
    """
    budget = hours * 3600 * FRAME_RATE
    count = min(max(round(budget / sum(frames.values())), 2), MOST_COPIES)
    waiting, copies = sorted(frames, key=digest), []
    for _ in range(count):
        ends = np.cumsum([frames[name] for name in waiting])
        taken = max(int(np.searchsorted(ends, budget / count, "right")), 1)
        copies.append(frozenset(waiting[:taken]))
        waiting = waiting[taken:] + waiting[:taken]
    return copies


def mean_ratio(network: Network, priors: Floats, embeddings: np.ndarray, densities: Ints) -> float:
    """By how many nats a frame's own density beats the background, on average. -1 leaves a frame out."""
    scores = (bottlenecks(network, embeddings) @ network.outputs.T)[densities >= 0]
    own = scores[np.arange(len(scores)), densities[densities >= 0]]
    return max(float(np.mean(own - np.logaddexp.reduce(scores + np.log(priors), axis=1))), 1.0)


def _examples(loaded: Loaded, copies: _Copies) -> tuple[np.ndarray, Ints]:
    """The embeddings of every copy of a part, and the densities of the frames in each."""
    shard = loaded.part.shard
    densities = dict(zip(shard.ids, np.split(loaded.densities(), shard.bounds[1:-1]), strict=True))
    embeddings, labels = [np.empty((0, copies.encoder.width), np.float16)], [np.empty(0, np.int32)]
    for copy, members in enumerate(copies.members):
        if not (ids := [name for name in shard.ids if name in members]):
            continue
        path = (
            copies.folder
            / f"{digest(shard.path.name, ids, copy, copies.encoder.identity, copies.noises)}.npz"
        )
        if not path.exists():
            with atomic_path(path) as unfinished:
                np.savez(unfinished, *_encoded(ids, copy, copies))
        with np.load(path) as stored:
            found, lengths, speeds = stored.values()
        embeddings.append(found)
        for name, length, speed in zip(ids, lengths, speeds, strict=True):
            times = ((np.arange(STRIDE * length) + 0.5) * speed).astype(np.intp)
            labels.append(densities[name].take(times, mode="clip"))
    return np.concatenate(embeddings), np.concatenate(labels).reshape(-1, STRIDE)


def _encoded(ids: Sequence[str], copy: int, copies: _Copies) -> tuple[np.ndarray, list[int], list[float]]:
    """One copy of some utterances: their embeddings end to end, each one's number of them, and its speed."""
    random = np.random.default_rng([zlib.crc32(ids[0].encode(errors="replace")), copy])
    everyone = list(copies.utterances.values())
    talkers = [
        read_utterance(everyone[index], RATE)
        for index in random.integers(len(everyone), size=_TALKERS * bool(copy))
    ]
    embeddings, speeds = [], []
    for name in ids:
        samples, speed = read_utterance(copies.utterances[name], RATE), 1.0
        if copy:
            speed = round(random.uniform(*_SPEEDS), 2)
            samples = degrade(at_speed(samples, speed), random, talkers, _noises(copies.noises))
        embeddings.append(encode(copies.encoder, samples).astype(np.float16))
        speeds.append(speed)
    return np.concatenate(embeddings), [len(own) for own in embeddings], speeds


@cache
def _noises(folder: str) -> list[Floats]:
    return (
        [read_utterance(one, RATE) for one in read_corpus(Path(folder), need_text=False).utterances]
        if folder
        else []
    )
