"""Errors by kind of word. A gain on long words could hide in the error rate, as most tokens are short."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from asr.analysis.intervals import bootstrap_ratio, paired_difference
from asr.analysis.wer import known_speakers
from asr.study.grid import Study
from asr.study.recipe import Recipe
from asr.study.word_errors import outcomes, scored_words
from asr.study.wording import MIN_TOKENS, percent
from lexicon import InputError, stress_pattern

TITLE = "Which kinds of word do the marks affect?"

KINDS = ("function words", "other monosyllables", "words stressed at the start", "words stressed later")


def check(recipe: Recipe, options: None) -> None:
    """Refuse a grid that has nothing to compare."""
    if "stress0" not in recipe.conditions or len(recipe.conditions) < 2:
        raise InputError("the section word_kinds needs the condition stress0 and another")


def analyse(study: Study, options: None) -> dict[str, Any]:
    """The share of each kind's tokens that the largest models miss. The placebos count as their mean."""
    references = scored_words(study, study.data.test.texts)
    kind_of = _kinds(study)
    utterances = np.repeat(np.arange(len(references)), [len(said) for said in references.values()])
    kinds = np.array([kind_of.get(word, len(KINDS)) for said in references.values() for word in said])

    def counted(weights: Sequence[bool] | bool) -> np.ndarray:
        """Of shape (kinds, utterances), with a last row for the words that cannot be recognised."""
        counts = np.zeros((len(KINDS) + 1, len(references)))
        np.add.at(counts, (kinds, utterances), weights)
        return counts

    runs: dict[tuple[str, bool], list[np.ndarray]] = {}
    for cell in study.cells:
        if cell.mixtures == study.sizes[-1]:
            wrong = [not place.right for places in outcomes(study, cell, references) for place in places]
            runs.setdefault((cell.system.condition.name, cell.swapped), []).append(counted(wrong))
    missed = {run: np.mean(counts, axis=0) for run, counts in runs.items()}
    tokens, speakers = counted(True), known_speakers(study.cells[0].rate.utterances)
    shown = {name: kind for kind, name in enumerate(KINDS) if tokens[kind].sum() >= MIN_TOKENS}

    def compared(changes: Mapping[str, np.ndarray]) -> list[dict[str, Any]]:
        count = len(changes) * len(shown)
        return [
            {"condition": condition, "kind": name}
            | asdict(paired_difference(change[kind], tokens[kind], speakers, comparisons=count))
            for condition, change in changes.items()
            for name, kind in shown.items()
        ]

    baseline = missed["stress0", False]
    marked = [name for name in study.recipe.conditions if name != "stress0"]
    splits = compared({name: missed[name, False] - baseline for name in marked})
    swaps = compared({name: missed[name, True] - missed[name, False] for name in marked if study.recipe.swap})
    return {
        "mixtures": study.sizes[-1],
        "seeds": len(study.systems_of("placebo")),
        "tokens": {name: int(tokens[kind].sum()) for kind, name in enumerate(KINDS)},
        "unknown_tokens": int(tokens[-1].sum()),
        "baseline": {
            name: asdict(bootstrap_ratio(baseline[kind], tokens[kind], speakers))
            for name, kind in shown.items()
        },
        "splits": splits,
        "swaps": swaps,
        "answer": answer_in_words(splits),
    }


def _kinds(study: Study) -> dict[str, int]:
    """The place in KINDS of each word that the recognizer knows, by its first pronunciation."""
    lexicon = study.data.lexicon.subset(study.language_model.bigram.words)
    function_words = set(study.function_words)
    patterns = {word: stress_pattern(found[0], lexicon.language) for word, found in lexicon.entries.items()}
    return {
        word: 0 if word in function_words else 1 if len(pattern) < 2 else 2 if pattern[0] == "P" else 3
        for word, pattern in patterns.items()
    }


def answer_in_words(splits: Sequence[Mapping[str, Any]]) -> str:
    """The kinds for which stress marks, or else random ones, make a significant difference."""
    if not splits:
        return "No kind of word has enough tokens to compare."
    stressed = [row for row in splits if row["condition"] != "placebo"]
    clauses = [
        f"{row['condition']} misses {percent(abs(row['difference']))} "
        f"{'more' if row['difference'] > 0 else 'fewer'} in 100 {row['kind']}"
        for row in stressed or splits
        if row["significant"]
    ]
    if not clauses:
        return (
            f"{'Stress' if stressed else 'Random'} marks make no significant difference for any kind of word."
        )
    return f"Against the recognizer without marks, {', and '.join(clauses)}."


def tables(findings: Mapping[str, Any]) -> dict[str, list[dict[str, Any]]]:
    """Every comparison, for `word-kinds.csv`."""
    changes = {"split": findings["splits"], "swap": findings["swaps"]}
    return {"word-kinds": [{"change": name, **row} for name, rows in changes.items() for row in rows]}
