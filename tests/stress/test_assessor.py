import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

from asr.acoustic.neural import encoder
from asr.alignment import Speech
from asr.alignment.aligner import FEWEST_MIXTURE_SECONDS
from asr.cli.main import main
from asr.corpus import read_corpus
from asr.features.prosody import track_prosody
from asr.stress.assessor import Assessor
from asr.stress.tracks import track_speech
from asr.stress.variants import agrees_with_stem, neutral_variants
from lexicon import InputError, Language, Lexicon, english

TEXT = "The banana is a record of photography."
MOVED = Path(__file__).with_name("moved.opus")


def verdicts(assessment):
    return {word.word: word.verdict for word in assessment.words if word.verdict != "unscored"}


def test_stress_in_place_passes_and_moved_stress_fails(assessor, speech, moved_speech):
    right, wrong = assessor.assess(speech, TEXT, rate=16000), assessor.assess(moved_speech, TEXT, rate=16000)
    assert verdicts(right) == {"banana": "pass", "record": "pass", "photography": "pass"}
    assert verdicts(wrong) == {"banana": "fail", "record": "pass", "photography": "fail"}
    assert wrong.words[-1].feedback.startswith("You said PHO-to-gra-phy; it is pho-TO-gra-phy. ")
    assert (wrong.words[-1].score, right.words[-1].score) == (1, 4)
    assert wrong.words[-1].error_probability > 5 * right.words[-1].error_probability
    assert (right.words[0].reason, right.words[0].detected) == ("monosyllable", None)


@pytest.mark.parametrize(
    "pair",
    [("record/PN", "record/NP"), ("record{R EH1 K ER0 D}", "record{R EH0 K ER1 D}")],
)
def test_the_expected_stress_changes_the_verdict_and_nothing_that_is_heard(assessor, speech, pair):
    noun, verb = (
        assessor.assess(speech, TEXT.replace("record", marked), rate=16000).words[4] for marked in pair
    )
    assert (noun.expected, noun.verdict, verb.expected, verb.verdict) == (("PN",), "pass", ("NP",), "fail")
    heard = [
        [(each.probabilities, each.start, each.phones) for each in word.syllables] for word in (noun, verb)
    ]
    assert heard[0] == heard[1]


def test_every_syllable_may_be_full_or_reduced():
    language = english().language
    (slots,) = neutral_variants("banana", english().entries["banana"], language)
    assert [set(slot) >= {"AE", "AX"} for slot in slots] == [False, True] * 3
    with_r, without_r = neutral_variants("party", english().entries["party"], language)
    assert (("R",) in with_r, ("R",) in without_r) == (True, False)


def test_another_language_brings_its_own_rules():
    plain = {"version": 2, "code": "x", "vowels": ["a", "o", "ə"], "consonants": ["t", "n"], "schwa": "ə"}
    rules = {
        "optional_codas": ["n"],
        "full_vowels": {"e": "o"},
        "stems": {"prefixes": "ge", "suffixes": "en", "changes": "at>aat"},
    }
    without, own = Language.from_json(plain), Language.from_json(plain | rules)
    phones, start = ("t", "a1", "t", "ə", "n"), (("t",), ("a", "ə"), ("t",))
    assert neutral_variants("taten", [phones], without) == [(*start, ("a", "o", "ə"), ("n",))]
    assert neutral_variants("taten", [phones], own) == [(*start, ("o", "ə"), ("n",)), (*start, ("o", "ə"))]
    stems = Lexicon(own, {"taat": (("t", "a1", "t"),)})
    assert agrees_with_stem("getaten", ("ə", *phones), stems)
    assert not agrees_with_stem("getaten", ("ə", *phones), replace(stems, language=without))


def test_an_array_needs_its_rate(assessor, speech):
    with pytest.raises(InputError, match="needs its rate"):
        assessor.assess(speech, TEXT)


def test_paths_serve_for_dictionaries(tmp_path):
    (tmp_path / "first").write_text("banana B AE1 N AH0 N AH0\n")
    (tmp_path / "second").write_text("banana B AH0 N AH0 N AE1\n")
    assessor = Assessor(None, str(tmp_path / "first"), second_lexicon=tmp_path / "second")
    assert assessor.expected("banana")[0].patterns == ("PNN", "NNP")


def test_other_processes_give_the_same_assessments(assessor, demo, processes):
    few = replace(demo, utterances=demo.utterances[7:11])
    assessments, failures = assessor.assess_corpus(few, jobs=processes)
    assert len(assessments) == 4 and (assessments, failures) == assessor.assess_corpus(few, jobs=1)


