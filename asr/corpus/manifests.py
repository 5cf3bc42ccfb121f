"""Lists of utterances in one file: CSV, TSV, JSON Lines, Common Voice, and `id|text` metadata."""

import csv
import json
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

from asr.corpus.metadata import headerless_rows
from asr.corpus.names import AUDIO_SUFFIXES, as_id, locate_audio, split_suffix, without_audio_suffix
from asr.corpus.records import Corpus, Failure, Utterance, make_corpus
from asr.corpus.spans import SPAN_COLUMNS, Span, read_spans
from asr.corpus.transcripts import read_plain_text
from lexicon.errors import InputError, refusing_unreadable
from lexicon.tables import (
    MAX_HEADER_CHARACTERS,
    Header,
    Row,
    column_key,
    find_header,
    table_rows,
    with_one_spelling,
)
from lexicon.textfile import decode_text

MANIFEST_SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json")
USUAL_MANIFEST_STEMS = ("metadata", "manifest", "validated")

# Each field's usual column names, the preferred one first, in lower case without separators.
TEXT_COLUMNS = ("text", "sentence", "transcript", "transcription", "normalizedtext", "words", "wrd")
SPEAKER_COLUMNS = ("speaker", "speakerid", "speakername", "clientid", "spk", "spkid")
_COLUMNS = {
    "audio": (
        *("audio", "audiofilepath", "audiopath", "audiofile", "path", "filepath"),
        *("wav", "wavpath", "wavfile", "wavfilename", "filename", "file"),
    ),
    "speaker": SPEAKER_COLUMNS,
    "id": ("id", "utteranceid", "uttid"),
    **SPAN_COLUMNS,
}
# Among a row's cells, one of the manifest's own columns has the key "position:name".
_OWN = ":"
_AUDIO_FOLDERS = ("", "clips", "wavs", "wav", "audio", "audios")
_AUDIO_NAME = re.compile(rf"\w(?:{'|'.join(map(re.escape, AUDIO_SUFFIXES))})\b", re.IGNORECASE)


def is_manifest(path: Path, encoding: str) -> bool:
    """Whether a file found in a corpus folder lists audio with its text. Reads only its start."""
    if split_suffix(path.name)[1] not in MANIFEST_SUFFIXES or not path.is_file():
        return False
    head = _head(path, encoding)
    if fields := _head_fields(head, TEXT_COLUMNS):
        return "text" in fields and ("audio" in fields or not _is_json(head))
    return path.name.lower() == "metadata.csv" and "|" in head


def has_header(path: Path, encoding: str, text_columns: tuple[str, ...]) -> bool:
    """Whether a file of any name is a table, or JSON, with one of `text_columns` for each id or recording."""
    return path.is_file() and "text" in _head_fields(_head(path, encoding), text_columns)


def _head(path: Path, encoding: str) -> str:
    with refusing_unreadable(path), path.open("rb") as file:
        return decode_text(file.read(MAX_HEADER_CHARACTERS), encoding, "ignore").replace("\0", "")


def _is_json(text: str) -> bool:
    return re.match(r"\s*(\[\s*)?(\{\s*[\"}]|\])", text) is not None


def _head_fields(head: str, text_columns: tuple[str, ...]) -> Mapping[str, int]:
    if _is_json(head):
        return _header_fields(text_columns, re.findall(r'"(\w+)"\s*:', head))
    header = find_header(head, partial(_header_fields, text_columns))
    return header.columns if header else {}


def read_manifest(
    path: Path, encoding: str, text_columns: tuple[str, ...] = TEXT_COLUMNS, *, need_audio: bool = True
) -> Corpus:
    """Every row of a manifest. Audio paths are relative to its folder, or to `clips` or `wavs` in it.

    The text is the first of `text_columns` that it has. Without `need_audio`, missing audio is no failure.
    """
    text = read_plain_text(path, encoding)
    folders = [path.parent / name for name in _AUDIO_FOLDERS if (path.parent / name).is_dir()]
    if is_json := _is_json(text) or "json" in path.suffix.lower():
        rows = list(_json_rows(text, path, text_columns))
    elif header := find_header(text, partial(_header_fields, text_columns)):
        defaults = {"speaker": _folder_name(path)} if header.delimiter == "|" else {}
        header = _with_own_columns(header, text)
        # Common Voice and most other tab-separated lists quote nothing, and may start a text with a quote.
        table = table_rows(text, path, header, bare_tabs=True, row_mark=_AUDIO_NAME)
        rows = [Row(row.where, defaults | _tidy(row.cells)) for row in table]
    else:
        bare = headerless_rows(text, path, _folder_name(path), lambda cell: bool(locate_audio(cell, folders)))
        rows = [Row(row.where, _tidy(row.cells)) for row in bare]

    located = [(row, _audio(row, folders, need_audio)) for row in with_one_spelling(rows, "speaker")]
    present = [(row, audio) for row, audio in located if isinstance(audio, Path)]
    spans = read_spans(present, duration_cuts=is_json)
    found = [
        _utterance(row.cells, audio, span, path.parent)
        for (row, audio), span in zip(present, spans, strict=True)
    ]
    shared = Counter(item.id for item in found)
    items: dict[str, Utterance] = {}
    for item, (row, _) in zip(found, present, strict=True):
        if shared[item.id] > 1 and "id" not in row.cells and item.recording:
            name = f"{item.id}-{round(item.start * 1000):08d}"
            item = replace(item, id=name, speaker=row.cells.get("speaker", name))
        if items.setdefault(item.id, item) != item:
            raise InputError(f"{row.where}: a second row for {item.id[:80]!r}; give each row its own id")
    failures = {failure.id: failure for _, failure in reversed(located) if isinstance(failure, Failure)}
    return make_corpus([*items.values(), *failures.values()])


