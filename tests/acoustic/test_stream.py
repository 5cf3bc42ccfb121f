import numpy as np
import pytest

from asr.acoustic.scorer import Scorer
from asr.acoustic.scores import score_matrix
from asr.acoustic.shipped import english_model
from asr.acoustic.stream import ScoreReader
from asr.bundled import DATA
from asr.corpus import read_audio, read_corpus
from asr.parallel import run_all


@pytest.fixture(scope="module")
def samples():
    utterances = read_corpus(DATA / "demo/test").utterances[:15]
    joined = np.concatenate([read_audio(one.audio, 16000, one.start, one.end) for one in utterances])
    assert len(joined) > 16000 * 24
    return joined[: 16000 * 24 + 77]


def read(samples, stretches, threads):
    def work(blocks):
        reader = ScoreReader(Scorer(english_model(), for_alignment=True), english_model().head, blocks)
        return [reader.read(*stretch) for stretch in stretches], reader.samples

    return next(run_all(work, [np.array_split(samples, 1 + 5 * threads)], threads))


def test_scores_depend_neither_on_the_stretches_nor_on_the_threads(samples):
    stretches = [(0, 10), (5, 901), (736, 1), (1500, 20), (1510, 5000)]
    (whole,), length = read(samples, [(0, 5000)], 1)
    parts, same_length = read(samples, stretches, 3)
    assert length == same_length == len(samples)
    assert len(whole.points) == 2 * len(whole.embeddings) == 2400
    matrix = score_matrix(whole)
    for (first, count), part in zip(stretches, parts, strict=True):
        own = slice(first, first + count)
        assert np.array_equal(score_matrix(part), matrix[own])
        assert np.array_equal(part.background, whole.background[:, own])
        assert np.array_equal(part.posteriors, whole.posteriors[own])
        assert np.array_equal(part.embeddings, whole.embeddings[first // 2 : (first + count + 1) // 2])

    # Encoded in one call, the audio is cut elsewhere, and must still give each frame nearly the same phone.
    model = english_model()
    direct = Scorer(model, for_alignment=True).head_scores(model.head, samples)
    arrays = [name for name, value in direct._asdict().items() if isinstance(value, np.ndarray)]
    assert [name for name in arrays if getattr(whole, name).shape != getattr(direct, name).shape] == []
    gaps = [
        np.abs(np.roll(whole.posteriors, shift, axis=0) - direct.posteriors).mean() for shift in (0, -1, 1)
    ]
    assert gaps[0] < 0.8 * min(gaps[1:])
