"""Speech measured for training a detector, with the pattern that each word is taken to have."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from asr.alignment import Aligner, Alignment, Speech
from asr.corpus import Corpus, Failure, Utterance
from asr.features.prosody import FRAMES_PER_SECOND, Prosody, span_frames
from asr.parallel import Jobs, Progress, no_progress
from asr.stress.criteria import readings
from asr.stress.detector.cues import Cues, TimedWord, measure_cues, pauses_after, syllable_layout
from asr.stress.results import Judgements
from asr.stress.utterances import MeasuredUtterance, MeasuredWord, map_corpus, measure_utterance
from asr.stress.variants import StressNeutralAligner
from lexicon import Language

# Seconds of pause after which a word can stand alone, and after which it may be lengthened.
_ISOLATING_PAUSE = 0.15
_PHRASE_FINAL_PAUSE = 0.125
# The mean and spread of the change to a last syllable: in log duration, decibels and semitones.
_FINAL_CHANGE = (0.1, 0.5, 0.0), (0.3, 3.0, 3.0)
_SLOPE_SEMITONES = 1.0


@dataclass(frozen=True, eq=False)
class Version:
    """Some of an utterance's words, as said or augmented. `rows` are their places among its own cues."""

    rows: Sequence[int]
    cues: Cues
    augmented: bool


@dataclass(frozen=True, eq=False)
class Example:
    """One utterance."""

    id: str
    speaker: str
    measured: MeasuredUtterance
    judgements: Judgements
    versions: tuple[Version, ...]
    """The whole utterance, and each polysyllable before a pause as if recorded alone; as said and augmented.

    Learners often record single words, and corpora seldom hold any.
    """

    def is_right(self, word: MeasuredWord) -> bool:
        """Whether a word can be scored, and no listener called it wrong."""
        judgement = self.judgements.get(word.index)
        return word.reason is None and not (judgement and judgement.votes)

    def is_ordinary(self, word: MeasuredWord) -> bool:
        """Whether a word is right by the dictionary, and not by a mark in the transcript."""
        return self.is_right(word) and not self.measured.alignment.words[word.index].token.pattern

    def pattern(self, word: MeasuredWord) -> str | None:
        """The pattern to learn from a word: the listeners', or the expected one if that leaves no doubt."""
        judgement = self.judgements.get(word.index)
        if judgement and judgement.pattern and word.reason is None:
            allowed = readings([judgement.pattern], len(word.syllables))
        else:
            allowed = readings(word.expected, len(word.syllables)) if self.is_right(word) else []
        return allowed[0] if len({pattern.index("P") for pattern in allowed}) == 1 else None


def collect_examples(
    corpus: Corpus,
    aligner: StressNeutralAligner,
    judgements: Mapping[str, Judgements] | None = None,
    *,
    jobs: Jobs = None,
    progress: Progress = no_progress,
) -> tuple[list[Example], list[Failure]]:
    """Align and measure a corpus. `judgements` are by utterance id; a word without one counts as right."""
    finish = partial(_example, aligner, judgements or {})
    return map_corpus(corpus, aligner, finish, jobs, progress)


def _example(
    aligner: Aligner, labels: Mapping[str, Judgements], one: Utterance, alignment: Alignment, speech: Speech
) -> Example:
    measured = measure_utterance(alignment, speech, aligner.lexicon)
    rng = np.random.default_rng(zlib.crc32(one.id.encode(errors="replace")))
    versions = tuple(_versions(measured, aligner.model.language, rng))
    return Example(one.id, one.speaker, measured, labels.get(one.id, {}), versions)


def _versions(measured: MeasuredUtterance, language: Language, rng: np.random.Generator) -> Iterator[Version]:
    if measured.cues is None:
        return
    said = measured.timed
    alone = [
        row
        for row, (pause, syllables) in enumerate(zip(pauses_after(said), measured.cues.lengths, strict=True))
        if len(said) > 1 and syllables > 1 and pause > _ISOLATING_PAUSE
    ]
    for prosody, words in ((measured.prosody, said), augment(measured.prosody, said, language, rng)):
        augmented = words is not said
        for rows in (range(len(words)), *((row,) for row in alone)):
            cues = measured.cues.select(np.array(rows))
            if augmented or len(rows) < len(words):
                changed = measure_cues(prosody, [words[row] for row in rows], language)
                cues = replace(changed, embeddings=cues.embeddings)
            yield Version(rows, cues, augmented)


def augment(
    prosody: Prosody, words: Sequence[TimedWord], language: Language, rng: np.random.Generator
) -> tuple[Prosody, list[TimedWord]]:
    """Tilt each polysyllable's pitch, and alter its last syllable if a pause follows.

    Speakers differ in intonation and final lengthening far more than a few corpora show, and neither says
    anything about lexical stress.
    """
    offsets, times, _ = syllable_layout(words, language)
    changes = np.zeros((len(times), 3))
    for pause, own in zip(pauses_after(words), np.split(changes, offsets[1:-1]), strict=True):
        if len(own) > 1:
            own[:, 2] = rng.normal(0, _SLOPE_SEMITONES) * np.linspace(-1, 1, len(own))
            if pause > _PHRASE_FINAL_PAUSE:
                own[-1] += rng.normal(*_FINAL_CHANGE)

    frames = np.arange(len(prosody.pitch))
    vowels, ends = span_frames(prosody, times[:, 1:3]), span_frames(prosody, times[:, 2:])[:, 1]
    stretches = np.ones(len(frames))
    for (first, last), end, change in zip(vowels, ends, changes[:, 0], strict=True):
        stretches[first:last], stretches[last:end] = np.exp(change), np.exp(change / 2)
    decibels = np.interp(frames, (vowels - [0, 0.99]).ravel(), np.repeat(changes[:, 1], 2)).astype(np.float32)
    semitones = np.interp(frames, vowels.mean(axis=1), changes[:, 2]).astype(np.float32)

    old, new = np.arange(len(frames) + 1), np.append(0, np.cumsum(stretches))
    source = np.interp(np.arange(round(new[-1])) + 0.5, new, old).astype(np.intp).clip(max=frames[-1])
    augmented = Prosody(
        (prosody.loudness + decibels)[source],
        prosody.tilt[source],
        (prosody.pitch * 2 ** (semitones / 12))[source],
        (prosody.bands + decibels[:, None])[source],
    )
    old_times, new_times = old / FRAMES_PER_SECOND, new / FRAMES_PER_SECOND
    return augmented, [
        TimedWord(word.phones, tuple(np.interp(word.bounds, old_times, new_times))) for word in words
    ]
