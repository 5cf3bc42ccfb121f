from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit, softmax
from scipy.stats import multivariate_normal

from asr.acoustic.shipped import english_model
from asr.bundled import DATA
from asr.cli.main import main
from asr.storage.archive import read_archive, write_archive
from asr.stress.assessor import Assessor
from asr.stress.criteria import CRITERIA
from asr.stress.detector import training as training_module
from asr.stress.detector.cues import Cues, offsets_of
from asr.stress.detector.error_model import FEATURES, train_error_model
from asr.stress.detector.examples import collect_examples
from asr.stress.detector.model import (
    FORMAT_VERSION,
    SHIPPED,
    as_detector,
    detect,
    load_detector,
    save_detector,
)
from asr.stress.detector.network import Blend, Ensemble, Schedule, fill_gradients
from asr.stress.detector.posterior import Posterior
from asr.stress.detector.prominence_model import prominence_features, train_prominence_model
from asr.stress.detector.training import Source, train_detector
from asr.stress.results import Judgement
from lexicon import InputError, load_language

ENGLISH = english_model()
RELEASED = Path(__file__).parents[2] / "released" / "version-1"
DEMO = DATA / "demo" / "test"


@pytest.fixture(scope="module")
def examples(assessor, demo):
    return collect_examples(demo, assessor.aligner, jobs=1)[0]


def test_gradients_agree_with_finite_differences():
    rng = np.random.default_rng(0)
    layers = [rng.normal(0, 0.4, shape).astype(np.float32) for shape in ((6, 6), (25, 7), (8, 2))]
    offsets, levels = offsets_of([2, 4, 3]), np.array([0, 2, 1, 2, 0, 3, 2, 1, 0])
    inputs, keep = rng.normal(size=(9, 5)).astype(np.float32), np.float32(2) * (rng.random((9, 6)) > 0.3)

    def loss(encoder, context, output):
        """In double precision, word by word, and without the shared layers."""
        embeddings, total = np.maximum(inputs @ encoder[:-1] + encoder[-1], 0) * keep, 0.0
        for own, said in zip(*(np.split(rows, offsets[1:-1]) for rows in (embeddings, levels)), strict=True):
            padded = np.pad(own, ((1, 1), (0, 0)))
            seen = np.hstack([own, padded[:-2], padded[2:], np.tile(own.mean(axis=0), (len(own), 1))])
            primary, secondary = (
                np.maximum(seen @ context[:-1] + context[-1], 0) @ output[:-1] + output[-1]
            ).T
            likelihoods = [softmax(primary) * expit(secondary) ** 0.4, expit(secondary), expit(-secondary), 1]
            total -= np.log(np.choose(said, likelihoods)).sum()
        return total

    gradients = [np.empty_like(layer) for layer in layers]
    fill_gradients(layers, inputs, offsets, levels, keep, gradients)
    exact = [layer.astype(np.float64) for layer in layers]
    for number, slope in enumerate(gradients):
        step = 1e-6 * rng.normal(size=slope.shape)
        moved = [layer + step if index == number else layer for index, layer in enumerate(exact)]
        assert loss(*moved) - loss(*exact) == pytest.approx((slope * step).sum(), rel=1e-3)


def test_the_papers_classifier_agrees_with_scipys_gaussians():
    rng = np.random.default_rng(0)
    levels = rng.integers(3, size=60_000)
    cues = Cues(
        offsets_of([4] * 15_000), rng.normal(levels[:, None], 2, (60_000, 3)), *np.zeros((2, 60_000, 0))
    )
    features = prominence_features(cues)
    own = [features[levels == level] for level in range(3)]
    joint = [
        multivariate_normal(x.mean(axis=0), np.cov(x.T)).logpdf(features[:50]) + np.log(len(x)) for x in own
    ]
    scores = train_prominence_model(cues, levels).scores(cues)[:50]
    assert scores[:, 0] == pytest.approx(joint[0] - np.logaddexp(joint[1], joint[2]), abs=0.05)
    assert scores[:, 1] == pytest.approx(joint[1] - joint[2], abs=0.05)


def test_a_words_scores_do_not_depend_on_the_other_rows(assessor, examples):
    cues = examples[0].measured.cues
    for row, together in enumerate(detect(assessor.detector.model, cues)):
        (alone,) = detect(assessor.detector.model, cues.select(np.array([row])))
        assert alone.primary == pytest.approx(together.primary, abs=1e-4)


def test_the_error_model_recovers_known_probabilities():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(3000, len(FEATURES)))
    features[:, :2] = np.column_stack([rng.normal(-1, 3, 3000), np.ones(3000)])
    words = rng.choice(["easy", "hard"], 3000).tolist()
    truth = 1 - (1 - 1 / (1 + np.exp(3 - features[:, 0]))) * np.where(np.array(words) == "hard", 0.7, 1)
    model = train_error_model(
        features, words, rng.choice(list("abcdefgh"), 3000), 1.0 * (rng.random(3000) < truth)
    )
    assert np.abs(model.probabilities(features, words) - truth).mean() < 0.03


