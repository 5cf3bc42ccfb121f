"""The `neural` recipe and its sections, with a small random encoder to keep it quick."""

import html
import json
import shutil
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest

from asr.acoustic.neural.encoder import encode
from asr.corpus import Corpus, Utterance, read_corpus
from asr.study import load_recipe, run_study
from asr.study.sections import pairs, reading, word_kinds
from asr.study.sections.pairs import find_twins, share_right
from asr.study.stress_pairs import read_pairs
from lexicon import Condition, InputError, english, make_condition, read_lexicon
from tests.engine import random_whisper


@pytest.fixture(scope="module")
def neural(tiny, moved, tmp_path_factory):
    """The output of a study that was interrupted in its second head, and how often training encoded."""
    folder = tmp_path_factory.mktemp("neural")
    random_whisper(folder, width=64, layers=0)
    training = {"leaves": 160, "learned_dimensions": 0, "speaker_adaptive": False, "head_hours": 0.08}
    recipe = load_recipe(
        "neural",
        {
            "train": tiny / "train",
            "test": tiny / "test",
            "lexicon": moved[0],
            "protocol": "closed",
            "conditions": ["stress0", "stress1", "placebo"],
            "seeds": [1],
            "mixtures": [1],
            "training": training | {"encoder": str(folder)},
            "sections": {"pairs": {"corpus": tiny / "test", "labels": moved[1]}},
        },
    )
    encoded, stages = [], []

    def interrupt(stage, done, total):
        if stage == "stress1: training" and done == total - 2:
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("asr.training.head.encode", lambda *given: encoded.append(1) or encode(*given))
        with pytest.raises(KeyboardInterrupt):
            run_study(recipe, folder / "out", jobs=1, progress=interrupt)
        run_study(recipe, folder / "out", jobs=1, progress=lambda *step: stages.append(step))
    return folder / "out", len(encoded), stages


@pytest.fixture(scope="module")
def results(neural):
    return json.loads((neural[0] / "results.json").read_text())


def test_the_recipe_has_the_papers_conditions_and_three_placebos():
    recipe = load_recipe("neural")
    assert (recipe.conditions, recipe.seeds) == (("stress0", "stress1", "stress2", "placebo"), (1, 2, 3))
    assert recipe.swap and recipe.training_preset().head_hours and recipe.training_preset().separate_roots


def test_all_conditions_share_one_encoding_and_a_kill_loses_only_its_stage(neural, tiny):
    _, encoded, stages = neural
    assert 0 < encoded <= 2 * len(read_corpus(tiny / "train").utterances)
    assert not any(stage.startswith("stress0") for stage, _, _ in stages)
    assert max(total - done for stage, done, total in stages if stage == "stress1: training") == 4


def test_a_kind_with_few_tokens_is_counted_and_not_compared(results):
    found = results["sections"]["word_kinds"]
    assert sum(found["tokens"].values()) + found["unknown_tokens"] == results["results"][0]["words"]
    assert max(found["tokens"].values()) < 30
    assert not (found["baseline"] or found["splits"] or found["swaps"])


def test_the_head_chooses_the_spoken_pattern_and_the_report_has_every_answer(neural, results, moved):
    patterns = results["sections"]["pairs"]["patterns"]
    assert patterns["tokens"] == moved[2]
    assert patterns["accuracies"]["stress1"]["value"] > 0.6
    report = html.unescape((neural[0] / "report.html").read_text())
    for name in ("word_kinds", "pairs", "reading"):
        assert report.count(results["sections"][name]["answer"]) == 3


def test_mixtures_read_stress_and_the_kinds_add_up_to_the_swap_penalty(tiny, finished, tmp_path):
    lexicon = read_lexicon(tiny / "lexicon.txt", english().language)
    shutil.copytree(finished, tmp_path / "out")
    changes = {"test": tiny / "train", "sections": {"reading": {}, "word_kinds": {}}}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reading, "MIN_TOKENS", 2)
        patch.setattr(word_kinds, "MIN_TOKENS", 1)
        results = run_study(load_recipe(tiny / "recipe.toml", changes), tmp_path / "out", warn=print).results
    (row,) = results["sections"]["reading"]["rows"]
    assert row["unmatched"]["interval"][0] > 0.6
    kinds = results["sections"]["word_kinds"]
    normal, swapped = (one["substitutions"] + one["deletions"] for one in results["results"][-2:])
    assert sum(one["difference"] * kinds["tokens"][one["kind"]] for one in kinds["swaps"]) == pytest.approx(
        swapped - normal
    )
    words = [word for one in read_corpus(tiny / "train").utterances for word in one.text.split()]
    assert kinds["tokens"]["function words"] == sum(word in lexicon.language.function_words for word in words)


