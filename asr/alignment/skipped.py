"""Gives the words that the search skipped their best intervals, since reduced words are easily skipped.

Confidences come from the path before this step, so such a word stays flagged as not heard.
"""

from collections.abc import Callable, Iterable
from dataclasses import fields, replace

import numpy as np

from asr.acoustic.scores import FrameScores, excerpt
from asr.acoustic.topology import STATES
from asr.alignment.fitting import Fit, Fitter, Passage
from asr.alignment.graphs import skip_costs
from asr.alignment.script import Script
from asr.corpus.audio.speech import SlidingReader
from asr.features.filterbank import FRAME_RATE
from asr.kernels.arrays import Floats
from asr.search.graph import NONE
from lexicon import InputError

BORROWED_FRAMES = 3 * STATES
"""A pause that is too short for its skipped words may lack this much, which their neighbours then give up."""

# They give up more only if the path with the words loses at most this many times the cost of skipping them.
_LOSS_IN_SKIPS = 2.0
# Long audio is scored again in pieces with this much context, to normalise and adapt on.
_CONTEXT_FRAMES = 5 * FRAME_RATE
_LONGEST_FRAMES = 30 * FRAME_RATE

type _Scores = Callable[[int, int], FrameScores | None]
"""The scores from one frame to another."""


def place_skipped(fit: Fit, script: Script, fitter: Fitter, scores: FrameScores) -> Fit:
    """`fit` with each run of skipped words put between its neighbours, where there is room."""
    return _placed(fit, script, fitter, lambda start, end: _excerpt(scores, start, end))


def place_skipped_in_stream(fit: Fit, script: Script, fitter: Fitter, blocks: Iterable[Floats]) -> Fit:
    """As `place_skipped`, for long audio. It is read only as far as there are skipped words."""
    return _placed(fit, script, fitter, _Rescorer(fit, script, fitter, SlidingReader(blocks)).scores)


def _placed(fit: Fit, script: Script, fitter: Fitter, scores: _Scores) -> Fit:
    phones = np.flatnonzero(fit.positions != NONE)
    words = fit.positions[phones]
    bounded = np.concatenate([[-1], words, [len(script.entries)]])
    # `recent` is the end of the new path. It holds the word before a run, which the last run may have moved.
    pieces, recent, done = [], _entries(fit, 0, 0), 0
    for place in np.flatnonzero(np.diff(bounded) > 1).tolist():
        before, after = bounded[place : place + 2].tolist()
        is_last = place == len(phones)
        end = len(fit.positions) if is_last else phones[np.searchsorted(words, after, "right") - 1] + 1
        recent, done = _joined([recent, _entries(fit, done, end)]), end
        first = int(np.argmax(recent.positions == before)) if before >= 0 else 0
        pieces.append(_entries(recent, 0, first))
        recent = _entries(recent, first, None)
        recent = _with_words(recent, range(before + 1, after), script, fitter, scores) or recent
    return _joined([*pieces, recent, _entries(fit, done, None)]) if pieces else fit


def _with_words(around: Fit, skipped: range, script: Script, fitter: Fitter, scores: _Scores) -> Fit | None:
    """`around`, which runs from the word before `skipped` to the word after, with those words in it."""
    start, end = int(around.starts[0]), int(around.ends[-1])
    between = np.flatnonzero(around.positions == NONE)
    room = int(around.frames[between].sum())
    lengths = script.lengths[skipped.start : skipped.stop]
    lacking = STATES * int(lengths.sum()) - room
    if not STATES * lengths.sum() <= end - start <= _LONGEST_FRAMES:
        return None

    def search(span: range, first: int, last: int) -> Fit | None:
        own = scores(first, last)
        found = own and fitter.place(own, Passage(script, span))
        return replace(found, starts=found.starts + first, ends=found.ends + first) if found else None

    # Sound that no word accounts for is the likeliest place, and leaves the neighbours as they are.
    if lacking > 0 or not around.inserted.any():
        neighbours = np.unique(around.positions[around.positions != NONE]).tolist()
        span = range(min([skipped.start, *neighbours]), max([skipped.stop - 1, *neighbours]) + 1)
        found = search(span, start, end)
        if found:
            fits = around.ratios.sum() - found.ratios.sum() <= _LOSS_IN_SKIPS * skip_costs(lengths).sum()
            is_mild = all(2 * _frames(found, word) >= _frames(around, word) for word in neighbours)
            if fits or (is_mild if lacking <= 0 else lacking <= BORROWED_FRAMES):
                return found
    if lacking > 0:
        return None
    found = search(skipped, int(around.starts[between[0]]), int(around.ends[between[-1]]))
    return found and _joined(
        [_entries(around, 0, between[0]), found, _entries(around, between[-1] + 1, None)]
    )


def _frames(fit: Fit, word: int) -> int:
    return int(fit.frames[fit.positions == word].sum())


def _entries(fit: Fit, first: int, end: int | None) -> Fit:
    return Fit(*(getattr(fit, column.name)[first:end] for column in fields(Fit)))


def _joined(pieces: list[Fit]) -> Fit:
    return Fit(*(np.concatenate([getattr(one, column.name) for one in pieces]) for column in fields(Fit)))


def _excerpt(scores: FrameScores, start: int, end: int) -> FrameScores:
    return excerpt(scores, start, end)._replace(
        given=np.ascontiguousarray(scores.given[:, start:end]),
        background=np.ascontiguousarray(scores.background[:, start:end]),
        posteriors=scores.posteriors[start:end],
        pauses=scores.pauses[start:end],
        change=scores.change[start:end],
    )


class _Rescorer:
    """Scores stretches of a long recording, which must be asked for in order of time."""

    def __init__(self, fit: Fit, script: Script, fitter: Fitter, audio: SlidingReader) -> None:
        self._fit, self._script, self._fitter, self._audio = fit, script, fitter, audio
        self._first, self._held = 0, list[FrameScores]()

    def scores(self, start: int, end: int) -> FrameScores | None:
        if not self._held or end > self._first + len(self._held[0].points):
            self._first = max(start - _CONTEXT_FRAMES, self._first)
            try:
                self._held = [self._score(self._first, end + _CONTEXT_FRAMES)]
            except InputError:  # digital silence
                self._held = []
        if not self._held or start < self._first:
            return None
        return _excerpt(self._held[0], start - self._first, end - self._first)

    def _score(self, first: int, end: int) -> FrameScores:
        fitter, fit = self._fitter, self._fit
        hop = fitter.model.front_end.rate // FRAME_RATE
        samples = self._audio.read(first * hop, (end - first) * hop)
        words = fit.positions[slice(*np.searchsorted(fit.starts, [first, end]))]
        words = words[words != NONE]
        passage = Passage(self._script, range(words[0], words[-1] + 1) if len(words) else range(0), True)
        if fitter.model.head:
            return fitter.encode(samples, passage)[0]
        return next(fitter.score_speaker([fitter.scorer.analyse(samples)], [passage]))[0]
