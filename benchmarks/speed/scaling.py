"""How time and memory grow with cores, corpus, vocabulary and length, and how CPUs differ."""

import shutil
from functools import partial

import numpy as np
import soundfile

from asr.corpus import read_audio, read_corpus
from asr.lm import estimate_bigram, write_arpa
from benchmarks.speed.timing import COMMAND, Task, header, joined, row, timed
from lexicon import english, spoken_words

CPUS = {
    "This CPU": {},
    "AVX2": {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ""},
    "Generic": {"NUMBA_CPU_NAME": "generic"},
}


def cores(task: Task) -> None:
    """Short jobs run three times on each side, in turn, and give their medians."""
    header("Work", "One core", "Two cores", "Ratio")
    works = {
        "Train `paper`": (3, partial(task.training, "paper")),
        "Decode with `paper`": (
            3,
            lambda cores: task.decoding(task.model("paper"), "closed", cores=cores)[0],
        ),
        "Train `best`": (1, partial(task.training, "best")),
        "Decode with `best`": (1, lambda cores: task.decoding(task.model("best"), "open", cores=cores)[0]),
    }
    for name, (repeats, work) in works.items():
        runs = [(work(cores=1).seconds, work(cores=2).seconds) for _ in range(repeats)]
        one, two = np.median(runs, axis=0)
        row(name, f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}")


def corpus(task: Task) -> None:
    """Ten copies, each played at another speed by relabelling its sample rate, against one such copy."""
    folder = task.work / "copies"
    for utterance in read_corpus(task.train).utterances if not folder.exists() else ():
        samples = read_audio(utterance.audio, 16000, utterance.start, utterance.end)
        for copy, rate in enumerate(range(15100, 17000, 200)):
            path = folder / str(copy) / f"{utterance.speaker}-{copy}" / f"{utterance.id}.wav"
            path.parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(path, samples, rate, "PCM_16")
            path.with_suffix(".lab").write_text(utterance.text)
    task.compile()
    for preset in task.presets:
        one, ten = (task.training(preset, part, "copies") for part in (folder / "4", folder))
        _growth(f"Train `{preset}`, by hours of speech", one, ten)
    shutil.rmtree(folder)


def vocabulary(task: Task) -> None:
    """Bigrams of the training transcripts, over a tenth of CMUdict's size and over all of it."""
    sentences = [spoken_words(one.text, english()) for one in read_corpus(task.train).utterances]
    words = list(
        dict.fromkeys(
            [*(w for sentence in sentences for w in sentence if w in english().entries), *english().entries]
        )
    )
    timings = []
    for size in (len(words) // 10, len(words)):
        write_arpa(estimate_bigram(sentences, words[:size]), task.work / "words.arpa")
        timings.append(
            timed(
                COMMAND, "decode", task.test, "--model", task.model("best"), "--lm", task.work / "words.arpa"
            )
        )
    _growth(f"Decode with `best`, {len(words) // 10:,} and {len(words):,} words", *timings)


def length(task: Task) -> None:
    utterances = read_corpus(task.test).utterances
    counts = (len(utterances) // 10, len(utterances))
    files = [joined(utterances[:count], task.fresh(f"joined-{count}")) for count in counts]
    minutes = " and ".join(f"{soundfile.info(path).duration / 60:.0f}" for path in files)
    _growth(
        f"Align one file, {minutes} minutes",
        *(timed(COMMAND, "align", path, "-o", task.fresh("long")) for path in files),
    )
    _growth(f"Decode one file, {minutes} minutes", *(timed(COMMAND, "decode", path) for path in files))


def long_file(task: Task) -> None:
    """The test speech as one recording."""
    path = joined(read_corpus(task.test).utterances, task.fresh("joined"))
    header(
        f"{soundfile.info(path).duration / 60:.0f} minutes", "One core", "Two cores", "Ratio", "Same result"
    )
    for command in ("decode", "align", "assess"):
        timed(COMMAND, command, task.small(), "-o", task.fresh("long") / "result")  # Compiles what it needs.
        timings, results = [], []
        for count in (1, 2):
            folder = task.fresh("long")
            timings.append(
                timed(COMMAND, command, path, "--format", "json", "-o", folder / "joined.json", cores=count)
            )
            results.append([one.read_bytes() for one in folder.rglob("joined.json") if one.is_file()])
        is_same = results[0] == results[1] != []
        row(
            f"`{command}`",
            *timings,
            f"{timings[0].seconds / timings[1].seconds:.2f}",
            "yes" if is_same else "no",
        )


def _growth(name: str, small, large) -> None:
    header("Work", "Small", "Ten times that", "Ratio")
    row(name, small, large, f"{large.seconds / small.seconds:.1f}")


def cpus(task: Task) -> None:
    """The same models decoded with numba held to older instruction sets."""
    header("Instructions", "`paper`, closed", "WER", "`best`, open", "WER")
    for name, environment in CPUS.items():
        timed(COMMAND, "decode", read_corpus(task.test).utterances[0].audio, **environment)
        paper = task.decoding(task.model("paper"), "closed", **environment)
        row(name, *paper, *task.decoding(task.model("best"), "open", **environment))
