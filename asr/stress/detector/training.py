"""Trains a detector, and sets its thresholds and calibration on speakers that it has not heard.

The speakers are divided into folds. Each network of the ensemble leaves one fold out, so every training
utterance also has a model that never heard its speaker.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np

from asr.acoustic import Model
from asr.parallel import Jobs, Progress, no_progress
from asr.stress.criteria import CRITERIA, DEFAULT_CRITERION
from asr.stress.detector.cues import Cues, join_cues
from asr.stress.detector.error_model import UNCALIBRATED, ErrorModel, train_error_model, word_features
from asr.stress.detector.examples import Example
from asr.stress.detector.model import Detector, NeededEncoder, SoundModel, detect, mismatches
from asr.stress.detector.network import LEVELS, Blend, Ensemble, Schedule, train_ensemble
from asr.stress.detector.posterior import Posterior
from asr.stress.detector.prominence_model import train_prominence_model
from asr.stress.utterances import MeasuredWord
from lexicon import InputError, Language, stress_pattern

FOLDS = 5
MIN_TRAINING_WORDS = 100
MIN_WRONG_WORDS = 10
"""Fewer words labelled wrong than this cannot calibrate `error_probability`."""

MIN_MOVED_WORDS = 300
"""With fewer words said against the dictionary, a network only learns to know words by their embeddings."""

FALSE_ALARMS = 0.02
"""The share of right words that one held-out network may fail. The whole ensemble fails fewer."""
LOWEST_THRESHOLD = 0.5

_LARGEST_BALANCE = 8.0


@dataclass(frozen=True, eq=False)
class Source:
    """One corpus, and its share of the words that training draws. With none it only sets the thresholds."""

    name: str
    examples: Sequence[Example]
    share: float = 1.0
    synthetic: bool = False
    """A synthesizer does not always stress what it is told to, so its words set no threshold."""
    false_alarms: float | None = None
    """The share of its right words that may fail, if that is not the same as for the other corpora."""


@dataclass(frozen=True)
class SourceReport:
    """How the default criterion treats a corpus's right words, when their speakers are held out."""

    name: str
    words: int
    false_alarms: float | None


@dataclass(frozen=True, eq=False)
class DetectorTraining:
    """The detector; and whether there were labels enough to calibrate `error_probability`."""

    detector: Detector
    sources: tuple[SourceReport, ...]
    calibrated: bool


@dataclass(frozen=True, eq=False)
class _Words:
    cues: Cues
    levels: np.ndarray
    weights: np.ndarray
    folds: np.ndarray
    moved: int
    """How many were said with a stress that the dictionary does not have."""


@dataclass(frozen=True, eq=False)
class _Heard:
    """An example, as a model that has not learned from its speaker hears it."""

    example: Example
    posteriors: list[Posterior]


def train_detector(
    sources: Sequence[Source],
    acoustic: Model,
    *,
    paper: bool = False,
    false_alarms: float = FALSE_ALARMS,
    schedule: Schedule | None = None,
    jobs: Jobs = None,
    progress: Progress = no_progress,
) -> DetectorTraining:
    """`acoustic` is the model that aligned the sources.

    Each threshold is the lowest at which no real source has over `false_alarms` of its right words fail.
    """
    folds, schedule = assign_folds(sources), schedule or Schedule()
    words = _training_words(sources, folds, acoustic.language, augmented=not paper)
    if paper:
        held_out = [_paper_without(words, fold) for fold in range(FOLDS)]
        model = train_prominence_model(words.cues, words.levels)
        return _calibrated(model, held_out, sources, acoustic, false_alarms)
    weights = [words.weights * (words.folds != fold) for fold in range(FOLDS)]
    train = partial(train_ensemble, words.cues, words.levels, weights, schedule, jobs, progress)
    networks: Ensemble | Blend = (plain := train())
    if acoustic.head and words.moved >= MIN_MOVED_WORDS:
        networks = Blend(plain, train(embedded=True))
    held_out = [networks.only(fold) for fold in range(FOLDS)]
    return _calibrated(networks, held_out, sources, acoustic, false_alarms)


def _calibrated(
    model: SoundModel,
    held_out: Sequence[SoundModel],
    sources: Sequence[Source],
    acoustic: Model,
    false_alarms: float,
) -> DetectorTraining:
    """The detector around a trained model. `held_out` has for each fold a model that has not heard it."""
    heard = _hear(sources, model, held_out)
    thresholds, encoder = _thresholds(heard, false_alarms), None
    if isinstance(model, Blend) and acoustic.head:
        without = _hear(sources, model.plain, [model.plain.only(fold) for fold in range(FOLDS)])
        encoder = NeededEncoder(acoustic.head.encoder.identity, _thresholds(without, false_alarms))
    errors = calibrate(
        [
            (each.example, mismatches(each.example.measured.words, each.posteriors))
            for own in heard.values()
            for each in own
            if each.example.judgements
        ]
    )
    reports = []
    for source, own in heard.items():
        failed = _right_mismatches(own, DEFAULT_CRITERION) > thresholds[DEFAULT_CRITERION]
        reports.append(SourceReport(source.name, len(failed), float(failed.mean()) if len(failed) else None))
    code, vowels = acoustic.language.code, acoustic.language.vowels
    detector = Detector(code, vowels, model, thresholds, errors or UNCALIBRATED, acoustic.identity, encoder)
    return DetectorTraining(detector, tuple(reports), errors is not None)


