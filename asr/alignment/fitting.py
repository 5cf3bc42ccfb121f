"""Fits transcripts to one speaker's frames: a first pass, adaptation, and a second pass."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from asr.acoustic import Model
from asr.acoustic.mixtures.adaptation import ENOUGH_FRAMES
from asr.acoustic.scorer import Scorer
from asr.acoustic.scores import FrameScores, with_garbage
from asr.acoustic.topology import POSITIONS, STATES, with_garbage_model
from asr.alignment.graphs import GARBAGE_UNIT, JUMP, JUMP_UNIT, Freedom, skip_costs, word_graph
from asr.alignment.refinement import Refiner
from asr.alignment.script import Script
from asr.features.frontend import Statics
from asr.kernels.arrays import Doubles, Floats, Ints
from asr.search.alignment import SILENCE_UNIT, Segments, align, speech_densities
from asr.search.graph import NONE

NEAR_WORDS = 250
"""More than 45 s of speech can hold. A search with jumps keeps every word alive, so it gets no more."""

# The numbers below are in units of the model's mean log-likelihood ratio, so that they serve every model.

# A beam must exceed the cost of the skips that it should allow.
_BEAMS = {
    Freedom.NONE: (25.0, 100.0),
    Freedom.WORDS: (20.0, 80.0),
    Freedom.PASSAGES: (27.0, 100.0),
    Freedom.INSERTIONS: (1000.0,),
}

# The garbage phone's bonus on a frame. A word with a strong accent must still beat the lenient one. The
# sceptical one beats wrong words, so that they cannot settle on untranscribed speech.
_LENIENT, _SCEPTICAL = -0.25, 0.35

# Ratios a frame. Between the two lie both wrong words and right ones in a voice strange to the model.
_LOWEST_RIGHT_RATIO, _HIGHEST_WRONG_RATIO = -0.1, 0.2

_LEAST_POSTERIOR = 1e-4
_FEWEST_ADAPTATION_FRAMES = 50
_LONG_INSERTION_FRAMES = 50
_CONVINCING_PHONES = 30
_CONVINCING_RATIO = 0.5


@dataclass(frozen=True, eq=False)
class Fit:
    """A path through a script, as parallel arrays with one entry for each phone, pause or insertion."""

    positions: Ints
    """The word's place in the script, or NONE between words."""
    variants: Ints
    units: Ints
    starts: Ints
    ends: Ints
    ratios: Doubles
    """Its log-likelihood ratio to the background, in units of the model's mean ratio for one frame."""
    posteriors: Doubles
    """The mean over its frames of the phone's log posterior."""
    end_shifts: Doubles
    """The frames, whole or not, by which its end is to move when it becomes a time."""

    @property
    def frames(self) -> Ints:
        return self.ends - self.starts

    @property
    def inserted(self) -> np.ndarray:
        """Whether it is sound between words that is not silence."""
        return (self.units == GARBAGE_UNIT) & (self.positions == NONE)


@dataclass(frozen=True, eq=False)
class Passage:
    """The words that some audio should hold. With `open_end`, it holds only the first of them."""

    script: Script
    span: range
    open_end: bool = False
    first_pass: Fit | None = None
    """The path before adaptation, which cannot have been bent towards a wrong transcript."""


def whole_script(script: Script) -> Passage:
    """The passage of all of a script's words."""
    return Passage(script, range(len(script.entries)))


