"""Finds the last complete attempt at a text, among repeats, false starts, fillers and noise.

A search that may break off and start again at any word finds all attempts. What is not to be judged is then
masked as a pause, and the text is fitted as usual, so the confidences are those of a single reading.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from asr.acoustic import Model
from asr.acoustic.scores import FrameScores, density_count, with_garbage
from asr.acoustic.topology import FIRST, LAST, ONLY, POSITIONS, SILENCE
from asr.alignment.fitting import NEAR_WORDS, Fit, Fitter, Passage
from asr.alignment.graphs import GARBAGE_UNIT, restart_graph
from asr.kernels.arrays import Ints
from asr.search.alignment import Segments, align
from asr.search.graph import NONE
from lexicon import split_stress

# In units of the model's mean log-likelihood ratio for one frame. The beam must exceed the cost of a
# restart. A far wider one keeps every word of a long text alive, and takes ten times as long.
_BEAMS = (26.0, 100.0)
_GARBAGE_BONUS = -0.25
_SPEECH_IN_PAUSE = -100.0

# The search can complete a broken word with the silence after it. This mean posterior of silence shows that.
_SILENT = 0.2
# When attempts are joined, a word counts for this share of its phones if it is said again later.
_SUPERSEDED = 0.5


class WholeWord(NamedTuple):
    """A word that a path holds whole: its place in the script, and its entries from `first` up to `end`."""

    position: int
    first: int
    end: int


class AttemptFitter(Fitter):
    """A fitter that hears only the last complete attempt."""

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._vowels = np.array([split_stress(phone)[0] in model.language.vowels for phone in model.phones])

    def fit(self, scores: FrameScores, passage: Passage) -> Fit:
        """As `Fitter.fit`, with pauses in place of all but the last complete attempt."""
        return super().fit(self._masked(scores, passage), passage)

    def _first_search(self, scores: FrameScores, passage: Passage) -> tuple[Fit, Segments | None]:
        # The path before adaptation also counts towards the transcript's confidence.
        return super()._first_search(self._masked(scores, passage), passage)

    def _masked(self, scores: FrameScores, passage: Passage) -> FrameScores:
        script, unit = passage.script, scores.mean_ratio
        graph = restart_graph(script, passage.span[:NEAR_WORDS], self._vowels, unit, passage.open_end)
        any_sound = with_garbage(scores, unit * _GARBAGE_BONUS, unit * _GARBAGE_BONUS)
        path = align(graph.phones, self._tying, any_sound, tuple(unit * beam for beam in _BEAMS))
        if path is None:
            return scores
        positions, frames = graph.positions[path.arcs], np.diff(path.bounds)
        words = _whole_words(positions, path.units, _silent_entries(scores, path.bounds), self._vowels)
        ignored = _ignored(positions, path.units, words, last_attempt(words, script.lengths), passage.span)
        return self._with_pauses(scores, np.repeat(ignored, frames)) if ignored.any() else scores

    def _with_pauses(self, scores: FrameScores, pauses: np.ndarray) -> FrameScores:
        if len(scores.pauses):
            pauses = pauses | (scores.pauses > 0)
        speech, tying = _SPEECH_IN_PAUSE * scores.mean_ratio, self.model.tying
        in_pause = np.full(density_count(scores), speech, np.float32)
        in_pause[tying.densities[tying.phones == SILENCE]] = 0
        background = np.where(pauses, np.array([[speech], [0]], np.float32), scores.background)
        return scores._replace(pauses=pauses.astype(np.float32), in_pause=in_pause, background=background)


def _whole_words(positions: Ints, units: Ints, is_silent: np.ndarray, vowels: np.ndarray) -> list[WholeWord]:
    """The words that a path finishes. One that ends an attempt needs a last vowel that is not silent."""
    words, first, sounds = [], 0, True
    phones = np.flatnonzero(positions != NONE)
    goes_on = np.diff(positions[phones], append=NONE) == 1
    for entry, is_continued in zip(phones.tolist(), goes_on, strict=True):
        phone, place = divmod(units[entry], POSITIONS)
        if place in (FIRST, ONLY):
            first, sounds = entry, True
        if vowels[phone]:
            sounds = not is_silent[entry]
        if place in (LAST, ONLY) and (sounds or is_continued):
            words.append(WholeWord(int(positions[entry]), first, entry + 1))
    return words


def _silent_entries(scores: FrameScores, bounds: Ints) -> np.ndarray:
    """(entries,): whether each starts in silence. Only its first half counts, as vowels fade slowly."""
    starts, middles = bounds[:-1], (bounds[:-1] + bounds[1:]) // 2 + 1
    if not len(scores.embeddings):  # Mixtures give silence a high posterior in many a real vowel.
        return np.zeros(len(starts), np.bool_)
    sums = np.append(0, np.cumsum(scores.posteriors[:, SILENCE], dtype=np.float64))
    return sums[middles] - sums[starts] > _SILENT * (middles - starts)


def last_attempt(words: Sequence[WholeWord], lengths: Ints) -> list[WholeWord]:
    """Those of `words` that make up the last complete attempt, in order of both time and text.

    `lengths` has the number of phones in each word of the script.
    """
    if not words:
        return []
    positions = np.array([word.position for word in words])
    # What follows the end of the fullest reading is an attempt that was given up.
    positions = positions[: _heaviest_reading(positions, lengths[positions])[-1] + 1]
    is_said_again = np.triu(positions[:, None] == positions, 1).any(axis=1)
    weights = lengths[positions] * np.where(is_said_again, _SUPERSEDED, 1)
    return [words[index] for index in _heaviest_reading(positions, weights)]


def _heaviest_reading(positions: Ints, weights: np.ndarray) -> list[int]:
    """The indices of the rising subsequence of `positions` that weighs most. Of equals, the later wins."""
    totals, previous = weights.copy(), np.full(len(positions), NONE)
    for index, position in enumerate(positions):
        if len(earlier := np.flatnonzero(positions[:index] < position)):
            previous[index] = earlier[_last_best(totals[earlier])]
            totals[index] += totals[previous[index]]
    chosen = [_last_best(totals)]
    while previous[chosen[-1]] != NONE:
        chosen.append(int(previous[chosen[-1]]))
    return chosen[::-1]


def _last_best(values: np.ndarray) -> int:
    return len(values) - 1 - int(values[::-1].argmax())


def _ignored(
    positions: Ints, units: Ints, words: list[WholeWord], kept: list[WholeWord], span: range
) -> np.ndarray:
    """(entries,): whether each phone, pause or noise of a path is to be masked."""
    count = len(positions)
    ignored = np.zeros(count, np.bool_)
    # Sound that touches a word may make it another: "unhappy" is no attempt at "happy".
    in_word = np.pad(positions != NONE, 1)
    is_stray = (units == GARBAGE_UNIT) & ~in_word[:-2] & ~in_word[2:]
    start, end = WholeWord(span.start - 1, 0, 0), WholeWord(span.stop, count, count)
    for before, after in pairwise([start, *kept, end]):
        gap = slice(before.end, after.first)
        if after.position == before.position + 1:
            ignored[gap] = is_stray[gap] | (positions[gap] != NONE).any()
            continue
        # A word is missing. The sound may be that word, or show that the text is the wrong one, so only
        # earlier attempts at what follows are masked.
        inside = [word for word in words if gap.start <= word.first < gap.stop]
        if earlier := [word for word in inside if word.position == after.position]:
            ignored[earlier[0].first : inside[-1].end] = True
    return ignored
