"""Does explicit evidence help? Rescores N-best lists with vowel duration, intensity, tilt and pitch."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from asr.analysis.intervals import Difference, bootstrap_ratio
from asr.analysis.wer import WordErrorRate, known_speakers
from asr.recognition.recognizer import MAX_ALTERNATIVES
from asr.study.data import Subset
from asr.study.evidence import EvidenceModel, fit_evidence
from asr.study.grid import DecodingJob, Study
from asr.study.measuring import first_aligner, first_cell, spoken_vowels
from asr.study.protocol import LanguageModel
from asr.study.recipe import Recipe
from asr.study.rescoring import WEIGHTS, Candidates
from asr.study.stress_pairs import choose_patterns, labelled_pairs
from asr.study.vowel_tokens import measure_readings
from asr.study.wording import percent, span
from lexicon.errors import InputError

TITLE = "Does explicit evidence help?"

_COMPARED = (("plain", "stress"), ("plain", "blind"), ("blind", "stress"))
_SHOWN_WEIGHTS = tuple(weight for weight in WEIGHTS if 1 <= weight <= 32)


@dataclass(frozen=True)
class EvidenceOptions:
    """The length of the N-best lists, and a corpus of stress pairs with its table of labels."""

    alternatives: int = 20
    pairs: Path | None = None
    labels: Path | None = None


DEFAULTS = EvidenceOptions()


def check(recipe: Recipe, options: EvidenceOptions) -> None:
    """Refuse a study that has no speech to choose the weight on, or whose labels do not fit their corpus."""
    if not recipe.development:
        raise InputError("the section evidence chooses its weight on other speech; add --development CORPUS")
    if not 2 <= options.alternatives <= MAX_ALTERNATIVES:
        raise InputError(f"sections.evidence.alternatives must lie between 2 and {MAX_ALTERNATIVES}")
    if (options.pairs is None) != (options.labels is None):
        raise InputError("set both sections.evidence.pairs and sections.evidence.labels, or neither")
    labelled_pairs(recipe, options.pairs, options.labels)


def analyse(study: Study, options: EvidenceOptions) -> dict[str, Any]:
    """Error rates with and without the evidence and, if there are labels, the choice between stress pairs."""
    data = study.data
    assert data.development and study.development_model  # `check` has seen to it
    vowels = [vowel for own in spoken_vowels(study, data.train).values() for vowel in own]
    models = {"blind": fit_evidence(vowels, knows_stress=False), "stress": fit_evidence(vowels)}
    tuning = _rescored_lists(study, data.development, study.development_model, options.alternatives, models)
    testing = _rescored_lists(study, data.test, study.language_model, options.alternatives, models)
    weights = {name: lists.best_weight() for name, lists in tuning.items()}
    errors = {
        "plain": testing["stress"].errors_at(0),
        **{name: lists.errors_at(weights[name]) for name, lists in testing.items()},
        "oracle": testing["stress"].fewest_errors(),
    }
    cell = first_cell(study)
    words = [utterance.words for utterance in cell.rate.utterances]
    speakers = known_speakers(cell.rate.utterances)
    differences = {
        (first, second): cell.rate.paired_change(errors[second] - errors[first], len(_COMPARED))
        for first, second in _COMPARED
    }
    return {
        "system": cell.system.name,
        "alternatives": options.alternatives,
        "training_vowels": len(vowels),
        "rates": {
            name: {**asdict(bootstrap_ratio(own, words, speakers)), "weight": weights.get(name)}
            for name, own in errors.items()
        },
        "differences": [
            {"first": first, "second": second, **asdict(difference)}
            for (first, second), difference in differences.items()
        ],
        "fixed_weights": _fixed_weights(testing["stress"], cell.rate),
        "pairs": _pair_findings(study, options, models["stress"]),
        "answer": answer_in_words(
            weights["stress"], differences["plain", "stress"], differences["blind", "stress"]
        ),
    }


def _fixed_weights(lists: Candidates, rate: WordErrorRate) -> list[dict[str, Any]]:
    """The change at each of several weights. If the chosen weight is 0, only these bound a missed gain."""
    rows = []
    for weight in _SHOWN_WEIGHTS:
        change = rate.paired_change(lists.errors_at(weight) - lists.errors_at(0), len(_SHOWN_WEIGHTS))
        rows.append({"weight": weight, **asdict(change)})
    return rows


def answer_in_words(weight: float, change: Difference, over_blind: Difference) -> str:
    """What the evidence does to the error rate, and whether a gain is owed to stress."""
    if weight == 0:
        return "No: on the development speech no weight for the evidence did better than leaving it out."
    interval = f"(95% interval of the change: {span(change.interval, signed=True)} points)"
    if not change.significant:
        return f"The evidence makes no significant difference to the error rate {interval}."
    effect = f"the error rate by {percent(abs(change.difference))} points {interval}"
    if change.difference > 0:
        return f"Duration, intensity, tilt and pitch raise {effect}."
    is_stress = over_blind.significant and over_blind.difference < 0
    control = "more than" if is_stress else "but not clearly more than"
    return f"Duration, intensity, tilt and pitch lower {effect}, {control} with a model that ignores stress."


def _rescored_lists(
    study: Study,
    speech: Subset,
    language_model: LanguageModel,
    count: int,
    models: Mapping[str, EvidenceModel],
) -> dict[str, Candidates]:
    """The N-best lists with each model's evidence. Rows are in the order of the sorted ids."""
    cell = first_cell(study)
    job = DecodingJob(study, cell.system, cell.mixtures, False, cell.weights, speech, language_model, count)
    lists = study.folder.remember(job.key, job.run)["alternatives"]
    texts = {name: [text for text, _ in own] for name, own in lists.items()}
    evidence = study.remember(("evidence", job.key), lambda: _evidence(study, speech, texts, models))
    ids = sorted(speech.texts)
    scores = np.full((len(ids), count), -np.inf)
    values = {name: np.zeros_like(scores) for name in models}
    for row, name in enumerate(ids):
        # A list whose head could not be measured keeps its order.
        measured = evidence.get(name)
        if not measured or measured[0] is None:
            scores[row, 0] = 0
            continue
        for rank, by_model in enumerate(measured):
            if by_model is not None:
                scores[row, rank] = lists[name][rank][1]
                for model, value in by_model.items():
                    values[model][row, rank] = value
    errors = np.column_stack([_errors_of_rank(study, speech, texts, rank) for rank in range(count)])
    return {name: Candidates(scores, values[name], errors) for name in models}


