"""Plain text with `Name:` labels and time stamps."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from asr.corpus.interviews.labels import NAME, is_name, speakers_among, split_label
from asr.corpus.interviews.turns import CLOCK, Interview, clock_seconds, make_interview
from asr.corpus.records import Turn

_HEADING_WORDS = 60
_HEADING_FIELD = re.compile(
    r"date|time|place|location|title|topic|duration|length|file|file ?name|recording|project|interview"
    r"|transcriber|transcript|speakers|participants|notes?|datum|plaats|titel",
    re.IGNORECASE,
)

_SPAN = rf"(?P<start>{CLOCK})(?: ?(?:-->|[-–]) ?(?P<end>{CLOCK}))?"
_STAMP = rf"(?P<open>[\[(<{{] ?)?{_SPAN}(?(open) ?[\])>}}]|(?![\w:]))"
_LEADING_STAMP = re.compile(rf"{_STAMP}(?: ?[-–|:](?= ))? ?")
# "Ann (01:02): yes", or Otter's "Ann 1:02" on a line of its own. NAME loses its possessive
# quantifiers here, since it must give back the digits that begin the stamp.
_NAME_AND_STAMP = re.compile(
    rf"\[?(?P<name>{NAME.replace('}+', '}')})\]?(?: [-–|])? (?P<open>[\[(])?{_SPAN}(?(open)[\])])"
    r"(?P<colon> ?:(?: |$))?"
)
# The f4 transcription program writes #00:01:02-3#.
_INNER_STAMP = re.compile(
    rf"\[ ?{CLOCK}(?: ?(?:-->|[-–]) ?{CLOCK})? ?\]|<{CLOCK}>|\{{{CLOCK}\}}|#{CLOCK}(?:-\d{{1,3}})?#"
    r"|\((?=\d+:\d+:|00?:)" + CLOCK + r"\)|(?<![\w:])00:\d\d:\d\d(?:[.,]\d{1,9})?(?![\w:\])])"
)
_ROUND_STAMP = re.compile(rf"\({CLOCK}\)")


@dataclass(frozen=True)
class _Line:
    whole: str
    """Without its stamps, but with what may be a label."""
    name: str | None
    text: str
    start: float | None = None
    end: float | None = None


def read_typed(text: str, path: Path) -> Interview | None:
    """The turns of a text, or None if it has neither labels nor stamps."""
    if ":" not in text and "：" not in text:
        return None
    written = [" ".join(line.split()) for line in text.split("\n") if line.strip()]
    lines = _parsed(written)
    speakers = speakers_among((line.name, line.text) for line in lines)
    speakers |= {line.name for line in lines if line.name and line.start is not None}
    first = _first_turn(lines, speakers)
    if first is None:
        speakers = set()
        stamped = (number for number, line in enumerate(lines) if line.start is not None)
        first = next(stamped, 0)
        if not _is_heading(lines[:first]) or (lines[first].start or 0) > 1:
            first = 0
    if not speakers and [line.whole for line in lines] == written:
        return None
    interview = make_interview(_turns(lines[first:], speakers), path, exact=False)
    return interview if interview.turns else None


def _parsed(written: list[str]) -> list[_Line]:
    # "9:05 is early" starts with a time of day. Bare stamps begin within the first minute, and go on.
    bare = [found for line in written if (found := _LEADING_STAMP.match(line)) and not found["open"]]
    times = [clock_seconds(found["start"]) for found in bare]
    has_bare = bool(times) and times[0] < 60 and all(early <= late for early, late in pairwise(times))
    # So may "Lunch 12:30" be a line of the text, unless lines of that shape start the turns.
    headers = [found for line in written if (found := _NAME_AND_STAMP.fullmatch(line))]
    names = Counter(found["name"] for found in headers)
    has_headers = bool(headers) and (clock_seconds(headers[0]["start"]) < 60 or max(names.values()) > 1)
    return [_line(line, has_bare, has_headers) for line in written]


def _line(line: str, has_bare: bool, has_headers: bool) -> _Line:
    named = _NAME_AND_STAMP.match(line)
    if named and is_name(named["name"]) and (named["colon"] or (has_headers and named.end() == len(line))):
        text = line[named.end() :]
        return _make_line(text, named["name"], text, named)
    if stamp := _LEADING_STAMP.match(line):
        name, rest = split_label(line[stamp.end() :])
        if _is_surely_stamp(stamp) or name or has_bare or not rest:
            return _make_line(line[stamp.end() :], name, rest, stamp)
    name, rest = split_label(line)
    if name and (stamp := _LEADING_STAMP.match(rest)) and _is_surely_stamp(stamp):
        return _make_line(rest[stamp.end() :], name, rest[stamp.end() :], stamp)
    return _make_line(line, name, rest)


def _is_surely_stamp(stamp: re.Match[str]) -> bool:
    """A time of day has neither brackets nor seconds."""
    return bool(stamp["open"]) or stamp["start"].count(":") == 2


def _make_line(whole: str, name: str | None, text: str, stamp: re.Match[str] | None = None) -> _Line:
    whole, text = (_INNER_STAMP.sub(" ", each).strip() for each in (whole, text))
    start, end = (clock_seconds(stamp[key]) if stamp and stamp[key] else None for key in ("start", "end"))
    return _Line(whole, name, text, start, end)


def _first_turn(lines: list[_Line], speakers: set[str]) -> int | None:
    """The line of the first label, unless more than a heading comes before it."""
    for number, line in enumerate(lines):
        if line.name and line.name in speakers and not _HEADING_FIELD.fullmatch(line.name):
            before = lines[:number]
            if _is_heading(before) and not any(one.text and one.start is not None for one in before):
                has_own_stamp = bool(before) and before[-1].start is not None and not before[-1].whole
                return number - has_own_stamp
            return 0 if 4 * sum(one.name in speakers for one in lines) >= len(lines) else None
    return None


def _is_heading(lines: list[_Line]) -> bool:
    return sum(len(line.whole.split()) for line in lines) <= _HEADING_WORDS


def _turns(lines: list[_Line], speakers: set[str]) -> Iterator[Turn]:
    """A turn starts at each label and at each stamp that begins a line."""
    turn, parts = Turn(None, None, None, ""), list[str]()
    for line in lines:
        speaker = line.name if line.name in speakers else None
        if speaker or line.start is not None:
            if parts:
                yield replace(turn, text=" ".join(parts))
            # A label and its stamp may be on lines of their own.
            start, end = (line.start, line.end) if parts or line.start is not None else (turn.start, turn.end)
            turn, parts = Turn(speaker or turn.speaker, start, end, ""), []
        if text := line.text if speaker else line.whole:
            parts.append(_ROUND_STAMP.sub(" ", text) if speakers else text)
    if parts:
        yield replace(turn, text=" ".join(parts))
