"""Assessments as self-contained HTML pages with their audio: one for a class, and one for each learner."""

import base64
import io
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import soundfile

from asr.corpus import Utterance
from asr.corpus.audio.speech import read_utterance
from asr.corpus.learners import LeftOut
from asr.export.assessment_tables import MISSED_WORDS_SHOWN
from asr.export.learner_ranking import MIN_SCORED_WORDS, RankedLearner, rank_learners
from asr.export.pages import templates
from asr.features.pitch import RATE
from asr.parallel import Jobs, run_all
from asr.stress.false_alarms import FalseAlarms
from asr.stress.results import Assessment
from asr.stress.summary import MissedWord, Summary, has_stress, headword, summarise
from lexicon.errors import InputError

MAX_PAGE_SECONDS = 8 * 3600
"""Audio takes about 25 MB of the page an hour."""


@dataclass(frozen=True)
class Take:
    """An assessment with its audio, which begins `start` seconds into its file. `mp3` is in base64."""

    assessment: Assessment
    start: float
    mp3: str


@dataclass(frozen=True)
class _LearnerSection:
    ranked: RankedLearner
    takes: list[Take]
    missed: tuple[MissedWord, ...]
    left_out: list[LeftOut]


def encode_takes(
    assessments: Sequence[Assessment], utterances: Sequence[Utterance], jobs: Jobs = None
) -> list[Take]:
    """Each assessment with the audio of the utterance that has its id."""
    if sum(assessment.duration for assessment in assessments) > MAX_PAGE_SECONDS:
        raise InputError(
            f"a page holds at most {MAX_PAGE_SECONDS // 3600} hours of audio; assess less, or write CSV"
        )
    by_id = {utterance.id: utterance for utterance in utterances}

    def take(assessment: Assessment) -> Take:
        utterance = by_id[assessment.id]
        samples = read_utterance(utterance, RATE)
        return Take(assessment, utterance.start, _encode(samples))

    return list(run_all(take, assessments, jobs))


def format_page(takes: Sequence[Take], summary: Summary, false_alarms: FalseAlarms | None) -> str:
    """The page of a whole class. With one learner in all, it is that learner's page."""
    sections = _sections(takes, summary, false_alarms)
    unowned = [item for item in summary.left_out if item.speaker is None]
    is_class = len(sections) != 1 or bool(unowned)
    return _render(sections, false_alarms, is_class=is_class, missed=summary.missed, unowned=unowned)


def learner_pages(
    takes: Sequence[Take], summary: Summary, false_alarms: FalseAlarms | None
) -> Iterator[tuple[str, str]]:
    """Each learner's name and page, which holds nothing of the others."""
    for section in _sections(takes, summary, false_alarms):
        yield section.ranked.counts.speaker, _render([section], false_alarms, is_class=False)


def _sections(
    takes: Sequence[Take], summary: Summary, false_alarms: FalseAlarms | None
) -> list[_LearnerSection]:
    own_takes, own_left_out = defaultdict(list), defaultdict(list)
    for take in takes:
        own_takes[take.assessment.speaker].append(take)
    for item in summary.left_out:
        own_left_out[item.speaker].append(item)
    sections = []
    for ranked in rank_learners(summary.speakers, false_alarms):
        name = ranked.counts.speaker
        missed = summarise(take.assessment for take in own_takes[name]).missed
        sections.append(_LearnerSection(ranked, own_takes[name], missed, own_left_out[name]))
    return sections


def _render(sections: list[_LearnerSection], false_alarms: FalseAlarms | None, **values: object) -> str:
    criteria = (take.assessment.criterion for section in sections for take in section.takes)
    return _TEMPLATES.get_template("assessment.html").render(
        learners=sections,
        false_alarms=false_alarms,
        criterion=next(criteria, None),
        missed_shown=MISSED_WORDS_SHOWN,
        min_scored=MIN_SCORED_WORDS,
        **values,
    )


def _encode(samples: np.ndarray) -> str:
    """MP3, which every browser plays, at a level that can be heard; in base64."""
    centred = samples - samples.mean()
    buffer = io.BytesIO()
    soundfile.write(buffer, centred * (0.8 / np.abs(centred).max()), RATE, format="MP3")
    return base64.b64encode(buffer.getvalue()).decode()


_TEMPLATES = templates("asr.export")
_TEMPLATES.filters.update(headword=headword, percent="{:.0%}".format)
_TEMPLATES.tests.update(stressed=has_stress)