def _evidence(
    study: Study, speech: Subset, texts: Mapping[str, Sequence[str]], models: Mapping[str, EvidenceModel]
) -> dict[str, list[dict[str, float] | None]]:
    """Each model's score for each text, or None where the text could not be aligned."""
    candidates = {one: texts[one.id] for one in speech.corpus.utterances if one.id in texts}
    readings = measure_readings(candidates, first_aligner(study), jobs=study.jobs, progress=study.progress)
    return {
        name: [
            {kind: model.score(one.vowels) for kind, model in models.items()} if one else None for one in own
        ]
        for name, own in readings.items()
    }


def _errors_of_rank(study: Study, speech: Subset, texts: Mapping[str, Sequence[str]], rank: int) -> list[int]:
    hypotheses = {name: own[rank] for name, own in texts.items() if rank < len(own)}
    return [utterance.errors for utterance in study.score(hypotheses, speech).utterances]


def _pair_findings(study: Study, options: EvidenceOptions, model: EvidenceModel) -> dict[str, Any] | None:
    if not (pairs := labelled_pairs(study.recipe, options.pairs, options.labels)):
        return None
    trained = {pair.utterance.speaker for pair in pairs} & set(study.data.train.speakers.values())
    findings = choose_patterns(pairs, first_aligner(study), model, study.jobs, study.progress)
    return {**findings, "training_speakers": len(trained)}
