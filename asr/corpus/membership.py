"""Tells which files belong to a corpus, so that no output replaces one or is later taken for one."""

import os
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from asr.corpus.beside import DATA_SUFFIXES, read_transcript
from asr.corpus.folders import CHAPTER_ENDING, transcript_stem
from asr.corpus.kaldi import KALDI_FILES
from asr.corpus.layouts import read_corpus
from asr.corpus.manifests import MANIFEST_SUFFIXES, USUAL_MANIFEST_STEMS, is_manifest
from asr.corpus.names import in_any_case, is_audio, recording_stems, split_suffix, walk
from asr.corpus.sphinx import SPHINX_SUFFIXES
from lexicon.errors import InputError


def named_files(path: Path, encoding: str) -> Iterator[Path]:
    """An input, and the files that it names: a corpus's recordings, a language's word lists."""
    yield path
    with suppress(InputError, OSError, ValueError):  # The command says what is wrong with its inputs.
        if path.suffix.lower() == ".toml":
            values = tomllib.loads(path.read_text("utf-8-sig")).values()
            yield from (path.parent / value for value in values if isinstance(value, str))
        elif (
            path.is_dir()
            or path.name.lower() == "wav.scp"
            or path.suffix.lower() in MANIFEST_SUFFIXES + SPHINX_SUFFIXES
        ):
            yield from {one.audio for one in read_corpus(path, encoding=encoding, need_text=False).utterances}


def is_corpus_file(output: Path, others: list[Path], encoding: str, *, is_listing: bool) -> bool:
    """Whether a corpus reader takes `output`, or would once it is written.

    A recording's transcript counts anywhere; manifests and unpaired text, in the folders among `others`.
    `is_listing` says that the new content looks like a manifest.
    """
    target = output.resolve()
    paths = {output.absolute(), target}  # A link is written through.
    folders = {folder.resolve(): names for root in others if root.is_dir() for folder, names in walk(root)}
    if output.exists():
        files = (folder / name for folder, names in folders.items() for name in names)
        paths |= {file for file in files if file.is_symlink() and file.resolve() == target}

    def is_taken(path: Path) -> bool:
        stem, suffix = split_suffix(path.name)
        beside = os.listdir(path.parent) if path.parent.is_dir() else []  # noqa: PTH208
        inside = not folders.keys().isdisjoint((path.parent.resolve() / path.name).parents)
        if path.name.lower() in KALDI_FILES:
            return (
                inside
                or "wav.scp" in map(str.lower, beside)
                or in_any_case(path.with_name("text")) in map(Path.resolve, others)
            )
        if _may_be_transcript(path, encoding):
            return _has_recording(path.name, beside) or (inside and path.exists())
        if suffix in SPHINX_SUFFIXES:
            return any(
                in_any_case(path.with_suffix(one)).exists() for one in SPHINX_SUFFIXES if one != suffix
            )
        if suffix in MANIFEST_SUFFIXES:
            return inside and (
                is_listing or stem.lower() in USUAL_MANIFEST_STEMS or is_manifest(path, encoding)
            )
        return is_audio(path.name) and (inside or path.exists())

    return any(map(is_taken, paths))


def _has_recording(transcript: str, beside: list[str]) -> bool:
    stems = {stem for name in filter(is_audio, beside) for stem in recording_stems(name)}
    return transcript_stem(transcript) in stems or (
        bool(stems) and transcript.lower().endswith(CHAPTER_ENDING)
    )


def _may_be_transcript(path: Path, encoding: str) -> bool:
    if transcript_stem(path.name) is None:
        return False
    if split_suffix(path.name)[1] not in DATA_SUFFIXES:
        return True
    with suppress(InputError):
        return read_transcript(path, path, encoding) is not None
    return False
