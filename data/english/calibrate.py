"""Fits the confidences of the shipped English model, on speakers and words that it has not heard.

python -m data.english.calibrate MODEL -o data/english/english.model --corpora ~/corpora --native CORPUS
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

from asr.acoustic import save_model
from asr.alignment import Aligner
from asr.corpus import read_corpus
from asr.stress.variants import neutral_variants
from asr.training.calibration import Trial, fit_weights, run_trials
from data.english.speech import HELD_OUT_WORDS, calibration_learners, lone_words

# This head seldom doubts a right word in a sentence, so it can afford to be strict with wrong ones.
WRONG_IN_SENTENCE = 4.0


def all_trials(aligner: Aligner, corpora: Path, native: Path) -> tuple[list[Trial], list[Trial]]:
    """The trials of the mixtures and of the head."""
    natives, learners = read_corpus(native).utterances, calibration_learners(corpora)
    words = [one for one in lone_words(corpora) if one.text == HELD_OUT_WORDS[0]][::4]
    by_head = partial(run_trials, aligner, neural=True)
    # `assess` aligns with freer vowels, and the same weights serve it.
    freer = partial(neutral_variants, language=aligner.model.language)
    of_head = [
        *by_head([*natives[::3], *learners, *words]),
        *by_head([*natives[1::6], *learners[::2]], variants=freer, seed=1),
        *by_head([*natives[2::3], *learners[1::4]], degraded=True, seed=2),
    ]
    return run_trials(aligner, [*natives[::2], *learners[::3]]), of_head


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("--output", "-o", type=Path, required=True)
    parser.add_argument("--corpora", type=Path, required=True)
    parser.add_argument("--native", type=Path, required=True, help="native speech that no benchmark scores")
    options = parser.parse_args()
    aligner = Aligner(options.model)
    model, (of_mixtures, of_head) = aligner.model, all_trials(aligner, options.corpora, options.native)
    head = replace(model.head, confidence=fit_weights(of_head, model.head.confidence, WRONG_IN_SENTENCE))
    model = replace(model, confidence=fit_weights(of_mixtures, model.confidence), head=head)
    save_model(model, options.output, with_encoder=False)


if __name__ == "__main__":
    main()
