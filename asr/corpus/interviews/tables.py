"""Tables with a row for each turn: FAVE's, CORAAL's, ELAN's export, Whisper's, and a spreadsheet's."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Literal

from asr.corpus.interviews.turns import CLOCK, Interview, bracketed_words, clock_seconds, make_interview
from asr.corpus.names import parse_seconds
from asr.corpus.records import Turn
from lexicon.errors import InputError
from lexicon.tables import MAX_HEADER_CHARACTERS, MAX_TITLE_LINES, column_key, unquote

_UNIT = r"(ms|msec|s|sec|seconds|ssmsec|hhmmssms)?"
# In lower case and without punctuation, in order of preference.
_COLUMNS = {
    "speaker": re.compile(r"speaker(name|id)?|spkr|spk|name|participant|tier"),
    "start": re.compile(rf"(start|begin|beg|st|onset|tmin)(time)?{_UNIT}"),
    "end": re.compile(rf"(end|en|stop|offset|tmax)(time)?{_UNIT}"),
    "text": re.compile(r"text|content|transcript(ion)?|annotation|utterance|sentence"),
}
_AUDIO_COLUMN = re.compile(r"(audio|wav|file)(file)?(path|name)?|path|recording")
_TIME = re.compile(rf"{CLOCK}|(?:\d{{1,9}}(?:[.,]\d*)?|[.,]\d+)(?:[eE][-+]?\d{{1,3}})?")

type _Rows = Iterator[tuple[int, list[str]]]
type _Origin = Literal["fave", "coraal", "whisper", ""]


@dataclass(frozen=True)
class _Layout:
    """Where a row has each field."""

    first_line: int
    speakers: tuple[int, ...]
    start: int
    end: int
    text: int
    origin: _Origin = ""
    seconds_a_unit: float = 1.0
    has_header: bool = True


def read_table(text: str, path: Path) -> Interview | None:
    """The turns of a table, or None if the text is no such table."""
    for delimiter in filter(text.__contains__, "\t;,|"):
        try:
            first_rows = islice(_rows(text[:MAX_HEADER_CHARACTERS], delimiter), MAX_TITLE_LINES + 1)
            layout = _layout(list(first_rows), delimiter, path)
        except csv.Error:
            continue
        if layout:
            try:
                turns = _turns(_rows(text, delimiter), layout, path)
                return make_interview(turns, path, exact=layout.origin != "whisper")
            except csv.Error as error:
                raise InputError(f"{path}: {error}; close every quotation mark") from None
    return None


def _rows(text: str, delimiter: str) -> _Rows:
    """The rows that are neither empty nor comments, with their line numbers."""
    if delimiter == "\t":
        # Transcribers type quotation marks freely, so only a spreadsheet's, round a whole cell, count.
        lines = enumerate(text.split("\n"), 1)
        rows = ((number, list(map(unquote, line.split("\t")))) for number, line in lines)
    else:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
        rows = ((reader.line_num, cells) for cells in reader)
    for number, cells in rows:
        if "".join(cells).strip() and not cells[0].startswith(("# ", "```")):
            yield number, [cell.strip() for cell in cells]


def _layout(rows: list[tuple[int, list[str]]], delimiter: str, path: Path) -> _Layout | None:
    without_text = None
    for number, cells in rows:
        names = list(map(column_key, cells))
        found = {
            field: [place for place, name in enumerate(names) if pattern.fullmatch(name)]
            for field, pattern in _COLUMNS.items()
        }
        if found["start"] and found["end"] and found["text"]:
            if any(map(_AUDIO_COLUMN.fullmatch, names)):
                return None  # a manifest, or a table of results
            start, end, words = found["start"][0], found["end"][0], found["text"][-1]
            layout = _Layout(number + 1, (*reversed(found["speaker"]),), start, end, words)
            if "sttime" in names:
                return replace(layout, origin="coraal")
            body = (cell for later, row in rows if later > number for cell in row[:2])
            if names[:3] == ["start", "end", "text"] and delimiter == "\t" and all(map(str.isdecimal, body)):
                return replace(layout, origin="whisper", seconds_a_unit=0.001)
            in_milliseconds = re.search(r"(?<!ss)ms(ec)?$", names[start])
            return replace(layout, seconds_a_unit=0.001 if in_milliseconds else 1.0)
        if found["start"] and found["end"]:
            without_text = number
        if headless := _headless(number, cells):
            # Prose has commas and numbers too, but not on line after line.
            alike = sum(_headless(number, row) == headless for _, row in rows)
            if delimiter == "\t" or path.suffix.lower() in (".csv", ".tsv") or 2 * alike > max(len(rows), 2):
                return headless
    # Such a .csv or .tsv file may hold other data, but any other file would be read as prose.
    if without_text and delimiter == "\t" and path.suffix.lower() not in (".csv", ".tsv"):
        raise InputError(f"{path}:{without_text}: a table of times without a text column; name one `text`")
    return None


def _headless(number: int, cells: list[str]) -> _Layout | None:
    """FAVE has an id, a name, two times and the text. ELAN may add a duration, and write each time twice."""
    while len(cells) > 1 and not cells[-1] and not _TIME.fullmatch(cells[-2]):
        cells = cells[:-1]
    is_time = [bool(_TIME.fullmatch(cell)) for cell in cells[:-1]]
    # Speakers may have numbers for names, so the times are counted from the text.
    count = next((count for count, found in enumerate(reversed(is_time)) if not found), len(is_time))
    if len(cells) == 5 and count > 2 and cells[1].isdecimal():
        count = 2
    first = len(is_time) - count
    if count not in (2, 3, 4, 6) or first > 2 or _TIME.fullmatch(cells[-1]):
        return None
    end = first + (2 if count > 3 else 1)
    origin: _Origin = "fave" if (first, count) == (2, 2) else ""
    return _Layout(number, (*reversed(range(first)),), first, end, len(cells) - 1, origin, has_header=False)


def _turns(rows: _Rows, layout: _Layout, path: Path) -> Iterator[Turn]:
    for number, cells in rows:
        times = (cell for place, cell in enumerate(cells) if place in (layout.start, layout.end))
        if number < layout.first_line and (layout.has_header or not any(map(_TIME.fullmatch, times))):
            continue
        where = f"{path}:{number}"
        if len(cells) <= max(layout.start, layout.end):
            raise InputError(f"{where}: the row lacks its times; give each turn one line with every column")
        cells += [""] * (max(layout.text, *layout.speakers, 0) + 1 - len(cells))
        names = [cells[place] for place in layout.speakers]
        words = cells[layout.text] if layout.has_header else " ".join(cells[layout.text :]).strip()
        # FAVE's tier of speaking styles holds codes.
        if not words or "style" in map(str.lower, names):
            continue
        start, end = (_seconds(cells[place], layout, where) for place in (layout.start, layout.end))
        yield Turn(next(filter(None, names), None), start, end, _usual_marks(words, layout.origin))


def _seconds(written: str, layout: _Layout, where: str) -> float:
    if re.fullmatch(CLOCK, written):
        return clock_seconds(written)
    return round(parse_seconds(written, where) * layout.seconds_a_unit, 9)


def _usual_marks(words: str, origin: _Origin) -> str:
    """A corpus's own marks, as the tokeniser reads them."""
    if origin == "fave":
        # ((words)) are uncertain, and +word is what the fragment before it was meant to be.
        words = re.sub(r"\(\(([^()]*)\)\)", lambda found: f"({found[1] or ' '})", words)
        return re.sub(r"(?<![^\s(])\+[^\W\d][\w'’]*", "", words)
    if origin == "coraal":
        # Round brackets describe the voice, square ones mark overlap, and /words/ are uncertain.
        words = re.sub(r"\([^()]*\)", " ", words)
        words = re.sub(r"/(RD-[^/]*)/|/([^/]*)/", lambda f: f"<{f[1]}>" if f[1] else f"({f[2]})", words)
        return bracketed_words(words)
    return words
