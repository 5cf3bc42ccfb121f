"""Reads people's judgements of stress, and the verdicts that `assess --json` wrote."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from asr.corpus import Corpus
from asr.stress.results import Judgement, Judgements
from lexicon import InputError, Lexicon, fold, tokenise
from lexicon.tables import Row, column_key, find_header, name_key, table_rows, with_one_spelling
from lexicon.textfile import read_text

_COLUMNS = ("utterance", "index", "word", "label", "pattern", "speaker", "listener", "group", "reference")
_ALIASES = {
    **dict.fromkeys(("id", "utteranceid", "uttid"), "utterance"),
    **dict.fromkeys(("stress", "score", "verdict"), "label"),
    **{"expected": "reference", "wordindex": "index", "speakerid": "speaker", "listenerid": "listener"},
}
# 1 to 4 are the 2012 paper's scores; 5 and 10 are speechocean762's.
_IS_WRONG = dict.fromkeys(("fail", "wrong", "1", "2", "5"), True) | dict.fromkeys(
    ("pass", "right", "3", "4", "10"), False
)
_DIGITS_AS_LEVELS = str.maketrans("120", "PSN")
_UNKNOWN = ("", "?")


@dataclass(frozen=True)
class Label:
    """A person's verdict on one word, and perhaps the pattern that they heard."""

    where: str
    utterance: str
    index: int | None
    word: str | None
    wrong: bool
    pattern: str | None = None
    speaker: str | None = None


@dataclass(frozen=True)
class Marking:
    """The pattern that a listener marked on a word; None for "I don't know"."""

    listener: str
    group: str
    reference: tuple[str, ...]
    marked: str | None


@dataclass(frozen=True)
class Judged:
    """A word with both a person's verdict and a detector's."""

    utterance: str
    speaker: str
    wrong: bool
    marked: str | None
    expected: tuple[str, ...]
    detected: str | None
    verdict: str
    error_probability: float


def read_rows(path: Path, encoding: str = "utf-8") -> list[Row]:
    """A table of labels or markings. Every row has a cell for each known column of the header."""
    text = read_text(path, encoding)
    header = find_header(text, _columns)
    if header is None or not (rows := list(table_rows(text, path, header))):
        raise InputError(f"{path}: has no rows; write a header such as utterance,index,label above them")
    for column in ("speaker", "listener", "group"):
        rows = with_one_spelling(rows, column)
    return [Row(row.where, {name: row.cells.get(name, "") for name in header.columns}) for row in rows]


def _columns(names: list[str]) -> dict[str, int]:
    """Each column's position: that of its own name, or else the first of its other names."""
    written = list(enumerate(map(column_key, names)))
    aliased = {_ALIASES[name]: index for index, name in reversed(written) if name in _ALIASES}
    return aliased | {name: index for index, name in written if name in _COLUMNS}


def parse_labels(rows: Sequence[Row]) -> list[Label]:
    """From the columns `utterance`, `label`, and `index` or `word`; `pattern` and `speaker` are optional."""
    require_columns(rows[0], "utterance", "label", "word" if "word" in rows[0].cells else "index")
    labels = []
    for row in rows:
        cells = row.cells
        verdict, index = (name_key(cells.get(name, "")).removesuffix(".0") for name in ("label", "index"))
        if verdict not in _IS_WRONG:
            raise InputError(
                f"{row.where}: {verdict[:40]!r} is no label; write pass, fail or a score of 1 to 4"
            )
        if not re.fullmatch("[0-9]{1,9}", index) and (index or not cells.get("word")):
            raise InputError(f"{row.where}: {index[:40]!r} is no index; count an utterance's words from 0")
        labels.append(
            Label(
                where=row.where,
                utterance=cells["utterance"],
                index=int(index) if index else None,
                word=cells.get("word") or None,
                wrong=_IS_WRONG[verdict],
                pattern=_pattern(cells.get("pattern", ""), row),
                speaker=cells.get("speaker") or None,
            )
        )
    return labels


def parse_markings(rows: Sequence[Row]) -> list[Marking]:
    """From the columns `listener`, `reference` (as in PNS|PNN) and `pattern`; `group` is optional."""
    require_columns(rows[0], "listener", "reference", "pattern")
    markings = []
    for row in rows:
        reference = tuple(_pattern(each, row) or "" for each in row.cells["reference"].split("|"))
        marked = _pattern(row.cells["pattern"], row)
        if not all("P" in pattern for pattern in reference):
            raise InputError(f"{row.where}: the reference has no primary stress; write it as in PNSN")
        if marked and len(marked) not in map(len, reference):
            raise InputError(
                f"{row.where}: the pattern and the reference differ in length; mark every syllable"
            )
        markings.append(Marking(row.cells["listener"], row.cells.get("group") or "all", reference, marked))
    return markings


def require_columns(row: Row, *columns: str) -> None:
    """Refuse the table of `row` if it lacks any of `columns`."""
    if missing := [name for name in columns if name not in row.cells]:
        raise InputError(
            f"{row.where}: no column {', '.join(missing)}; the header needs {', '.join(columns)}"
        )


