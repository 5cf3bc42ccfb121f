"""Trains the two shipped detectors: python -m benchmarks.stress.build_detectors CORPORA SCORES.tsv

`corpora.py` describes the arguments. `make_training_speech.py` comes first.
"""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from asr.corpus import Corpus, Utterance, read_corpus
from asr.stress.detector.examples import Example, collect_examples
from asr.stress.detector.model import SHIPPED, save_detector
from asr.stress.detector.training import Source, train_detector
from asr.stress.evaluation.labels import Label, judgements_of
from asr.stress.variants import StressNeutralAligner
from benchmarks.stress.corpora import dictionary_words, expert_labels, learners, tuning_sentences

PAPER_FALSE_ALARMS = 0.06


def examples(
    aligner: StressNeutralAligner, utterances: Sequence[Utterance], labels: Sequence[Label] = ()
) -> list[Example]:
    corpus, ids = Corpus(tuple(utterances)), {one.id for one in utterances}
    judgements = judgements_of([one for one in labels if one.utterance in ids], [corpus], aligner.lexicon)
    found, failures = collect_examples(corpus, aligner, judgements)
    if failures:
        raise SystemExit(f"{len(failures)} utterances failed, such as {failures[0]}")
    return found


def learner_source(aligner: StressNeutralAligner, corpora: Path, scores: Path, *, held_out: bool) -> Source:
    found = examples(aligner, learners(corpora, held_out=held_out), expert_labels(scores))
    return Source("learners", found, 0.16, false_alarms=0.03)


def sources(aligner: StressNeutralAligner, corpora: Path, scores: Path) -> list[Source]:
    """The learners come first, so that their folds can be found again without the rest."""

    def made(name: str) -> list[Example]:
        return examples(aligner, read_corpus(corpora / "detector" / name).utterances)

    return [
        learner_source(aligner, corpora, scores, held_out=False),
        Source("sentences", made("sentences"), 0.3, synthetic=True),
        Source("lone words", made("lone-words"), 0.24, synthetic=True),
        Source("wake words", made("wake-words"), 0.02, false_alarms=0.025),
        Source("Piper", made("piper"), 0.28, synthetic=True),
        Source("audiobooks", examples(aligner, tuning_sentences(corpora)[::2]), 0),
        Source("degraded audiobooks", made("degraded-tuning"), 0, false_alarms=0.025),
        Source("far audiobooks", made("far-tuning"), 0, false_alarms=0.03),
        Source("dictionary words", examples(aligner, dictionary_words(corpora, "thresholds")), 0),
    ]


def main() -> None:
    aligner = StressNeutralAligner()
    speech = sources(aligner, Path(sys.argv[1]), Path(sys.argv[2]))
    # At the default detector's rates, the paper's would fail hardly any wrong word either.
    lenient = [replace(source, false_alarms=PAPER_FALSE_ALARMS) for source in speech]
    for name, path in SHIPPED.items():
        training = train_detector(
            lenient if name == "paper" else speech, aligner.model, paper=name == "paper"
        )
        save_detector(training.detector, path)
        print(f"{name}: thresholds {training.detector.thresholds}", *training.sources, sep="\n  ")


if __name__ == "__main__":
    main()
