from dataclasses import replace

import numpy as np
import soundfile

from asr.bundled import DATA
from asr.corpus import Corpus, Utterance, read_corpus
from asr.corpus.audio.speech import read_utterance
from asr.lm.kneser_ney import estimate_bigram
from asr.recognition import decode


def test_each_speaker_is_decoded_from_their_own_channel(tmp_path):
    spoken = read_corpus(DATA / "demo/test").utterances[:2]
    voices = [read_utterance(one, 16000) for one in spoken]
    stereo = np.zeros((max(map(len, voices)), 2), np.float32)
    for channel, samples in enumerate(voices):
        stereo[: len(samples), channel] = samples
        soundfile.write(tmp_path / f"{channel}.wav", stereo[:, channel], 16000)
    soundfile.write(tmp_path / "both.wav", stereo, 16000)
    apart = [Utterance(name, tmp_path / f"{name}.wav", name, None) for name in "01"]
    together = [replace(one, audio=tmp_path / "both.wav", channel=int(one.id)) for one in apart]
    bigram = estimate_bigram([one.text.lower().split() for one in spoken])
    expected, found = (
        [one.text for one in decode(Corpus(tuple(corpus)), bigram=bigram).hypotheses.values()]
        for corpus in (apart, together)
    )
    assert found == expected
    assert found[0] != found[1]
