"""Aligns a recording of any length one window at a time, so that memory does not grow with the audio.

Each window starts where the last was sure of its words.
"""

from collections.abc import Iterable
from dataclasses import fields, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from asr.acoustic.neural.encoder import STRIDE
from asr.acoustic.scores import FrameScores
from asr.acoustic.stream import ScoreReader
from asr.alignment.embeddings import entry_means
from asr.alignment.fitting import NEAR_WORDS, Fit, Fitter, Passage, follows_text, mean_ratio, nothing_found
from asr.alignment.graphs import GARBAGE_UNIT
from asr.alignment.script import Script
from asr.corpus.audio.speech import SlidingReader
from asr.features.filterbank import FRAME_RATE
from asr.kernels.arrays import Floats
from asr.parallel import every_core
from asr.search.alignment import SILENCE_UNIT
from asr.search.graph import NONE
from lexicon import InputError

WINDOW_FRAMES = 30 * FRAME_RATE

FAR_WORDS = 1000
"""How far ahead the transcript is searched when none of the next NEAR_WORDS fit."""

# Searching that far is slow, and in a long untranscribed stretch it is in vain.
_FAR_SEARCH_EVERY = 5

# The end of a window is aligned without knowing what follows.
_UNSURE_FRAMES = 2 * FRAME_RATE
# An anchor is a run of this many phones, with no skip or insertion, that has this ratio a frame.
_ANCHOR_PHONES = 24
_ANCHOR_RATIO = 0.3
_CLEAN_RATIO = 0.05
_JUMP_WORDS = 10
_PAUSE_SEARCH_FRAMES = 6 * FRAME_RATE


class _MixtureWindows:
    """Scores each window by itself, since it is normalised and adapted by itself."""

    def __init__(self, fitter: Fitter, blocks: Iterable[Floats]) -> None:
        self._fitter, self._audio = fitter, SlidingReader(blocks)
        self._hop = fitter.model.front_end.rate // FRAME_RATE
        self.samples = 0

    def frames_from(self, first: int, most: int) -> int:
        found = len(self._audio.read(first * self._hop, most * self._hop))
        self.samples = first * self._hop + found
        return found // self._hop

    def scores(self, first: int, count: int, passage: Passage) -> tuple[FrameScores, Passage] | None:
        try:
            statics = self._fitter.scorer.analyse(self._audio.read(first * self._hop, count * self._hop))
        except InputError:  # digital silence
            return None
        return next(self._fitter.score_speaker([statics], [passage]))


class _HeadWindows(ScoreReader):
    """A head's scores do not depend on the windows, so idle threads make them ahead of the search."""

    def scores(self, first: int, count: int, passage: Passage) -> tuple[FrameScores, Passage]:
        return self.read(first, count), passage


