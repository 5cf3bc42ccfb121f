"""Trains the shipped English model: its mixtures, and then its head. docs/english-model.md has the details.

python -m data.english.build --corpora ~/corpora -o mixtures.model
python -m data.english.build --corpora ~/corpora --mixtures mixtures.model -o uncalibrated.model
"""

import argparse
from dataclasses import replace
from pathlib import Path

from asr.acoustic import Weights, load_model, save_model
from asr.cli.console import progress_bars
from asr.corpus.records import make_corpus
from asr.features.augmentation import Augmentation
from asr.training import PRESETS, train
from data.english.speech import training_speech
from lexicon import add_guesses, english, spoken_words

MIXTURES = replace(
    PRESETS["best"],
    leaves=3000,
    augmentations=(Augmentation(speed=0.9), Augmentation(speed=1.1, noise=(15.0, 50.0), telephone=0.3)),
    network_examples=0,
)
HEAD_HOURS = 27
# Chosen on the tuning task, clean and degraded, with the shipped bigram.
DECODER = Weights(9.0, -3.0, 128.0, 4000, closed_factor=1.3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpora", type=Path, required=True)
    parser.add_argument("--output", "-o", type=Path, required=True)
    parser.add_argument("--mixtures", type=Path, help="add the head to this result of a first run")
    parser.add_argument("--cache", type=Path, help="keeps features and finished stages")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    speech = training_speech(options.corpora)
    if options.mixtures:
        start, preset = (
            load_model(options.mixtures),
            replace(PRESETS["neural"], head_hours=HEAD_HOURS, noises=str(options.corpora / "noises")),
        )
    else:
        start, preset, speech = None, MIXTURES, {kind: speech[kind] for kind in ("natives", "learners")}
    corpus = make_corpus(one for own in speech.values() for one in own)
    words = {word for one in corpus.utterances for word in spoken_words(one.text or "", english())}
    dictionary = add_guesses(english(), sorted(words))[0]
    with progress_bars() as progress:
        training = train(
            corpus,
            dictionary,
            preset=preset,
            start=start,
            condition="stress0",
            calibrate=False,
            cache=options.cache,
            jobs=options.jobs,
            progress=progress,
        )
    save_model(replace(training.model, weights=DECODER) if start else training.model, options.output)
    speakers = len({one.speaker for one in corpus.utterances})
    print(f"{len(corpus.utterances):,} utterances, {speakers} speakers, {training.seconds / 3600:.1f} hours")
    print(f"{len(training.unaligned)} did not fit")


if __name__ == "__main__":
    main()