def test_labels_decide_what_is_learned_from_a_word(examples):
    example = examples[0]
    tomato = example.measured.words[1]
    judged = [{}, {1: Judgement(0.2)}, {1: Judgement(1.0, "PNN")}]
    assert [replace(example, judgements=each).pattern(tomato) for each in judged] == ["NPS", None, "PNN"]


@pytest.mark.parametrize("paper", [False, True])
def test_a_trained_detector_hears_stress_and_survives_its_file(examples, tmp_path, paper):
    speakers = sorted({example.speaker for example in examples})
    seen, unseen = ([each for each in examples if (each.speaker in speakers[:5]) == side] for side in (0, 1))
    training = train_detector(
        [Source("demo", seen)], ENGLISH, paper=paper, schedule=Schedule(steps=60), jobs=1
    )
    assert training.sources[0].false_alarms <= 0.02 and not training.calibrated
    save_detector(training.detector, tmp_path / "own")
    loaded = Assessor(detector=tmp_path / "own")
    assert loaded.detector.acoustic_model == ENGLISH.identity
    assert loaded.detector.thresholds == training.detector.thresholds
    words = [word for each in unseen for word in loaded.judge(each.measured, "", "").words if word.detected]
    right = [word.expected[0].find("P") == word.detected.find("P") for word in words]
    assert np.mean(right) > np.mean([word.expected[0][0] == "P" for word in words]) + 0.1
    assert [word.error_probability for word in words] == pytest.approx(
        [word.mismatch_probability for word in words], abs=1e-3
    )


def test_only_moved_stress_lets_a_detector_read_the_embeddings(examples, tmp_path, monkeypatch):
    monkeypatch.setattr(training_module, "MIN_MOVED_WORDS", 5)
    schedule = Schedule(steps=5)

    def train(place):
        """With every word heard as stressed on the syllable that `place` gives."""
        heard = [
            replace(
                each,
                judgements={
                    word.index: Judgement(0.0, place(word.expected[0]))
                    for word in each.measured.words
                    if not word.reason
                },
            )
            for each in examples
        ]
        return train_detector([Source("demo", heard)], ENGLISH, schedule=schedule, jobs=1).detector

    assert isinstance(train(lambda pattern: pattern).model, Ensemble)
    detector = train(lambda pattern: pattern[::-1])
    save_detector(detector, tmp_path / "own")
    loaded, cues = as_detector(tmp_path / "own", ENGLISH), examples[0].measured.cues
    assert isinstance(loaded.model, Blend) and loaded.encoder == detector.encoder
    assert loaded.model.scores(cues) == pytest.approx(detector.model.scores(cues), abs=0.01)


def test_each_criterion_has_a_threshold_that_limits_its_false_alarms(examples):
    sources = [Source("training", examples[::2]), Source("thresholds", examples[1::2], 0, false_alarms=0.05)]
    detector = train_detector(sources, ENGLISH, paper=True, false_alarms=0.9).detector
    assert detector.thresholds["p-s-n"] > detector.thresholds["p-n"] >= detector.thresholds["a-p-n"]
    right = [
        (posteriors[word.row], word.expected)
        for each in examples[1::2]
        for posteriors in [detect(detector.model, each.measured.cues)]
        for word in each.measured.words
        if each.is_ordinary(word)
    ]
    for criterion in CRITERIA:
        found = [one.mismatch(expected, criterion) for one, expected in right]
        assert np.mean(np.array(found) > detector.thresholds[criterion]) <= 0.05


def test_a_stricter_criterion_fails_whatever_a_more_lenient_one_does(assessor):
    detector = replace(assessor.detector, thresholds={"p-s-n": 0.99, "p-n": 0.9, "a-p-n": 0.7})
    moved, exchanged = Posterior((0.8, 0.2), (0.0, 0.0)), Posterior((0.95, 0.05), (0.0, 1.0))
    assert [detector.is_sure(moved, ["NP"], each) for each in CRITERIA] == [True, True, True]
    assert [detector.is_sure(exchanged, ["SP"], each) for each in CRITERIA] == [True, True, False]
    secondary = Posterior((1.0, 0.0), (0.0, 0.95))
    assert not detector.is_sure(secondary, ["PN"], "p-s-n")


