"""The JSON of Whisper, and of WhisperX, whisper.cpp and Hugging Face's pipeline."""

import json
import math
from pathlib import Path
from typing import Any

from asr.corpus.interviews.turns import Interview, make_interview
from asr.corpus.records import Turn
from lexicon.errors import InputError

_LISTS = ("segments", "transcription", "chunks")


def read_whisper(text: str, path: Path) -> Interview | None:
    """A turn for each segment, or None for other JSON, such as a recording's metadata."""
    try:
        content = json.loads(text, parse_int=float)
    except (ValueError, RecursionError) as error:
        if not any(f'"{key}"' in text for key in _LISTS):
            return None
        where = f"{path}:{error.lineno}" if isinstance(error, json.JSONDecodeError) else path
        raise InputError(f"{where}: not valid JSON; copy it again, or correct that line") from None
    if isinstance(content, dict):
        segments = next((content[key] for key in _LISTS if isinstance(content.get(key), list)), None)
        # Without time stamps, Whisper's API gives only the text.
        if not segments and "text" in content and content.keys() <= {"text", "language", "usage", *_LISTS}:
            segments = [content]
    else:
        segments = content if isinstance(content, list) and content and _has_times(content[0]) else None
    if not segments or not any(isinstance(segment, dict) and "text" in segment for segment in segments):
        return None
    turns = (_turn(segment, f"{path}: segment {number}") for number, segment in enumerate(segments, 1))
    return make_interview(turns, path, exact=False)


def _has_times(segment: Any) -> bool:
    """A manifest is a list too, but it names audio files."""
    return (
        isinstance(segment, dict)
        and ({"start", "end"} <= segment.keys() or "timestamp" in segment)
        and not any(word in key for key in segment for word in ("audio", "path", "file", "wav"))
    )


def _turn(segment: Any, where: str) -> Turn:
    if not isinstance(segment, dict) or not isinstance(segment.get("text"), str):
        raise InputError(f'{where} has no "text"; add it, or remove the segment')
    match segment:
        case {"offsets": {"from": float(start), "to": float(end)}}:
            times: list[Any] = [start / 1000, end / 1000]
        case {"timestamp": [start, end]}:
            times = [start, end]
        case _:
            times = [segment.get("start"), segment.get("end")]
    if not all(time is None or (isinstance(time, float) and 0 <= time < math.inf) for time in times):
        raise InputError(f"{where} has a time that is no number; give seconds, such as 1.25")
    return Turn(_speaker(segment.get("speaker")), times[0], times[1], _printable(segment["text"]))


def _speaker(label: Any) -> str | None:
    if isinstance(label, float):
        return f"Speaker {label:g}"
    return (_printable(label) or None) if isinstance(label, str) else None


def _printable(text: str) -> str:
    """JSON can spell half of a surrogate pair, which no file can hold."""
    return " ".join(text.encode(errors="replace").decode().split())