def _hear(
    sources: Sequence[Source], model: SoundModel, held_out: Sequence[SoundModel]
) -> dict[Source, list[_Heard]]:
    folds = assign_folds(sources)
    return {
        source: [
            _Heard(each, detect(held_out[folds[each]] if source.share else model, each.measured.cues))
            for each in source.examples
        ]
        for source in sources
    }


def _right_mismatches(heard: Sequence[_Heard], criterion: str) -> np.ndarray:
    """The mismatch probability of each word that is said as the dictionary has it."""
    return np.array(
        [
            each.posteriors[word.row].mismatch(word.expected, criterion)
            for each in heard
            for word in each.example.measured.words
            if word.row is not None and each.example.is_ordinary(word)
        ]
    )


def _thresholds(heard: Mapping[Source, Sequence[_Heard]], false_alarms: float) -> dict[str, float]:
    thresholds = dict.fromkeys(CRITERIA, LOWEST_THRESHOLD)
    for (source, own), criterion in product(heard.items(), CRITERIA):
        if not source.synthetic and len(found := _right_mismatches(own, criterion)):
            limit = np.quantile(found, 1 - (source.false_alarms or false_alarms), method="higher")
            thresholds[criterion] = max(thresholds[criterion], float(limit))
    return thresholds


def calibrate(scored: Sequence[tuple[Example, np.ndarray]]) -> ErrorModel | None:
    """Fit the error model to the judged words, given each example's `mismatches`; None if too few."""
    features, words, speakers, votes = [], [], [], []
    for example, found in scored:
        for word, row in zip(example.measured.words, word_features(example.measured, found), strict=True):
            if judgement := example.judgements.get(word.index):
                features.append(row)
                words.append(word.word)
                speakers.append(example.speaker)
                votes.append(judgement.votes)
    wrong = sum(share > 0.5 for share in votes)
    if min(wrong, len(votes) - wrong) < MIN_WRONG_WORDS:
        return None
    return train_error_model(np.array(features), words, speakers, np.array(votes))


def assign_folds(sources: Sequence[Source]) -> dict[Example, int]:
    """Each example's fold: its speaker's, or its own in a corpus of fewer speakers than folds."""
    folds: dict[Example, int] = {}
    of_speaker: dict[str, int] = {}
    for source in sources:
        by_speaker = len({example.speaker for example in source.examples}) >= FOLDS
        for number, example in enumerate(source.examples):
            turn = of_speaker.setdefault(example.speaker, len(of_speaker)) if by_speaker else number
            folds[example] = turn % FOLDS
    return folds


def _training_words(
    sources: Sequence[Source], folds: dict[Example, int], language: Language, *, augmented: bool
) -> _Words:
    cues, patterns, weights, word_folds, said, moved = [], [], [], [], 0, 0
    for source in sources:
        own: list[tuple[str, str]] = []
        for example in source.examples if source.share else ():
            usable = {}
            for word in example.measured.words:
                if pattern := example.pattern(word):
                    if _is_moved(word, pattern, language):
                        # A vowel that loses the main stress often keeps a lighter one, which few would mark.
                        pattern, moved = pattern.replace("N", "?"), moved + 1
                    usable[word.row] = word.word, pattern
            said += len(usable)
            for version in example.versions:
                places = [place for place, row in enumerate(version.rows) if row in usable]
                if places and (augmented or not version.augmented):
                    cues.append(version.cues.select(np.array(places)))
                    own += [usable[version.rows[place]] for place in places]
                    word_folds += [folds[example]] * len(places)
        patterns += [pattern for _, pattern in own]
        if own:
            weights.append(source.share * _balanced(own))
    if said < MIN_TRAINING_WORDS or len(set(word_folds)) < 2:
        raise InputError(
            f"only {said} polysyllables were heard with a known stress pattern; training needs "
            f"{MIN_TRAINING_WORDS}, in several utterances. Add speech, or run `stress-asr check` on it"
        )
    levels = np.array([LEVELS.index(level) for level in "".join(patterns)])
    return _Words(join_cues(cues), levels, np.concatenate(weights), np.array(word_folds), moved)


def _is_moved(word: MeasuredWord, pattern: str, language: Language) -> bool:
    """Whether the dictionary lists the word, but never with a primary stress where `pattern` has it."""
    place = pattern.index("P")
    listed = (stress_pattern(each, language) for each in word.pronunciations)
    return not word.guessed and all(each[place : place + 1] != "P" for each in listed)


def _balanced(words: Sequence[tuple[str, str]]) -> np.ndarray:
    """Weights that sum to 1. Frequent words and usual places count for less, so that guessing pays less."""
    tokens = Counter(words)
    weights = np.array([tokens[word] ** -0.5 for word in words])
    lengths = np.array([len(pattern) for _, pattern in words])
    places = lengths * lengths.max() + np.array([pattern.index("P") for _, pattern in words])
    even_share = np.bincount(lengths, weights)[lengths] / lengths
    weights *= np.sqrt(np.minimum(even_share / np.bincount(places, weights)[places], _LARGEST_BALANCE))
    return weights / weights.sum()


def _paper_without(words: _Words, fold: int) -> SoundModel:
    kept = words.folds != fold
    levels = words.levels[np.repeat(kept, words.cues.lengths)]
    return train_prominence_model(words.cues.select(np.flatnonzero(kept)), levels)
