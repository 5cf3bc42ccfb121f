"""Whether `assess` judges the last complete attempt, on recordings that are spliced to hold several.

python -m benchmarks.stress.measure_attempts CORPORA [PART...] [--tuning] [--baseline]

CORPORA is as for `corpora.py`, with `moved-stress/test`. `--tuning` takes the items on which the
costs were chosen, and `--baseline` turns the search for attempts off. One word of each recording counts.
"""

import argparse
import csv
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from asr import Assessor, read_corpus
from asr.alignment import Word
from asr.alignment.fitting import Fitter
from asr.analysis.intervals import binomial_interval
from asr.corpus import Utterance, read_audio
from asr.features.degradation import at_speed
from asr.kernels.arrays import Floats
from asr.stress.results import AssessedWord
from data.english.speech import HELD_OUT_WORDS, held_out_learners, lone_words

RATE = 16000
FILLERS = ("uh", "um", "er", "hmm")


@dataclass(frozen=True, eq=False)
class Take:
    """One reading of a text, aligned by itself. The word at `index` is the one that counts."""

    samples: Floats
    text: str
    words: tuple[Word, ...]
    index: int

    def until(self, seconds: float) -> Floats:
        return self.samples[: round(seconds * RATE)]

    def since(self, seconds: float) -> Floats:
        return self.samples[round(seconds * RATE) :]

    def near(self, offset: int) -> Word:
        return self.words[min(max(self.index + offset, 0), len(self.words) - 1)]


@dataclass(frozen=True, eq=False)
class Spliced:
    """The word is to be judged in `judged`, and not in what comes before or after."""

    before: Sequence[Floats]
    judged: Floats
    after: Sequence[Floats] = ()


type Item = tuple[str, Spliced, Take]
"""The name of a case, its recording, and the take that gives its text."""


class Bench:
    """The assessors, and the splicing with its random draws."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.corpora, self.tuning = options.corpora, options.tuning
        self.plain, self.assessor = (Assessor(options.model, detector=options.detector) for _ in range(2))
        self.plain.aligner.fitter = Fitter(self.plain.aligner.model)
        if options.baseline:
            self.assessor = self.plain
        self.random = np.random.default_rng(0)
        self.noises = self.half(sorted((self.corpora / "noises").glob("*/*.ogg")))
        self.fillers = [self.filler(word) for word in FILLERS]

    def half[T](self, items: Sequence[T], count: int | None = None) -> Sequence[T]:
        """About `count` evenly spaced items of the half for tuning, or of the other."""
        own = items[not self.tuning :: 2]
        return own[:: max(len(own) // count, 1)] if count else own

    def filler(self, word: str) -> Floats:
        samples = read_audio(self.corpora / f"words-us/En-us-{word}.mp3", RATE)
        loud = np.flatnonzero(np.abs(samples) > 0.05 * np.abs(samples).max())
        return samples[loud[0] : loud[-1]]

    def take(self, samples: Floats, text: str, index: int | None = None) -> Take | None:
        """None unless every word is heard. By default, the word that counts is any polysyllable."""
        alignment = self.plain.aligner.align(samples, text, rate=RATE)
        long = [place for place, word in enumerate(alignment.words) if is_scorable(word)]
        if not long or not all(word.heard for word in alignment.words):
            return None
        return Take(samples, text, alignment.words, self.random.choice(long) if index is None else index)

    def read(self, utterance: Utterance) -> Take | None:
        return self.take(read_audio(utterance.audio, RATE), utterance.text)

    def pause(self, longest: float = 0.7) -> Floats:
        return np.zeros(self.random.integers(longest * RATE), np.float32)

    def noise(self, take: Take) -> Floats:
        """One or two seconds of an everyday sound, 6 to 20 dB below the speech at their peaks."""
        sound = read_audio(self.noises[self.random.integers(len(self.noises))], RATE)
        sound = sound[: self.random.integers(RATE, 2 * RATE)]
        return as_loud_as(take, sound) * 10 ** -self.random.uniform(0.3, 1)

    def broken_off(self, take: Take) -> Floats:
        """Up to the end of one of the word's vowels, or the start of a later one."""
        vowels = [syllable.vowel for syllable in take.near(0).syllables]
        ends = [vowel.end for vowel in vowels[:-1]] + [vowel.start for vowel in vowels[1:]]
        return take.until(self.random.choice(ends))

    def repeats(self, first: Take, last: Take) -> Iterator[tuple[str, Spliced]]:
        yield "all again", Spliced([first.samples, self.pause()], last.samples)
        if len(last.words) > 1:
            for name, reach in (("word again", 0), ("phrase again", 1)):
                before = [first.until(first.near(reach).end), self.pause()]
                yield name, Spliced(before, last.since(last.near(-reach).start))

    def cases(self, other: Take, take: Take) -> Iterator[tuple[str, Spliced]]:
        """`take` by itself, and with what must not count, which comes from `other`."""
        start = take.near(0).start
        yield "once", Spliced([], take.samples)
        yield from self.repeats(other, take)
        yield "false start", Spliced([self.broken_off(other), self.pause(0.3)], take.since(start))
        yield (
            "then incomplete",
            Spliced([], take.samples, [self.pause(), self.broken_off(other), self.pause()]),
        )
        filler = as_loud_as(take, self.fillers[self.random.integers(len(FILLERS))]) / 2
        yield (
            "filler",
            Spliced([take.until(start), self.pause(0.3), filler, self.pause(0.3)], take.since(start)),
        )
        yield "noise", Spliced([self.noise(take)], take.samples, [self.noise(take)])

    def assess(self, spliced: Spliced, take: Take) -> tuple[AssessedWord, bool]:
        """The word that counts, and whether it was found in the right attempt."""
        samples = np.concatenate([*spliced.before, spliced.judged, *spliced.after])
        # Real pauses are not digital silence.
        samples += self.random.normal(0, 1e-3 * np.abs(take.samples).max(), len(samples))
        word = self.assessor.assess(samples, take.text, rate=RATE).words[take.index]
        start = sum(map(len, spliced.before))
        if word.start is None:
            return word, False
        return word, 0 < (word.start + word.end) / 2 * RATE - start < len(spliced.judged)


