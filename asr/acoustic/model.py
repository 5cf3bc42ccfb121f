"""The recognizer's model."""

import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from asr.acoustic.mixtures.scoring import Mixtures
from asr.acoustic.mixtures.transforms import RowStatistics, prior_statistics
from asr.acoustic.neural.encoder import Encoder
from asr.acoustic.neural.network import Network
from asr.acoustic.topology import Tying
from asr.features.frontend import FrontEnd
from asr.kernels.arrays import Floats
from lexicon import Condition, Language, Pronunciation
from lexicon.errors import InputError

_PAUSE_PRIOR_TOKENS = 4


@dataclass(frozen=True)
class Weights:
    """How a decoder weighs and prunes. Scores are in nats of acoustic log likelihood."""

    lm_weight: float
    insertion_penalty: float
    beam: float
    max_active: int = 4000
    closed_factor: float = 1.0
    """How much more weight a bigram deserves when it has seen the sentences that are decoded."""

    def __post_init__(self) -> None:
        if not 0 <= self.lm_weight <= 1000 or not abs(self.insertion_penalty) <= 1000:
            raise InputError(
                "the language-model weight must lie in 0 to 1000, and the penalty within 1000 of 0"
            )
        if not self.beam > 0 or not 1 <= self.max_active <= 2**30:
            raise InputError("the beam and the number of active nodes must be positive")

    def for_protocol(self, protocol: str) -> Weights:
        """These weights, which are for the "open" protocol, or those for the "closed" one."""
        if protocol != "closed":
            return self
        factor = self.closed_factor
        return replace(self, lm_weight=factor * self.lm_weight, beam=factor * self.beam, closed_factor=1.0)


@dataclass(frozen=True)
class Usage:
    """How words were said in training. Words that it does not list have equally likely pronunciations."""

    pause: float = 0.15
    """The share of words that silence follows."""
    counts: Mapping[str, Mapping[str, Sequence[int]]] = field(default_factory=dict)
    """By word and by its phones joined with spaces: the tokens, and how many of them silence followed."""

    def log_probabilities(self, word: str, variants: Sequence[Pronunciation]) -> list[float]:
        """Each variant's log probability relative to the likeliest."""
        if len(variants) == 1:
            return [0.0]
        tokens = [1 + self._count(word, variant)[0] for variant in variants]
        return [math.log(count / max(tokens)) for count in tokens]

    def pause_after(self, word: str, variant: Pronunciation) -> float:
        """The probability that silence follows."""
        tokens, pauses = self._count(word, variant)
        return (pauses + _PAUSE_PRIOR_TOKENS * self.pause) / (tokens + _PAUSE_PRIOR_TOKENS)

    def _count(self, word: str, variant: Pronunciation) -> Sequence[int]:
        return self.counts[word].get(" ".join(variant), (0, 0)) if word in self.counts else (0, 0)


@dataclass(frozen=True)
class ConfidenceWeights:
    """The two logistic models of `asr.alignment.confidence`: a weight for each of their features."""

    transcript: Sequence[float]
    word: Sequence[float]


@dataclass(frozen=True)
class Refinement:
    """How `asr.alignment.refinement` places boundaries between the frames."""

    scale: float = 0.15
    """The weight of a frame's log posteriors. Neighbours repeat one another, so it is well below 1."""
    mixtures: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """By phone, without a stress mark: the seconds added to its start and to its end."""
    head: Mapping[str, Sequence[float]] = field(default_factory=dict)
    """The same, where the head aligns."""
    change_power: float = 2.3
    """A place counts in proportion to this power of the spectral change across it."""


@dataclass(frozen=True, eq=False)
class Head:
    """A network on a frozen encoder, which scores the same densities as the mixtures do."""

    encoder: Encoder
    network: Network
    priors: Floats
    """(densities,): what turns each one's likelihood into its posterior, up to a constant."""
    mean_ratio: float
    """As in `FrameScores`."""
    confidence: ConfidenceWeights


@dataclass(frozen=True, eq=False)
class Model:
    """An acoustic model with all that is needed to use it."""

    front_end: FrontEnd
    language: Language
    condition: Condition
    phones: tuple[str, ...]
    """Silence, garbage, then the condition's phones."""
    tying: Tying
    mixtures: Mixtures
    weights: Weights
    confidence: ConfidenceWeights
    usage: Usage = field(default_factory=Usage)
    unadapted: Mixtures | None = None
    """After speaker-adaptive training: the same densities for a speaker whose transform is not yet known."""
    network: Network | None = None
    """Joins the mixtures in the decoder's last pass."""
    head: Head | None = None
    """Takes the place of the mixtures in decoding, and in alignment wherever they are in doubt."""
    refinement: Refinement | None = None
    """Without one, aligned times are multiples of the frame step."""

    @cached_property
    def identity(self) -> str:
        """A digest that tells trained models apart, whichever format version they were stored in."""
        arrays = [
            self.tying.densities,
            self.mixtures.weights,
            *([self.head.network.last] if self.head else []),
        ]
        return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()[:16]

    @cached_property
    def speaker_prior(self) -> RowStatistics:
        return prior_statistics(self.mixtures)
