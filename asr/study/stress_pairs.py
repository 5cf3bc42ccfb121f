"""Words such as "record", whose stress tells noun from verb: their labels, and the choice of a pattern."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from asr.alignment import Aligner
from asr.analysis.intervals import bootstrap_ratio, paired_difference
from asr.corpus import Corpus, Utterance, read_corpus
from asr.parallel import Jobs, Progress
from asr.stress.evaluation.labels import read_rows, require_columns
from asr.study.data import read_dictionary
from asr.study.evidence import EvidenceModel
from asr.study.recipe import Recipe
from asr.study.rescoring import Candidates
from asr.study.vowel_tokens import Reading, measure_readings
from lexicon import InputError, Lexicon, Token, fold, stress_pattern, tokenise

_COLUMNS = ("utterance", "index", "word", "pattern")


@dataclass(frozen=True)
class PairToken:
    """One labelled word, and its sentence once for each pronunciation that the dictionary gives the word."""

    utterance: Utterance
    word: str
    primary: int
    """The syllable that the label stresses."""
    sentences: tuple[tuple[Token, ...], ...]
    primaries: tuple[int, ...]
    """The syllable that each of `sentences` stresses."""
    words: tuple[str, ...]
    """The sentence's spoken words."""
    position: int
    """The labelled one's among them."""


def labelled_pairs(recipe: Recipe, corpus: Path | None, labels: Path | None) -> list[PairToken]:
    """`read_pairs` for a section's options, which may be unset."""
    if corpus is None or labels is None:
        return []
    speech = read_corpus(corpus, encoding=recipe.encoding)
    return read_pairs(labels, speech, read_dictionary(recipe), recipe.encoding)


def read_pairs(labels: Path, corpus: Corpus, lexicon: Lexicon, encoding: str = "utf-8") -> list[PairToken]:
    """The tokens of a table with the columns utterance, index (of the word, from 0), word and pattern."""
    utterances = {utterance.id: utterance for utterance in corpus.utterances}
    rows, pairs = read_rows(labels, encoding), []
    require_columns(rows[0], *_COLUMNS)
    for row in rows:
        name, index, word, pattern = (row.cells[column] for column in _COLUMNS)
        if name not in utterances:
            raise InputError(f"{row.where}: the corpus has no utterance {name!r}; check the id")
        try:
            pairs.append(_pair(utterances[name], index, word, pattern, lexicon))
        except InputError as error:
            raise InputError(f"{row.where}: {error}") from None
    return pairs


def _pair(utterance: Utterance, index: str, word: str, pattern: str, lexicon: Lexicon) -> PairToken:
    tokens, word = tokenise(utterance.text or "", lexicon), fold(word)
    places = {str(place): place for place, token in enumerate(tokens) if token.words == (word,)}
    if index not in places:
        raise InputError(f"word {index} of {utterance.id} is not {word!r}; count the words from 0")
    place, pronunciations = places[index], lexicon.entries.get(word, ())
    patterns = [stress_pattern(phones, lexicon.language) for phones in pronunciations]
    primaries, primary = tuple(each.find("P") for each in patterns), pattern.upper().find("P")
    if len(set(primaries)) < 2:
        raise InputError(f"the dictionary does not stress {word!r} in two ways; add the other pronunciation")
    if primary < 0 or primary not in primaries:
        raise InputError(
            f"{word!r} has no pattern {pattern!r}; write one of {', '.join(sorted(set(patterns)))}"
        )
    # Phones given in the token also switch off the model's counts of how often each is said.
    sentences = tuple(
        (*tokens[:place], dataclasses.replace(tokens[place], phones=phones), *tokens[place + 1 :])
        for phones in pronunciations
    )
    words = tuple(each for token in tokens for each in token.words)
    position = sum(len(token.words) for token in tokens[:place])
    return PairToken(utterance, word, primary, sentences, primaries, words, position)


def choose_patterns(
    pairs: Sequence[PairToken], aligner: Aligner, model: EvidenceModel, jobs: Jobs, progress: Progress
) -> dict[str, Any]:
    """The accuracy of each way to choose, and the paired differences, as JSON values."""
    # Each token is an utterance of its own, as one sentence may hold several.
    texts = {
        dataclasses.replace(pair.utterance, id=str(number)): pair.sentences
        for number, pair in enumerate(pairs)
    }
    measured = measure_readings(texts, aligner, jobs=jobs, progress=progress)
    readings = [measured.get(utterance.id, []) for utterance in texts]
    aligned = [(pair, own) for pair, own in zip(pairs, readings, strict=True) if any(own)]
    if not aligned:
        raise InputError("none of the labelled words could be aligned; `stress-asr check` shows why")
    candidates = _candidates(aligned, model)
    unscored = dataclasses.replace(candidates, scores=np.where(np.isfinite(candidates.scores), 0, -np.inf))
    speakers = [pair.utterance.speaker for pair, _ in aligned]
    rarer = have_rarer_pattern([(pair.word, pair.primary) for pair, _ in aligned])
    right = {
        "commoner": 1 - rarer,
        "models": 1 - candidates.errors_at(0),
        "evidence": 1 - unscored.errors_at(1),
        "both": 1 - candidates.cross_validated_errors(speakers),
    }
    ones = np.ones(len(aligned))
    compared = (("models", "both"), ("commoner", "models"), ("commoner", "both"))
    return {
        "tokens": len(aligned),
        "left_out": len(pairs) - len(aligned),
        "speakers": len(set(speakers)),
        "rarer_tokens": int(rarer.sum()),
        "accuracies": {
            name: {**asdict(bootstrap_ratio(hits, ones, speakers)), "rarer_right": int(hits @ rarer)}
            for name, hits in right.items()
        },
        "differences": [
            {"first": first, "second": second}
            | asdict(
                paired_difference(right[second] - right[first], ones, speakers, comparisons=len(compared))
            )
            for first, second in compared
        ],
    }


def have_rarer_pattern(labels: Sequence[tuple[str, int]]) -> np.ndarray:
    """1 for each (word, stressed syllable) that always choosing the word's commonest label gets wrong."""
    commonest: dict[str, int] = {}
    for (word, primary), _ in Counter(labels).most_common():
        commonest.setdefault(word, primary)
    return np.array([primary != commonest[word] for word, primary in labels], int)


def _candidates(
    aligned: Sequence[tuple[PairToken, Sequence[Reading | None]]], model: EvidenceModel
) -> Candidates:
    shape = len(aligned), max(len(readings) for _, readings in aligned)
    scores, evidence, errors = np.full(shape, -np.inf), np.zeros(shape), np.ones(shape, int)
    for row, (pair, readings) in enumerate(aligned):
        for column, reading in enumerate(readings):
            if reading:
                scores[row, column], evidence[row, column] = reading.fit, model.score(reading.vowels)
                errors[row, column] = pair.primaries[column] != pair.primary
    return Candidates(scores, evidence, errors)
