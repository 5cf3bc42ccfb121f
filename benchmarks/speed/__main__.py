"""Times every feature and prints Markdown tables. Run it on an otherwise idle Linux machine.

python -m benchmarks.speed PART... --train DIR --test DIR --lexicon FILE --closed ARPA --open ARPA --work DIR
"""

import argparse
import os
import sys
from pathlib import Path

import platformdirs

from benchmarks.speed import interfaces, kaldi, kernels, neural, outputs, scaling
from benchmarks.speed.timing import Task

PARTS = {
    "kaldi": kaldi.side_by_side,
    "peers": neural.side_by_side,
    "encoder": neural.encoder,
    "first": interfaces.first_runs,
    "interfaces": interfaces.every_interface,
    "outputs": outputs.outputs,
    "transcripts": outputs.transcripts,
    "long": scaling.long_file,
    "cores": scaling.cores,
    "corpus": scaling.corpus,
    "vocabulary": scaling.vocabulary,
    "length": scaling.length,
    "cpus": scaling.cpus,
    "kernels": kernels.shares,
}


def _path(text: str) -> Path:
    return Path(text).resolve()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=PARTS, metavar="PART", help=", ".join(PARTS))
    for name in ("train", "test", "lexicon", "closed", "open", "work"):
        parser.add_argument(f"--{name}", type=_path, required=True)
    parser.add_argument("--hard", type=_path, help="a corpus of noisy speech, for the part peers")
    parser.add_argument("--dutch", type=_path, help="a Dutch corpus, for the part outputs")
    parser.add_argument(
        "--presets", nargs="+", default=["paper", "best", "neural"], help="for the part corpus"
    )
    parser.add_argument(
        "--peers", metavar="PYTHON", default=sys.executable, help="see benchmarks/speed/peers.py"
    )
    parser.add_argument("--kaldi", metavar="COMMAND", help="runs the peer; see benchmarks/speed/kaldi.py")
    options = vars(parser.parse_args())
    parts = options.pop("parts")
    task = Task(**options)
    task.work.mkdir(parents=True, exist_ok=True)
    # The kernels stay where they are when a command gets an empty cache folder.
    os.environ.setdefault("NUMBA_CACHE_DIR", platformdirs.user_cache_dir("stress-asr"))
    for part in parts:
        print(f"\n## {part}\n", flush=True)
        PARTS[part](task)


main()
