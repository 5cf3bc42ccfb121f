"""What the readers of interviews share: times as they are written, and the last checks on turns."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice
from operator import attrgetter
from pathlib import Path

from asr.corpus.records import Turn
from lexicon.errors import InputError
from lexicon.talk import is_silent

MAX_TURNS = 100_000
MAX_INTERVIEW_BYTES = 64 * 2**20

CLOCK = r"\d{1,3}(?::\d{1,2}){1,2}(?:[.,]\d{1,9})?"
"""1:02, 01:02:03,456 and the like."""

_SQUARE = re.compile(r"\[([^\[\]]*)\]")
_REDACTION = re.compile(r"/(RD-[^/]{1,40})/")


@dataclass(frozen=True)
class Interview:
    """A recording's turns. Their times are `exact` if a transcriber set them, and otherwise only hints."""

    turns: tuple[Turn, ...]
    exact: bool


def clock_seconds(written: str) -> float:
    """The seconds of a match of CLOCK."""
    parts = reversed(written.replace(",", ".").split(":"))
    return round(sum(float(part) * 60**place for place, part in enumerate(parts)), 9)


def make_interview(turns: Iterable[Turn], path: Path, *, exact: bool) -> Interview:
    """The turns in which something is said. They are sorted if `exact`, or if they have all their times."""
    found = list(islice(turns, MAX_TURNS + 1))
    if len(found) > MAX_TURNS:
        raise InputError(f"{path}: has over {MAX_TURNS:,} turns; split it and its recording")
    found = [
        replace(turn, text=_REDACTION.sub(r"<\1>", " ".join(turn.text.split())))
        for turn in found
        if not is_silent(turn.text)
    ]
    if exact:
        found = _with_overlaps_as_words(sorted(found, key=lambda turn: (turn.start, turn.speaker or "")))
    elif all(turn.start is not None and turn.end is not None for turn in found):
        found.sort(key=attrgetter("start"))
    return Interview(tuple(found), exact)


def bracketed_words(text: str) -> str:
    """`text` with round brackets for square ones, so that `[I know]` is words and `[laughs]` is a noise."""
    return _SQUARE.sub(r"(\1)", text)


def _with_overlaps_as_words(turns: list[Turn]) -> list[Turn]:
    """Square brackets in two speakers' simultaneous turns mark the words that overlap."""
    marked = [
        (number, turn.start or 0, turn.end)
        for number, turn in enumerate(turns)
        if "[" in turn.text and turn.end is not None
    ]
    overlapping = set()
    # Of the marked turns so far, the one that ends last.
    last, last_end = None, -math.inf
    for number, start, end in marked:
        if last is not None and turns[last].speaker != turns[number].speaker and last_end > start:
            overlapping |= {last, number}
        if end >= last_end:
            last, last_end = number, end
    return [
        replace(turn, text=bracketed_words(turn.text)) if number in overlapping else turn
        for number, turn in enumerate(turns)
    ]
