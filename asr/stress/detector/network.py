"""The default detector's model, and its training: small networks that read a word's syllables side by side.

An encoder embeds each syllable alone. A classifier sees that embedding, the two neighbours' and the word's
mean. It gives two scores: one for a softmax over the syllables (which is primary), and one for S against N.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import expit

from asr.acoustic.neural.layers import Adam, backward, forward, minimise, random_layer
from asr.kernels.arrays import Floats
from asr.parallel import Jobs, Progress, no_progress, run_all
from asr.stress.detector.cues import (
    STRUCTURE_CUES,
    Cues,
    following,
    over_word,
    previous,
    select_rows,
    word_mean,
)

LEVELS = "PSN?"
"""The last is a syllable that is not primary, and may be S or N."""
PRIMARY, UNSTRESSED = LEVELS.index("P"), LEVELS.index("N")

SECONDARY_WEIGHTS = np.array([0.4, 1, 1, 0], np.float32)
"""By level, its weight in learning S against N. P counts as S, so that a stressed syllable which a
neighbour outdoes is heard as secondary, and not as unstressed."""

# Standardised cues are cut off here, so that one failed measurement cannot decide a word.
_CUE_LIMIT = 4.0
# As a file names them: the encoder's one layer, then the classifier's two.
_LAYER_NAMES = ("encoder", "context", "output")
_EMBEDDED = "embedded_"
_WARM_UP_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class Ensemble:
    """Several networks whose scores are averaged, and the mean and scale that standardise their cues."""

    mean: np.ndarray
    scale: np.ndarray
    members: tuple[Sequence[Floats], ...]
    embedded: bool = False
    """Whether they read the embeddings and the syllables' places, and no measured cue."""

    def standardise(self, cues: Cues) -> np.ndarray:
        """(syllables, features) the networks' input."""
        return np.clip((_features(cues, self.embedded) - self.mean) / self.scale, -_CUE_LIMIT, _CUE_LIMIT)

    def scores(self, cues: Cues) -> np.ndarray:
        """(syllables, 2) log-odds of primary stress, and of secondary stress against none."""
        inputs = self.standardise(cues)
        outputs = [activations(layers, inputs, cues.offsets)[-1] for layers in self.members]
        return np.mean(outputs, axis=0)[:, :-1]

    def only(self, member: int) -> Ensemble:
        """The ensemble of one of the networks."""
        return replace(self, members=(self.members[member],))

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Every weight by name, with the members along the first axis."""
        arrays = {"mean": self.mean, "scale": self.scale}
        for name, layers in zip(_LAYER_NAMES, zip(*self.members, strict=True), strict=True):
            stacked = np.array(layers, np.float16)
            arrays |= {name: stacked[:, :-1], f"{name}_bias": stacked[:, -1]}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Ensemble:
        """The inverse of `to_arrays`."""
        stacked = [
            np.concatenate([arrays[name], arrays[f"{name}_bias"][:, None]], axis=1, dtype=np.float32)
            for name in _LAYER_NAMES
        ]
        return cls(arrays["mean"], arrays["scale"], tuple(zip(*stacked, strict=True)))


@dataclass(frozen=True, eq=False)
class Blend:
    """The mean of two ensembles' scores. They err on different words, and the first needs no encoder."""

    plain: Ensemble
    embedded: Ensemble

    @property
    def width(self) -> int:
        """Of the embeddings that it reads."""
        return len(self.embedded.mean) - STRUCTURE_CUES

    def scores(self, cues: Cues) -> np.ndarray:
        """As `Ensemble.scores`."""
        return (self.plain.scores(cues) + self.embedded.scores(cues)) / 2

    def only(self, member: int) -> Blend:
        """The blend of one network of each ensemble."""
        return Blend(self.plain.only(member), self.embedded.only(member))

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Every weight by name."""
        return self.plain.to_arrays() | {
            _EMBEDDED + name: array for name, array in self.embedded.to_arrays().items()
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Blend:
        """The inverse of `to_arrays`."""
        own = {name.removeprefix(_EMBEDDED): arrays[name] for name in arrays if name.startswith(_EMBEDDED)}
        return cls(Ensemble.from_arrays(arrays), replace(Ensemble.from_arrays(own), embedded=True))


def _features(cues: Cues, embedded: bool) -> np.ndarray:
    """With all the other cues too, networks on the embeddings would repeat the plain ones' errors."""
    return np.hstack([cues.sound[:, :STRUCTURE_CUES], cues.embeddings]) if embedded else cues.sound


