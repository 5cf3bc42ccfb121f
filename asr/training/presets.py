"""The three systems, as settings of one trainer, and the schedule of steps that each setting means."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from asr.acoustic import Weights
from asr.acoustic.neural.encoder import Encoder
from asr.features.augmentation import Augmentation
from asr.features.frontend import FrontEnd, telephone_front_end, wideband_front_end
from asr.storage.keys import digest
from asr.training import steps
from asr.training.head import fit_head
from asr.training.steps import Step, estimate
from lexicon import InputError

MAX_LEAVES = 20_000
MAX_LEARNED_DIMENSIONS = 96
_SLOWEST = 0.1
MAX_HEAD_HOURS = 200

FRONT_ENDS: Mapping[str, Callable[[], FrontEnd]] = {
    "telephone": telephone_front_end,
    "wideband": wideband_front_end,
}


@dataclass(frozen=True)
class Preset:
    """What is trained. Vary one with `dataclasses.replace`."""

    name: str
    front_end: str
    weights: Weights
    condition: str
    """The condition when none is asked for."""
    mixtures: int
    """Components a density, when no number is asked for. With tied states it is their average."""
    min_variant_tokens: int = 100
    """A vowel with a rarer stressed or unstressed variant keeps one model for both."""
    leaves: int = 0
    """The most tied triphone states; 0 gives monophones."""
    separate_roots: bool = False
    """Whether a vowel's variants never share a state. Otherwise the tree may ask about stress."""
    unmarked_start: bool = False
    """Whether the stages before the last tree train stress0, so that all conditions can share them."""
    learned_dimensions: int = 0
    """The size of the learned projection; 0 keeps the deltas. It needs tied states."""
    speaker_adaptive: bool = False
    word_probabilities: bool = False
    """Whether each word's pronunciations and pauses are counted."""
    augmentations: tuple[Augmentation, ...] = ()
    """Further copies of the corpus."""
    network_examples: int = 0
    """The frames that the network learns from; 0 gives none, as does too little speech."""
    head_hours: float = 0.0
    """The hours of clean and degraded copies that a head on the encoder learns from; 0 gives no head."""
    encoder: str = ""
    """A Whisper model's folder or hub name, in place of the shipped encoder."""
    noises: str = ""
    """A folder of recordings to mix into the degraded copies, beside simulated noise."""

    def __post_init__(self) -> None:
        if self.front_end not in FRONT_ENDS:
            raise InputError(f"no front end {self.front_end!r}; choose {' or '.join(FRONT_ENDS)}")
        if not 0 <= self.leaves <= MAX_LEAVES or not 0 <= self.learned_dimensions <= MAX_LEARNED_DIMENSIONS:
            raise InputError(
                f"leaves must lie in 0 to {MAX_LEAVES:,}, "
                f"and learned_dimensions in 0 to {MAX_LEARNED_DIMENSIONS}"
            )
        if not 0 <= self.head_hours <= MAX_HEAD_HOURS:
            raise InputError(f"head_hours must lie in 0 to {MAX_HEAD_HOURS}")
        if self.head_hours and (self.front_end != "wideband" or self.network_examples):
            raise InputError("a head needs the wideband front end, and takes the place of network_examples")
        if (self.encoder or self.noises) and not self.head_hours:
            raise InputError("an encoder and noises are for a model with a head; add --preset neural")
        if not self.leaves and (self.learned_dimensions or self.speaker_adaptive or self.network_examples):
            raise InputError("a learned projection, adaptation and a network need tied states; set leaves")
        if self.unmarked_start and not self.leaves:
            raise InputError(
                "unmarked_start needs tied states, whose last tree brings in the marks; set leaves"
            )
        for copy in self.augmentations:
            # A faster copy is made with a longer window, which must still fit the front end's FFT.
            front_end = FRONT_ENDS[self.front_end]()
            fastest = 2 * (front_end.filters.shape[1] - 1) / len(front_end.window)
            if not _SLOWEST <= copy.speed <= fastest:
                raise InputError(
                    f"augmentations: speed must lie in {_SLOWEST} to {fastest:g}, not {copy.speed}"
                )


PRESETS: Mapping[str, Preset] = {
    "paper": Preset("paper", "telephone", Weights(12.0, -10.0, 115.0, 1600), "stress0", mixtures=32),
    "best": Preset(
        "best",
        "wideband",
        Weights(15.0, 6.0, 195.0, 3000, closed_factor=1.3),
        "stress1",
        mixtures=8,
        min_variant_tokens=0,
        leaves=3500,
        learned_dimensions=40,
        speaker_adaptive=True,
        word_probabilities=True,
        augmentations=(Augmentation(speed=0.9), Augmentation(speed=1.1)),
        network_examples=7_000_000,
    ),
    "neural": Preset(
        "neural",
        "wideband",
        Weights(7.0, 2.0, 100.0, 1500, closed_factor=1.3),
        "stress1",
        mixtures=8,
        min_variant_tokens=0,
        leaves=2500,
        learned_dimensions=40,
        speaker_adaptive=True,
        word_probabilities=True,
        head_hours=11,
    ),
}


def preset_named(name: str) -> Preset:
    """One of PRESETS."""
    if name not in PRESETS:
        raise InputError(f"--preset {name}: no such preset; choose {', '.join(PRESETS)}")
    return PRESETS[name]