def test_a_second_dictionary_adds_patterns_and_a_first_replaces_them(speech, moved_speech):
    other = Lexicon(english().language, {"banana": (("B", "AE1", "N", "AX", "N", "AX"),)})
    both, replaced = Assessor(second_lexicon=other), Assessor(lexicon=other)
    assert [both.assess(each, TEXT, rate=16000).words[1].verdict for each in (speech, moved_speech)] == [
        "pass",
        "pass",
    ]
    assert [replaced.assess(each, TEXT, rate=16000).words[1].verdict for each in (speech, moved_speech)] == [
        "fail",
        "pass",
    ]


def test_a_guessed_pattern_is_unscored_until_one_is_demanded(assessor, speech):
    guessed = assessor.assess(speech, TEXT.replace("banana", "bannanna"), rate=16000).words[1]
    assert (guessed.verdict, guessed.reason) == ("unscored", "guessed stress pattern")
    assert (
        assessor.assess(speech, TEXT.replace("banana", "bannanna/NPN"), rate=16000).words[1].verdict == "pass"
    )
    with pytest.raises(InputError, match="another number of syllables"):
        assessor.assess(speech, TEXT.replace("banana", "bannanna/NP"), rate=16000)


@pytest.mark.parametrize(
    ("word", "phones", "agrees"),
    [
        ("retreated", "R IH0 T R IY1 T IH0 D", True),
        ("retreated", "R IY1 T R IY0 T IH0 D", False),
        ("unclosed", "AX N K L OW1 Z D", True),
        ("flitted", "F L IH1 T IH0 D", True),
        ("vapours", "V EY1 P ER0 Z", True),
        ("pictish", "P IH1 K T IH0 SH", False),
    ],
)
def test_a_guess_is_compared_with_a_listed_stem(word, phones, agrees):
    stems = english().subset(["retreat", "close", "flit", "vapor"])
    assert agrees_with_stem(word, tuple(phones.split()), stems) == agrees


def test_a_written_word_of_several_parts_gets_its_worst_verdict(assessor, speech, moved_speech):
    text = "the-banana is a record-of-photography"
    assert verdicts(assessor.assess(speech, text, rate=16000)) == {
        "the-banana": "pass",
        "record-of-photography": "pass",
    }
    wrong = assessor.assess(moved_speech, text, rate=16000).words[-1]
    assert (wrong.verdict, wrong.expected) == ("fail", ("NPNN",))
    assert (
        assessor.assess(speech, text.replace("banana", "banana/NNPN"), rate=16000).words[0].detected == "NNPN"
    )


def test_a_word_that_was_left_out_is_not_heard(assessor, speech):
    skipped = assessor.assess(speech, TEXT.replace("record", "wonderful record"), rate=16000).words[4]
    assert (skipped.verdict, skipped.reason, skipped.start) == ("unscored", "not heard", None)


@pytest.mark.parametrize("text", ["computer", "my sister visited another village yesterday"])
def test_noise_and_the_wrong_text_never_pass(assessor, speech, text):
    rng = np.random.default_rng(0)
    hum = np.sin(np.arange(24000) / 20) + 0.01 * rng.normal(size=24000)
    for samples in (speech, 0.1 * rng.normal(size=32000), 1e-4 * rng.normal(size=16000), 0.3 * hum):
        words = assessor.assess(samples, text, rate=16000).words
        assert all(word.verdict == "unscored" and 0 <= word.error_probability <= 1 for word in words)
    with pytest.raises(InputError, match="silen"):
        assessor.assess(np.zeros(16000), text, rate=16000)


def test_level_rate_band_and_a_late_start_keep_the_verdicts(assessor, moved_speech):
    plain = verdicts(assessor.assess(moved_speech, TEXT, rate=16000))
    late = np.concatenate([np.zeros(50 * 16000), moved_speech])
    takes = [(moved_speech / 100 + 0.1, 16000), (late, 16000)]
    takes += [(soxr.resample(moved_speech, 16000, rate), rate) for rate in (8000, 44100)]
    assert [verdicts(assessor.assess(samples, TEXT, rate=rate)) for samples, rate in takes] == [plain] * 4


def test_the_audio_is_encoded_once_and_the_embeddings_count(assessor, speech, monkeypatch):
    calls, encode_window = [], encoder.encode_window
    monkeypatch.setattr(encoder, "encode_window", lambda *given: calls.append(1) or encode_window(*given))
    banana = assessor.assess(speech, TEXT, rate=16000).words[1]
    assert len(calls) == 1
    plain = replace(assessor.detector, model=assessor.detector.model.plain, encoder=None)
    assert Assessor(detector=plain).assess(speech, TEXT, rate=16000).words[1].syllables != banana.syllables


def test_a_speakers_other_recordings_do_not_change_a_verdict(assessor, demo):
    """There is enough of this speaker for `align` to use the mixtures."""
    together = tuple(replace(one, speaker="one") for one in demo.utterances[:20])
    assessments, _ = assessor.assess_corpus(replace(demo, utterances=together), jobs=1)
    assert sum(each.duration for each in assessments) > FEWEST_MIXTURE_SECONDS
    assert assessor.assess_corpus(replace(demo, utterances=together[:1]), jobs=1)[0][0] in assessments


