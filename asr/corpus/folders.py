"""Audio files with their transcripts beside them, under the same name or in LibriSpeech's lists."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from asr.corpus.beside import DATA_SUFFIXES, TIERED_SUFFIXES, is_own_output, read_beside
from asr.corpus.names import as_id, is_audio, recording_stems, split_suffix
from asr.corpus.records import Corpus, Failure, Utterance, make_corpus
from asr.corpus.transcripts import read_texts
from lexicon.errors import InputError

# In order of preference: what people write comes before what programs do. LibriTTS has two endings.
_TRANSCRIPT_ENDINGS = (
    *(".lab", ".txt", ".textgrid", ".normalized.txt", ".original.txt"),
    *(".eaf", ".vtt", ".srt", *DATA_SUFFIXES),
)
CHAPTER_ENDING = ".trans.txt"
_NOT_TRANSCRIPTS = re.compile(r"readme|licen[cs]e|copying|speakers|chapters|books", re.IGNORECASE)
# Folders named for what they hold, and not for who speaks.
NOT_SPEAKERS = re.compile(
    r"(wav|wave|flac|mp3|audio|clip|recording|sound)s?|data|train|dev|test", re.IGNORECASE
)
_REMEDIES = {
    **dict.fromkeys(
        (".doc", ".docx", ".odt", ".rtf", ".pages", ".pdf"),
        "save it as plain text (.txt) under the same name",
    ),
    **dict.fromkeys(
        (".xls", ".xlsx", ".ods", ".csv", ".tsv"),
        "save it as .csv or .tsv with the columns speaker, start, end and text",
    ),
    **dict.fromkeys((".cha", ".trs", ".exb", ".flextext"), "import it into ELAN, and save it as .eaf"),
    **dict.fromkeys((".ass", ".ssa", ".sbv", ".sub", ".ttml"), "convert it to .srt or .vtt"),
}


def read_folder(
    folder: Path,
    names: list[str],
    prefix: str,
    encoding: str,
    only: str | None = None,
    elsewhere: Sequence[Path] = (),
) -> Corpus:
    """The audio among the `names` in one folder, or `only` that file. `prefix` starts each id.

    A recording with no transcript beside it takes one of the files `elsewhere`.
    Audio whose transcript is unreadable comes both as a failure and as an utterance without text.
    """
    transcripts = _by_stem(names)
    sources = defaultdict(list, {stem: [folder / name for name in own] for stem, own in transcripts.items()})
    distant = {path.name: path for path in reversed(elsewhere)}
    for stem, own in _by_stem(distant).items():
        sources[stem] += [distant[name] for name in own]
    unread = defaultdict(list)
    for name in names:
        if split_suffix(name)[1] in _REMEDIES:
            unread[as_id(split_suffix(name)[0])].append(folder / name)
    lists = [folder / name for name in names if name.lower().endswith(CHAPTER_ENDING)]
    chapters = {stem: text for path in lists for stem, text in read_texts(path, encoding).items()}
    recordings = [only] if only else [name for name in names if is_audio(name)]
    stems = list(map(recording_stems, recordings))
    stem_counts = Counter(stem for stem, _ in stems)
    speaker = None if NOT_SPEAKERS.fullmatch(prefix[:-1]) else prefix[:-1] or None
    is_timit = any(name.lower().endswith(".phn") for name in names)
    is_alone = not prefix and len(recordings) == 1

    items: list[Utterance | Failure] = []
    for name, (stem, full_name) in zip(recordings, stems, strict=True):
        audio = folder / name
        own_name = stem if stem_counts[stem] == 1 else full_name
        if stem in chapters:
            items.append(Utterance(own_name, audio, stem.split("-")[0], chapters[stem]))
            continue
        bare = Utterance(prefix + own_name, audio, speaker or prefix + own_name, None)
        try:
            found = _with_text(bare, sources[stem] + sources[full_name], encoding, is_timit, is_alone)
            if not found:
                _refuse_unread(unread[stem] + unread[full_name])
            items += found or [bare]
        except InputError as error:
            items += [bare, Failure(bare.id, str(error))]

    paired = set().union(*stems)
    lonely = [
        own[0]
        for stem, own in transcripts.items()
        if stem not in paired and split_suffix(own[0])[1] not in DATA_SUFFIXES
    ]
    unpaired = [prefix + as_id(name) for name in lonely if not _NOT_TRANSCRIPTS.match(name)]
    return make_corpus(items, [] if only else [*unpaired, *(chapters.keys() - paired)])


def transcript_stem(name: str) -> str | None:
    """The one of `recording_stems` that a file would be the transcript of; None if it has another ending."""
    ending = _ending(name)
    return as_id(name[: -len(ending)]) if ending else None


def _ending(name: str) -> str:
    """The longest ending that may mark a file as a transcript, in lower case; "" if it has none."""
    return max(filter(name.lower().endswith, _TRANSCRIPT_ENDINGS), key=len, default="")


def _by_stem(names: Iterable[str]) -> dict[str, list[str]]:
    """The names of the files that may be transcripts, the preferred one first."""
    candidates = defaultdict(list)
    for name in names:
        if (stem := transcript_stem(name)) is not None and not name.lower().endswith(CHAPTER_ENDING):
            candidates[stem].append(name)
    return {stem: sorted(own, key=_preference) for stem, own in candidates.items()}


def _preference(name: str) -> tuple[int, str]:
    return _TRANSCRIPT_ENDINGS.index(_ending(name)), name


def _with_text(
    bare: Utterance, candidates: list[Path], encoding: str, is_timit: bool, is_alone: bool
) -> list[Utterance] | None:
    """From the first of `candidates` that is a transcript."""
    if len(candidates) > 1 and candidates[0].suffix.lower() in TIERED_SUFFIXES:
        # Aligning into the corpus's own folder must not change what the next run reads.
        candidates = sorted(candidates, key=is_own_output)
    for path in candidates:
        if found := read_beside(bare, path, encoding, is_timit=is_timit, is_alone=is_alone):
            return found
    return None


def _refuse_unread(paths: list[Path]) -> None:
    """Name a file that looks like the transcript of a recording that has none."""
    for path in paths:
        if not is_own_output(path):
            raise InputError(f"{path}: not read as a transcript; {_REMEDIES[path.suffix.lower()]}")
