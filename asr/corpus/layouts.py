"""Recognises a corpus's layout and hands it to the reader for that layout."""

import os
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from asr.corpus import kaldi
from asr.corpus.folders import read_folder
from asr.corpus.manifests import MANIFEST_SUFFIXES, USUAL_MANIFEST_STEMS, is_manifest, read_manifest
from asr.corpus.names import as_id, in_any_case, is_audio, split_suffix, walk
from asr.corpus.records import Corpus, Failure, make_corpus
from asr.corpus.siblings import pair_folders
from asr.corpus.sphinx import SPHINX_SUFFIXES, is_sphinx_list, read_sphinx
from asr.storage.folder import STATE_FOLDER
from lexicon.errors import InputError
from lexicon.textfile import check_encoding

type _Folders = list[tuple[Path, list[str]]]
"""Each folder with the names of its files."""


def read_corpus(path: Path, *, encoding: str = "utf-8", need_text: bool = True) -> Corpus:
    """A folder in any supported layout, a manifest, or one audio file. No audio is decoded.

    With `need_text`, every utterance has a text: audio with no transcript is unpaired, and audio with an
    empty or unreadable one is a failure. Raises InputError if no utterance is left.
    """
    path = Path(path)
    found = read_layout(path, encoding)
    failed = {failure.id for failure in found.failures}
    if need_text:
        empty = [
            Failure(utterance.id, f"{utterance.audio}: its transcript is empty; write what is said")
            for utterance in found.utterances
            if utterance.text == ""
        ]
        untranscribed = [u.id for u in found.utterances if u.text is None and u.id not in failed]
        usable = [utterance for utterance in found.utterances if utterance.text]
        corpus = make_corpus([*usable, *found.failures, *empty], [*found.unpaired, *untranscribed])
    else:
        present = {utterance.id for utterance in found.utterances}
        corpus = replace(found, failures=tuple(f for f in found.failures if f.id not in present))
    if corpus.utterances:
        return corpus
    if corpus.failures:
        others = len(corpus.failures) - 1
        raise InputError(corpus.failures[0].reason + (f" (and {others} more failed)" if others else ""))
    is_list = path.suffix.lower() in MANIFEST_SUFFIXES
    if is_list and not found.utterances:
        raise InputError(f"{path}: lists no recordings; add a row for each")
    if found.utterances:
        remedy = "add a text column" if is_list else _transcript_remedy(path, encoding)
        raise InputError(f"{path}: no transcript found; {remedy}")
    raise InputError(
        f"{path}: no audio found; name a folder of recordings, a Kaldi data folder or a manifest"
    )


def _transcript_remedy(path: Path, encoding: str) -> str:
    """Where transcripts go, and why a table in the folder was not taken for their list."""
    remedy = (
        "put a .lab, .txt, .TextGrid, .eaf, .srt or .vtt file beside the audio, "
        "or name the folder that holds both the audio and the transcripts"
    )
    folder, names = next(walk(path)) if path.is_dir() else (path, [])
    recordings = {split_suffix(name)[0] for name in names if is_audio(name)}
    others = (name for name in names if split_suffix(name)[0] not in recordings)
    tables = [folder / name for name in others if name.lower().endswith(MANIFEST_SUFFIXES)]
    usual = [table for table in tables if table.stem.lower() in USUAL_MANIFEST_STEMS]
    if len(usual or tables) != 1:
        return remedy
    (table,) = usual or tables
    try:
        read_corpus(table, encoding=encoding)
    except InputError as error:
        return f"{remedy}. Or mend {error}"
    return f"if {table.name} lists the transcripts, name that file as the corpus"


def read_layout(path: Path, encoding: str) -> Corpus:
    """All that `path` holds, with or without text."""
    check_encoding(encoding)
    if path.is_dir():
        corpus = _read_tree(path, encoding)
    elif not path.is_file():
        raise InputError(f"{path}: no such file or folder")
    elif path.name.lower() == "wav.scp":
        corpus = kaldi.read_kaldi(path.parent, encoding)
    elif path.suffix.lower() in SPHINX_SUFFIXES:
        corpus = read_sphinx(path, encoding)
    elif split_suffix(path.name)[1] in MANIFEST_SUFFIXES:
        corpus = read_manifest(path, encoding)
    else:
        names = sorted(name for name in os.listdir(path.parent) if not name.startswith("._"))  # noqa: PTH208
        corpus = read_folder(path.parent, names, "", encoding, only=path.name)
    for name, count in Counter(utterance.id for utterance in corpus.utterances).items():
        if count > 1:
            first, second, *_ = (u.audio for u in corpus.utterances if u.id == name)
            raise InputError(f"{first} and {second} both give the id {name!r}; rename or remove one")
    return corpus


def _read_tree(root: Path, encoding: str) -> Corpus:
    if in_any_case(root / "wav.scp").is_file():
        return kaldi.read_kaldi(root, encoding)
    validated = in_any_case(root / "validated.tsv")
    if validated.is_file() and any((root / name).is_dir() for name in ("clips", "audios")):
        return read_manifest(validated, encoding)

    folders = _without_results(list(walk(root)))
    listed = [
        _prefixed(read_manifest(manifest, encoding), _prefix(folder, root))
        for folder, names in folders
        if (manifest := _only_manifest(folder, names, encoding))
    ]
    parts = _with_unlisted(root, folders, listed, encoding)
    if not _has_text(parts):
        if other := _read_other_lists(root, folders, encoding):
            return other
        if listed := _read_bare_metadata(root, folders, encoding):
            parts = _with_unlisted(root, folders, listed, encoding)
    unpaired = [name for part in parts for name in part.unpaired]
    return make_corpus((item for part in parts for item in part.utterances + part.failures), unpaired)