def test_a_long_recordings_tracks_equal_those_of_the_whole(speech):
    samples = np.resize(speech, 92 * 16000 + 77)
    whole, pieces = track_prosody(samples), track_speech(Speech(16000, samples))
    assert np.allclose(pieces.bands, whole.bands, atol=1e-3)
    assert np.isclose(pieces.pitch, whole.pitch, rtol=1e-3).mean() > 0.995


def test_a_segment_is_measured_in_its_own_stretch_of_the_file(assessor, moved_speech, tmp_path):
    soundfile.write(tmp_path / "long.wav", np.concatenate([np.zeros(48000), moved_speech]), 16000, "FLOAT")
    (tmp_path / "list.csv").write_text(f"audio,text,start\nlong.wav,{TEXT},3\n")
    (segment,), _ = assessor.assess_corpus(read_corpus(tmp_path / "list.csv"), jobs=1)
    part, whole = segment.words[1], assessor.assess(moved_speech, TEXT, rate=16000).words[1]
    assert (part.start - 3, part.mismatch_probability) == pytest.approx(
        (whole.start, whole.mismatch_probability)
    )


def test_threads_share_an_assessor(assessor, speech, moved_speech):
    takes = [speech, moved_speech] * 4
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda samples: assessor.assess(samples, TEXT, rate=16000), takes))
    assert together == [assessor.assess(samples, TEXT, rate=16000) for samples in takes]


def test_what_a_text_expects(assessor):
    hotel, record, year, noise = assessor.expected("Hotel, record/NP 1907 [cough]")
    assert (hotel.patterns, hotel.spelling, hotel.guessed) == (("NP",), ("Ho", "tel"), False)
    assert (record.patterns, year.spelling, noise.patterns) == (("NP",), ("nine", "teen"), ())


@pytest.mark.parametrize(("detector", "most"), [("default", 0.06), ("paper", 0.12)])
def test_native_speech_seldom_fails(sample, detector, most):
    assessments, failures = Assessor(detector=detector).assess_corpus(read_corpus(sample / "native"), jobs=1)
    found = [word.verdict for each in assessments for word in each.words]
    assert not failures and found.count("pass") > 120
    assert found.count("fail") < most * found.count("pass")


def test_the_command_prints_the_interfaces_json(capsys):
    assert main(["assess", str(MOVED), "--text", f"{TEXT} [noise]", "--criterion", "P-N", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["id"], result["criterion"]) == ("moved", "p-n")
    assert [word["word"] for word in result["words"]] == [*TEXT[:-1].split(), "[noise]"]
    assert all(0 <= word["error_probability"] <= 1 for word in result["words"])
    banana = result["words"][1]
    assert (banana["expected"], banana["detected"], banana["verdict"]) == (["NPN"], "PNN", "fail")
    assert [sum(each["probabilities"].values()) for each in banana["syllables"]] == pytest.approx(
        [1] * 3, abs=1e-4
    )


@pytest.mark.parametrize(
    "options",
    [
        ["--criterion", "loose"],
        ["--detector", "none"],
        ["--json", "--format", "csv"],
        ["-o", MOVED],
        ["--text", "?"],
    ],
)
def test_a_wrong_call_is_refused(options, capsys):
    assert main(["assess", str(MOVED), "--text", TEXT, *map(str, options)]) == 2
    assert capsys.readouterr().out == ""


def test_a_folder_gets_a_summary_and_survives_a_bad_file(tmp_path, capsys):
    folder = tmp_path / "class"
    for name, source in {"ann/a": "moved", "ann/b": "in-place", "bo/c": "in-place", "bo/empty": None}.items():
        path = folder / f"{name}.opus"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(MOVED.with_stem(source).read_bytes() if source else b"")
        path.with_suffix(".lab").write_text(TEXT)
    assert main(["assess", str(folder), "--summary", str(tmp_path / "summary.json")]) == 1
    out, err = capsys.readouterr()
    assert "Most often missed" in out and "bo/empty" in err
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert [(each["speaker"], each["passed"], each["failed"]) for each in summary["speakers"]] == [
        ("ann", 4, 2),
        ("bo", 3, 0),
    ]
    assert summary["missed"][0] == {
        "word": "banana",
        "failed": 1,
        "scored": 3,
        "said": "BA-na-na",
        "expected": "ba-NA-na",
    }

    (tmp_path / "labels.csv").write_text(
        "utterance,word,label\na,banana,fail\nb,banana,pass\nc,record,fail\n"
    )
    assert main(["evaluate", str(tmp_path / "labels.csv"), str(folder), "--json"]) == 0
    counts = json.loads(capsys.readouterr().out)["detected"]["verdicts"]["counts"]
    assert list(counts.values()) == [1, 0, 1, 1]
