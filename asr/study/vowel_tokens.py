"""The vowels of aligned speech, each with its lexical stress, its place and its measurements."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from asr.acoustic.scores import FrameScores
from asr.alignment.aligner import Aligner, Prepared
from asr.alignment.assembly import assemble
from asr.alignment.corpus import adaptation_groups
from asr.alignment.fitting import Passage
from asr.alignment.records import Alignment
from asr.alignment.script import make_script
from asr.corpus import Failure, Utterance
from asr.corpus.audio.speech import Speech, open_utterance, read_utterance
from asr.export.measures import by_speaker, measure_speakers
from asr.export.recordings import AlignedUtterance, Measures
from asr.export.rows import place_in_word
from asr.features.pitch import RATE
from asr.features.prosody import Prosody, track_prosody
from asr.parallel import Jobs, Progress, no_progress, run_all
from asr.stress.measurements import measure_vowels
from lexicon import InputError, Language, Token, split_stress

CUES = ("duration", "intensity", "tilt", "pitch")
"""The relative measurements of `VowelMeasurements`: in octaves (log2), dB, dB and semitones."""

FUNCTION_WORD = "F"
"""In place of P, S or N for a function word of one syllable, whose dictionary stress is seldom spoken."""

Text = str | Sequence[Token]


class VowelToken(NamedTuple):
    """One spoken vowel. It survives a trip through JSON as `VowelToken(*row)`."""

    vowel: str
    stress: str
    place: str
    """Its syllable's in the word: only, first, middle or last."""
    before_pause: bool
    seconds: float
    cues: Sequence[float]
    """One value for each of `CUES`."""
    formants: Sequence[float] = ()
    """F1 and F2 in Hz at its middle, if they were measured and found."""


class Reading(NamedTuple):
    """One text forced onto a recording."""

    fit: float
    """The path's log-likelihood ratio, as in `Fit`. It compares only with others of the same recording."""
    vowels: Sequence[VowelToken]


def vowel_tokens(
    alignment: Alignment, prosody: Prosody, language: Language, measures: Mapping[float, Measures]
) -> list[VowelToken]:
    """The vowels of the heard words whose stress is known.

    `prosody` starts with `alignment`. `measures` are an `AlignedUtterance`'s, and may be empty.
    """
    words = [part for word in alignment.words for part in word.parts if part.syllables]
    spans, labels, formants = [], [], []
    for number, word in enumerate(words):
        count = len(word.syllables)
        pause_follows = number + 1 == len(words) or words[number + 1].start > word.end
        is_function_word = count == 1 and word.word in language.function_words
        for index, syllable in enumerate(word.syllables):
            if syllable.vowel is None:
                continue
            spans.append((syllable.vowel.start - alignment.start, syllable.vowel.end - alignment.start))
            label = (
                split_stress(syllable.vowel.phone)[0],
                FUNCTION_WORD if is_function_word else syllable.stress,
                place_in_word(index, count),
                pause_follows and index + 1 == count,
            )
            labels.append(label if word.heard and not word.guessed else None)
            values = measures.get(syllable.start, {})
            formants.append((f1, f2) if (f1 := values.get("f1")) and (f2 := values.get("f2")) else ())
    measured = measure_vowels(prosody, spans)
    cues = np.column_stack(
        [
            measured.relative_duration,
            measured.relative_intensity,
            measured.relative_tilt,
            measured.relative_pitch,
        ]
    )
    rows = zip(labels, measured.duration.round(3).tolist(), cues.round(3).tolist(), formants, strict=True)
    return [VowelToken(*label, seconds, own, hertz) for label, seconds, own, hertz in rows if label]


def measure_transcripts(
    utterances: Sequence[Utterance], aligner: Aligner, *, jobs: Jobs = None, progress: Progress = no_progress
) -> dict[str, list[VowelToken]]:
    """Each utterance's vowels by id, without the utterances that fail or do not fit their transcripts."""
    finish = partial(_measure_aligned, language=aligner.model.language)
    groups, done = adaptation_groups(utterances), 0
    found: dict[str, list[VowelToken]] = {}
    progress("aligning", done, len(utterances))
    for results in measure_speakers(by_speaker(groups, groups), aligner, finish, jobs):
        found |= {one.id: vowels for one, vowels in results if vowels and not isinstance(vowels, Failure)}
        done += len(results)
        progress("aligning", done, len(utterances))
    return {one.id: found[one.id] for group in groups for one in group if one.id in found}


def _measure_aligned(turn: AlignedUtterance, speech: Speech, language: Language) -> list[VowelToken]:
    return vowel_tokens(turn.alignment, _prosody(turn.utterance, speech), language, turn.measures)


def measure_readings(
    candidates: Mapping[Utterance, Sequence[Text]],
    aligner: Aligner,
    *,
    jobs: Jobs = None,
    progress: Progress = no_progress,
) -> dict[str, list[Reading | None]]:
    """Force each of an utterance's texts onto its audio. Adaptation uses the first texts alone.

    A text that cannot be aligned gives None. An utterance is left out if it is unreadable, longer than
    `asr.corpus.audio.speech.LONG_SECONDS`, or if its first text has no words.
    """
    groups = [{one: candidates[one] for one in group} for group in adaptation_groups(candidates)]
    readings: dict[str, list[Reading | None]] = {}
    done = 0
    progress("measuring", done, len(candidates))
    for group, more in zip(groups, run_all(partial(_read_group, aligner=aligner), groups, jobs), strict=True):
        readings.update(more)
        done += len(group)
        progress("measuring", done, len(candidates))
    return readings


def _read_group(
    candidates: Mapping[Utterance, Sequence[Text]], aligner: Aligner
) -> dict[str, list[Reading | None]]:
    prepared = dict(_prepare(candidates, aligner))
    readings = {}
    for one, scored in zip(prepared, aligner.score_speaker(list(prepared.values())), strict=True):
        speech = prepared[one].speech
        prosody, seconds = _prosody(one, speech), len(speech.samples()) / speech.rate
        readings[one.id] = [_read(text, *scored, seconds, prosody, aligner) for text in candidates[one]]
    return readings


def _prepare(
    candidates: Mapping[Utterance, Sequence[Text]], aligner: Aligner
) -> Iterator[tuple[Utterance, Prepared]]:
    for one, texts in candidates.items():
        try:
            speech = open_utterance(one, aligner.model.front_end.rate)
            if texts and not speech.is_long:
                yield one, aligner.prepare(speech, texts[0])
        except InputError:
            continue


def _read(
    text: Text, scores: FrameScores, passage: Passage, seconds: float, prosody: Prosody, aligner: Aligner
) -> Reading | None:
    try:
        script = make_script(text, aligner.lexicon, aligner.model)
    except InputError:
        return None
    words = len(script.entries)
    fit = aligner.fitter.force(scores, replace(passage, script=script, span=range(words)))
    if fit is None:
        return None
    alignment = assemble(fit, script, aligner.model, (0.0, seconds), 1.0, np.ones(words))
    return Reading(float(fit.ratios.sum()), vowel_tokens(alignment, prosody, aligner.model.language, {}))


def _prosody(utterance: Utterance, speech: Speech) -> Prosody:
    if speech.rate == RATE:
        return track_prosody(speech.samples())
    return track_prosody(read_utterance(utterance, RATE))