@dataclass(frozen=True)
class Stage:
    """Steps whose result is kept, so that an interrupted run resumes there. The first step aligns."""

    name: str
    steps: tuple[Step, ...]
    hours: float | None = None
    """Use only this much of the unaltered corpus, the shortest utterances. None is all of every copy."""
    mixtures: int | None = None
    """The size of the finished model that it ends with, if it does."""

    def key(self, before: str) -> str:
        """A digest of what it makes of the model whose key is `before`."""
        return digest(before, _described(self.steps), self.hours)


def _described(value: object) -> object:
    """Steps and their settings, as values that are equal in every process."""
    match value:
        case partial():
            return _described(value.func), {name: _described(own) for name, own in value.keywords.items()}
        case tuple():
            return list(map(_described, value))
        case Encoder():
            return value.identity
    return getattr(value, "__qualname__", value)


_WINDOW_FRAMES = 9
# Tied states differ a thousandfold in their frames, and get components by this power of them.
_OCCUPANCY_POWER = 0.2

_realign = partial(estimate, realign=True)
_settle: Step = partial(estimate, medians=True)


def _grow(size: float, passes: int, power: float = 0.0) -> tuple[Step, ...]:
    return partial(steps.grow, size=size, power=power), *[estimate] * passes


_grow_tied = partial(_grow, power=_OCCUPANCY_POWER)


def _through(first: int, sizes: list[int]) -> list[int]:
    """`sizes`, and the doublings from `first` on the way."""
    doublings = [first << step for step in range(sizes[-1].bit_length())]
    return sorted({*sizes, *(size for size in doublings if size < sizes[-1])})


def _trims(preset: Preset) -> bool:
    """Whether training keeps words out of pauses. Features of normalised variance give no levels for that."""
    return preset.leaves > 0 and not FRONT_ENDS[preset.front_end]().normalise_variance


def schedule(preset: Preset, sizes: list[int]) -> list[Stage]:
    """The stages that pass through finished mixtures of the ascending `sizes`."""
    work: tuple[Step, ...] = (steps.flat_start, *[partial(_realign, trim=_trims(preset))] * 8)
    start = Stage("flat start", work, hours=0.5)
    count = partial(steps.count_usage, by_word=preset.word_probabilities)
    return [start, *(_triphone_stages if preset.leaves else _monophone_stages)(preset, sizes, count)]


def head_stage(preset: Preset, encoder: Encoder, size: int, *, adapt: bool) -> Stage:
    """The last stage of a model with a head. With `adapt`, the mixtures have not met the speakers yet."""
    align = partial(steps.align, trim=_trims(preset))
    head = partial(fit_head, encoder=encoder, hours=preset.head_hours, noises=preset.noises)
    work: tuple[Step, ...] = (
        *(align, steps.adapt) * adapt,
        align,
        steps.count_phones,
        head,
        steps.refine_boundaries,
    )
    return Stage("head", work, mixtures=size)


def _monophone_stages(preset: Preset, sizes: list[int], count: Step) -> Iterator[Stage]:
    for size in _through(1, sizes):
        work: tuple[Step, ...] = (_realign, *_grow(size, 3), _realign, estimate, _settle, _settle, count)
        yield Stage(f"{size} components", work, mixtures=size)


def _triphone_stages(preset: Preset, sizes: list[int], count: Step) -> Iterator[Stage]:
    trim = _trims(preset)
    align, realign = partial(steps.align, trim=trim), partial(_realign, trim=trim)
    work: tuple[Step, ...] = (realign, realign, realign)
    for size in (2, 4, 8):
        work += (*_grow(size, 1), realign, realign)
    yield Stage("monophones", work, hours=2)
    small_tree = partial(steps.tie, leaves=preset.leaves // 2)
    work = (
        align,
        small_tree,
        realign,
        realign,
        *_grow_tied(2, 1),
        realign,
        *_grow_tied(4, 1),
        realign,
    )
    yield Stage("triphones", work, hours=10)
    if preset.learned_dimensions:
        project = partial(steps.discriminate, taps=_WINDOW_FRAMES, dimensions=preset.learned_dimensions)
        work = (align, project, small_tree, steps.rotate, realign, *_grow_tied(2, 1), steps.rotate)
        work += (realign, steps.rotate, *_grow_tied(4, 1), steps.rotate, realign, steps.rotate, estimate)
        yield Stage("projection", work, hours=10)
    adapt = (steps.adapt,) if preset.speaker_adaptive else ()
    tree = partial(steps.tie, leaves=preset.leaves)
    yield Stage("tree", (align, *adapt, estimate, *adapt, count, tree, steps.refine_boundaries))
    # A first pass needs only a small model.
    unadapted = partial(steps.fit_unadapted, steps=(*_grow_tied(2, 1), *_grow_tied(4, 2)))
    for size in _through(4, sizes):
        halfway = _grow_tied(2, 2) if 2 < size <= 4 else ()
        work = (realign, *halfway, *_grow_tied(size, 2), *adapt, estimate, count)
        if size in sizes:
            work += (estimate, unadapted) if adapt else (estimate,)
        # The tree does not change any more, so larger sizes keep the same network.
        if size == sizes[0] and preset.network_examples > 0:
            work += (partial(steps.fit_network, examples=preset.network_examples),)
        yield Stage(f"{size} components", work, mixtures=size)
