"""Trains each condition and decodes each cell of the table, skipping what an earlier run finished."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from asr.acoustic import Weights, save_model
from asr.acoustic.neural.whisper import as_encoder
from asr.analysis.wer import WordErrorRate, word_error_rate
from asr.corpus import Corpus, Failure
from asr.parallel import Jobs, Progress
from asr.recognition import decode
from asr.storage.keys import digest
from asr.study.data import StudyData, Subset
from asr.study.folder import StudyFolder, code_version
from asr.study.protocol import LanguageModel
from asr.study.recipe import Recipe
from asr.study.tuning import tune_weights
from asr.training import train
from lexicon import Condition, make_condition, read_word_list

MODEL_SUFFIX = ".model"

_USUAL_TRIES = 8
_TRAINING_FACTS = ("unaligned", "phone_counts", "rare_phones", "shared_vowels")


@dataclass(frozen=True)
class System:
    """One training run: a condition's models, at every size."""

    name: str  # the condition's, with its seed for a placebo: "stress1", "placebo-2"
    condition: Condition
    key: str  # changes with anything that the models depend on
    models: Mapping[int, Path]  # by components a state
    failures: tuple[Failure, ...]
    unaligned: Sequence[str]  # utterances that did not fit their transcripts
    phone_counts: Mapping[str, int]
    rare_phones: Sequence[str]
    shared_vowels: Sequence[str]


@dataclass(frozen=True)
class Cell:
    """One decoding of the test speech."""

    system: System
    swapped: bool
    mixtures: int
    weights: Weights
    hypotheses: Mapping[str, str]
    failures: tuple[Failure, ...]
    rate: WordErrorRate

    @property
    def label(self) -> str:
        """The cell's column: "stress1", "placebo-2 swapped"."""
        return f"{self.system.name} swapped" if self.swapped else self.system.name


@dataclass(frozen=True)
class Study:
    """A recipe with its data. Its cells are computed, or read back, when first asked for."""

    recipe: Recipe
    data: StudyData
    language_model: LanguageModel
    development_model: LanguageModel | None
    folder: StudyFolder
    cache: Path  # for the engine's features and checkpoints
    jobs: Jobs
    progress: Progress

    @cached_property
    def cells(self) -> tuple[Cell, ...]:
        """Every cell of the table, system by system."""
        return tuple(_fill_table(self))

    @cached_property
    def encoder_identity(self) -> str | None:
        """Tells apart encoders of one name, such as the shipped ones of two releases."""
        preset = self.recipe.training_preset()
        return as_encoder(preset.encoder or None).identity if preset.head_hours else None

    @cached_property
    def function_words(self) -> tuple[str, ...]:
        """The recipe's, or else the language's."""
        path = self.recipe.function_words
        return (
            read_word_list(path, self.recipe.encoding) if path else self.data.lexicon.language.function_words
        )

    @property
    def systems(self) -> dict[str, System]:
        """The trained systems by name, in the recipe's order."""
        return {cell.system.name: cell.system for cell in self.cells}

    @property
    def sizes(self) -> list[int]:
        """The components a state in each row of the table."""
        return sorted(self.recipe.mixtures) or [self.recipe.training_preset().mixtures]

    def systems_of(self, *conditions: str) -> list[str]:
        """The names of the systems with one of those conditions."""
        return [name for name, system in self.systems.items() if system.condition.name in conditions]

    def cell(self, system: str, mixtures: int, *, swapped: bool = False) -> Cell:
        """The cell of the system with that name."""
        cells = {(cell.system.name, cell.mixtures, cell.swapped): cell for cell in self.cells}
        return cells[system, mixtures, swapped]

    def remember(self, inputs: Any, compute: Callable[[], Any]) -> Any:
        """For sections: a JSON result, kept until the JSON value `inputs` or any of the code changes."""
        return self.folder.remember(digest(inputs, code_version()), compute)

    def score(self, hypotheses: Mapping[str, str], speech: Subset | None = None) -> WordErrorRate:
        """The word error rate of `hypotheses` for `speech`, which is the test speech by default."""
        speech = speech or self.data.test
        language = self.data.lexicon.language
        return word_error_rate(speech.texts, hypotheses, speakers=speech.speakers, language=language)


class _Steps:
    """Runs or recalls each step. Progress is in words trained on or decoded, which cost about the same."""

    def __init__(self, study: Study, total: int) -> None:
        self._study, self._total = study, total
        self.done = 0

    def result(self, key: str, words: int, compute: Callable[[], Any], files: Iterable[Path] = ()) -> Any:
        """The result under `key`, computed unless it is stored and the `files` that go with it exist."""
        stored = self._study.folder.recall(key)
        if stored is None or not all(path.is_file() for path in files):
            # Only real work is reported: stored steps pass so fast that they would spoil the time left.
            self._study.progress("study", self.done, self._total)
            stored = self._study.folder.keep(key, compute())
        self.done += words
        return stored