@pytest.mark.parametrize("head", ["none", "another encoder's"])
def test_without_its_encoder_the_default_detector_uses_its_plain_half(assessor, moved_speech, head):
    arrays = ENGLISH.head.encoder.arrays
    other = replace(ENGLISH.head.encoder, arrays=arrays | {"norm": arrays["norm"] * np.float32(1.001)})
    model = replace(ENGLISH, head=None if head == "none" else replace(ENGLISH.head, encoder=other))
    plain = Assessor(model, detector=replace(assessor.detector, acoustic_model=None))
    assert plain.detector.model is assessor.detector.model.plain
    assert plain.detector.thresholds == assessor.detector.encoder.thresholds_without
    words = plain.assess(moved_speech, "The banana is a record of photography.", rate=16000).words
    assert [word.detected[0] for word in words if word.detected] == ["P", "P", "P"]


def test_a_detector_of_version_2_has_one_threshold_for_every_criterion(tmp_path):
    header, arrays = read_archive(RELEASED / "network.detector", "detector", 1)
    del header["version"]
    write_archive(tmp_path / "own", "detector", 2, header | {"acoustic_model": "own"}, arrays)
    detector = load_detector(tmp_path / "own")
    assert (detector.acoustic_model, detector.thresholds) == (
        "own",
        dict.fromkeys(CRITERIA, header["threshold"]),
    )


def test_other_processes_train_the_same_detector(assessor, demo, examples, processes):
    remote, _ = collect_examples(
        replace(demo, utterances=demo.utterances[:9]), assessor.aligner, jobs=processes
    )
    here, there = (
        train_detector([Source("demo", own)], ENGLISH, schedule=Schedule(steps=5), jobs=jobs).detector
        for own, jobs in ((examples, 1), (remote + examples[9:], processes))
    )
    cues = examples[0].measured.cues
    assert np.array_equal(there.model.scores(cues), here.model.scores(cues))


def test_too_little_speech_is_refused(examples):
    with pytest.raises(InputError, match="training needs 100"):
        train_detector([Source("demo", examples[:3])], ENGLISH)


def test_the_command_trains_and_calibrates(examples, tmp_path, capsys):
    rows = [f"{each.id},{index},{'pass' if index else 'fail'}" for each in examples for index in range(3)]
    (tmp_path / "labels.csv").write_text("\n".join(["utterance,index,label", *rows]))
    call = ["train-detector", str(DEMO), "-o", str(tmp_path / "own"), "--steps", "10", "--jobs", "1"]
    assert main([*call, "--share", "1", "--share", "2"]) == 2
    assert main([*call, "--labels", str(tmp_path / "labels.csv")]) == 0
    assert "Threshold" in capsys.readouterr().out
    assert load_detector(tmp_path / "own").errors.ceiling > 0.3


@pytest.mark.parametrize("name", SHIPPED)
def test_a_damaged_detector_or_another_language_is_refused(name, tmp_path):
    header, arrays = read_archive(SHIPPED[name], "detector", FORMAT_VERSION)
    for key, array in arrays.items():
        for broken in (array[..., :0], array * np.nan):
            write_archive(tmp_path / "broken", "detector", FORMAT_VERSION, header, arrays | {key: broken})
            with pytest.raises(InputError, match="damaged"):
                load_detector(tmp_path / "broken")
    with pytest.raises(InputError, match="train-detector"):
        as_detector(name, replace(ENGLISH, language=load_language("nl")))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_detector_names_the_shipped_model_and_one_of_version_1_names_none(name):
    assert as_detector(name, ENGLISH).acoustic_model == ENGLISH.identity
    assert load_detector(SHIPPED[name]).acoustic_model == ENGLISH.identity
    own = RELEASED / ("paper.detector" if name == "paper" else "network.detector")
    assert as_detector(own, ENGLISH).acoustic_model is None


def test_a_detector_for_another_model_warns_and_works(assessor, speech, tmp_path, capsys):
    text = "The banana is a record of photography."
    save_detector(replace(assessor.detector, acoustic_model="another"), tmp_path / "own")
    with pytest.warns(UserWarning, match="another acoustic model.*train-detector"):
        other = Assessor(detector=tmp_path / "own")
    assert other.assess(speech, text, rate=16000) == assessor.assess(speech, text, rate=16000)
    audio = Path(__file__).parents[1] / "moved.opus"
    assert main(["assess", str(audio), "--text", text, "--detector", str(tmp_path / "own")]) == 0
    assert "warning: the detector" in capsys.readouterr().err


def test_the_writer_refuses_what_the_reader_would(assessor, tmp_path):
    good = assessor.detector
    for change in (
        {"thresholds": good.thresholds | {"p-n": 1.5}},
        {"thresholds": {"a-p-n": 0.5}},
        {"encoder": None},
        {"vowels": good.vowels[1:]},
        {"errors": replace(good.errors, weights=good.errors.weights[1:])},
        {"model": replace(good.model.plain, mean=good.model.plain.mean * np.nan)},
    ):
        with pytest.raises(InputError, match="not written"):
            save_detector(replace(good, **change), tmp_path / "own")
    assert not list(tmp_path.iterdir())
