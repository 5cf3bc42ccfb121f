"""Writes the speech that the shipped detectors learn from and set their thresholds on, to CORPORA/detector.

    python -m benchmarks.stress.make_training_speech CORPORA [PART...]

The part `piper` copies what `make_moved_stress.py train` wrote to CORPORA/moved-stress/piper.
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import soundfile

from asr.alignment import Aligner, Word, align_corpus
from asr.corpus import Corpus, Utterance, read_audio, read_corpus
from asr.features.degradation import RATE, at_speed, degrade, filtered, room_response
from benchmarks.stress.corpora import native_speech, tuning_sentences, wake_words
from benchmarks.stress.moved_phonemes import is_test_word
from benchmarks.stress.restress_speech import TUNES, Change, resynthesise
from lexicon import split_stress, stress_pattern

DEGRADED_SHARE = 0.55
PHRASE_PAUSE = 0.12
MOST_LONE_TOKENS = 3


@dataclass(frozen=True)
class Writer:
    corpora: Path
    random: np.random.Generator
    talkers: list[np.ndarray]
    noises: list[np.ndarray]

    def write(self, part: str, one: Utterance, samples: np.ndarray, degraded_share: float) -> None:
        if self.random.random() < degraded_share:
            samples = degrade(samples, self.random, self.talkers, self.noises)
        path = self.corpora / "detector" / part / one.speaker / f"{Path(one.id).name}.flac"
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, 0.8 * samples / np.abs(samples).max(), RATE, compression_level=0)
        path.with_suffix(".lab").write_text(f"{one.text}\n")

    def padded(self, samples: np.ndarray) -> np.ndarray:
        """As if recorded alone: between two short silences, over a faint hiss."""
        samples = np.pad(samples, self.random.integers((RATE // 20, RATE // 8), (RATE // 4, RATE // 3)))
        hiss = samples.std() * 10 ** -self.random.uniform(2, 3.5)
        return samples + self.random.normal(0, hiss, len(samples)).astype(np.float32)


def changeable(words: Sequence[Word], aligner: Aligner) -> Iterator[tuple[int, Change]]:
    """Each well-aligned polysyllable with one place of stress, unchanged. A phrase's last has a tune."""
    for index, word in enumerate(words):
        patterns = [stress_pattern(each, aligner.model.language) for each in word.parts[0].pronunciations]
        places = {(pattern.find("P"), pattern.rfind("P")) for pattern in patterns}
        stress = [syllable.stress for syllable in word.syllables]
        if len(places) == len(word.parts) == stress.count("P") == 1 < len(stress):
            vowels = np.array([(each.vowel.start, each.vowel.end) for each in word.syllables])
            is_last = index + 1 == len(words) or words[index + 1].start - word.end > PHRASE_PAUSE
            if word.confidence > 0.9 and not word.guessed and np.diff(vowels).min() > 0.015:
                place = stress.index("P")
                yield index, Change(word.start, word.end, vowels, place, place, "fall" if is_last else None)


def varied(word: Word, change: Change, moved_share: float, random: np.random.Generator) -> tuple[str, Change]:
    """The word's transcript and change, with any tune and at times another stress. A schwa gets none."""
    full = [
        place
        for place, each in enumerate(word.syllables)
        if not (each.stress == "P" or split_stress(each.vowel.phone)[0] == "AX")
    ]
    change = replace(change, tune=change.tune and random.choice(TUNES, p=(0.45, 0.3, 0.25)))
    if not full or is_test_word(word.parts[0].word) or random.random() >= moved_share:
        return word.word, change
    new = random.choice(full)
    return f"{word.word}/{'N' * new}P{'N' * (len(word.syllables) - new - 1)}", replace(change, new=new)


def natives(writer: Writer) -> None:
    """Words cut from the ends of their phrases; and every second sentence, at times with changed words."""
    aligner, utterances, tokens = Aligner(), native_speech(writer.corpora), Counter()
    alignments, _ = align_corpus(Corpus(tuple(utterances)), aligner, jobs=1)
    random = writer.random
    for number, one in enumerate(utterances):
        samples, words = read_audio(one.audio, RATE), alignments[one.id].words
        text, changes, is_changed = [word.word for word in words], [], random.random() < 0.4
        for index, change in changeable(words, aligner):
            if change.tune and tokens[words[index].word] < MOST_LONE_TOKENS:
                tokens[words[index].word] += 1
                with suppress(ValueError):
                    lone_word(writer, replace(one, id=f"{one.id}-{index}"), samples, words[index], change)
            if is_changed and random.random() < 0.8:
                text[index], change = varied(words[index], change, 0.75, random)
                changes.append(change)
        if number % 2:
            samples = resynthesise(samples, changes, random) if changes else samples
            writer.write("sentences", replace(one, text=" ".join(text)), samples, DEGRADED_SHARE)


def lone_word(writer: Writer, one: Utterance, samples: np.ndarray, word: Word, change: Change) -> None:
    origin, text = max(word.start - 0.01, 0), word.word
    cut = samples[round(origin * RATE) : round((word.end + 0.1) * RATE)]
    cut = cut * np.interp(np.arange(len(cut)), [0, 240, len(cut) - 640, len(cut)], [0, 1, 1, 0])
    if writer.random.random() < 0.75:
        change = replace(change, start=0.0, end=len(cut) / RATE, vowels=change.vowels - origin)
        text, change = varied(word, change, 0.55, writer.random)
        cut = resynthesise(cut, [change], writer.random)
    writer.write("lone-words", replace(one, text=text), writer.padded(cut.astype(np.float32)), DEGRADED_SHARE)


def piper(writer: Writer) -> None:
    """Each utterance as it was made, and again faster or slower in worse conditions."""
    for one in read_corpus(writer.corpora / "moved-stress/piper").utterances:
        samples = read_audio(one.audio, RATE)
        writer.write("piper", one, samples, 0)
        other = writer.padded(at_speed(samples, writer.random.uniform(0.88, 1.1)))
        writer.write("piper", replace(one, id=f"{one.id}-1"), other, 0.9)


def wake(writer: Writer) -> None:
    for one in wake_words(writer.corpora, "training")[::4]:
        writer.write("wake-words", replace(one, speaker="unnamed"), read_audio(one.audio, RATE), 0.4)


def tuning(writer: Writer) -> None:
    for one in tuning_sentences(writer.corpora)[1::2]:
        writer.write("degraded-tuning", one, read_audio(one.audio, RATE), 1)


def far(writer: Writer) -> None:
    """The same sentences from across a room, which `degrade` seldom draws, and over a hiss."""
    for one in tuning_sentences(writer.corpora)[1::2]:
        response = max((room_response(writer.random) for _ in range(4)), key=np.linalg.norm)
        samples = filtered(read_audio(one.audio, RATE), response)
        hiss = writer.random.normal(0, samples.std() / 10, len(samples))
        writer.write("far-tuning", one, samples + hiss, 0)


def main() -> None:
    parts = {part.__name__: part for part in (natives, piper, wake, tuning, far)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("parts", nargs="*", choices=parts, metavar="PART", help=", ".join(parts))
    options = parser.parse_args()
    talkers = [read_audio(one.audio, RATE) for one in native_speech(options.corpora)[::15]]
    noises = [read_audio(path, RATE) for path in sorted((options.corpora / "noises").rglob("*.ogg"))[::3]]
    for number, (name, part) in enumerate(parts.items()):
        if name in (options.parts or parts):
            part(Writer(options.corpora, np.random.default_rng(number), talkers, noises))


if __name__ == "__main__":
    main()
