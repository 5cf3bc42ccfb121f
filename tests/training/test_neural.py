"""The `neural` preset on a few minutes of synthetic speech, with a small random encoder to keep it quick."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from asr import Aligner, InputError, Recognizer, read_corpus, train
from asr.acoustic import load_model, save_model
from asr.acoustic.neural.encoder import save_encoder
from asr.acoustic.version1 import english_confidence
from asr.alignment import align_corpus
from asr.analysis.wer import word_error_rate
from asr.bundled import DATA
from asr.corpus import Corpus, read_audio
from asr.lm import estimate_bigram
from asr.lm.text import read_sentences
from asr.parallel import run_all
from asr.recognition import decode
from asr.training import PRESETS
from asr.training.calibration import Trial, fit_weights
from asr.training.head import choose_copies
from lexicon import english
from tests.engine import random_whisper


@pytest.fixture(scope="module")
def speech():
    utterances = read_corpus(DATA / "demo/train").utterances[:102]
    test = utterances[::9]
    return Corpus(tuple(one for one in utterances if one not in test)), Corpus(test)


@pytest.fixture(scope="module")
def model(speech, tmp_path_factory):
    folder = tmp_path_factory.mktemp("neural")
    random_whisper(folder, width=64, layers=0)
    preset = replace(PRESETS["neural"], leaves=150, mixtures=2, head_hours=0.15, encoder=str(folder))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("asr.training.head._EPOCHS", 4)
        save_model(train(speech[0], preset=preset).model, folder / "model")
    (folder / "model.safetensors").unlink()  # The model holds its encoder.
    return load_model(folder / "model")


@pytest.fixture(scope="module")
def bigram():
    return estimate_bigram(read_sentences(DATA / "demo/text.txt", english()))


def test_the_head_recognises_unheard_sentences_with_or_without_a_cache(model, speech, bigram, tmp_path):
    runs = [
        decode(speech[1], model, None, bigram, cache=cache).hypotheses for cache in (None, tmp_path, tmp_path)
    ]
    assert runs[0] == runs[1] == runs[2]
    texts = {one.id: one.text for one in speech[1].utterances}
    assert word_error_rate(texts, {name: one.text for name, one in runs[0].items()}).wer < 0.5


def test_a_long_recording_gives_the_words_of_its_pieces(model, speech, bigram, monkeypatch):
    recognizer = Recognizer(model, None, bigram)
    pieces = [read_audio(one.audio, 16000, one.start, one.end) for one in speech[1].utterances]
    expected = " ".join(recognizer.recognise(piece, 16000).text for piece in pieces)
    monkeypatch.setattr("asr.recognition.recognizer.LONGEST_PIECE", 1500)
    monkeypatch.setattr("asr.corpus.audio.speech.LONG_SECONDS", 10)
    whole = recognizer.recognise(np.concatenate(pieces), 16000)
    assert whole.words[-1].end > 16
    assert list(run_all(partial(recognizer.recognise, rate=16000), [np.concatenate(pieces)], 1)) == [whole]
    assert word_error_rate({"a": expected}, {"a": whole.text}).wer < 0.25


def test_the_head_aligns_only_what_the_mixtures_doubt(model, speech, monkeypatch):
    aligner, encoded = Aligner(model), []
    encode = aligner.fitter.encode
    monkeypatch.setattr(
        aligner.fitter,
        "encode",
        lambda samples, passage: encoded.append(passage.script.entries[0].word) or encode(samples, passage),
    )
    own = [replace(one, speaker="one") for one in speech[0].utterances[:17]]
    own[3] = replace(own[3], text="zebra giraffes photograph umbrellas")
    found, _ = align_corpus(Corpus(tuple(own)), aligner, jobs=1)
    assert "zebra" in encoded and len(encoded) < len(own)
    assert [one.mismatch for one in found.values()] == [number == 3 for number in range(len(own))]


def test_a_head_is_added_to_trained_mixtures_without_changing_them(model, speech, tmp_path):
    save_encoder(model.head.encoder, tmp_path / "encoder")
    preset = replace(PRESETS["neural"], head_hours=0.01, encoder=str(tmp_path / "encoder"))
    start = replace(model, head=None)
    found = train(speech[1], preset=preset, start=start).model
    assert found.head and replace(found, head=None).identity == start.identity and found.usage == start.usage


def test_training_calibrates_the_mixtures_and_the_head_apart(model):
    assert (
        len({tuple(each.word) for each in (english_confidence(), model.confidence, model.head.confidence)})
        == 3
    )


def test_calibration_recovers_a_logistic_model_and_keeps_the_prior_where_it_has_no_evidence():
    random, prior = np.random.default_rng(0), english_confidence()
    features = np.zeros((4000, len(prior.word)))
    features[:, 0], features[:, 1] = 1, random.normal(size=4000)
    said = random.random(4000) < 1 / (1 + np.exp(-features[:, :2] @ [1.0, -2.0]))
    found = fit_weights([Trial(np.zeros(len(prior.transcript)), True, features, said)], prior)
    # Wrong words count double, which halves the odds.
    np.testing.assert_allclose(found.word, [1.0 - np.log(2), -2.0, *prior.word[2:]], atol=0.2)


@pytest.mark.parametrize("seconds", [(2, 20), (500, 600)])
def test_a_head_hears_no_more_than_its_hours_of_a_large_corpus(seconds):
    lengths = np.random.default_rng(0).integers(100 * seconds[0], 100 * seconds[1], 20_000)
    frames = {str(name): int(length) for name, length in enumerate(lengths[lengths.cumsum() < 53 * 360_000])}
    clean, degraded = choose_copies(frames, 11)
    assert clean.isdisjoint(degraded)
    assert 10.5 < sum(frames[name] for name in clean | degraded) / 360_000 <= 11


@pytest.mark.parametrize(
    ("hours", "sizes"), [(0.001, [1, 1]), (2.2, [10, 10]), (2.7, [9] * 3), (11, [10] * 8)]
)
def test_a_small_corpus_is_heard_in_several_copies(hours, sizes):
    assert list(map(len, choose_copies(dict.fromkeys("abcdefghij", 35_999), hours))) == sizes


def test_a_head_needs_its_own_encoder(model, tmp_path):
    save_model(model, tmp_path / "model", with_encoder=False)
    with pytest.raises(InputError, match="encoder"):
        load_model(tmp_path / "model")
    with pytest.raises(InputError, match="--preset neural"):
        replace(PRESETS["best"], encoder="openai/whisper-base")