def activations(
    layers: Sequence[Floats], inputs: Floats, offsets: np.ndarray, keep: np.ndarray | float = 1.0
) -> list[Floats]:
    """The input of each layer and then the scores, as `forward` gives them. `keep` is the dropout mask."""
    inputs, encoded = forward(layers[:1], inputs)
    own = np.maximum(encoded[:, :-1], 0) * keep
    context = np.hstack([own, previous(own, offsets), following(own, offsets), word_mean(own, offsets)])
    return [inputs, *forward(layers[1:], context)]


def probabilities(scores: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From (syllables, 2) scores: the probability of primary stress, and of secondary where not primary."""
    weights = np.exp(scores[:, 0] - over_word(np.maximum, scores[:, 0], offsets))
    return weights / over_word(np.add, weights, offsets), expit(scores[:, 1])


@dataclass(frozen=True)
class Schedule:
    """The size of the networks, and how they are trained."""

    embedding_size: int = 128
    hidden_size: int = 96
    steps: int = 4000
    batch_words: int = 128
    learning_rate: float = 0.004
    weight_decay: float = 0.5
    dropout: float = 0.15
    input_noise: float = 0.6
    seed: int = 0


def train_ensemble(
    cues: Cues,
    levels: np.ndarray,
    weights: Sequence[np.ndarray],
    schedule: Schedule,
    jobs: Jobs = None,
    progress: Progress = no_progress,
    *,
    embedded: bool = False,
) -> Ensemble:
    """One member for each (words,) array of `weights`, in proportion to which it draws the words.

    `levels` is (syllables,) indices into `LEVELS`.
    """
    features = _features(cues, embedded)
    ensemble = Ensemble(features.mean(axis=0), features.std(axis=0) + np.float32(1e-3), (), embedded)
    inputs = ensemble.standardise(cues)
    members = []
    for member in run_all(partial(_fit, inputs, cues.offsets, levels, schedule), enumerate(weights), jobs):
        members.append(member)
        progress("training the detector", len(members), len(weights))
    return replace(ensemble, members=tuple(members))


def fill_gradients(
    layers: Sequence[Floats],
    inputs: Floats,
    offsets: np.ndarray,
    levels: np.ndarray,
    keep: np.ndarray,
    gradients: Sequence[Floats],
) -> None:
    """Fill `gradients` with those of minus the weighted log probability of the words' patterns."""
    values = activations(layers, inputs, offsets, keep)
    primary, secondary = probabilities(values[-1], offsets)
    errors = [primary - (levels == PRIMARY), (secondary - (levels != UNSTRESSED)) * SECONDARY_WEIGHTS[levels]]
    to_hidden = backward(layers[1:], values[1:], np.column_stack(errors), gradients[1:])
    own, before, after, mean = np.hsplit(to_hidden @ layers[1][:-1].T, 4)
    to_embeddings = own + following(before, offsets) + previous(after, offsets) + word_mean(mean, offsets)
    backward(layers[:1], values, to_embeddings * keep * (values[1][:, : own.shape[1]] > 0), gradients)


def _fit(
    inputs: Floats,
    offsets: np.ndarray,
    levels: np.ndarray,
    schedule: Schedule,
    member: tuple[int, np.ndarray],
) -> list[Floats]:
    number, weights = member
    rng, size = np.random.default_rng([schedule.seed, number]), schedule.embedding_size

    def gradient(layers: list[Floats], words: np.ndarray, result: list[Floats]) -> None:
        batch_offsets, rows = select_rows(offsets, words)
        noise = rng.random((len(rows), inputs.shape[1]), np.float32) - 0.5
        noisy = inputs[rows] + noise * (schedule.input_noise * 12**0.5)
        kept = rng.random((len(rows), size), np.float32) >= schedule.dropout
        keep = kept / np.float32(1 - schedule.dropout)
        fill_gradients(layers, noisy, batch_offsets, levels[rows], keep, result)

    shapes = ((inputs.shape[1], size), (4 * size, schedule.hidden_size), (schedule.hidden_size, 2))
    start = [random_layer(rows, columns, rng) for rows, columns in shapes]
    steps = rng.choice(len(weights), (schedule.steps, 1, schedule.batch_words), p=weights / weights.sum())
    warm_up = max(round(_WARM_UP_SHARE * schedule.steps), 1)
    return minimise(start, gradient, steps, Adam(schedule.learning_rate, warm_up, schedule.weight_decay))