def fit_in_windows(
    blocks: Iterable[Floats], script: Script, fitter: Fitter, keep_means: bool = False
) -> tuple[Fit, int, list[np.ndarray]]:
    """The path through all of the samples in `blocks`, and their number.

    With `keep_means` and a head, also each window's `entry_means`.
    """
    head, count = fitter.model.head, len(script.entries)
    audio = _HeadWindows(fitter.scorer, head, blocks) if head else _MixtureWindows(fitter, blocks)
    pieces, means, frame, word, misses = [], [], 0, 0, 0
    with every_core():
        while True:
            # The last window takes in a short remainder.
            left = audio.frames_from(frame, WINDOW_FRAMES * 3 // 2)
            is_last = left < WINDOW_FRAMES * 3 // 2
            near = range(word, count)[:NEAR_WORDS]
            passage = Passage(script, near, open_end=not is_last or near.stop < count)
            length = left if is_last else WINDOW_FRAMES
            scored = audio.scores(frame, length, passage)
            reach = NEAR_WORDS if misses % _FAR_SEARCH_EVERY else FAR_WORDS
            piece = _fit_window(scored, length, is_last, reach, fitter)
            if keep_means and head and scored:
                means.append(entry_means(_shifted(piece, frame % STRIDE), scored[0].embeddings))
            misses = 0 if piece.positions.max() != NONE or not piece.inserted.any() else misses + 1
            pieces.append(_shifted(piece, frame))
            if is_last and piece.ends[-1] == length:
                columns = (np.concatenate([getattr(one, f.name) for one in pieces]) for f in fields(Fit))
                return Fit(*columns), audio.samples, means
            frame += int(piece.ends[-1])
            word = max(word, int(piece.positions.max()) + 1)


def _fit_window(
    scored: tuple[FrameScores, Passage] | None, length: int, is_last: bool, reach: int, fitter: Fitter
) -> Fit:
    """The part of a window's path that is kept. Its words start within `reach` of the passage's first."""
    # An anchor that the window's end cuts short must lie whole in the next window.
    passed = length if is_last else length - 3 * _UNSURE_FRAMES
    if scored is None:
        return nothing_found(passed)
    scores, passage = scored
    word, count = passage.span.start, len(passage.script.entries)
    fit = fitter.fit(scores, passage)
    if not passage.open_end:
        return fit
    limit = length if is_last else length - _UNSURE_FRAMES
    if kept := _sure_entries(fit, word, limit):
        return _first_entries(fit, kept)
    has_speech = fit.frames[fit.units != SILENCE_UNIT].sum() > _UNSURE_FRAMES
    for first in range(word, min(word + reach, count), NEAR_WORDS) if has_speech else ():
        sought = fitter.seek(scores, replace(passage, span=range(first, count)[:NEAR_WORDS]))
        if kept := _sure_entries(sought, word, limit):
            return _first_entries(sought, kept)
    return _without_words(fit, passed)


def _sure_entries(fit: Fit, word: int, limit: int) -> int:
    """How many of a path's first entries to keep: up to a word that is surely right and ends by `limit`."""
    phones = np.flatnonzero(fit.positions != NONE)
    ends_word = np.diff(fit.positions[phones], append=NONE) != 0
    eligible = ends_word & (fit.ends[phones] <= limit)
    if not eligible.any():
        return 0
    candidates = phones[eligible & _ends_anchor(fit, phones, word)]
    # Sparse speech has no anchor, and needs none if the words explain the window.
    if not len(candidates) and follows_text(fit, word) and mean_ratio(fit) > _CLEAN_RATIO:
        candidates = phones[eligible]
    if not len(candidates):
        return 0
    # A cut before a pause leaves both neighbours their true context.
    before_pause = candidates[np.append(fit.positions, NONE)[candidates + 1] == NONE]
    if len(before_pause) and fit.ends[candidates[-1]] - fit.ends[before_pause[-1]] < _PAUSE_SEARCH_FRAMES:
        return int(before_pause[-1]) + 1
    return int(candidates[-1]) + 1


def _ends_anchor(fit: Fit, phones: np.ndarray, word: int) -> np.ndarray:
    """For each of the words' `phones`: whether it ends a run that chance cannot have made fit so well."""
    positions = fit.positions[phones]
    steps = np.diff(positions, prepend=word - 1)
    detours = np.cumsum(steps > 1) + np.cumsum(fit.inserted)[phones]
    run = np.arange(len(phones)) - np.searchsorted(detours, detours) + 1
    # After a jump there were many places to choose from, and a wrong choice cannot be undone.
    needed = np.where(np.maximum.accumulate(steps) > _JUMP_WORDS, 2 * _ANCHOR_PHONES, _ANCHOR_PHONES)
    surplus = np.cumsum(fit.ratios[phones] - _ANCHOR_RATIO * fit.frames[phones])
    earlier = sliding_window_view(np.pad(surplus, (_ANCHOR_PHONES, 0)), _ANCHOR_PHONES)[:-1]
    return (run >= needed) & (surplus > earlier.max(axis=1))


def _first_entries(fit: Fit, count: int) -> Fit:
    return Fit(*(getattr(fit, column.name)[:count] for column in fields(Fit)))


def _without_words(fit: Fit, frames: int) -> Fit:
    """The first `frames` of a path, with all of its sound as untranscribed."""
    fit = _first_entries(fit, int(np.searchsorted(fit.starts, frames)))
    none = np.full_like(fit.positions, NONE)
    units = np.where(fit.units == SILENCE_UNIT, SILENCE_UNIT, GARBAGE_UNIT).astype(np.int32)
    return replace(fit, positions=none, variants=none, units=units, ends=np.minimum(fit.ends, frames))


def _shifted(fit: Fit, frames: int) -> Fit:
    return replace(fit, starts=fit.starts + frames, ends=fit.ends + frames)
