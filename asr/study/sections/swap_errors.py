"""What the swap got wrong: words that the normal lexicon recognised and the swapped one did not."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from asr.study.grid import Study
from asr.study.word_errors import Recognised, by_reference_word, scored_words

TITLE = "What the swap got wrong"

_EXAMPLES = 6
_LISTED_WORDS = 12
_WORDS_AROUND = 3

_Sentences = Mapping[str, Sequence[str]]


def analyse(study: Study, options: None) -> dict[str, Any]:
    """The largest swapped models of a stress condition, or else of a placebo. Nothing without a swap."""
    size = study.sizes[-1]
    cells = [cell for cell in study.cells if cell.swapped and cell.mixtures == size]
    if not cells:
        return {}
    swapped = min(cells, key=lambda cell: cell.system.condition.name == "placebo")
    normal = study.cell(swapped.system.name, size)
    sentences = [
        scored_words(study, texts) for texts in (study.data.test.texts, normal.hypotheses, swapped.hypotheses)
    ]
    return {"system": swapped.system.name, "mixtures": size, **changed_words(*sentences)}


def changed_words(references: _Sentences, normal: _Sentences, swapped: _Sentences) -> dict[str, Any]:
    """Counts of the words that the swap loses and gains, and examples. All three are words by utterance."""
    lost: Counter[str] = Counter()
    gained = 0
    examples = []
    for name, said in sorted(references.items()):
        before, after = (by_reference_word(said, own.get(name, ())) for own in (normal, swapped))
        changes = [new.right - old.right for old, new in zip(before, after, strict=True)]
        gained += changes.count(1)
        places = [place for place, change in enumerate(changes) if change < 0]
        lost.update(said[place] for place in places)
        if places:
            start, end = max(places[0] - _WORDS_AROUND, 0), places[0] + _WORDS_AROUND + 1
            examples.append(
                {
                    "id": name,
                    "said": list(said[start:end]),
                    "normal": _excerpt(before[start:end]),
                    "swapped": _excerpt(after[start:end]),
                    "cut": [start > 0, end < len(said)],
                }
            )
    tokens = Counter(word for said in references.values() for word in said)
    # Evenly spaced, so that they are typical and come from several speakers.
    chosen = np.linspace(0, len(examples) - 1, min(_EXAMPLES, len(examples)), dtype=int)
    return {
        "lost": lost.total(),
        "gained": gained,
        "utterances": len(examples),
        "words": [
            {"word": word, "lost": count, "tokens": tokens[word]}
            for word, count in lost.most_common(_LISTED_WORDS)
        ],
        "examples": [examples[index] for index in chosen],
    }


def _excerpt(places: Sequence[Recognised]) -> list[tuple[str, bool]]:
    """A deleted word is an empty one that is wrong."""
    return [word for place in places for word in place.words or [("", False)]]
