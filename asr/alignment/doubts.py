"""Decides whether an alignment by the mixtures can stand, or the slower head must make it again."""

import math

import numpy as np

from asr.alignment.assembly import long_insertions
from asr.alignment.confidence import THRESHOLD, word_confidences
from asr.alignment.fitting import Fit, Fitter, Passage
from asr.alignment.script import Script
from asr.features.filterbank import FRAME_RATE
from asr.kernels.arrays import Doubles, Floats
from lexicon import InputError

SURE = 0.9
"""The mixtures doubt a word or a transcript with less confidence than this."""

# One or two doubted words are mostly right, and the head can tell that from them and their neighbours.
_MOST_CHECKED_WORDS = 2
_NEIGHBOURS = 2
# Between these confidences the head is unsure from an excerpt, and hears the whole utterance.
_UNSURE_OF_HEAD = (0.2, 0.7)


def confirmed(
    fit: Fit, script: Script, sureness: tuple[float, Doubles], samples: Floats, fitter: Fitter
) -> tuple[float, Doubles] | None:
    """The confidences of the transcript and its words, if none stays in doubt once the head has listened."""
    whole, words = sureness[0], sureness[1].copy()
    doubted = np.flatnonzero(words < SURE).tolist()
    if whole < SURE or len(doubted) > _MOST_CHECKED_WORDS or long_insertions(fit):
        return None
    for word in doubted:
        heard = _heard_by_head(word, fit, script, samples, fitter)
        both_miss_it = words[word] < THRESHOLD and heard < _UNSURE_OF_HEAD[0]
        # A word that the mixtures skipped needs the head's times too.
        head_finds_it = words[word] > 0 and heard >= _UNSURE_OF_HEAD[1]
        if not (both_miss_it or head_finds_it):
            return None
        words[word] = heard
    return whole, words


def _heard_by_head(word: int, fit: Fit, script: Script, samples: Floats, fitter: Fitter) -> float:
    """The word's confidence in an excerpt with its neighbours, or NaN if that is unusable."""
    span = range(max(word - _NEIGHBOURS, 0), min(word + _NEIGHBOURS + 1, len(script.entries)))
    own = np.flatnonzero((fit.positions >= span.start) & (fit.positions < span.stop))
    # A skipped word at either end of the transcript may lie in the pause there.
    start = fit.starts[own[0]] if word > 0 else 0
    end = fit.ends[own[-1] if word < len(script.entries) - 1 else -1]
    hop = fitter.model.front_end.rate // FRAME_RATE
    try:
        found = fitter.fit(*fitter.encode(samples[start * hop : end * hop], Passage(script, span)))
    except InputError:
        return math.nan
    return float(word_confidences(found, script, (fitter.model.head or fitter.model).confidence)[word])
