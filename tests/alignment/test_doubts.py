from dataclasses import replace

import numpy as np
import pytest

from asr.acoustic import scorer
from asr.acoustic.mixtures.adaptation import ENOUGH_FRAMES
from asr.alignment import Aligner
from asr.corpus.audio.speech import as_speech


@pytest.fixture
def encoded(monkeypatch):
    """The seconds of each piece of audio that the encoder hears."""
    seconds, encode = [], scorer.encode

    def spy(encoder, samples, *others, **named):
        seconds.append(len(samples) / 16000)
        return encode(encoder, samples, *others, **named)

    monkeypatch.setattr(scorer, "encode", spy)
    return seconds


def aligned(aligner, spoken):
    return aligner.align_speaker(
        [aligner.prepare(as_speech(one.samples, 16000, 16000), one.text) for one in spoken]
    )


@pytest.fixture(scope="module")
def reader(native):
    """One long sentence, often enough for the mixtures to adapt on a sample of the copies."""
    one = max(native, key=lambda one: len(one.samples))
    return [one] * (2 * ENOUGH_FRAMES * 160 // len(one.samples) + 1)


def test_a_word_that_both_miss_is_flagged_from_an_excerpt(aligner, reader, encoded):
    words = reader[0].text.split()
    wrong = replace(reader[0], text=" ".join([*words[:5], "photography", *words[5:]]))
    found = aligned(aligner, [*reader[:3], wrong])[-1]
    assert [word.word for word in found.words if not word.heard] == ["photography"]
    assert 0 < max(encoded) < len(wrong.samples) / 16000 / 2


def test_the_head_aligns_what_the_mixtures_fit_poorly(aligner, reader, encoded):
    noise = np.random.default_rng(0).normal(0, 0.7 * reader[0].samples.std(), len(reader[0].samples))
    noisy = replace(reader[0], samples=(reader[0].samples + noise).astype(np.float32))
    assert not aligned(aligner, [*reader[:3], noisy])[-1].mismatch
    assert max(encoded) == len(noisy.samples) / 16000


def test_a_wrong_transcript_is_a_mismatch_whether_or_not_it_is_adapted_to(aligner, reader, native):
    other = next(one for one in native if one is not reader[0] and len(one.text.split()) > 10)
    wrong = replace(reader[0], text=other.text)
    found = aligned(Aligner(replace(aligner.model, head=None)), [wrong, wrong, *reader])
    assert [one.mismatch for one in found] == [True, True] + [False] * len(reader)
