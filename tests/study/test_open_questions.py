import csv
import json

import numpy as np
import pytest

from asr.alignment import Aligner
from asr.analysis.intervals import Difference
from asr.corpus import Corpus, Utterance, read_corpus
from asr.parallel import no_progress
from asr.study import load_recipe, run_study
from asr.study.evidence import fit_evidence
from asr.study.sections.evidence import answer_in_words
from asr.study.stress_pairs import choose_patterns, have_rarer_pattern, read_pairs
from asr.study.vowel_tokens import measure_readings, measure_transcripts
from lexicon import InputError, english, read_lexicon

HEADER = "utterance,index,word,pattern\n"


@pytest.fixture(scope="module")
def questions(tiny, moved):
    lexicon, labels, _ = moved
    sections = {
        "evidence": {"alternatives": 4, "pairs": tiny / "test", "labels": labels},
        "vowels": {"min_tokens": 3},
    }
    changes = {"conditions": ["stress1"], "mixtures": [2], "swap": False, "tune": False, "lexicon": lexicon}
    recipe = load_recipe(
        tiny / "recipe.toml", {**changes, "development": tiny / "development", "sections": sections}
    )
    run_study(recipe, tiny / "questions")
    return tiny / "questions"


def results_of(folder):
    return json.loads((folder / "results.json").read_text())


def test_without_evidence_the_error_rate_is_the_decoders(questions):
    results = results_of(questions)
    rates = {name: rate["value"] for name, rate in results["sections"]["evidence"]["rates"].items()}
    assert rates["plain"] == pytest.approx(results["results"][0]["wer"])
    assert rates["oracle"] < rates["plain"]
    assert rates["oracle"] <= min(rates["stress"], rates["blind"])
    assert results["results"][0]["lm_weight"] == 2  # not tuned


def test_the_spoken_pattern_is_chosen(questions, moved):
    pairs = results_of(questions)["sections"]["evidence"]["pairs"]
    assert (pairs["tokens"], pairs["training_speakers"]) == (moved[2], 0)
    assert pairs["accuracies"]["models"]["value"] > 0.75


def test_wrong_labels_are_scored_as_wrong(questions, moved, tiny, tmp_path):
    lexicon = read_lexicon(moved[0], english().language)
    aligner = Aligner(questions / "models" / "stress1-2.model", lexicon)
    corpus = read_corpus(tiny / "test")
    reversed_labels = moved[1].read_text().translate(str.maketrans("PN", "NP"))
    (tmp_path / "reversed.csv").write_text(reversed_labels)
    model = fit_evidence(
        [one for own in measure_transcripts(corpus.utterances, aligner).values() for one in own]
    )
    pairs = read_pairs(tmp_path / "reversed.csv", corpus, lexicon)
    assert choose_patterns(pairs, aligner, model, 1, no_progress)["accuracies"]["models"]["value"] < 0.25


def test_a_forced_reading_measures_what_the_aligner_does(questions, tiny):
    aligner = Aligner(questions / "models" / "stress1-2.model")
    utterances = read_corpus(tiny / "test").utterances
    texts = {one: [one.text, "the tomato", "", "the tomato " * 200] for one in utterances}
    readings = measure_readings(texts, aligner)
    aligned = measure_transcripts(utterances, aligner)
    aligned = {name: [one._replace(formants=()) for one in vowels] for name, vowels in aligned.items()}
    assert np.mean([readings[name][0].vowels == vowels for name, vowels in aligned.items()]) > 0.5
    for spoken, other, empty, too_long in readings.values():
        assert spoken.fit > other.fit
        assert empty is None and too_long is None
    labels = [token[:4] for token in next(iter(readings.values()))[1].vowels]
    assert [label[1:] for label in labels[1:]] == [
        ("N", "first", False),
        ("P", "middle", False),
        ("S", "last", True),
    ]
    assert labels[0][1:3] == ("F", "only")


def test_the_report_and_table_hold_the_vowel_effects(questions):
    findings = results_of(questions)["sections"]["vowels"]
    with (questions / "vowel-effects.csv").open(encoding="utf-8-sig") as file:
        table = {(row["vowel"], row["cue"]): float(row["d"]) for row in csv.DictReader(file)}
    pooled = next(row for row in findings["rows"] if row["vowel"] == "All")
    assert table["All", "intensity"] == pytest.approx(pooled["effects"]["intensity"]["d"], abs=1e-3)
    assert table["All", "intensity"] > 0
    assert {("All", "F1"), ("All", "distance")} <= table.keys()
    assert "first two formants" in (questions / "report.html").read_text()
    assert findings["answer"] in (questions / "report.html").read_text()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"development": []}, "add --development"),
        ({"sections": {"evidence": {"alternatives": 1}}}, "between 2 and"),
        ({"sections": {"evidence": {"labels": "labels.csv"}}}, "or neither"),
        ({"sections": {"vowels": {"min_tokens": 1}}}, "at least 2"),
    ],
)
def test_a_recipe_that_cannot_work_is_refused_before_training(changes, message, tmp_path):
    with pytest.raises(InputError, match=message):
        run_study(load_recipe("evidence", {"development": "dev", **changes}), tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("utterance,word,pattern\na,record,PN", "no column index"),
        (HEADER + "b,1,record,PN", ":2: the corpus has no utterance"),
        (HEADER + "a,2,record,PN", ":2: word 2 of a is not"),
        (HEADER + "a,2,player,PN", ":2: .* in two ways"),
        (HEADER + "a,1,record,noun", ":2: .* write one of NP, PN"),
    ],
)
def test_a_wrong_label_is_refused_with_its_line(text, message, tmp_path):
    (tmp_path / "labels.csv").write_text(text)
    corpus = Corpus((Utterance("a", tmp_path / "a.wav", "ann", "The record player."),))
    with pytest.raises(InputError, match=message):
        read_pairs(tmp_path / "labels.csv", corpus, english())


def test_the_baseline_chooses_one_pattern_a_word_even_in_a_tie():
    labels = [("record", 1), ("record", 0), ("record", 0), ("permit", 0), ("permit", 1)]
    assert have_rarer_pattern(labels).tolist() == [1, 0, 0, 0, 1]


def test_the_answer_claims_only_what_is_significant():
    gain, nothing = (
        Difference(-0.01, (-0.015, -0.005), 0.001, True),
        Difference(-0.001, (-0.01, 0.01), 0.9, False),
    )
    assert answer_in_words(0, nothing, nothing).startswith("No")
    assert "no significant difference" in answer_in_words(1, nothing, gain)
    assert "by 1.0 points" in answer_in_words(1, gain, gain)
    assert "not clearly" in answer_in_words(1, gain, nothing)
    assert "not clearly" not in answer_in_words(1, gain, gain)
