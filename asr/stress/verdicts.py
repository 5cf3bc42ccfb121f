"""Compares what was heard with what was expected, word by word."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from asr.features.prosody import measure_span
from asr.stress import feedback
from asr.stress.criteria import PROMINENCE, passes, score
from asr.stress.detector.error_model import word_features
from asr.stress.detector.model import Detector, detect, mismatches
from asr.stress.detector.posterior import Posterior
from asr.stress.results import MONOSYLLABLE, NOT_HEARD, AssessedSyllable, AssessedWord
from asr.stress.utterances import MeasuredUtterance, MeasuredWord
from lexicon import Language
from lexicon.hyphenation import split_as_listed

VERDICT_CONFIDENCE = 0.8
"""A word passes or fails only if the aligner is this sure that it, and its text, were said."""
LONE_CONFIDENCE = 0.7
"""The same for a text of one word. There a moved stress costs more confidence, and a wrong word gets less."""


def judge(
    measured: MeasuredUtterance, detector: Detector, criterion: str, language: Language
) -> tuple[AssessedWord, ...]:
    """One verdict for each written word."""
    posteriors = detect(detector.model, measured.cues)
    features = word_features(measured, mismatches(measured.words, posteriors))
    errors = detector.errors.probabilities(features, [word.word for word in measured.words]).tolist()
    judged, least = [], LONE_CONFIDENCE if len(measured.words) == 1 else VERDICT_CONFIDENCE
    for word, error in zip(measured.words, errors, strict=True):
        is_sure = min(word.confidence, measured.alignment.confidence) >= least
        if word.reason or word.row is None or not is_sure:
            judged.append((word, _unscored(word, error)))
        else:
            posterior = posteriors[word.row]
            syllables = _syllables(word, posterior, measured, language)
            result = _scored(word, syllables, posterior, error, detector, criterion, language)
            judged.append((word, result))
    return tuple(
        _whole(measured.alignment.words[index].word, [*parts])
        for index, parts in groupby(judged, key=lambda pair: pair[0].index)
    )


def _unscored(word: MeasuredWord, error: float) -> AssessedWord:
    reason = word.reason or NOT_HEARD
    start, end = (None, None) if reason == NOT_HEARD else (word.start, word.end)
    advice = feedback.UNSCORED_FEEDBACK[reason]
    return AssessedWord(
        word.spelling, word.expected, None, "unscored", error, reason, feedback=advice, start=start, end=end
    )


def _scored(
    word: MeasuredWord,
    syllables: tuple[AssessedSyllable, ...],
    posterior: Posterior,
    error: float,
    detector: Detector,
    criterion: str,
    language: Language,
) -> AssessedWord:
    detected, mismatch = posterior.decode(), posterior.mismatch(word.expected, criterion)
    matches = passes(detected, word.expected, criterion)
    doubtful = not matches and not detector.is_sure(posterior, word.expected, criterion)
    advice, cue = (
        (feedback.praise(syllables), None)
        if matches
        else feedback.correct(syllables, language.schwa, doubtful=doubtful)
    )
    return AssessedWord(
        word=word.spelling,
        expected=word.expected,
        detected=detected,
        verdict="pass" if matches or doubtful else "fail",
        error_probability=error,
        mismatch_probability=mismatch,
        doubtful=doubtful,
        score=None if doubtful else score(detected, word.expected, posterior.prominences()),
        feedback=advice,
        cue=cue,
        start=word.start,
        end=word.end,
        syllables=syllables,
    )


def _syllables(
    word: MeasuredWord, posterior: Posterior, measured: MeasuredUtterance, language: Language
) -> tuple[AssessedSyllable, ...]:
    phones = [tuple(phone.phone for phone in syllable.phones) for syllable in word.syllables]
    spellings = split_as_listed(word.spelling, sum(phones, ()), word.pronunciations, language)
    expected, detected = posterior.nearest(word.expected), posterior.decode()
    prominences = posterior.prominences()
    origin, syllables = measured.alignment.start, []
    for index, syllable in enumerate(word.syllables):
        vowel = syllable.vowel or syllable
        span = measure_span(measured.prosody, vowel.start - origin, vowel.end - origin)
        syllables.append(
            AssessedSyllable(
                spelling=spellings[index],
                phones=phones[index],
                start=syllable.start,
                end=syllable.end,
                expected=expected[index],
                detected=detected[index],
                probabilities=posterior.levels(index),
                expected_prominence=PROMINENCE[expected[index]],
                prominence=prominences[index],
                duration=span.duration,
                loudness=span.loudness,
                pitch=span.pitch,
            )
        )
    return tuple(syllables)


def _whole(written: str, parts: Sequence[tuple[MeasuredWord, AssessedWord]]) -> AssessedWord:
    """A written word such as "1984" gets the verdict of its worst spoken part."""
    worst = max((result for _, result in parts), key=_severity)
    if len(parts) == 1 and worst.word == written:
        return worst
    start, end = (None, None) if worst.start is None else (parts[0][0].start, parts[-1][0].end)
    return replace(worst, word=written, start=start, end=end)


def _severity(word: AssessedWord) -> tuple[bool, bool, bool, bool, float]:
    """A word passes only if nothing in it failed or went unheard."""
    in_question = word.reason not in (None, MONOSYLLABLE)
    return word.verdict == "fail", in_question, word.doubtful, word.verdict == "pass", word.error_probability