def _fill_table(study: Study) -> Iterator[Cell]:
    recipe, data = study.recipe, study.data
    conditions = _conditions(study)
    columns = sum(len(_swaps(recipe, condition)) for condition in conditions.values())
    test_words = data.test.word_counts.total()
    total = len(conditions) * data.train.word_counts.total()
    total += columns * len(study.sizes) * test_words
    total += len(study.sizes) * sum(_tuning_costs(data)) if recipe.tune else 0
    steps = _Steps(study, total)
    # The first condition settles each size's weights, so that a row's cells differ in their marks alone.
    weights: dict[int, Weights] = {}
    for name, condition in conditions.items():
        system = _train(study, name, condition, steps)
        for size in sorted(system.models):
            if size not in weights:
                weights[size] = _choose_weights(study, system, size, steps)
            for swapped in _swaps(recipe, condition):
                job = DecodingJob(
                    study, system, size, swapped, weights[size], data.test, study.language_model
                )
                stored = steps.result(job.key, test_words, job.run)
                hypotheses, failures = stored["hypotheses"], _failures(stored)
                yield Cell(
                    system, swapped, size, weights[size], hypotheses, failures, study.score(hypotheses)
                )
    study.progress("study", total, total)


def _conditions(study: Study) -> dict[str, Condition]:
    lexicon, counts = study.data.lexicon, study.data.train.word_counts
    conditions = {}
    for name in study.recipe.conditions:
        if name == "placebo":
            for seed in study.recipe.seeds:
                conditions[f"placebo-{seed}"] = make_condition(name, lexicon, counts, seed=seed)
        else:
            conditions[name] = make_condition(name, lexicon, counts, function_words=study.function_words)
    return conditions


def _swaps(recipe: Recipe, condition: Condition) -> tuple[bool, ...]:
    return (False, True) if recipe.swap and condition.name != "stress0" else (False,)


def _train(study: Study, name: str, condition: Condition, steps: _Steps) -> System:
    data = study.data
    preset, mixtures = study.recipe.training_preset(), study.sizes
    settings = (condition.to_json(), repr(preset), mixtures, study.encoder_identity)
    key = digest("train", data.train.fingerprint, data.lexicon_digest, settings)

    models = {size: study.folder.store / f"{key}-{size}{MODEL_SUFFIX}" for size in mixtures}

    def run() -> dict[str, Any]:
        training = train(
            Corpus(data.train.corpus.utterances),
            data.lexicon,
            preset=preset,
            calibrate=False,
            condition=condition,
            mixtures=mixtures,
            cache=study.cache,
            jobs=study.jobs,
            progress=_labelled(study.progress, name),
        )
        for size, path in models.items():
            save_model(training.models[size], path)
        failures = [dataclasses.astuple(failure) for failure in training.failures]
        return {"failures": failures, "facts": {fact: getattr(training, fact) for fact in _TRAINING_FACTS}}

    stored = steps.result(key, data.train.word_counts.total(), run, models.values())
    return System(name, condition, key, models, _failures(stored), **stored["facts"])


@dataclass(frozen=True)
class DecodingJob:
    """All the inputs of one decoding."""

    study: Study
    system: System
    mixtures: int
    swapped: bool
    weights: Weights
    speech: Subset
    language_model: LanguageModel
    alternatives: int = 0

    @property
    def key(self) -> str:
        model = (self.system.key, self.mixtures, self.swapped, dataclasses.astuple(self.weights))
        return digest("decode", model, self.speech.fingerprint, self.language_model.digest, self.alternatives)

    def run(self) -> dict[str, Any]:
        label = f"{self.system.name}{' swapped' if self.swapped else ''}, {self.mixtures} components"
        decoding = decode(
            Corpus(self.speech.corpus.utterances),
            self.system.models[self.mixtures],
            self.study.data.lexicon,
            self.language_model.bigram,
            swap=self.swapped,
            weights=self.weights,
            alternatives=self.alternatives,
            confidences=False,
            cache=self.study.cache,
            jobs=self.study.jobs,
            progress=_labelled(self.study.progress, label),
        )
        return {
            "hypotheses": {name: hypothesis.text for name, hypothesis in decoding.hypotheses.items()},
            "alternatives": {
                name: [(one.text, float(one.score)) for one in hypothesis.alternatives]
                for name, hypothesis in decoding.hypotheses.items()
            },
            "failures": [dataclasses.astuple(failure) for failure in decoding.failures],
        }


def _choose_weights(study: Study, system: System, size: int, steps: _Steps) -> Weights:
    recipe, speech, language_model = study.recipe, study.data.development, study.development_model
    start = recipe.decoder_weights(study.language_model.protocol)
    if speech is None or language_model is None or not recipe.tune:
        return start
    costs = iter(_tuning_costs(study.data))

    def error_rate(weights: Weights) -> float:
        job = DecodingJob(study, system, size, False, weights, speech, language_model)
        return study.score(steps.result(job.key, next(costs, 0), job.run)["hypotheses"], speech).wer

    best = tune_weights(start, error_rate)
    steps.done += sum(costs)
    return best


def _tuning_costs(data: StudyData) -> list[int]:
    """The words that each try of one size's weights decodes, for as many tries as are usual."""
    return [data.development.word_counts.total()] * _USUAL_TRIES if data.development else []


def _failures(stored: Mapping[str, Any]) -> tuple[Failure, ...]:
    return tuple(Failure(*failure) for failure in stored["failures"])


def _labelled(progress: Progress, label: str) -> Progress:
    return lambda stage, done, total: progress(f"{label}: {stage}", done, total)
