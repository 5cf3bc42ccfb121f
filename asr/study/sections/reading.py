"""How well a vowel's stress can be read from its two models, with its neighbours held equal."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from asr.acoustic import Model
from asr.acoustic.scores import FrameScores, score_matrix
from asr.acoustic.topology import FIRST, GARBAGE, POSITIONS, SILENCE
from asr.analysis.intervals import bootstrap
from asr.kernels.arrays import Doubles, Ints
from asr.search.alignment import models_of, substates_of
from asr.search.graph import NONE
from asr.study.forced import Scored, bare, measure_forced
from asr.study.grid import Study
from asr.study.recipe import Recipe
from asr.study.wording import MIN_TOKENS, percent
from lexicon import Condition, InputError, apply_condition, split_stress

TITLE = "Can stress be read from the models?"

_UNKNOWN = -1


class ScoredVowel(NamedTuple):
    """A full vowel in a word of several syllables."""

    word: str
    phones: Sequence[str]  # the word's, without marks
    place: int  # among those
    context: str  # the vowel, its neighbours and its position in the word: all that picks its model
    ratios: Mapping[str, float]  # by system: nats a frame by which the marked model beats the unmarked one


def check(recipe: Recipe, options: None) -> None:
    """Refuse a grid without stress marks."""
    if not {"stress1", "stress2"} & set(recipe.conditions):
        raise InputError("the section reading needs the condition stress1 or stress2")


def analyse(study: Study, options: None) -> dict[str, Any]:
    """How well each marked system ranks the test vowels by their stress, and a placebo by its own marks."""
    test = study.data.test
    sentences = {one: test.sentences[one.id] for one in test.corpus.utterances}
    inputs = ("reading", [system.key for system in study.systems.values()], test.fingerprint)
    stored = study.remember(inputs, lambda: measure_forced(study, sentences, _score_vowels))
    vowels = [ScoredVowel(*row) for rows in stored.values() for row in rows]
    utterances = [name for name, rows in stored.items() for _ in rows]
    speakers = list(map(test.speakers.__getitem__, utterances))
    contexts, names = [one.context for one in vowels], [one.phones[one.place] for one in vowels]

    def estimate(statistic: Callable[[np.ndarray], float]) -> dict[str, Any]:
        return asdict(bootstrap(statistic, speakers, utterances=utterances))

    stress = _marks(study, vowels, Condition("stress1"))
    placebos = study.systems_of("placebo")
    targets = {(name, "stress"): stress for name in study.systems_of("stress1", "stress2", "placebo")}
    targets |= {
        (name, "own marks"): _marks(study, vowels, study.systems[name].condition) for name in placebos
    }
    rows: dict[tuple[str, str], dict[str, Any]] = {}
    matched = {}
    for (name, target), marks in targets.items():
        if (tokens := matched_tokens(marks, contexts)) >= MIN_TOKENS:
            ratios = np.array([one.ratios[name] for one in vowels])
            matched[name, target] = matched_auc(ratios, marks, contexts)
            rows[name, target] = {
                "system": name,
                "target": target,
                "tokens": tokens,
                "matched": estimate(matched[name, target]),
                "unmatched": estimate(matched_auc(ratios, marks, names)),
            }
    system = study.systems_of("stress1", "stress2")[0]
    own = matched.get((system, "stress"))
    controls = [statistic for (_, target), statistic in matched.items() if target == "own marks"]
    excess = None
    if own and controls:
        excess = estimate(lambda drawn: own(drawn) - float(np.mean([control(drawn) for control in controls])))
    return {
        "mixtures": study.sizes[-1],
        "aligned_by": next(iter(study.systems)),
        "system": system,
        "vowels": len(vowels),
        "rows": list(rows.values()),
        "excess": excess,
        "answer": answer_in_words(rows[system, "stress"]["matched"] if own else None, excess),
    }


def answer_in_words(stress: Mapping[str, Any] | None, excess: Mapping[str, Any] | None) -> str:
    """Claims stress only above chance, and beyond the placebo only if the excess is significant."""
    if stress is None:
        return "Too few stressed and unstressed vowels have the same neighbours to tell what the models hear."
    found = (
        "Of two vowels with the same neighbours, the stress models pick the stressed one "
        f"{percent(stress['value'], 0)} times in 100"
    )
    if stress["interval"][0] <= 0.5:
        return f"{found}, which is not clearly better than guessing."
    if excess is None:
        return f"{found}, against 50 by guessing."
    verdict = "clearly" if excess["interval"][0] > 0 else "not clearly"
    control = percent(stress["value"] - excess["value"], 0)
    return f"{found}, {verdict} more than the {control} that the placebos reach for their random marks."


def matched_tokens(marks: Ints, groups: Sequence[str]) -> int:
    """The tokens of mark 1 or 0 whose group also has the other mark."""
    names = np.array(groups)
    return int((np.isin(names, np.intersect1d(names[marks == 1], names[marks == 0])) & (marks >= 0)).sum())


def matched_auc(scores: Doubles, marks: Ints, groups: Sequence[str]) -> Callable[[np.ndarray], float]:
    """From indices of tokens to the chance that one of mark 1 outscores one of mark 0 in the same group.

    Ties count half. As in Van Elteren's test, a group's pairs are weighted by one over its tokens, so that
    one frequent context does not decide the result.
    """
    numbers = np.unique(groups, return_inverse=True)[1]
    levels, level_of = np.unique(np.column_stack([numbers, scores]), axis=0, return_inverse=True)
    group_of = levels[:, 0].astype(np.intp)

    def statistic(drawn: np.ndarray) -> float:
        ones, zeros = (np.bincount(level_of[drawn], marks[drawn] == mark, len(levels)) for mark in (1, 0))
        all_ones, all_zeros = np.bincount(group_of, ones), np.bincount(group_of, zeros)
        beaten = np.cumsum(zeros) - zeros / 2 - (np.cumsum(all_zeros) - all_zeros)[group_of]
        weights = 1 / np.maximum(all_ones + all_zeros, 1)
        pairs = (all_ones * all_zeros) @ weights
        return float((ones * beaten) @ weights[group_of] / pairs) if pairs else np.nan

    return statistic


def _marks(study: Study, vowels: Sequence[ScoredVowel], condition: Condition) -> Ints:
    """Each vowel's mark, unless the word's phones allow both: no model may choose its own label."""
    entries = apply_condition(study.data.lexicon.subset({one.word for one in vowels}), condition).entries
    marks = []
    for one in vowels:
        variants = [phones for phones in entries[one.word] if bare(phones) == tuple(one.phones)]
        first, *others = {int(split_stress(phones[one.place])[1]) for phones in variants}
        marks.append(_UNKNOWN if others else first)
    return np.array(marks, np.int32)


def _score_vowels(words: Sequence[str], scored: Scored) -> list[ScoredVowel]:
    """The first system aligns the words, and all marked systems score those same frames."""
    forced, scores = next(iter(scored.values()))
    if not (found := forced.align(words, scores)):
        return []
    (segments, variants), model = found, forced.scorer.model
    numbers, positions = np.divmod(segments.units, POSITIONS)
    silence, garbage = model.phones[SILENCE], model.phones[GARBAGE]
    phones = bare([model.phones[number] for number in numbers])
    ratios = {
        name: _ratios(own.scorer.model, own_scores, phones, positions, segments.bounds)
        for name, (own, own_scores) in scored.items()
        if own.scorer.model.condition.name != "stress0"
    }
    padded, vowels, first = (silence, *phones, silence), [], 0
    for index, phone in enumerate(phones):
        first = index if positions[index] & FIRST else first
        triphone = padded[index : index + 3]
        if variants[index] == NONE or phone not in model.language.stressable or garbage in triphone:
            continue
        word, marked = forced.vocabulary.labels[variants[index]]
        if sum(each in model.language.nuclei for each in marked) > 1:
            context = f"{' '.join(triphone)} {positions[index]}"
            by_system = {name: float(own[index]) for name, own in ratios.items()}
            vowels.append(ScoredVowel(word, bare(marked), index - first, context, by_system))
    return vowels


def _ratios(
    model: Model, scores: FrameScores, phones: Sequence[str], positions: Ints, bounds: Ints
) -> Doubles:
    """For each phone between `bounds`, the mean log likelihood with mark 1 less that with mark 0.

    Neighbours carry no marks, so all vowels can take one mark at once.
    """
    numbers, lengths, sums = {phone: number for number, phone in enumerate(model.phones)}, np.diff(bounds), []
    for mark in "10":
        own = np.array([numbers.get(phone + mark) or numbers[phone] for phone in phones])
        models = models_of(own * POSITIONS + positions, model.tying)
        states = substates_of(models, bounds, model.tying, scores) >> 1
        used, columns = np.unique(
            model.tying.densities[np.repeat(models, lengths), states], return_inverse=True
        )
        on_path = score_matrix(scores, used)[np.arange(len(columns)), columns]
        sums.append(np.add.reduceat(on_path, bounds[:-1], dtype=np.float64))
    return (sums[0] - sums[1]) / lengths
