"""Each feature through each interface that it has, on one utterance and on the whole test corpus."""

import socket
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import requests

from asr.acoustic.neural.encoder import RATE, encode, shipped_encoder
from asr.acoustic.shipped import english_model
from asr.alignment import Aligner, align_corpus
from asr.analysis.contexts import context_bias
from asr.analysis.wer import word_error_rate
from asr.corpus import Corpus, read_audio, read_corpus
from asr.features.shards import extract_features
from asr.lm.arpa import ENGLISH_BIGRAM, read_arpa
from asr.recognition import Recognizer, decode
from asr.stress.assessor import Assessor
from asr.study import load_recipe, run_study
from asr.training import train
from benchmarks.speed.timing import COMMAND, Task, header, row, timed
from lexicon import Condition, apply_condition, english, spoken_words

_REPEATS = 9


def first_runs(task: Task) -> None:
    """With an empty cache folder, and then again. `decode` also compiles the shipped bigram."""
    small = task.small()
    header("Command", "The first run ever", "The next")
    for command in (("align", small), ("assess", small), ("decode", small), ("demo",)):
        caches = dict.fromkeys(("NUMBA_CACHE_DIR", "XDG_CACHE_HOME"), str(task.fresh("empty")))
        timings = [
            timed(COMMAND, *command, "-o", task.fresh("output") / "result", **caches) for _ in range(2)
        ]
        row(f"`{command[0]}`", *timings)


def every_interface(task: Task) -> None:
    folder = task.small()
    small, large = read_corpus(folder), read_corpus(task.test)
    first = small.utterances[0]
    audio = first.audio
    words = {folder: task.work / "small.txt", task.test: task.work / "large.txt"}
    commands = {
        "train": lambda corpus: ("train", corpus, "-o", task.work / "small.model"),
        "decode": lambda corpus: ("decode", corpus, "-o", words[corpus]),
        "wer": lambda corpus: ("wer", corpus, words[corpus]),
        "contexts": lambda corpus: ("contexts", corpus),
        "align": lambda corpus: ("align", corpus, "-o", task.fresh("aligned")),
        "assess": lambda corpus: ("assess", corpus, "--json"),
    }
    header("Command", "One utterance", "The corpus")
    for name, arguments in commands.items():
        timed(COMMAND, *arguments(folder))
        row(f"`{name}`", timed(COMMAND, *arguments(folder)), timed(COMMAND, *arguments(task.test)))

    model, aligner, assessor = english_model(), Aligner(), Assessor()
    bigram = read_arpa(ENGLISH_BIGRAM)
    recognizer = Recognizer(model, english(), bigram)
    calls = {
        "features": _both(
            lambda corpus: extract_features(corpus, model.front_end, task.fresh("cache")), small, large
        ),
        "encoder": _both(_encode, small, large),
        "train": _both(lambda corpus: train(corpus, english()), small, large),
        "decode": (
            partial(recognizer.recognise, audio),
            partial(decode, large, model, english(), bigram),
        ),
        "wer": _both(_wer, small, large),
        "contexts": _both(_contexts, small, large),
        "align": (partial(aligner.align, audio, first.text), partial(align_corpus, large, aligner)),
        "assess": (partial(assessor.assess, audio, first.text), partial(assessor.assess_corpus, large)),
    }
    print()
    header("Warm call", "Python, one utterance", "HTTP, one utterance", "Python, the corpus")
    with _server() as url:
        for name, (on_one, on_all) in calls.items():
            post = partial(_post, f"{url}/api/{name}", audio, first.text)
            over_http = f"{1000 * _median(post):.0f} ms" if name in ("align", "assess") else ""
            row(name, f"{1000 * _median(on_one):.0f} ms", over_http, f"{_median(on_all, 1):.2f} s")
    row(
        "demo study",
        "",
        "",
        f"{_median(lambda: run_study(load_recipe('demo'), task.fresh('demo')), 1):.2f} s",
    )


def _both(call: Callable[[Corpus], object], *corpora: Corpus) -> tuple[Callable[[], object], ...]:
    return tuple(partial(call, corpus) for corpus in corpora)


def _encode(corpus: Corpus) -> None:
    for one in corpus.utterances:
        encode(shipped_encoder(), read_audio(one.audio, RATE, one.start, one.end))


def _wer(corpus: Corpus) -> object:
    references = {one.id: one.text for one in corpus.utterances}
    return word_error_rate(references, {name: text.partition(" ")[2] for name, text in references.items()})


def _contexts(corpus: Corpus) -> object:
    sentences = [spoken_words(one.text, english()) for one in corpus.utterances]
    return context_bias(sentences, None, apply_condition(english(), Condition("stress1")))


def _median(call: Callable[[], object], repeats: int = _REPEATS) -> float:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
        if sum(seconds) > 3:
            break
    return statistics.median(seconds)


def _post(url: str, audio: Path, text: str) -> None:
    requests.post(
        url, files={"audio": audio.read_bytes()}, data={"text": text}, timeout=60
    ).raise_for_status()


@contextmanager
def _server() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    with subprocess.Popen(
        [COMMAND, "serve", "--port", str(port)], stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL
    ) as server:
        try:
            for _ in range(600):
                with suppress(requests.ConnectionError):
                    requests.get(f"{url}/api/health", timeout=60)
                    break
                time.sleep(0.1)
            yield url
        finally:
            server.terminate()
