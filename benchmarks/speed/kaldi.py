"""Our commands beside Kaldi's stock recipe, in one run on the same cores, from audio files to result.

The peer's command is called with stages as arguments: `tel tel-fast`, then `mono tri1 tri2b`, then `tri3b`.
`LMS` names the bigrams to make lattices with, and `BEAMS` the beam of `tel-fast`. It prints a line
`STEP 12.3 s` for each step and Kaldi's own `%WER` line for each decoding.
"""

import re
import shlex
import sys

from benchmarks.speed.timing import COMMAND, Task, Timing, header, row, timed


def side_by_side(task: Task) -> None:
    peer = shlex.split(task.needed("kaldi"))
    task.compile()
    header("Work", "Kaldi", "Its WER", "stress-asr", "Its WER", "Times as fast")

    def compare(work: str, theirs: float, their_wer: str, ours: Timing, our_wer: str = "") -> None:
        row(work, f"{theirs:.0f} s", their_wer, ours, our_wer, f"{theirs / ours.seconds:.1f}")

    log = timed(*peer, "tel", "tel-fast", LMS=" ", BEAMS="10").output
    (task.work / "kaldi-tel.log").write_text(log)
    training = _seconds(log, "tel (lang|features train|train)")
    decoding = _seconds(log, "tel (features test|graph|best path)")
    compare("Train `paper`, 32 components", training, "", task.training("paper"))
    compare(
        "Decode the closed task with it", decoding, _wer(log), *task.decoding(task.model("paper"), "closed")
    )
    data = ("--train", task.train, "--test", task.test, "--lexicon", task.lexicon, "--lm", task.closed)
    study = timed(COMMAND, "study", "paper", *data, "-o", task.fresh("study"))
    compare("`study paper`: 20 cells against Kaldi's one", training + decoding, "", study)

    log = timed(*peer, "mono", "tri1", "tri2b", LMS=" ").output + timed(*peer, "tri3b", LMS="open").output
    (task.work / "kaldi-tri3b.log").write_text(log)
    training = _seconds(log, "lang|features train|(mono|tri1|tri2b) (train|align)|tri3b train")
    compare("Train `best`, against `tri3b`", training, "", task.training("best"))
    decoding = _seconds(log, "features test|tri3b (graph|decode) open")
    compare("Decode the open task with it", decoding, _wer(log), *task.decoding(task.model("best"), "open"))
    row("Decode the closed task with it", "", "", *task.decoding(task.model("best"), "closed"), "")
    compare("Train `neural`, against `tri3b`", training, "", task.training("neural"))
    compare("Decode the open task with it", decoding, _wer(log), *task.decoding(task.model("neural"), "open"))
    timed(COMMAND, "align", task.small(), "-o", task.fresh("aligned"))
    ours = timed(COMMAND, "align", task.train, "-o", task.fresh("aligned"))
    compare("Align the training speech", _seconds(log, "features train|tri3b align"), "", ours)


def _seconds(log: str, steps: str) -> float:
    times = re.findall(rf"^(?:{steps})\b.*?(?P<seconds>[\d.]+) s$", log, re.MULTILINE)
    if not times:
        sys.exit(f"the peer printed no time for {steps}:\n{log}")
    return sum(float(found[-1]) if isinstance(found, tuple) else float(found) for found in times)


def _wer(log: str) -> str:
    return re.findall(r"%WER ([\d.]+)", log)[-1] + "%"
