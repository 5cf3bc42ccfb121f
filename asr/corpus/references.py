"""Texts and speakers by id, for scoring. No audio is needed."""

from collections.abc import Collection
from pathlib import Path

from asr.corpus import kaldi
from asr.corpus.layouts import read_layout
from asr.corpus.manifests import SPEAKER_COLUMNS, TEXT_COLUMNS, has_header, is_manifest, read_manifest
from asr.corpus.names import in_any_case, is_audio
from asr.corpus.records import Corpus
from asr.corpus.sphinx import is_sphinx_list, read_sphinx
from asr.corpus.transcripts import read_texts, read_transcript_lines
from lexicon.errors import InputError

_REFERENCE_COLUMNS = ("reference", "ref", *TEXT_COLUMNS)
# A table of results often holds the reference too, and NeMo calls that `text`.
_HYPOTHESIS_COLUMNS = ("predtext", "hypothesis", "hyp", "prediction", *TEXT_COLUMNS)


def read_references(path: Path, encoding: str = "utf-8") -> tuple[dict[str, str], dict[str, str]]:
    """The texts of a transcript file or a corpus, and the speakers that it names, both by id.

    An unreadable transcript is an error here, since leaving it out would change a score.
    """
    path = Path(path)
    if path.is_dir() and (text := in_any_case(path / "text")).is_file():
        return read_texts(text, encoding), kaldi.read_speakers(path, encoding)
    if not path.is_file() or is_audio(path.name):
        corpus = read_layout(path, encoding)
    elif is_sphinx_list(path):
        corpus = read_sphinx(path, encoding, need_audio=False)
    elif has_header(path, encoding, _REFERENCE_COLUMNS) or is_manifest(path, encoding):
        corpus = read_manifest(path, encoding, _REFERENCE_COLUMNS, need_audio=False)
    else:
        speakers = kaldi.read_speakers(path.parent, encoding) if path.name.lower() == "text" else {}
        return _read_lines(path, encoding, ()), speakers
    return _texts(corpus), {u.id: u.speaker for u in corpus.utterances if u.speaker != u.id}


def read_transcripts(path: Path, encoding: str = "utf-8", *, known: Collection[str] = ()) -> dict[str, str]:
    """Each utterance's text from `id words` lines, sclite's `words (id)` lines, a table or JSON Lines.

    An id in such lines may hold spaces if a tab ends the id on every line, or if it is among the `known` ids.
    """
    return _read_column(Path(path), encoding, _HYPOTHESIS_COLUMNS, known)


def read_speaker_list(path: Path, encoding: str = "utf-8", *, known: Collection[str] = ()) -> dict[str, str]:
    """As `read_transcripts`, for each utterance's speaker."""
    return {name: one for name, one in _read_column(path, encoding, SPEAKER_COLUMNS, known).items() if one}


def _read_column(path: Path, encoding: str, names: tuple[str, ...], known: Collection[str]) -> dict[str, str]:
    if has_header(path, encoding, names):
        return _texts(read_manifest(path, encoding, names, need_audio=False))
    return _read_lines(path, encoding, known)


def _read_lines(path: Path, encoding: str, known: Collection[str]) -> dict[str, str]:
    texts = read_transcript_lines(path, encoding, known)
    # Read as `id words` lines, a table gives ids that hold its delimiter.
    delimited = sum("," in name or ";" in name for name in texts)
    if path.suffix.lower() == ".csv" and 2 * delimited > len(texts):
        raise InputError(f"{path}:1: no header that is known; start the table with one such as: id,text")
    return texts


def _texts(corpus: Corpus) -> dict[str, str]:
    if corpus.failures:
        raise InputError(corpus.failures[0].reason)
    return {one.id: one.text for one in corpus.utterances if one.text is not None}
