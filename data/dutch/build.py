"""Trains the shipped Dutch model. docs/dutch-model.md says where the two voices come from.

python -m data.dutch.build NATHALIE FLEMISHGUY -o data/dutch/dutch.model
"""

import argparse
from dataclasses import replace
from pathlib import Path

from asr.acoustic import Model, save_model
from asr.cli.console import progress_bars
from asr.corpus import read_corpus
from asr.corpus.records import make_corpus
from asr.storage.keys import digest
from asr.training import PRESETS, train
from asr.training.calibration import calibrated
from lexicon import add_guesses, shipped_lexicon, spoken_words

# More states and components would only learn the two voices, and make the wheel larger.
PRESET = replace(PRESETS["neural"], leaves=500, mixtures=4, head_hours=3.5)

# A head that has heard two careful readers is too sure of itself on others, and would rather skip a short
# word than match it poorly. Its scores are divided by this.
TEMPERATURE = 4.0
# Its confidences are fitted on those readers too, so they get no extra strictness with wrong words.
WRONG_IN_SENTENCE = 1.0
# `train` leaves out three minutes of the utterances whose ids come first by their digest. These are fewer.
CALIBRATION_UTTERANCES = 50


def tempered(model: Model) -> Model:
    assert model.head
    network = replace(model.head.network, outputs=model.head.network.outputs / TEMPERATURE)
    return replace(model, head=replace(model.head, network=network))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("voices", type=Path, nargs="+", help="a corpus for each speaker")
    parser.add_argument("--output", "-o", type=Path, required=True)
    parser.add_argument("--cache", type=Path, help="keeps features and finished stages")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    corpus = make_corpus(
        [
            replace(one, id=f"{number}/{one.id}", speaker=str(number))
            for number, voice in enumerate(options.voices)
            for one in read_corpus(voice).utterances
        ]
    )
    dutch = shipped_lexicon("nl")
    words = {word for one in corpus.utterances for word in spoken_words(one.text or "", dutch)}
    dictionary, guessed = add_guesses(dutch, sorted(words))
    with progress_bars() as progress:
        training = train(
            corpus,
            dictionary,
            preset=PRESET,
            condition="stress0",
            cache=options.cache,
            jobs=options.jobs,
            progress=progress,
        )
    unheard = sorted(corpus.utterances, key=lambda one: digest(one.id))[:CALIBRATION_UTTERANCES]
    model = calibrated(tempered(training.model), dictionary, unheard, options.jobs, WRONG_IN_SENTENCE)
    save_model(model, options.output, with_encoder=False)
    print(f"{len(corpus.utterances):,} utterances, {training.seconds / 3600:.1f} hours")
    print(
        f"{len(guessed):,} of {len(words):,} words guessed; {len(training.unaligned)} utterances did not fit"
    )


if __name__ == "__main__":
    main()