def _with_unlisted(root: Path, folders: _Folders, listed: list[Corpus], encoding: str) -> list[Corpus]:
    """The `listed` corpora, and the audio that they leave out, with the transcripts beside it."""
    taken = {os.path.normpath(utterance.audio) for corpus in listed for utterance in corpus.utterances}
    beside = [
        read_folder(folder, names, _prefix(folder, root), encoding, elsewhere=elsewhere)
        for folder, names, elsewhere in pair_folders(
            root, [(folder, _not_taken(folder, names, taken)) for folder, names in folders]
        )
    ]
    if _has_text(beside):
        # A table that names none of the audio, such as a list of prompts, is not this corpus's manifest.
        listed = [corpus for corpus in listed if corpus.utterances]
    return listed + beside


def _has_text(parts: list[Corpus]) -> bool:
    return any(utterance.text for part in parts for utterance in part.utterances)


def _read_other_lists(root: Path, folders: _Folders, encoding: str) -> Corpus | None:
    """The one Kaldi data folder or Sphinx list further down, if there is any."""
    data_folders = _outermost([folder for folder, names in folders if "wav.scp" in map(str.lower, names)])
    if len(data_folders) > 1:
        raise InputError(f"{root}: holds several Kaldi data folders; name one: {_listing(data_folders)}")
    if data_folders:
        return kaldi.read_kaldi(data_folders[0], encoding)
    files = (
        folder / name for folder, names in folders for name in names if name.lower().endswith(".fileids")
    )
    lists = list(filter(is_sphinx_list, files))
    if len(lists) > 1:
        raise InputError(f"{root}: holds several Sphinx lists; name one: {_listing(lists)}")
    return read_sphinx(lists[0], encoding) if lists else None


def _read_bare_metadata(root: Path, folders: _Folders, encoding: str) -> list[Corpus]:
    """Each `metadata.csv` with neither a header nor `|`. Beside transcripts, one would hold other data."""
    found = []
    for folder, names in folders:
        for name in names:
            if name.lower() in ("metadata.csv", "metadata.tsv"):
                with suppress(InputError):  # `read_corpus` gives the reason, if it needs text.
                    found.append(_prefixed(read_manifest(folder / name, encoding), _prefix(folder, root)))
    return found if _has_text(found) else []


def _without_results(folders: _Folders) -> _Folders:
    """Leave out this toolkit's output folders inside a corpus, unless they hold audio too."""
    results = {folder for folder, _ in folders[1:] if (folder / STATE_FOLDER).is_dir()}
    if not results:
        return folders
    for folder, names in folders:
        if any(map(is_audio, names)):
            results -= {folder, *folder.parents}
    return [(folder, names) for folder, names in folders if results.isdisjoint((folder, *folder.parents))]


def _prefix(folder: Path, root: Path) -> str:
    return "" if folder == root else as_id(folder.relative_to(root).as_posix()) + "/"


def _only_manifest(folder: Path, names: list[str], encoding: str) -> Path | None:
    candidates = [folder / name for name in names if name.lower().endswith(MANIFEST_SUFFIXES)]
    manifests = [path for path in candidates if is_manifest(path, encoding)]
    usual = [path for path in manifests if path.stem.lower() in USUAL_MANIFEST_STEMS]
    if len(manifests) > 1 and len(usual) != 1:
        # Joining them could put test utterances among the training ones.
        raise InputError(f"{folder}: holds several manifests; name one: {_listing(manifests)}")
    return next(iter(usual or manifests), None)


def _prefixed(corpus: Corpus, prefix: str) -> Corpus:
    """Keep the ids of a manifest in a subfolder apart from those of its neighbours."""
    utterances = tuple(
        replace(
            utterance,
            id=prefix + utterance.id,
            speaker=prefix + utterance.id if utterance.speaker == utterance.id else utterance.speaker,
            recording=utterance.recording and prefix + utterance.recording,
        )
        for utterance in corpus.utterances
    )
    return Corpus(utterances, tuple(replace(failure, id=prefix + failure.id) for failure in corpus.failures))


def _not_taken(folder: Path, names: list[str], taken: set[str]) -> list[str]:
    """The names in a folder, less the audio that a manifest lists and the files that go with it."""
    if not taken:
        return names
    stems = {split_suffix(name)[0] for name in names if os.path.normpath(folder / name) in taken}
    return [name for name in names if split_suffix(name)[0] not in stems]


def _outermost(folders: list[Path]) -> list[Path]:
    """Kaldi keeps split copies of a data folder inside it."""
    among = set(folders)
    return [folder for folder in folders if among.isdisjoint(folder.parents)]


def _listing(paths: list[Path]) -> str:
    return ", ".join(map(str, paths[:5])) + (", ..." if len(paths) > 5 else "")