@pytest.mark.parametrize("seed", range(3))
def test_the_matched_auc_is_that_of_counting_every_pair(seed):
    random = np.random.default_rng(seed)
    scores, marks, groups = (
        random.integers(4, size=60),
        random.integers(-1, 2, 60),
        random.choice([*"abcdefgh"], 60),
    )
    drawn, wins, total = random.integers(60, size=60), 0, 0
    for one, other in product(drawn, drawn):
        if (marks[one], marks[other]) == (1, 0) and groups[one] == groups[other]:
            weight = 1 / np.sum((groups[drawn] == groups[one]) & (marks[drawn] >= 0))
            wins += weight * (1 + np.sign(scores[one] - scores[other])) / 2
            total += weight
    assert reading.matched_auc(scores, marks, groups)(drawn) == pytest.approx(wins / total)


def test_a_score_that_knows_only_the_neighbours_is_at_chance():
    groups, marks = [*"aaaabbbbc"], np.array([1, 1, 1, 0, 1, 0, 0, 0, 1])
    scores, everything = np.array([2.0] * 4 + [1.0] * 4 + [3.0]), np.arange(9)
    assert reading.matched_auc(scores, marks, groups)(everything) == 0.5
    assert reading.matched_auc(scores, marks, ["any"] * 9)(everything) > 0.7
    assert reading.matched_tokens(marks, groups) == 8


def test_kinds_and_confusions_with_a_bigram_in_capitals():
    words = ("THE", "CAT", "INSIGHT", "INCITE", "ZZYZZY")
    said = {"a": ["the", "insight", "cat", "insight", "insight"]}
    heard = {"stress0": "the incite cat incite cat", "stress1": "the insight cat incite insight"}
    study = SimpleNamespace(
        data=SimpleNamespace(lexicon=english()),
        language_model=SimpleNamespace(bigram=SimpleNamespace(words=words)),
        function_words=("the",),
        systems={"stress1": SimpleNamespace(condition=Condition("stress1"))},
        sizes=[1],
        recipe=SimpleNamespace(swap=False),
        cell=lambda name, size, swapped: SimpleNamespace(hypotheses={"a": heard[name]}),
    )
    assert word_kinds._kinds(study) == {"the": 0, "cat": 1, "insight": 2, "incite": 3}
    found = pairs._confusions(study, "stress1", said)
    assert [found[key] for key in ("pairs", "tokens", "unmarked", "marked")] == [1, 3, 2, 1]
    assert "2 times without marks, and 1 time with" in pairs.answer_in_words(found, 5)


def test_twins_differ_in_their_marks_alone():
    lexicon = english().subset(["insight", "incite", "sight", "site", "him", "hymn", "import"])
    assert find_twins(lexicon, Condition("stress1")) == {"insight": {"incite"}, "incite": {"insight"}}
    assert find_twins(lexicon, make_condition("stress2", lexicon))["him"] == {"hymn"}


def test_a_model_that_cannot_tell_two_patterns_apart_gets_half(tmp_path):
    (tmp_path / "labels.csv").write_text("utterance,index,word,pattern\na,2,import,NP\n")
    corpus = Corpus((Utterance("a", tmp_path / "a.wav", "ann", "In 1963 import it."),))
    (token,) = read_pairs(tmp_path / "labels.csv", corpus, english())
    assert token.position == 4 and token.words[4] == "import"
    shares = [
        share_right(token, phones.split(), english(), Condition(name))
        for name, phones in (
            ("stress0", "IH M P AO R T"),
            ("stress1", "IH0 M P AO1 R T"),
            ("stress1", "IH1 M P AO0 R T"),
        )
    ]
    assert shares == [0.5, 1, 0]


def test_the_answers_claim_only_what_is_significant():
    high, unclear = {"value": 0.8, "interval": (0.7, 0.9)}, {"value": 0.6, "interval": (0.45, 0.7)}
    assert "not clearly better than guessing" in reading.answer_in_words(unclear, high)
    assert ", clearly more than the 60 " in reading.answer_in_words(
        high, {"value": 0.2, "interval": (0.1, 0.3)}
    )
    assert "not clearly more" in reading.answer_in_words(high, {"value": 0.1, "interval": (-0.1, 0.3)})
    row = {"condition": "stress1", "kind": "function words", "difference": -0.02, "significant": False}
    assert "no significant difference" in word_kinds.answer_in_words([row])
    placebo = row | {"condition": "placebo", "significant": True}
    assert word_kinds.answer_in_words([row, placebo]).startswith("Stress marks make no")
    assert "2.0 fewer in 100 function words" in word_kinds.answer_in_words([row | {"significant": True}])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"conditions": ["stress1", "placebo"]}, "needs the condition stress0"),
        ({"sections": {"pairs": {"labels": "labels.csv"}}}, "or neither"),
    ],
)
def test_a_recipe_that_cannot_work_is_refused_before_training(changes, message, tmp_path):
    with pytest.raises(InputError, match=message):
        run_study(load_recipe("neural", changes), tmp_path)
