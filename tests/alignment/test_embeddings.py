from pathlib import Path

import numpy as np
import pytest

from asr.acoustic.neural.encoder import encode
from asr.alignment import Aligner
from asr.corpus import read_audio

TEXT = "The banana is a record of photography."
SPEECH = read_audio(Path(__file__).parents[1] / "stress/in-place.opus", 16000)


class Keeping(Aligner):
    keeps_embeddings = True


def test_an_aligner_keeps_no_embeddings_unless_asked():
    assert Aligner().align(SPEECH, TEXT, rate=16000).embeddings is None


@pytest.mark.parametrize(("silent_seconds", "least"), [(0, 0.95), (50, 0.7)])
def test_each_vowel_has_the_mean_of_its_own_frames(silent_seconds, least):
    """A long recording is encoded in other windows than the reference, so it agrees less closely."""
    aligner = Keeping()
    frames = encode(aligner.model.head.encoder, SPEECH)
    alignment = aligner.align(np.pad(SPEECH, (16000 * silent_seconds, 0)), TEXT, rate=16000)
    vowels = [syllable.vowel for word in alignment.words for syllable in word.syllables]
    spans = np.array([(vowel.start, vowel.end) for vowel in vowels])
    found = alignment.embeddings.at(spans.mean(axis=1))
    rows = np.rint((spans - silent_seconds) * 50).astype(int)
    reference = np.array([frames[first:end].mean(axis=0) for first, end in rows])
    count = len(vowels)
    likeness = np.corrcoef(found - found.mean(axis=0), reference - reference.mean(axis=0))[:count, count:]
    assert likeness.argmax(axis=1).tolist() == list(range(count))
    assert np.median(likeness.diagonal()) > least
