"""Assessments as text: JSON Lines, CSV and the terminal's view."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from asr.export.learner_ranking import RankedLearner, error_interval, rank_learners
from asr.export.tables import format_csv, format_table, percent, printable
from asr.stress.results import MONOSYLLABLE, AssessedWord, Assessment
from asr.stress.summary import Summary

MISSED_WORDS_SHOWN = 15

_COLUMNS = (
    *("word", "start", "end", "expected", "detected", "verdict", "reason", "doubtful", "score"),
    *("error_probability", "mismatch_probability", "cue", "feedback", "part_of_speech", "ambiguous"),
    "outcome",
)
_COLOURS = {"pass": "32", "fail": "1;31", "unscored": "2", "unclear": "33"}
_WIDEST_WORD = 24


def format_json_lines(assessments: Iterable[Assessment]) -> str:
    """One object a line for each utterance."""
    return "".join(json.dumps(each.to_json(), ensure_ascii=False) + "\n" for each in assessments)


def assessed_rows(assessment: Assessment) -> list[dict[str, Any]]:
    """Each word's verdict, without its syllables."""
    words = [word | {"expected": " ".join(word["expected"])} for word in assessment.to_json()["words"]]
    return [{name: word[name] for name in _COLUMNS} for word in words]


def format_word_csv(assessments: Iterable[Assessment]) -> str:
    """A row for each word; `index` counts an utterance's words from 0."""
    rows = (
        [assessment.id, assessment.speaker, index, *row.values()]
        for assessment in assessments
        for index, row in enumerate(assessed_rows(assessment))
    )
    return format_csv(("utterance", "speaker", "index", *_COLUMNS), rows)


def format_summary_json(summary: Summary) -> str:
    """The summary as one JSON object."""
    speakers = [
        asdict(speaker) | {"error_rate": speaker.error_rate, "interval": error_interval(speaker)}
        for speaker in summary.speakers
    ]
    return json.dumps(asdict(summary) | {"speakers": speakers}, ensure_ascii=False, indent=1)


def shown_verdict(word: AssessedWord) -> str:
    """The verdict, or "unclear" for a pass on the benefit of the doubt."""
    return "unclear" if word.doubtful else word.verdict


def format_assessment(assessment: Assessment, *, colour: bool = False) -> str:
    """The sentence, then a line for each word that has stress to place."""
    lines = [printable(f"{assessment.id}: {' '.join(word.word for word in assessment.words)}")]
    if assessment.mismatch:
        return f"{lines[0]}\n  The recording does not seem to say this text, so no word was scored.\n"
    words = [word for word in assessment.words if word.reason != MONOSYLLABLE]
    width = min(max((len(word.word) for word in words), default=0), _WIDEST_WORD)
    for word in words:
        verdict = f"{shown_verdict(word):8}"
        if colour:
            verdict = f"\x1b[{_COLOURS[shown_verdict(word)]}m{verdict}\x1b[0m"
        lines.append(f"  {verdict}  " + printable(f"{word.word:{width}}  {word.feedback}"))
    if not words:
        lines.append("  Every word has one syllable: there is no stress to place.")
    return "\n".join(lines) + "\n"


def format_summary(summary: Summary) -> str:
    """A table of the speakers, the highest error rate first, and one of the words most often missed."""
    header = ("Speaker", "Error rate", "95% interval", "Passed", "Failed", "Unclear", "Unscored", "Rejected")
    text = format_table(header, map(_speaker_row, rank_learners(summary.speakers)))
    missed = [
        (each.word, f"{each.failed} of {each.scored}", each.said, each.expected)
        for each in summary.missed[:MISSED_WORDS_SHOWN]
    ]
    if missed:
        text += "\n" + format_table(("Most often missed", "Failed", "Said", "It is"), missed)
    if more := len(summary.missed) - len(missed):
        text += f"and {more:,} more; --summary FILE lists them all\n"
    return text


def _speaker_row(ranked: RankedLearner) -> tuple[object, ...]:
    counts = ranked.counts
    estimate = ("-", "too few words")
    if ranked.interval:
        estimate = (percent(counts.error_rate), " to ".join(map(percent, ranked.interval)))
    rejected = f"{counts.rejected} of {counts.utterances + counts.left_out}"
    return counts.speaker, *estimate, counts.passed, counts.failed, counts.unclear, counts.unscored, rejected