@lru_cache(maxsize=64)
def _fields(text_columns: tuple[str, ...], names: tuple[str, ...]) -> Mapping[str, int]:
    """The position of each field that a header has."""
    plain = list(map(column_key, names))
    columns = _COLUMNS | {"text": text_columns}
    positions = {field: [plain.index(n) for n in usual if n in plain] for field, usual in columns.items()}
    return {field: found[0] for field, found in positions.items() if found}


def _header_fields(text_columns: tuple[str, ...], names: list[str]) -> Mapping[str, int]:
    """`_fields`, if they are enough for a manifest."""
    fields = _fields(text_columns, tuple(names))
    return fields if "audio" in fields or {"id", "text"} <= fields.keys() else {}


def _with_own_columns(header: Header, text: str) -> Header:
    lines = text[:MAX_HEADER_CHARACTERS].split("\n")[header.line :]
    names = next(csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True))
    return replace(header, columns={**header.columns, **_own_columns(names, header.columns)})


def _own_columns(names: list[str], fields: Mapping[str, int]) -> dict[str, int]:
    """The position of each named column that is not a field."""
    taken = fields.values()
    return {
        f"{at}{_OWN}{name.strip()}": at for at, name in enumerate(names) if name.strip() and at not in taken
    }


def _tidy(row: Mapping[str, str]) -> dict[str, str]:
    """Trim the cells and drop the empty ones, except the text and the manifest's own columns."""
    tidy = {field: cell.strip() for field, cell in row.items() if cell.strip() or _OWN in field}
    return tidy | ({"text": " ".join(row["text"].split())} if "text" in row else {})


def _json_rows(text: str, path: Path, text_columns: tuple[str, ...]) -> Iterator[Row]:
    is_array = text.lstrip().startswith("[")
    for number, line in enumerate([text] if is_array else text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            parsed = json.loads(line, parse_int=str, parse_float=str)
        except (ValueError, RecursionError) as error:
            number += getattr(error, "lineno", 1) - 1
            cause = getattr(error, "msg", "nested too deeply")
            remedy = "correct that line" if is_array else "write one complete object on each line"
            raise InputError(f"{path}:{number}: not JSON ({cause}); {remedy}") from None
        for entry in parsed if is_array else [parsed]:
            if not isinstance(entry, dict):
                raise InputError(f'{path}:{number}: write each entry as {{"audio": ..., "text": ...}}')
            values = list(entry.values())
            row, fields = {}, _fields(text_columns, tuple(entry))
            for field, index in fields.items():
                # Hugging Face exports hold the path inside an object.
                value = values[index].get("path") if isinstance(values[index], dict) else values[index]
                if isinstance(value, str):
                    row[field] = _unescaped(value)
                elif value is not None:
                    raise InputError(f"{path}:{number}: the {field} must be a string or a number")
            for key, index in _own_columns(list(entry), fields).items():
                if isinstance(values[index], str | bool):
                    row[_unescaped(key)] = _unescaped(str(values[index]))
            yield Row(f"{path}:{number}", _tidy(row))


def _unescaped(text: str) -> str:
    """JSON's escapes can hide line breaks, lone surrogates and decomposed accents from `read_text`."""
    return unicodedata.normalize("NFC", re.sub(r"[\t\n\r]", " ", text).encode("utf-8", "replace").decode())


def _folder_name(path: Path) -> str:
    return as_id(path.parent.resolve().name) or "speaker"


def _audio(row: Row, folders: list[Path], need_audio: bool) -> Path | Failure:
    written = row.cells.get("audio") or row.cells.get("id")
    if written is None:
        raise InputError(f"{row.where}: names no audio file; fill in its path or remove the row")
    if not need_audio:
        # Only an id that comes from the path depends on where the file is.
        found = None if "id" in row.cells else locate_audio(written, folders)
        return found or folders[0] / written.replace("\\", "/").replace("\0", "?")
    name = row.cells.get("id") or without_audio_suffix(written)
    return locate_audio(written, folders) or Failure(
        name, f"{row.where}: no audio file {written[:200]!r}; correct the path"
    )


def _utterance(row: Mapping[str, str], audio: Path, span: Span | None, folder: Path) -> Utterance:
    relative = os.path.relpath(audio, folder)
    outside = relative.startswith(os.pardir + os.sep)
    recording = as_id(without_audio_suffix(Path(os.path.abspath(audio) if outside else relative).as_posix()))  # noqa: PTH100
    recording = recording.lstrip("/")
    start, end = span or (0.0, None)
    name = row.get("id", recording)
    speaker = row.get("speaker", name)
    own = tuple((key.partition(_OWN)[2], cell) for key, cell in row.items() if _OWN in key)
    return Utterance(name, audio, speaker, row.get("text"), start, end, recording if span else None, own)