def is_scorable(word: Word) -> bool:
    return len(word.parts) == 1 and len(word.syllables) > 1 and not word.guessed


def as_loud_as(take: Take, sound: Floats) -> Floats:
    return sound * (np.abs(take.samples).max() / max(np.abs(sound).max(), 1e-9))


def share(flags: Sequence[bool]) -> str:
    low, high = binomial_interval(np.mean(flags), len(flags))
    return f"{100 * np.mean(flags):.1f} ({100 * low:.1f}-{100 * high:.1f})"


def report(bench: Bench, title: str, items: Iterator[Item]) -> None:
    found = defaultdict(list)
    for name, spliced, take in items:
        found[name].append(bench.assess(spliced, take))
    for name, results in found.items():
        columns = (
            [word.verdict == "pass" and not word.doubtful for word, _ in results],
            [word.verdict == "fail" for word, _ in results],
            [is_placed for _, is_placed in results],
        )
        print(f"| {title}: {name} | {len(results)} | {' | '.join(map(share, columns))} |", flush=True)


def synthetic(bench: Bench) -> None:
    """The other attempt has its stress moved. In the mirror cases, the last one has."""
    folder = bench.corpora / "moved-stress/test"
    with (folder / "labels.tsv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["label"] == "pass"]

    def items(context: str) -> Iterator[Item]:
        for row in bench.half([row for row in rows if row["context"] == context], 50):
            text, name = (
                (folder / f"{row['utterance']}.lab").read_text(),
                row["utterance"].removesuffix("twin"),
            )
            right, wrong = (
                bench.take(read_audio(folder / f"{name}{kind}.flac", RATE), text, int(row["index"]))
                for kind in ("twin", "moved")
            )
            if right and wrong:
                yield from ((name, spliced, right) for name, spliced in bench.cases(wrong, right))
                yield "mirror, once", Spliced([], wrong.samples), wrong
                yield from (
                    (f"mirror, {name}", spliced, wrong) for name, spliced in bench.repeats(right, wrong)
                )

    for context in ("alone", "sentence"):
        report(bench, f"synthetic, {context}", items(context))


def real(bench: Bench) -> None:
    """The other attempt is the same recording, a tenth slower."""

    def items(utterances: Sequence[Utterance]) -> Iterator[Item]:
        for take in filter(None, map(bench.read, utterances)):
            other = bench.take(at_speed(take.samples, 0.9), take.text, take.index)
            if other and is_scorable(other.near(0)):
                yield from ((name, spliced, take) for name, spliced in bench.cases(other, take))

    for name, count in (("words-us", 50), ("wake-words", 30), ("learners", 40), ("babble", 10)):
        report(bench, name, items(bench.half(speech(bench.corpora)[name], count)))


@cache
def speech(corpora: Path) -> dict[str, Sequence[Utterance]]:
    """Real speech that the acoustic model has not heard."""
    return {
        "words-us": read_corpus(corpora / "words-us").utterances,
        "wake-words": [one for one in lone_words(corpora) if one.text in HELD_OUT_WORDS],
        "learners": held_out_learners(corpora),
        **{name: read_corpus(corpora / "degraded" / name).utterances for name in ("clean", "babble", "far")},
    }


def ordinary(bench: Bench) -> None:
    """Unspliced recordings, with the search for attempts and without."""
    print("| Speech | Polysyllables | Other verdict | Moved by over 20 ms |")
    for name, utterances in speech(bench.corpora).items():
        pairs = [
            pair
            for one in bench.half(utterances, 150 if name == "learners" else 60 if "words" in name else 20)
            for pair in zip(
                *(each.assess(one.audio, one.text).words for each in (bench.plain, bench.assessor)),
                strict=True,
            )
            if any(len(pattern) > 1 for pattern in pair[0].expected)
        ]
        changed = [(old.verdict, old.doubtful) != (new.verdict, new.doubtful) for old, new in pairs]
        moved = [
            max(abs(old.start - new.start), abs(old.end - new.end)) > 0.02
            for old, new in pairs
            if None not in (old.start, new.start)
        ]
        print(f"| {name} | {len(pairs)} | {share(changed)} | {share(moved)} |", flush=True)


def unsaid(bench: Bench) -> None:
    """The text has another word in place of the one that is said, repeated or broken off."""
    lone = speech(bench.corpora)["words-us"]
    longer = sorted({one.text.strip().lower() for one in lone if len(one.text.strip()) > 6})

    def items(utterances: Sequence[Utterance], *, near: bool = False) -> Iterator[Item]:
        """A near neighbour has the same last four letters, as "geography" has for "photography"."""
        for take in filter(None, map(bench.read, utterances)):
            words, said = [word.word for word in take.words], take.near(0).word.lower()
            others = [word for word in longer if word != said and word.endswith(said[-4:]) == near]
            for _, spliced in bench.cases(take, take) if others else ():
                words[take.index] = bench.random.choice(others)
                yield "all cases", spliced, replace(take, text=" ".join(words))

    for name, count in (("words-us", 70), ("clean", 12), ("learners", 24)):
        report(bench, f"unsaid, {name}", items(bench.half(speech(bench.corpora)[name], count)))
    report(bench, "near neighbour, words-us", items(bench.half(lone, 70), near=True))


def main() -> None:
    parts = {part.__name__: part for part in (synthetic, real, unsaid, ordinary)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("parts", nargs="*", choices=parts, metavar="PART", help=", ".join(parts))
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--baseline", action="store_true")
    parser.add_argument("--model", type=Path)
    parser.add_argument("--detector", default="default")
    options = parser.parse_args()
    for name in options.parts or parts:
        if name != "ordinary":
            print("| Speech | Words | Right | Fail | Heard in the right attempt |")
        parts[name](Bench(options))


if __name__ == "__main__":
    main()
