"""CMU Sphinx's databases: `NAME.fileids` lists the recordings, and `NAME.transcription` their words."""

from pathlib import Path

from asr.corpus.names import in_any_case, locate_audio, without_audio_suffix
from asr.corpus.records import Corpus, Failure, Utterance, make_corpus
from asr.corpus.transcripts import numbered_lines, sphinx_words, trn_ending
from lexicon.errors import InputError

SPHINX_SUFFIXES = (".fileids", ".transcription")


def is_sphinx_list(path: Path) -> bool:
    """Whether this is one of such a pair of files."""
    return path.suffix.lower() in SPHINX_SUFFIXES and all(one.is_file() for one in _pair(path))


def _pair(path: Path) -> list[Path]:
    return [in_any_case(path.with_suffix(suffix)) for suffix in SPHINX_SUFFIXES]


def read_sphinx(path: Path, encoding: str, *, need_audio: bool = True) -> Corpus:
    """The utterances of the pair that `path` is one of. A recording's folder is its speaker."""
    fileids, transcription = _pair(path)
    files = [(number, line.strip()) for number, line in numbered_lines(fileids, encoding)]
    lines = numbered_lines(transcription, encoding)
    if len(files) != len(lines):
        raise InputError(
            f"{transcription}: has {len(lines):,} lines and {fileids.name} has {len(files):,}; "
            "give each recording one line in both"
        )
    paths = [without_audio_suffix(written).replace("\\", "/") for _, written in files]
    bases = [name.rpartition("/")[2] for name in paths]
    ids = bases if len(set(bases)) == len(bases) else paths
    texts = _in_order(lines, paths, transcription)
    # The lists are in `etc`, beside `wav`.
    above = path.parent.resolve().parent
    folders = [folder / name for folder in (path.parent, above) for name in ("wav", "")]
    items: list[Utterance | Failure] = []
    for (number, written), name, full_name, text in zip(files, ids, paths, texts, strict=True):
        if audio := locate_audio(written, folders) if need_audio else Path(written):
            items.append(Utterance(name, audio, Path(full_name).parent.name or name, text))
        else:
            items.append(
                Failure(name, f"{fileids}:{number}: no audio file {written[:200]!r}; correct the path")
            )
    if not all(ids):
        raise InputError(f"{fileids}:{files[ids.index('')][0]}: names no recording; correct the path")
    return make_corpus(items)


def _in_order(lines: list[tuple[int, str]], paths: list[str], transcription: Path) -> list[str]:
    """The text for each of `paths`: that of its own line, or else of the line that ends with its (id)."""
    texts: list[str | None] = [None] * len(paths)
    places = {form: at for at, path in enumerate(paths) for form in _forms(path)}
    for own_place, (number, line) in enumerate(lines):
        words, name = trn_ending(line) or (line, paths[own_place])
        name = without_audio_suffix(name).replace("\\", "/").casefold()
        place = own_place if name in _forms(paths[own_place]) else places.get(name)
        if place is None or texts[place] is not None:
            raise InputError(
                f"{transcription}:{number}: the id {name[:80]!r} is repeated or not in the .fileids file; "
                "list the same recordings in both"
            )
        texts[place] = " ".join(sphinx_words(words).split())
    return [text or "" for text in texts]


def _forms(path: str) -> tuple[str, str]:
    return path.casefold(), path.rpartition("/")[2].casefold()
