"""Kaldi data folders: `wav.scp`, and optionally `text`, `utt2spk` or `spk2utt`, and `segments`."""

import re
import shlex
from dataclasses import replace
from pathlib import Path

from asr.corpus.audio.reading import audio_info
from asr.corpus.names import in_any_case, is_audio, locate, parse_seconds
from asr.corpus.records import Corpus, Failure, Utterance, make_corpus
from asr.corpus.transcripts import read_keyed, read_texts
from lexicon.errors import InputError

KALDI_FILES = ("wav.scp", "text", "utt2spk", "spk2utt", "segments", "reco2file_and_channel")

# The arguments, other than the audio file, with which each program only decodes or resamples.
_DECODING_ARGUMENTS = {
    "cat": r"",
    "flac": r"(-[cdsf]+ |--(decode|stdout|silent|totally-silent) )*",
    "sph2pipe": r"(-f (wav|rif) |-p |-c [12] )*",
    "sox": r"(-[trbce] [\w-]+ |-[trbc]\w+ |-[qRD] |-V\d? )*- ",
    "ffmpeg": r"(-(f|ar|ac|ab|acodec|c:a|v|loglevel) \w+ |-(i|y|vn|nostdin|hide_banner) )*(-|pipe:1?) ",
}
_MAX_COMMAND_CHARACTERS = 8192

_Span = tuple[str, float, float | None]


def read_kaldi(folder: Path, encoding: str) -> Corpus:
    """Every utterance of a data folder. No command in `wav.scp` is ever run."""
    scp, text_file, segments, channels = (
        in_any_case(folder / name) for name in ("wav.scp", "text", "segments", "reco2file_and_channel")
    )
    recordings = read_keyed(scp, encoding)
    texts = read_texts(text_file, encoding) if text_file.is_file() else {}
    speakers = read_speakers(folder, encoding)
    nist_names = _read_nist_names(channels, encoding)
    segmented = segments.is_file()
    spans: dict[str, _Span] = {name: (name, 0.0, None) for name in recordings}
    if segmented:
        spans = _read_segments(segments, encoding)
    # Kaldi reads relative paths from the recipe's folder, which is usually one or two levels up.
    bases = (folder, *folder.resolve().parents[:2], Path.cwd())

    audio: dict[str, Path | InputError] = {}
    for name, (number, entry) in recordings.items():
        try:
            audio[name] = _audio_path(entry, bases, f"{scp}:{number}")
        except InputError as error:
            audio[name] = error

    items: list[Utterance | Failure] = []
    for name, (recording, start, end) in spans.items():
        path = audio.get(recording, InputError(f"{scp}: lacks {recording}; add its line"))
        if isinstance(path, InputError):
            items.append(Failure(name, str(path)))
        else:
            speaker, text = speakers.get(name, name), texts.get(name)
            utterance = Utterance(name, path, speaker, text, start, end, recording if segmented else None)
            items.append(
                replace(utterance, file_and_channel=nist_names[recording])
                if recording in nist_names
                else utterance
            )
    unused = recordings.keys() - {recording for recording, _, _ in spans.values()}
    return make_corpus(items, (texts.keys() - spans.keys()) | unused)


def read_speakers(folder: Path, encoding: str) -> dict[str, str]:
    """Each utterance's speaker from `utt2spk`, or failing that from `spk2utt`."""
    if (path := in_any_case(folder / "utt2spk")).is_file():
        table = read_keyed(path, encoding)
        return {name: speaker for name, (_, speaker) in table.items() if speaker}
    if (path := in_any_case(folder / "spk2utt")).is_file():
        table = read_keyed(path, encoding)
        return {name: speaker for speaker, (_, names) in table.items() for name in names.split()}
    return {}


def _read_nist_names(path: Path, encoding: str) -> dict[str, tuple[str, str]]:
    names = {}
    for recording, (number, rest) in (read_keyed(path, encoding) if path.is_file() else {}).items():
        if len(fields := rest.split()) != 2:
            raise InputError(f"{path}:{number}: write each line as: recording file channel")
        names[recording] = fields[0], fields[1]
    return names


def _read_segments(path: Path, encoding: str) -> dict[str, _Span]:
    spans: dict[str, _Span] = {}
    for name, (number, rest) in read_keyed(path, encoding).items():
        fields = rest.split()
        if len(fields) == 4:
            raise InputError(f"{path}:{number}: names a channel; save each channel as a recording of its own")
        if len(fields) != 3:
            raise InputError(f"{path}:{number}: write each line as: utterance recording start end")
        start, end = (parse_seconds(field, f"{path}:{number}") for field in fields[1:])
        spans[name] = (fields[0], start, None if end == -1 else end)
    return spans


def _audio_path(entry: str, bases: tuple[Path, ...], where: str) -> Path:
    written, picks_channel = _decoded_file(entry, where) if entry.endswith("|") else (entry, False)
    path = locate(written, bases) or locate(written.strip("\"'"), bases)
    if path is None:
        raise InputError(f"{where}: no audio file {written[:200]!r}; correct the path")
    if picks_channel and audio_info(path).channels > 1:
        raise InputError(f"{where}: the command picks one channel; save that channel as a file of its own")
    return path


def _decoded_file(command: str, where: str) -> tuple[str, bool]:
    """The file that a plain decoding command would read, and whether it takes only one channel."""
    try:
        words = shlex.split(command[:-1]) if len(command) <= _MAX_COMMAND_CHARACTERS else []
    except ValueError:
        words = []
    program = Path(words[0]).name if words else ""
    files = [word for word in words[1:] if is_audio(word)]
    options = "".join(f"{word} " for word in words[1:] if not is_audio(word))
    pattern = _DECODING_ARGUMENTS.get(program)
    if pattern is None or len(files) != 1 or not re.fullmatch(pattern, options):
        raise InputError(f"{where}: commands are never run; save this one's output and give that file's path")
    return files[0], program == "sph2pipe" and "-c " in options
