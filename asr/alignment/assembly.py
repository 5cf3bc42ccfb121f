"""Turns a path into the records of words, syllables and phones."""

from itertools import islice

import numpy as np

from asr.acoustic import Model
from asr.alignment.confidence import THRESHOLD
from asr.alignment.fitting import Fit
from asr.alignment.records import Alignment, Phone, SpokenWord, Syllable, Word
from asr.alignment.refinement import shifted_bounds
from asr.alignment.script import Script
from asr.features.filterbank import FRAME_RATE
from asr.kernels.arrays import Doubles
from asr.search.graph import NONE
from lexicon import Language, has_stress, stress_pattern, syllabify

_SHORTEST_UNTRANSCRIBED_FRAMES = 20


def assemble(
    fit: Fit, script: Script, model: Model, span: tuple[float, float], confidence: float, confidences: Doubles
) -> Alignment:
    """The alignment of audio that covers `span`. `confidences` has one value for each spoken word."""
    bounds = shifted_bounds(np.append(fit.starts[:1], fit.ends), fit.end_shifts)
    times = np.clip(np.round(span[0] + bounds / FRAME_RATE, 6), *span).tolist()
    starts, ends = times[:-1], times[1:]
    inside = np.flatnonzero(fit.positions != NONE)
    edges = np.searchsorted(fit.positions[inside], np.arange(len(script.entries) + 1)).tolist()
    rows, variants, units = inside.tolist(), fit.variants.tolist(), fit.units.tolist()
    spoken, time = [], starts[rows[0]] if rows else span[0]
    for position, (entry, sureness) in enumerate(zip(script.entries, confidences.tolist(), strict=True)):
        own = rows[edges[position] : edges[position + 1]]
        start, time = (starts[own[0]], ends[own[-1]]) if own else (time, time)
        names = script.phones(position, variants[own[0]], [units[row] for row in own], model) if own else ()
        phones = [Phone(name, starts[row], ends[row]) for name, row in zip(names, own, strict=False)]
        syllables = make_syllables(phones, model.language) if phones else ()
        heard = sureness >= THRESHOLD
        spoken.append(
            SpokenWord(
                entry.word, start, time, sureness, heard, entry.guessed, entry.pronunciations, syllables
            )
        )
    parts = iter(spoken)
    words = tuple(Word(token, tuple(islice(parts, len(token.words)))) for token in script.tokens)
    untranscribed = tuple((starts[first], ends[last]) for first, last in long_insertions(fit))
    return Alignment(*span, words, confidence, confidence < THRESHOLD, untranscribed)


def make_syllables(phones: list[Phone], language: Language) -> tuple[Syllable, ...]:
    """A word's timed phones in syllables."""
    names = tuple(phone.phone for phone in phones)
    remaining, syllables, is_known = iter(phones), [], has_stress(names, language)
    for piece, stress in zip(syllabify(names, language), stress_pattern(names, language), strict=True):
        own = tuple(islice(remaining, len(piece)))
        vowel = next((phone for phone in own if phone.phone in language.nuclei), None)
        syllables.append(Syllable(stress if is_known else "", own, vowel))
    return tuple(syllables)


def long_insertions(fit: Fit) -> list[tuple[int, int]]:
    """The first and last entry of each run of insertions that is long enough to be a word."""
    edges = np.flatnonzero(np.diff(fit.inserted, prepend=False, append=False)).reshape(-1, 2).tolist()
    return [
        (first, end - 1)
        for first, end in edges
        if fit.ends[end - 1] - fit.starts[first] >= _SHORTEST_UNTRANSCRIBED_FRAMES
    ]
