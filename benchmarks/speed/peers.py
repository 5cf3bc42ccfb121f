"""Two neural peers as commands, from audio files to result. Needs torch, transformers and faster-whisper.

python -m benchmarks.speed.peers wav2vec2 CORPUS DIR       aligns; writes DIR/words.ctm and DIR/heard.txt
python -m benchmarks.speed.peers convert DIR               makes the model that the next one reads
python -m benchmarks.speed.peers whisper CORPUS DIR FILE   recognises; writes FILE

Each core gets a file at a time, which is faster than giving each file all cores.
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path

import numpy as np

from asr.corpus import Utterance, read_audio, read_corpus
from asr.parallel import usable_cores

WAV2VEC2, WHISPER = "facebook/wav2vec2-base-960h", "openai/whisper-tiny"
RATE = 16000
_FRAME_SECONDS = 0.02


def ctc_path(log_probs: np.ndarray, tokens: list[int], blank: int) -> np.ndarray:
    """For each frame of (frames, symbols), its place in `tokens` on the best path, or -1 for a blank."""
    labels = np.full(2 * len(tokens) + 1, blank)
    labels[1::2] = tokens
    skips = np.where(labels[2:] != labels[:-2], 0, -np.inf)
    options = np.full((3, len(labels)), -np.inf)
    options[0, 0] = 0
    scores, moves = options[0].copy(), np.empty((len(log_probs), len(labels)), np.intp)
    for time, frame in enumerate(log_probs):
        options[0], options[1, 1:], options[2, 2:] = scores, scores[:-1], scores[:-2] + skips
        moves[time], scores = options.argmax(axis=0), options.max(axis=0) + frame[labels]
    state, states = len(labels) - 2 + scores[-2:].argmax(), np.empty(len(log_probs), np.intp)
    for time in reversed(range(len(log_probs))):
        states[time], state = state, state - moves[time, state]
    return np.where(states % 2, states // 2, -1)


def wav2vec2(corpus: str, folder: str) -> None:
    import torch
    from transformers import Wav2Vec2ForCTC, Wav2Vec2Processor

    torch.set_num_threads(1)
    model, processor = (
        Wav2Vec2ForCTC.from_pretrained(WAV2VEC2).eval(),
        Wav2Vec2Processor.from_pretrained(WAV2VEC2),
    )
    symbols = processor.tokenizer.get_vocab()

    def align(one: Utterance) -> tuple[str, str]:
        inputs = processor(_samples(one), sampling_rate=RATE, return_tensors="pt").input_values
        with torch.inference_mode():
            log_probs = model(inputs).logits[0].log_softmax(dim=1).numpy()
        words = one.text.upper().split()
        letters = "|".join(words)
        tokens = [symbols.get(letter, symbols["<unk>"]) for letter in letters]
        places = ctc_path(log_probs, tokens, symbols["<pad>"])
        owners = np.cumsum([letter == "|" for letter in letters])
        spoken = [time for time, place in enumerate(places) if place >= 0 and letters[place] != "|"]
        lines = ""
        for number, own in groupby(spoken, lambda time: owners[places[time]]):
            times = np.array(list(own)) * _FRAME_SECONDS
            lines += f"{one.id} 1 {times[0]:.2f} {np.ptp(times) + _FRAME_SECONDS:.2f} {words[number]}\n"
        return lines, f"{one.id} {processor.tokenizer.decode(log_probs.argmax(axis=1))}\n"

    with ThreadPoolExecutor(usable_cores()) as pool:
        timed, heard = zip(*pool.map(align, read_corpus(Path(corpus)).utterances), strict=True)
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "words.ctm").write_text("".join(timed))
    Path(folder, "heard.txt").write_text("".join(heard))


def convert(folder: str) -> None:
    from ctranslate2.converters import TransformersConverter

    TransformersConverter(WHISPER, copy_files=["tokenizer.json"]).convert(folder, quantization="int8")


def whisper(corpus: str, folder: str, output: str) -> None:
    """At its fastest: 8-bit weights, greedy, no time stamps, and no second try at a higher temperature."""
    # CTranslate2 would import these for its converters, which takes seconds and serves nothing here.
    sys.modules["torch"] = sys.modules["transformers"] = None
    from faster_whisper import WhisperModel

    model = WhisperModel(folder, "cpu", compute_type="int8", cpu_threads=1, num_workers=usable_cores())

    def recognise(one: Utterance) -> str:
        segments, _ = model.transcribe(
            _samples(one), "en", beam_size=1, temperature=0, without_timestamps=True
        )
        return f"{one.id} {' '.join(segment.text.strip() for segment in segments)}\n"

    with ThreadPoolExecutor(usable_cores()) as pool:
        Path(output).write_text("".join(pool.map(recognise, read_corpus(Path(corpus)).utterances)))


def _samples(one: Utterance) -> np.ndarray:
    return read_audio(one.audio, RATE, one.start, one.end)


if __name__ == "__main__":
    {"wav2vec2": wav2vec2, "convert": convert, "whisper": whisper}[sys.argv[1]](*sys.argv[2:])
