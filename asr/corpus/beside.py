"""Reads the transcript that belongs to one recording, in any format, as that recording's utterances."""

import re
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from asr.corpus.interviews import elan
from asr.corpus.interviews.labels import is_role
from asr.corpus.interviews.subtitles import looks_like_subtitles, read_subtitles
from asr.corpus.interviews.tables import read_table
from asr.corpus.interviews.turns import MAX_INTERVIEW_BYTES, Interview, make_interview
from asr.corpus.interviews.typed import read_typed
from asr.corpus.interviews.whisper import read_whisper
from asr.corpus.records import Turn, Utterance, turn_utterances
from asr.corpus.textgrids import read_turns, tier_turns
from asr.corpus.transcripts import MAX_TRANSCRIPT_BYTES, read_plain_text
from asr.storage.folder import STATE_FOLDER, OutputFolder
from asr.storage.keys import file_state
from lexicon.errors import InputError
from lexicon.tables import name_key

TIERED_SUFFIXES = (".textgrid", ".eaf")
DATA_SUFFIXES = (".tsv", ".csv", ".json")
"""Files with these extensions are transcripts only if their content says so."""

# HTK's and Festival's label files: each line has times before its phone or word.
_TIMED_LABELS = re.compile(r"(?:(?:.*\n){0,20}#\n)?(?:[ \t]*\d[\d.]*[ \t]+\d[\d.]*[ \t]+[^\s\d].*\n){2}")


def read_beside(
    bare: Utterance, path: Path, encoding: str, *, is_timit: bool = False, is_alone: bool = True
) -> list[Utterance] | None:
    """`bare` with the text of `path`, or cut into its turns. None if the file holds other data.

    Unless the recording `is_alone` in its corpus, its id goes before a label such as "Speaker 1".
    """
    found = read_transcript(path, bare.audio, encoding)
    if found is None:
        return None
    if isinstance(found, str):
        # TIMIT starts a transcript with its first and last sample.
        return [replace(bare, text=re.sub(r"^\d+ \d+ ", "", found) if is_timit else found)]
    turns, bare = found.turns, replace(bare, transcript=path)
    if path.suffix.lower() not in TIERED_SUFFIXES:
        turns = _with_one_spelling(turns)
    if not is_alone and path.suffix.lower() != ".textgrid":
        turns = tuple(
            replace(turn, speaker=f"{bare.id}/{turn.speaker}") if is_role(turn.speaker or "") else turn
            for turn in turns
        )
    if found.exact and turns:
        return turn_utterances(bare, turns)
    is_divided = len(turns) > 1 or any(turn.speaker for turn in turns)
    return [replace(bare, text=" ".join(turn.text for turn in turns), turns=turns if is_divided else ())]


def _with_one_spelling(turns: tuple[Turn, ...]) -> tuple[Turn, ...]:
    """A name that is typed anew for each turn may vary in letter case or by a full stop. The first counts."""
    first: dict[str, str] = {}
    return tuple(
        replace(turn, speaker=first.setdefault(name_key(turn.speaker), turn.speaker))
        if turn.speaker
        else turn
        for turn in turns
    )


def read_transcript(path: Path, audio: Path, encoding: str) -> Interview | str | None:
    """A file's turns, or its text if it has only that. None if it holds other data."""
    suffix = path.suffix.lower()
    if suffix == ".textgrid":
        return make_interview(read_turns(path, encoding), path, exact=True)
    if suffix == ".eaf":
        tiers = elan.speech_tiers(elan.read_tiers(path, audio, encoding))
        return make_interview(tier_turns(tiers), path, exact=True)
    limit = MAX_INTERVIEW_BYTES if suffix in (".json", ".srt", ".vtt") else MAX_TRANSCRIPT_BYTES
    text = read_plain_text(path, encoding, limit=limit)
    if suffix == ".json":
        return read_whisper(text, path)
    if suffix in (".srt", ".vtt") or looks_like_subtitles(text):
        return read_subtitles(text, path)
    if suffix == ".lab" and _TIMED_LABELS.match(text + "\n"):
        raise InputError(f"{path}: holds timed labels, not a transcript; write only what is said")
    table = read_table(text, path)
    if table or suffix in DATA_SUFFIXES:
        return table
    return read_typed(text, path) or " ".join(text.split())


def is_own_output(path: Path) -> bool:
    """Whether this toolkit wrote the file where it lies, and nobody has edited it."""
    path = path.absolute()
    roots = (root for root in path.parents if (root / STATE_FOLDER).is_dir())
    return any(_output_folder(root, _journal_states(root)).key(path) is not None for root in roots)


def _journal_states(root: Path) -> tuple[object, ...]:
    return tuple(map(file_state, sorted((root / STATE_FOLDER).glob("*.jsonl"))))


@lru_cache(maxsize=4)
def _output_folder(root: Path, states: object) -> OutputFolder:
    """Kept while the journals' `states` last, since each of a corpus's files asks again."""
    return OutputFolder(root, overwrite=False)
