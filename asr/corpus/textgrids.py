"""Praat TextGrids as transcripts: a tier for each speaker, an utterance for each labelled interval."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from asr.corpus.praat import read_textgrid
from asr.corpus.records import Turn

# Tier names that say what a tier holds, and not who speaks.
_TRANSCRIPT_TIER = re.compile(
    r"(text|transcript|transcription|utterance|utt|sentence|phrase|speech|ort|ortho|orthography|tier ?\d*)s?|"
)
_ANNOTATION_TIER = re.compile(r"(word|phone|phoneme|segment|syllable|stress|tone|note|comment|flag)s?")


def read_turns(path: Path, encoding: str) -> list[Turn]:
    """The turns of a TextGrid, tier by tier."""
    tiers = read_textgrid(path, encoding)["tiers"]
    return tier_turns((tier["name"], tier["entries"]) for tier in tiers if tier["class"] == "IntervalTier")


def tier_turns(tiers: Iterable[tuple[str, Sequence[tuple[float, float, str]]]]) -> list[Turn]:
    """The turns of named tiers of (start, end, label), tier by tier.

    Aligners' tiers (`words`, `Ann - phones`) are not speakers. Where a speaker has no other tier,
    the words tier gives one turn.
    """
    turns: list[Turn] = []
    word_tiers: list[Turn] = []
    for written, entries in tiers:
        intervals = [(start, end, " ".join(text.split())) for start, end, text in entries if text.strip()]
        if not intervals:
            continue
        name = written.strip()
        owner, _, kind = name.rpartition(" - ")
        kind = kind.lower()
        if kind in ("word", "words"):
            text = " ".join(label for _, _, label in intervals)
            start, end = (intervals[0][0], intervals[-1][1]) if owner else (0.0, None)
            word_tiers.append(Turn(owner or None, start, end, text))
        elif not _ANNOTATION_TIER.fullmatch(kind):
            speaker = (owner or None) if _TRANSCRIPT_TIER.fullmatch(kind) else name
            turns += [Turn(speaker, *interval) for interval in intervals]
    speakers = {turn.speaker for turn in turns}
    turns += [turn for turn in word_tiers if not speakers or (turn.speaker and turn.speaker not in speakers)]
    return turns
