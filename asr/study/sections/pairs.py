"""Pairs that differ only in stress, which sound alike to a recognizer without marks."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np

from asr.acoustic.topology import FIRST
from asr.analysis.intervals import bootstrap_ratio, paired_difference
from asr.corpus import Corpus
from asr.search.graph import NONE
from asr.study.folder import speech_key
from asr.study.forced import Scored, bare, measure_forced
from asr.study.grid import Study
from asr.study.recipe import Recipe
from asr.study.stress_pairs import PairToken, have_rarer_pattern, labelled_pairs
from asr.study.word_errors import outcomes, scored_words
from asr.study.wording import counted
from lexicon import Condition, InputError, Lexicon, apply_condition

TITLE = "How often does stress alone tell words apart?"

_LISTED_PAIRS = 12


@dataclass(frozen=True)
class PairOptions:
    """A corpus with words of two stress patterns, and its table of labels."""

    corpus: Path | None = None
    labels: Path | None = None


DEFAULTS = PairOptions()


def check(recipe: Recipe, options: PairOptions) -> None:
    """Refuse a grid that has nothing to compare, and labels that do not fit their corpus."""
    if "stress0" not in recipe.conditions or not {"stress1", "stress2"} & set(recipe.conditions):
        raise InputError("the section pairs needs the condition stress0, and stress1 or stress2")
    if (options.corpus is None) != (options.labels is None):
        raise InputError("set both sections.pairs.corpus and sections.pairs.labels, or neither")
    labelled_pairs(recipe, options.corpus, options.labels)


def analyse(study: Study, options: PairOptions) -> dict[str, Any]:
    """The confusions between twins in the test speech and, if there are labels, the choice of a pattern."""
    references = scored_words(study, study.data.test.texts)
    rows = [_confusions(study, name, references) for name in study.systems_of("stress1", "stress2")]
    tokens = labelled_pairs(study.recipe, options.corpus, options.labels)
    return {
        "mixtures": study.sizes[-1],
        "twins": rows,
        "patterns": _patterns(study, tokens) if tokens else None,
        "answer": answer_in_words(rows[0], study.cells[0].rate.words),
    }


def answer_in_words(twins: Mapping[str, Any], words: int) -> str:
    """How many of the test words have a twin, and how often they are taken for it."""
    risk = f"could be confused with a word that differs only in its {twins['system']} marks."
    if not twins["tokens"]:
        return f"None of the {counted(words, 'test word')} {risk}"
    unmarked, marked = (counted(twins[key], "time") for key in ("unmarked", "marked"))
    return (
        f"Of the {counted(words, 'test word')}, {twins['tokens']:,} {risk} "
        f"That happens {unmarked} without marks, and {marked} with them."
    )


def find_twins(lexicon: Lexicon, condition: Condition) -> dict[str, set[str]]:
    """Each word's twins: the words that share a pronunciation with it without the marks, and none with."""
    marked = apply_condition(lexicon, condition).entries
    homophones = defaultdict(list)
    for word, variants in marked.items():
        for phones in set(map(bare, variants)):
            homophones[phones].append(word)
    twins = defaultdict(set)
    for words in homophones.values():
        for word, other in permutations(words, 2):
            if set(marked[word]).isdisjoint(marked[other]):
                twins[word].add(other)
    return dict(twins)


def _confusions(study: Study, system: str, references: Mapping[str, Sequence[str]]) -> dict[str, Any]:
    """How often a test word was recognised as its twin under that system's marks."""
    lexicon = study.data.lexicon.subset(study.language_model.bigram.words)
    twins = find_twins(lexicon, study.systems[system].condition)

    def confused(name: str, swapped: bool = False) -> int:
        found = outcomes(study, study.cell(name, study.sizes[-1], swapped=swapped), references)
        return sum(
            not place.right and any(other in twins[word] for other, _ in place.words)
            for said, places in zip(references.values(), found, strict=True)
            for word, place in zip(said, places, strict=True)
            if word in twins
        )

    tokens = Counter(word for said in references.values() for word in said if word in twins)
    return {
        "system": system,
        "pairs": sum(map(len, twins.values())) // 2,
        "tokens": tokens.total(),
        "examples": [[word, *sorted(twins[word])] for word, _ in tokens.most_common(_LISTED_PAIRS)],
        "unmarked": confused("stress0"),
        "marked": confused(system),
        "swapped": confused(system, swapped=True) if study.recipe.swap else None,
    }


def _chosen_pronunciations(words: Sequence[str], scored: Scored) -> dict[str, list[Sequence[str]]] | None:
    """By system, the marked phones that it takes each word to have. None unless all can align the words."""
    chosen: dict[str, list[Sequence[str]]] = {}
    for name, (forced, scores) in scored.items():
        if not (found := forced.align(words, scores)):
            return None
        segments, variants = found
        starts = variants[(segments.units & FIRST > 0) & (variants != NONE)]
        chosen[name] = [forced.vocabulary.labels[variant][1] for variant in starts]
    return chosen


def share_right(token: PairToken, chosen: Sequence[str], lexicon: Lexicon, condition: Condition) -> float:
    """The share with the label's stress among the pronunciations that `condition` writes as `chosen`."""
    alone = (Lexicon(lexicon.language, {token.word: (phones,)}) for phones in lexicon.entries[token.word])
    marked = [apply_condition(own, condition).entries[token.word][0] for own in alone]
    fitting = [primary for primary, own in zip(token.primaries, marked, strict=True) if own == tuple(chosen)]
    return fitting.count(token.primary) / len(fitting)


def _patterns(study: Study, tokens: Sequence[PairToken]) -> dict[str, Any]:
    """How often each system's alignment picks the labelled pattern. The placebos count as their mean."""
    sentences = {token.utterance: token.words for token in tokens}
    inputs = ("patterns", [one.key for one in study.systems.values()], speech_key(Corpus(tuple(sentences))))
    chosen = study.remember(inputs, lambda: measure_forced(study, sentences, _chosen_pronunciations))
    aligned = [token for token in tokens if chosen.get(token.utterance.id)]
    if not aligned:
        raise InputError("none of the labelled words could be aligned; `stress-asr check` shows why")
    lexicon = study.data.lexicon
    runs = defaultdict(list)
    for name, system in study.systems.items():
        runs[system.condition.name].append(
            [
                share_right(one, chosen[one.utterance.id][name][one.position], lexicon, system.condition)
                for one in aligned
            ]
        )
    rarer = have_rarer_pattern([(token.word, token.primary) for token in aligned])
    right = {"commoner": 1 - rarer} | {name: np.mean(own, axis=0) for name, own in runs.items()}
    speakers, ones = [token.utterance.speaker for token in aligned], np.ones(len(aligned))
    same_phones = np.array([len(set(map(bare, lexicon.entries[token.word]))) == 1 for token in aligned])
    marked = [name for name in runs if name != "stress0"]
    return {
        "tokens": len(aligned),
        "left_out": len(tokens) - len(aligned),
        "speakers": len(set(speakers)),
        "training_speakers": len(set(speakers) & set(study.data.train.speakers.values())),
        "rarer_tokens": int(rarer.sum()),
        "same_phones_tokens": int(same_phones.sum()),
        "accuracies": {
            name: asdict(bootstrap_ratio(hits, ones, speakers))
            | {"rarer_right": float(hits @ rarer), "same_phones_right": float(hits @ same_phones)}
            for name, hits in right.items()
        },
        "differences": {
            name: asdict(
                paired_difference(right[name] - right["stress0"], ones, speakers, comparisons=len(marked))
            )
            for name in marked
        },
    }
