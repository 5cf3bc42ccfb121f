"""What a cell recognised in the place of each reference word."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import jiwer

from asr.study.grid import Cell, Study
from lexicon import NOISE, normalise


@dataclass(frozen=True)
class Recognised:
    """What stands in a reference word's place: nothing if it was deleted, and any words inserted there."""

    words: list[tuple[str, bool]]  # each with whether it is right

    @property
    def right(self) -> bool:
        return any(right for _, right in self.words)


def by_reference_word(said: Sequence[str], hypothesis: Sequence[str]) -> list[Recognised]:
    """An entry for each word of `said`, from the alignment that the error rate counts."""
    places = [Recognised([]) for _ in said]
    if not said or not hypothesis:
        return places
    for chunk in jiwer.process_words(" ".join(said), " ".join(hypothesis)).alignments[0]:
        for step, word in enumerate(hypothesis[chunk.hyp_start_idx : chunk.hyp_end_idx]):
            place = max(chunk.ref_start_idx - 1, 0) if chunk.type == "insert" else chunk.ref_start_idx + step
            places[place].words.append((word, chunk.type == "equal"))
    return places


def scored_words(study: Study, texts: Mapping[str, str]) -> dict[str, list[str]]:
    """The words of each text as the error rate sees them, in the order of a rate's utterances."""
    language = study.data.lexicon.language
    return {
        name: [word for word in normalise(texts[name], language) if word != NOISE] for name in sorted(texts)
    }


def outcomes(study: Study, cell: Cell, references: Mapping[str, Sequence[str]]) -> list[list[Recognised]]:
    """For each of the `references`, what the cell made of each word."""
    hypotheses = scored_words(study, cell.hypotheses)
    return [by_reference_word(said, hypotheses.get(name, ())) for name, said in references.items()]
