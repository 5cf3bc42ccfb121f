"""Corpora that keep recordings and transcripts in parallel folders, such as `wav/` and `lab/`."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from asr.corpus.folders import transcript_stem
from asr.corpus.names import is_audio, recording_stems

_AUDIO_FOLDER = re.compile(
    r"(wave?|flac|mp3|audio|clip|recording|sound|speech)s?([_ -]?(files|\d\dk(hz)?))?|wav(16|48)\w*",
    re.IGNORECASE,
)
_TEXT_FOLDER = re.compile(
    r"(lab|label|txt|text|trans|transcript|transcription|textgrid|prompt)s?([_ -]files)?", re.IGNORECASE
)


def pair_folders(
    root: Path, folders: list[tuple[Path, list[str]]]
) -> Iterator[tuple[Path, list[str], list[Path]]]:
    """Each folder under `root`, its file names, and the transcripts of its recordings in parallel folders.

    Folders are parallel if their paths differ only in parts that say "audio" or "text". A transcript
    that finds its recording is left out of its own folder's names.
    """
    offered: dict[tuple[tuple[str, ...], str], list[Path]] = defaultdict(list)
    for folder, names in folders:
        parts = folder.relative_to(root).parts
        if any(map(_TEXT_FOLDER.fullmatch, parts)) and not any(map(is_audio, names)):
            place = _place(parts)
            for name in names:
                if (stem := transcript_stem(name)) is not None:
                    offered[place, stem].append(folder / name)
    found: dict[Path, list[Path]] = defaultdict(list)
    for folder, names in folders if offered else []:
        place = _place(folder.relative_to(root).parts)
        for name in filter(is_audio, names):
            for stem in recording_stems(name):
                found[folder] += offered.get((place, stem), [])
    used = {(path.parent, path.name) for paths in found.values() for path in paths}
    for folder, names in folders:
        yield folder, [name for name in names if (folder, name) not in used], found[folder]


def _place(parts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(
        part for part in parts if not _AUDIO_FOLDER.fullmatch(part) and not _TEXT_FOLDER.fullmatch(part)
    )