class Fitter:
    """A model prepared for alignment. Several threads may use one at the same time."""

    def __init__(self, model: Model) -> None:
        self.model, self.scorer = model, Scorer(model, for_alignment=True)
        self._tying = with_garbage_model(model.tying, len(model.mixtures))
        self._refiner = Refiner(model)

    def score_speaker(
        self, utterances: Sequence[Statics], passages: Sequence[Passage]
    ) -> Iterator[tuple[FrameScores, Passage]]:
        """The scores of one speaker's utterances, each with its passage.

        Those that are adapted to, which is a sample of much speech, come with their first pass.
        """
        stride = max(1, sum(len(one.values) for one in utterances) // ENOUGH_FRAMES)
        passed = list(passages)

        def first_pass(all_scores: Iterable[FrameScores]) -> list[Ints | None]:
            densities: list[Ints | None] = []
            for number, scores in zip(range(0, len(passed), stride), all_scores, strict=True):
                fit, segments = self._first_search(scores, passages[number])
                passed[number] = replace(passages[number], first_pass=fit)
                densities.append(
                    speech_densities(segments, self._tying, with_garbage(scores, 0, 0))
                    if segments is not None and _is_plausible(fit, passages[number])
                    else None
                )
            frames = sum(np.count_nonzero(own >= 0) for own in densities if own is not None)
            return densities if frames >= _FEWEST_ADAPTATION_FRAMES else [None] * len(densities)

        scores = self.scorer.score_speaker(utterances, first_pass, stride) if utterances else ()
        return zip(scores, passed, strict=True)

    def encode(self, samples: Floats, passage: Passage) -> tuple[FrameScores, Passage]:
        """As `score_speaker` for one utterance, but under the model's head."""
        if self.model.head is None:
            raise ValueError("the model has no head")
        return self.scorer.head_scores(self.model.head, samples), replace(passage, first_pass=None)

    def fit(self, scores: FrameScores, passage: Passage) -> Fit:
        """The best path, which leaves the transcript where the sound does."""
        fit = self._search(scores, passage, Freedom.WORDS)[0]
        if not _may_be_lost(fit, passage):
            return fit
        if _is_convincing(sought := self.seek(scores, passage), passage):
            return max(sought, fit, key=partial(_word_ratio, above=_SCEPTICAL))
        return max(fit, self._search(scores, passage, Freedom.PASSAGES)[0], key=_word_ratio)

    def seek(self, scores: FrameScores, passage: Passage) -> Fit:
        """The best path that holds only words that fit well, anywhere in the passage's first NEAR_WORDS."""
        return self._search(scores, passage, Freedom.PASSAGES, _SCEPTICAL)[0]

    def force(self, scores: FrameScores, passage: Passage) -> Fit | None:
        """The best path through every word, or None if the audio is too short for them."""
        fit, segments = self._search(scores, passage, Freedom.NONE)
        return None if segments is None else fit

    def place(self, scores: FrameScores, passage: Passage) -> Fit | None:
        """As `force` for a short stretch, which may also hold other sound."""
        fit, segments = self._search(scores, passage, Freedom.INSERTIONS)
        return None if segments is None else fit

    def _first_search(self, scores: FrameScores, passage: Passage) -> tuple[Fit, Segments | None]:
        found = self._search(scores, passage, Freedom.WORDS)
        if not _may_be_lost(found[0], passage):
            return found
        return max(
            found, self._search(scores, passage, Freedom.PASSAGES), key=lambda one: _word_ratio(one[0])
        )

    def _search(
        self, scores: FrameScores, passage: Passage, freedom: Freedom, garbage: float = _LENIENT
    ) -> tuple[Fit, Segments | None]:
        frames, unit = len(scores.points), scores.mean_ratio
        # Every word takes at least STATES frames, so a graph of more words only costs memory.
        reach = NEAR_WORDS if freedom is Freedom.PASSAGES else max(NEAR_WORDS, frames // STATES)
        if len(passage.span) > reach:
            if freedom is Freedom.NONE:
                return nothing_found(frames), None
            passage = replace(passage, span=passage.span[:reach], open_end=True)
        graph = word_graph(passage.script, passage.span, freedom, unit, passage.open_end)
        beams = tuple(unit * beam for beam in _BEAMS[freedom])
        # Silence gets no more than the lenient bonus, so that pauses stay with the silence phone.
        segments = align(
            graph.phones, self._tying, with_garbage(scores, unit * garbage, unit * _LENIENT), beams
        )
        if segments is None:
            return nothing_found(frames), None
        positions, bounds = graph.positions[segments.arcs], segments.bounds
        background = np.append(0, np.cumsum(np.logaddexp(*scores.background), dtype=np.float64))
        ratios = np.diff(segments.scores - background[bounds]) / unit
        # The cost of a skip is paid on entering the next word, and says nothing about that word.
        for index, skipped in _skips(positions, segments.units, passage.span.start):
            ratios[index] += min(skip_costs(passage.script.lengths[skipped]).sum(), JUMP)
        shares = scores.posteriors[np.arange(frames), np.repeat(segments.units // POSITIONS, np.diff(bounds))]
        posteriors = np.add.reduceat(
            np.log(shares + _LEAST_POSTERIOR, dtype=np.float64), bounds[:-1]
        ) / np.diff(bounds)
        units = np.where(segments.units == JUMP_UNIT, GARBAGE_UNIT, segments.units)
        shifts = self._refiner.end_shifts(scores, units // POSITIONS, bounds)
        return Fit(
            positions,
            graph.variants[segments.arcs],
            units,
            bounds[:-1],
            bounds[1:],
            ratios,
            posteriors,
            shifts,
        ), segments


def mean_ratio(fit: Fit) -> float:
    """The words' ratio a frame; -1 if there is no word."""
    in_words = (fit.positions != NONE) & (fit.units != GARBAGE_UNIT)
    return float(fit.ratios[in_words].sum() / fit.frames[in_words].sum()) if in_words.any() else -1.0


def _word_ratio(fit: Fit, above: float = 0.0) -> float:
    """Decides between two searches, since a freer one may lose the right words from its beam."""
    return float((fit.ratios - above * fit.frames)[fit.positions != NONE].sum())


def follows_text(fit: Fit, first: int) -> bool:
    """Whether a path from word `first` departs so little from the text that this is probably right."""
    in_words = fit.positions != NONE
    found = len(np.unique(fit.positions[in_words]))
    return bool(
        found >= 0.85 * (fit.positions.max() + 1 - first)
        and fit.frames[fit.inserted].sum() <= 0.3 * fit.frames[in_words].sum()
        and mean_ratio(fit) > _LOWEST_RIGHT_RATIO
    )


def _may_be_lost(fit: Fit, passage: Passage) -> bool:
    """Whether the path departs from the transcript so far that a wider search may find a better one."""
    found = np.unique(fit.positions[fit.positions != NONE])
    if not len(found):
        return True
    end = found[-1] + 1 if passage.open_end else passage.span.stop
    skipped = end - passage.span.start - len(found)
    return skipped > 1 or fit.frames[fit.inserted].sum() > _LONG_INSERTION_FRAMES


def _is_plausible(fit: Fit, passage: Passage) -> bool:
    """Wrong words would mislead adaptation."""
    return mean_ratio(fit) > _HIGHEST_WRONG_RATIO or follows_text(fit, passage.span.start)


def _is_convincing(fit: Fit, passage: Passage) -> bool:
    """Whether enough words fit so well that the rest cannot be put down to an accent."""
    enough = min(
        _CONVINCING_PHONES, 0.8 * passage.script.lengths[passage.span.start : passage.span.stop].sum()
    )
    return bool(np.count_nonzero(fit.positions != NONE) >= enough) and mean_ratio(fit) > _CONVINCING_RATIO


def _skips(positions: Ints, units: Ints, first: int) -> list[tuple[int, slice]]:
    """Each word's first phone that follows skipped words, with those words. A jump is not a skip."""
    phones = np.flatnonzero(positions != NONE)
    expected = np.append(first, positions[phones[:-1]] + 1)[: len(phones)]
    skips = []
    for at in np.flatnonzero(positions[phones] > expected).tolist():
        between = units[phones[at - 1] + 1 if at else 0 : phones[at]]
        if JUMP_UNIT not in between:
            skips.append((int(phones[at]), slice(int(expected[at]), int(positions[phones[at]]))))
    return skips


def nothing_found(frames: int) -> Fit:
    """A path that holds no word."""
    none, bounds = np.array([NONE], np.int32), np.array([0, frames], np.int32)
    return Fit(none, none, np.array([SILENCE_UNIT], np.int32), bounds[:1], bounds[1:], *np.zeros((3, 1)))
