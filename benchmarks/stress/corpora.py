"""The speech that the shipped detectors are trained and measured on, and how it is divided.

CORPORA holds LibriSpeech, speechocean762, wake-words, words-us, noises, degraded, moved-stress, and as `tune`
some sentences of dev-clean that are not in `degraded`. SCORES.tsv has a row for each word of speechocean762's
training half: utterance, index, word, and as `expert_stress` the five experts' scores with commas between.
"""

import csv
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from asr.corpus import Utterance, read_audio, read_corpus
from asr.stress.evaluation.labels import Label
from data.english.speech import held_out_learners, lone_words
from lexicon import InputError

WAKE_WORDS = {
    "training": {"alexa": "alexa", "smart mirror": "smart mirror", "snowboy": "snowboy{S N OW1 B OY2}"},
    "test": {"computer": "computer", "jarvis": "jarvis"},
}


def stress_pairs(corpora: Path, *, held_out: bool) -> list[Utterance]:
    """Held out are the speakers whose number divides by 4 and who are not in train-clean-5."""
    trained = {path.name for path in (corpora / "LibriSpeech/train-clean-5").iterdir()}
    return [
        one
        for one in read_corpus(corpora / "LibriSpeech/stress-pairs").utterances
        if held_out == (int(one.speaker) % 4 == 0 and one.speaker not in trained)
    ]


def native_speech(corpora: Path) -> list[Utterance]:
    """The natives of training: many speakers, and a word such as "record" in every sentence."""
    return stress_pairs(corpora, held_out=False)


def tuning_sentences(corpora: Path) -> list[Utterance]:
    return list(read_corpus(corpora / "tune").utterances)


def learners(corpora: Path, *, held_out: bool) -> list[Utterance]:
    """Held out are the speakers whom the acoustic model has not heard."""
    unheard = {one.speaker for one in held_out_learners(corpora)}
    utterances = read_corpus(corpora / "speechocean762/train").utterances
    return [one for one in utterances if (one.speaker in unheard) == held_out]


def wake_words(corpora: Path, use: str) -> list[Utterance]:
    """The recordings for one of the uses in WAKE_WORDS. A few of the corpus's files are damaged."""
    texts = WAKE_WORDS[use]
    found = []
    for one in lone_words(corpora):
        with suppress(InputError):
            if one.text in texts and len(read_audio(one.audio, 16000)):
                found.append(replace(one, text=texts[one.text]))
    return found


def dictionary_words(corpora: Path, use: str) -> list[Utterance]:
    """A quarter of words-us for "thresholds", and another for "test"."""
    return list(read_corpus(corpora / "words-us").utterances[{"thresholds": 2, "test": 0}[use] :: 4])


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def expert_labels(scores: Path) -> list[Label]:
    """A label for each expert and word."""
    return [
        Label(str(scores), row["utterance"], int(row["index"]), row["word"], float(score) < 10)
        for row in read_table(scores)
        for score in row["expert_stress"].split(",")
    ]