def _pattern(cell: str, row: Row) -> str | None:
    pattern = re.sub(r"[ -]", "", name_key(cell)).upper().translate(_DIGITS_AS_LEVELS)
    if pattern not in _UNKNOWN and not re.fullmatch("[PSN]{1,50}", pattern):
        raise InputError(f"{row.where}: {cell[:40]!r} is no pattern; write P, S or N for each syllable")
    return None if pattern in _UNKNOWN else pattern


def read_results(path: Path, encoding: str = "utf-8") -> Iterator[dict[str, Any]]:
    """The objects of a file in the format of `assess --json`, from any detector."""
    for number, line in enumerate(read_text(path, encoding).split("\n"), 1):
        if not line.strip():
            continue
        try:
            result = json.loads(line)
            usable = isinstance(result["id"], str) and all(map(_is_word, result["words"]))
        except ValueError, LookupError, TypeError, RecursionError:
            usable = False
        if not usable:
            raise InputError(
                f"{path}:{number}: not a line of `stress-asr assess --json`; write the file again"
            )
        yield result


def _is_word(word: Mapping[str, Any]) -> bool:
    return (
        isinstance(word["word"], str)
        and isinstance(word["expected"], list)
        and all(re.fullmatch("[PSN]*", pattern) for pattern in [*word["expected"], word["detected"] or ""])
        and word["verdict"] in ("pass", "fail", "unscored")
        and 0 <= word["error_probability"] <= 1
    )


def by_id_or_base_name[Item](items: Mapping[str, Item]) -> dict[str, Item]:
    """Labels may name the utterance `ann/take1` as `take1`, if no other has that base name."""
    counts = Counter(name.rpartition("/")[2] for name in items)
    short = {base: item for name, item in items.items() if counts[base := name.rpartition("/")[2]] == 1}
    return short | dict(items)


def match_labels(
    labels: Sequence[Label], results: Sequence[Mapping[str, Any]]
) -> tuple[list[Judged], list[str]]:
    """Each label with its word's result, and the labelled utterances that have no result."""
    by_name = by_id_or_base_name({each["id"]: each for each in results})
    judged, missing = [], []
    for label in labels:
        if (result := by_name.get(label.utterance)) is None:
            missing.append(label.utterance)
            continue
        word = result["words"][locate(label, [each["word"] for each in result["words"]])]
        judged.append(
            Judged(
                utterance=result["id"],
                speaker=label.speaker or str(result.get("speaker") or result["id"]),
                wrong=label.wrong,
                marked=label.pattern,
                expected=tuple(word["expected"]),
                detected=word["detected"],
                verdict=word["verdict"],
                error_probability=word["error_probability"],
            )
        )
    return judged, list(dict.fromkeys(missing))


def judgements_of(
    labels: Sequence[Label], corpora: Sequence[Corpus], lexicon: Lexicon
) -> dict[str, Judgements]:
    """Labels as a detector's training takes them. Several labels of one word are several listeners' votes."""
    utterances = [utterance for corpus in corpora for utterance in corpus.utterances]
    uses = Counter(utterance.id for utterance in utterances)
    by_name = by_id_or_base_name({utterance.id: utterance for utterance in utterances})
    written: dict[str, list[str]] = {}
    votes: dict[tuple[str, int], list[Label]] = defaultdict(list)
    for label in labels:
        if (utterance := by_name.get(label.utterance)) is None or uses[utterance.id] > 1:
            raise InputError(
                f"{label.where}: {label.utterance[:80]!r} must be the id of exactly one utterance"
            )
        if utterance.id not in written:
            written[utterance.id] = [token.text for token in tokenise(utterance.text or "", lexicon)]
        votes[utterance.id, locate(label, written[utterance.id])].append(label)
    judgements: dict[str, dict[int, Judgement]] = defaultdict(dict)
    for (name, index), own in votes.items():
        patterns = Counter(label.pattern for label in own if label.pattern)
        share = sum(label.wrong for label in own) / len(own)
        judgements[name][index] = Judgement(share, patterns.most_common(1)[0][0] if patterns else None)
    return dict(judgements)


def locate(label: Label, words: Sequence[str]) -> int:
    """The index of the labelled word among its utterance's written words."""
    found = [index for index in range(len(words)) if label.index in (None, index)]
    if label.word:
        found = [index for index in found if _letters(words[index]) == _letters(label.word)]
    if len(found) == 1:
        return found[0]
    if found:
        raise InputError(
            f"{label.where}: {label.utterance} has {label.word!r} more than once; give its index"
        )
    wanted = " ".join(str(part) for part in (label.index, label.word) if part is not None)
    raise InputError(f"{label.where}: {label.utterance} has no word {wanted}; count its words from 0")


def _letters(word: str) -> str:
    return "".join(filter(str.isalnum, fold(word)))
