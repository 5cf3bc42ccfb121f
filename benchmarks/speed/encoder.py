"""The encoder beside wav2vec2, which neural aligners use, on one core. Needs torch and transformers.

python -m benchmarks.speed.encoder CORPUS
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from transformers import Wav2Vec2ForCTC

from asr.acoustic.neural.encoder import RATE, encode, shipped_encoder
from asr.corpus import read_audio, read_corpus
from benchmarks.speed.peers import WAV2VEC2

UTTERANCES = 20


def times_real_time(run: Callable[[np.ndarray], object], recordings: list[np.ndarray]) -> float:
    run(recordings[0])
    start = time.process_time()
    for samples in recordings:
        run(samples)
    return sum(map(len, recordings)) / RATE / (time.process_time() - start)


def main() -> None:
    utterances = read_corpus(Path(sys.argv[1])).utterances
    recordings = [read_audio(one.audio, RATE) for one in utterances[:: max(len(utterances) // UTTERANCES, 1)]]
    torch.set_num_threads(1)
    peer = Wav2Vec2ForCTC.from_pretrained(WAV2VEC2).eval()
    with torch.inference_mode():
        theirs = times_real_time(lambda samples: peer(torch.from_numpy(samples)[None]), recordings)
    ours = times_real_time(partial(encode, shipped_encoder()), recordings)
    print(f"times real time: ours {ours:.0f}, {WAV2VEC2} {theirs:.1f}; ratio {ours / theirs:.1f}")


if __name__ == "__main__":
    main()
