import base64
import csv
import io
import json
import re
import tomllib
from dataclasses import replace
from pathlib import Path

import pytest
import soundfile

from asr.bundled import DATA
from asr.corpus import Utterance, read_audio
from asr.corpus.learners import LeftOut
from asr.export.assessment_page import encode_takes, format_page
from asr.export.assessment_tables import (
    format_assessment,
    format_summary,
    format_summary_json,
    format_word_csv,
)
from asr.export.learner_ranking import rank_learners
from asr.stress.false_alarms import measured_false_alarms
from asr.stress.results import AssessedSyllable, AssessedWord, Assessment
from asr.stress.summary import SpeakerSummary, summarise

AUDIO = Path(__file__).parents[1] / "stress/in-place.opus"


def syllable(spelling, expected, detected, **changes):
    plain = AssessedSyllable(
        spelling, ("OW",), 0.2, 0.4, expected, detected, {}, 1.0, 0.25, 0.1, -20.0, 120.0
    )
    return replace(plain, **changes)


def assessment_of(text):
    syllables = (syllable(text, "P", "N"), syllable("b", "N", "P"))
    word = AssessedWord(
        text, ("PN",), "NP", "fail", 0.5, feedback=text, start=0.2, end=0.6, syllables=syllables
    )
    unheard = AssessedWord("again", ("NP",), None, "unscored", 0.1, "not heard")
    return Assessment(text, text, "a-p-n", 3.0, False, (word, unheard))


def test_users_text_stays_text_in_csv_and_on_the_terminal():
    first, second = csv.DictReader(io.StringIO(format_word_csv([assessment_of("=1+1")])))
    assert (first["word"], first["verdict"], second["index"], second["start"]) == ("'=1+1", "fail", "1", "")
    assert "\x1b" not in format_assessment(assessment_of("\x1b[2J"))
    assert "\x1b[1;31mfail" in format_assessment(assessment_of("a"), colour=True)


def test_the_page_holds_its_audio_and_escapes_text():
    name = '"><script>alert(1)</script>'
    utterance = Utterance(name, AUDIO, name, "", start=0.125)
    assessments = [assessment_of(name), replace(assessment_of(name), speaker="other")]
    summary = summarise(assessments, [LeftOut(name, None, name)])
    page = format_page(encode_takes(assessments, [utterance], jobs=1), summary, None)
    assert page.count("<script>") == 1 and "Most often missed" in page and "has not been measured" in page
    assert 'data-start="0.075"' in page and "--heard: 25%" in page
    audio, rate = soundfile.read(io.BytesIO(base64.b64decode(re.search('data-audio="(.*?)"', page)[1])))
    assert (len(audio), rate) == (len(read_audio(AUDIO, 16000)) - 2000, 16000)


def test_a_doubtful_word_is_unclear_and_never_passed():
    failed = assessment_of("a")
    doubtful = replace(failed, words=(replace(failed.words[0], verdict="pass", doubtful=True),))
    assert "  unclear " in format_assessment(doubtful)
    assert [each.to_json()["words"][0]["outcome"] for each in (failed, doubtful)] == ["wrong", "unclear"]
    assert format_word_csv([doubtful]).splitlines()[1].endswith(",unclear")
    summary = summarise([failed, doubtful])
    (counts,) = json.loads(format_summary_json(summary))["speakers"]
    assert [counts[key] for key in ("passed", "failed", "unclear", "unheard", "interval")] == [
        0,
        1,
        1,
        1,
        None,
    ]
    assert summary.missed[0].scored == 1


def test_the_terminal_says_how_many_missed_words_it_leaves_out():
    assert "and 2 more" in format_summary(summarise(assessment_of("a" * size) for size in range(1, 18)))


def test_a_learner_whose_words_went_unheard_does_not_just_look_good():
    speakers = [
        SpeakerSummary("a", passed=12, unscored=9, unheard=9),
        SpeakerSummary("b", passed=9, failed=9),
    ]
    ranked = [(one.counts.speaker, one.finding, one.often_unjudged) for one in rank_learners(speakers)]
    assert ranked == [("b", "some errors", False), ("a", "no errors", True)]


def test_the_pages_false_alarms_are_those_of_the_manual():
    manual = (Path(__file__).parents[2] / "docs/assessment-results.md").read_text()
    measured = tomllib.loads((DATA / "detector/false-alarms.toml").read_text())
    rows = {
        "right_words_failed": "Words that all five experts passed, and that fail",
        "precision": "Precision of `fail`",
    }
    for key, label in rows.items():
        cells = ("{} ({}-{})".format(*measured[name]["a-p-n"][key]) for name in ("default", "paper"))
        assert f"| {label} | {' | '.join(cells)} |" in manual, "update data/detector/false-alarms.toml"
    precision = measured["default"]["a-p-n"]["precision"][0]
    assert measured_false_alarms("default", "a-p-n").of_fails == pytest.approx(1 - precision / 100)
    assert measured_false_alarms("default", "p-s-n") is measured_false_alarms("own.detector", "a-p-n") is None
