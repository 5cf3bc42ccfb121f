"""What each kind of input and output costs through the command, on a small input and on a large one."""

from functools import partial
from itertools import cycle
from pathlib import Path

from asr.corpus import audio_duration, read_corpus
from benchmarks.speed.timing import COMMAND, Task, Timing, header, joined, row, timed
from tests.interviews import FORMATS


def outputs(task: Task) -> None:
    """The first row of each command is the one to compare the others with."""
    work, dutch = task.work, task.needed("dutch")
    english = task.small(), task.test

    def align(*options: object, corpus: Path) -> Timing:
        return timed(COMMAND, "align", corpus, "-o", task.fresh("aligned"), *options)

    def assess(*options: object, corpus: Path) -> Timing:
        return timed(COMMAND, "assess", corpus, "--overwrite", *options)

    works = {
        "`align`": (align, english),
        "With formants, `--table`": (partial(align, "--table", work / "table.csv"), english),
        "As ELAN": (partial(align, "--format", "eaf"), english),
        "`assess`": (partial(assess, "-o", work / "class.json"), english),
        "With the class page": (partial(assess, "-o", work / "class.html"), english),
        "`align` in Dutch": (partial(align, "--language", "nl"), (task.small(dutch), dutch)),
    }
    header("Work", "One utterance", "The corpus")
    for name, (run, (small, large)) in works.items():
        run(corpus=small)  # Compiles what it needs.
        row(name, run(corpus=small), run(corpus=large))


def transcripts(task: Task) -> None:
    """A conversation made of test utterances, aligned from each transcript format."""
    utterances = read_corpus(task.test).utterances
    talks = []
    for chosen in (utterances[:4], utterances[: max(len(utterances) // 5, 4)]):
        turns, start = [], 0.0
        for speaker, one in zip(cycle(("Ann", "Bob")), chosen):
            end = start + (one.end or audio_duration(one.audio)) - one.start
            turns.append((speaker, start, end, one.text))
            start = end
        talks.append((joined(chosen, task.fresh(f"talk-{len(talks)}")), turns))
    timed(COMMAND, "align", talks[0][0], "-o", task.fresh("aligned"))
    header("Transcript", *(f"{turns[-1][2] / 60:.1f} minutes" for _, turns in talks))
    for name, (suffix, write) in FORMATS.items():
        timings = []
        for audio, turns in talks:
            for earlier in set(audio.parent.iterdir()) - {audio}:
                earlier.unlink()
            audio.with_suffix(suffix).write_text(write(turns), encoding="utf-8")
            timings.append(timed(COMMAND, "align", audio, "-o", task.fresh("aligned")))
        row(name, *timings)
