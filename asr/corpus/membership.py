"""Tells which files belong to a corpus, so that no output replaces one or is later taken for one."""

import os
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from asr.corpus.beside import DATA_SUFFIXES, read_transcript
from asr.corpus.folders import CHAPTER_ENDING, transcript_ending
from asr.corpus.kaldi import KALDI_FILES
from asr.corpus.layouts import read_corpus
from asr.corpus.manifests import MANIFEST_SUFFIXES, USUAL_MANIFEST_STEMS, is_manifest
from asr.corpus.names import as_id, in_any_case, is_audio, split_suffix, walk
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
    names = {output.absolute(), output.resolve()}  # A link is written through.
    folders = {folder.resolve(): found for root in others if root.is_dir() for folder, found in walk(root)}
    links = (folder / name for folder, found in folders.items() for name in found if output.exists())
    names |= {link for link in links if link.is_symlink() and link.resolve() == output.resolve()}
    for path in names:
        stem, suffix = split_suffix(path.name)
        beside = os.listdir(path.parent) if path.parent.is_dir() else []  # noqa: PTH208
        inside = not folders.keys().isdisjoint((path.parent.resolve() / path.name).parents)
        if path.name.lower() in KALDI_FILES:
            found = (
                inside
                or "wav.scp" in map(str.lower, beside)
                or in_any_case(path.with_name("text")) in map(Path.resolve, others)
            )
        elif (ending := transcript_ending(path.name)) and (
            suffix not in DATA_SUFFIXES or _is_interview(path, encoding)
        ):
            recordings = list(filter(is_audio, beside))
            stems = {as_id(form) for name in recordings for form in (name, split_suffix(name)[0])}
            is_chapter = bool(recordings) and path.name.lower().endswith(CHAPTER_ENDING)
            found = as_id(path.name[: -len(ending)]) in stems or is_chapter or (inside and path.exists())
        elif suffix in SPHINX_SUFFIXES:
            found = any(
                in_any_case(path.with_suffix(one)).exists() for one in SPHINX_SUFFIXES if one != suffix
            )
        elif suffix in MANIFEST_SUFFIXES:
            usual = stem.lower() in USUAL_MANIFEST_STEMS
            found = inside and (is_listing or usual or is_manifest(path, encoding))
        else:
            found = is_audio(path.name) and (inside or path.exists())
        if found:
            return True
    return False


def _is_interview(path: Path, encoding: str) -> bool:
    with suppress(InputError):
        return read_transcript(path, path, encoding) is not None
    return False
