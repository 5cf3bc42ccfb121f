"""Finds a corpus's files, and turns their paths into ids and back."""

import glob
import math
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from lexicon.errors import InputError

MAX_FILES = 5_000_000

AUDIO_SUFFIXES = (
    *(".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".sph", ".nist", ".wv1", ".wv2"),
    *(".aif", ".aiff", ".aifc", ".au", ".caf", ".w64", ".rf64"),
    *(".m4a", ".mp4", ".mov", ".webm", ".mka", ".mkv", ".3gp", ".amr"),
)


def walk(root: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each folder under `root` with its sorted file names. Skips hidden files, and follows links once."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot be listed ({error.strerror}); check its permissions")

    seen: set[Path] = set()
    count = 0
    for folder, subfolders, names in os.walk(root, onerror=refuse, followlinks=True):
        if (real := Path(folder).resolve()) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        count += len(names)
        if count > MAX_FILES:
            raise InputError(f"{root}: holds more than the limit of {MAX_FILES:,} files; name a subfolder")
        subfolders[:] = sorted(filter(_is_visible, subfolders))
        yield Path(folder), sorted(filter(_is_visible, names))


def _is_visible(name: str) -> bool:
    return not name.startswith((".", "~$")) and name not in ("__MACOSX", "lost+found")


def split_suffix(name: str) -> tuple[str, str]:
    """A file name's stem, and its extension in lower case."""
    stem, dot, suffix = name.rpartition(".")
    return (stem, dot + suffix.lower()) if stem else (name, "")


def is_audio(name: str) -> bool:
    """Whether a file name has an audio extension, in any letter case."""
    return name.lower().endswith(AUDIO_SUFFIXES)


def without_audio_suffix(name: str) -> str:
    """`a.wav` as `a`, but `take.2` as it is."""
    return split_suffix(name)[0] if is_audio(name) else name


def as_id(name: str) -> str:
    """A file name as printable NFC text, whatever bytes the file system holds."""
    if name.isascii() and name.isprintable():
        return name
    text = os.fsencode(name).decode("utf-8", "backslashreplace")
    return unicodedata.normalize("NFC", re.sub(r"[\t\n\r]", lambda found: f"%{ord(found[0]):02X}", text))


def recording_stems(name: str) -> tuple[str, str]:
    """What the transcript of `a.wav` may be named after, as ids: `a` and `a.wav`."""
    return as_id(split_suffix(name)[0]), as_id(name)


def in_any_case(path: Path) -> Path:
    """`path`, or the file beside it whose name differs only in letter case, as Windows and macOS find it."""
    if path.exists():
        return path
    return next(iter(sorted(path.parent.glob(glob.escape(path.name), case_sensitive=False))), path)


def locate(written: str, folders: Iterable[Path]) -> Path | None:
    """The file that a list means by `written`, which may be relative to any of `folders`.

    Lists are often written on another system: with backslashes, or with accents composed differently.
    """
    slashed = written.replace("\\", "/")
    spellings = dict.fromkeys((written, slashed, unicodedata.normalize("NFD", slashed)))
    for folder in folders:
        for spelling in spellings:
            candidate = folder / os.path.expanduser(spelling.replace("\0", "?"))  # noqa: PTH111
            # Unlike Path.is_file, this is simply false for a name that is too long.
            if os.path.isfile(candidate):  # noqa: PTH113
                return candidate
    return None


def locate_audio(written: str, folders: Sequence[Path]) -> Path | None:
    """`locate`, for a recording whose name may lack its extension."""
    endings = ("",) if is_audio(written) else ("", *AUDIO_SUFFIXES, ".WAV")
    return next(filter(None, (locate(written + ending, folders) for ending in endings)), None)


def parse_seconds(written: str, where: str) -> float:
    """A time in seconds, with a decimal point or comma. `where` is the file and line, for the error."""
    try:
        seconds = float(unicodedata.normalize("NFKC", written).replace(",", "."))
    except ValueError:
        seconds = math.nan
    if not math.isfinite(seconds):
        raise InputError(f"{where}: {written[:40]!r} is not a time; give only a number, such as 1.25")
    return seconds
