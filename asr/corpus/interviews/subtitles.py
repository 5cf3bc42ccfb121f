"""SubRip (`.srt`) and WebVTT (`.vtt`) subtitles."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from asr.corpus.interviews.labels import speakers_among, split_label
from asr.corpus.interviews.turns import CLOCK, MAX_TURNS, Interview, clock_seconds, make_interview
from asr.corpus.records import Turn
from lexicon.errors import InputError

_TIMING = re.compile(rf"({CLOCK}) ?--> ?({CLOCK})(?: .*)?")
_NO_CUE = re.compile(r"NOTE( .*)?|STYLE|REGION")
_VOICE = re.compile(r"<v(?:\.[^ <>]{0,80})? ([^<>]{1,80})>")
_WORD_TIME = re.compile(rf"<{CLOCK}>")
# Other angle brackets stay, as in <laugh>.
_MARKUP = re.compile(
    rf"<rt>[^<]{{0,200}}|</?(?:[ibucv]|font|lang|ruby|rt|span)(?:[ .][^<>]{{0,200}})?>|<{CLOCK}>"
    r"|\{\\[^{}]{0,200}\}|\{/?[ibu]\}",
    re.IGNORECASE,
)
_BREAK = re.compile(r"<br ?/?>|\\N", re.IGNORECASE)
_REFERENCE = re.compile(r"&#?\w{1,32};")

type _Cue = tuple[float, float, list[str]]


def looks_like_subtitles(text: str) -> bool:
    """Whether a text starts as subtitles do, whatever the name of its file."""
    lines = (" ".join(line.split()) for line in text[:2000].lstrip().split("\n")[:4])
    return any(line.startswith("WEBVTT") or re.fullmatch(f"{CLOCK} --> {CLOCK}", line) for line in lines)


def read_subtitles(text: str, path: Path) -> Interview:
    """A turn for each cue, and for each speaker within a cue."""
    if text.count("-->") > MAX_TURNS:
        raise InputError(f"{path}: has over {MAX_TURNS:,} cues; split it and its recording")
    cues = list(_cues(text, path))
    if not cues and text.strip() and not text.lstrip().startswith("WEBVTT"):
        raise InputError(
            f"{path}: has no line such as 00:00:01,000 --> 00:00:02,500; save it as SRT or WebVTT"
        )
    if _WORD_TIME.search(text):
        cues = _without_repeats(cues)
    pieces = [
        (number, Turn(voice, start, end, words))
        for number, (start, end, lines) in enumerate(cues)
        for line in lines
        for voice, words in _voices(line)
    ]
    return make_interview(_turns(pieces), path, exact=False)


def _cues(text: str, path: Path) -> Iterator[_Cue]:
    lines = [" ".join(line.split()) for line in text.split("\n")]
    timings = [number for number, line in enumerate(lines) if "-->" in line and re.match(r"[\d:-]", line)]
    is_vtt = text.lstrip().startswith("WEBVTT")
    for first, last in zip(timings, [*timings[1:], len(lines)], strict=False):
        timing = _TIMING.fullmatch(lines[first])
        if not timing:
            raise InputError(
                f"{path}:{first + 1}: cannot read these times; write them as 00:00:01,000 --> 00:00:02,500"
            )
        blocks = [list(block) for filled, block in groupby(lines[first + 1 : last], bool) if filled]
        if blocks and last < len(lines) and _ends_with_next_name(blocks, lines, first, last, is_vtt):
            blocks[-1].pop()
        words = [
            line
            for block in blocks
            if block and not (is_vtt and _NO_CUE.fullmatch(block[0]))
            for line in block
        ]
        yield clock_seconds(timing[1]), clock_seconds(timing[2]), words


def _ends_with_next_name(
    blocks: list[list[str]], lines: list[str], first: int, last: int, is_vtt: bool
) -> bool:
    """Whether the last of the `blocks` between two lines of times ends with the next cue's number or name.

    That stands before the cue's times, usually after an empty line.
    """
    candidate = blocks[-1][-1]
    own_name = next(filter(None, reversed(lines[max(first - 2, 0) : first])), "")
    if own_name.isdecimal() and len(own_name) < 10 and candidate == str(int(own_name) + 1):
        return True
    is_apart = len(blocks[-1]) == 1 and (len(blocks) > 1 or not lines[first + 1])
    return is_apart and (candidate.isdecimal() or (is_vtt and bool(lines[last - 1])))


def _without_repeats(cues: list[_Cue]) -> list[_Cue]:
    """Automatic captions roll: each cue repeats the last line of the one before."""
    result, last = [], None
    for start, end, lines in cues:
        result.append((start, end, lines[1:] if lines[:1] == [last] else lines))
        last = _plain(lines[-1]) if lines else last
    return result


def _voices(line: str) -> Iterator[tuple[str | None, str]]:
    first, *rest = _VOICE.split(line)
    if words := _plain(first):
        yield None, words
    for voice, words in zip(rest[::2], rest[1::2], strict=True):
        yield _plain(voice) or None, _plain(words)


def _plain(marked: str) -> str:
    text = _MARKUP.sub("", _BREAK.sub(" ", marked))
    return " ".join(_REFERENCE.sub(lambda found: html.unescape(found[0]), text).split())


def _turns(pieces: list[tuple[int, Turn]]) -> Iterator[Turn]:
    """Join the lines of each cue. One that names no speaker goes on with the last."""
    labelled = [(None, piece.text) if piece.speaker else split_label(piece.text) for _, piece in pieces]
    speakers = set() if any(piece.speaker for _, piece in pieces) else speakers_among(labelled)
    named, speaker = [], None
    for (cue, piece), (label, rest) in zip(pieces, labelled, strict=True):
        speaker = piece.speaker or (label if label in speakers else speaker)
        named.append((cue, replace(piece, speaker=speaker, text=rest if label in speakers else piece.text)))
    for _, run in groupby(named, lambda one: (one[0], one[1].speaker)):
        own = [piece for _, piece in run]
        yield replace(own[0], text=" ".join(piece.text for piece in own))
