"""Finds what is wrong with a corpus before a long job, and says what to do about it."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from asr.corpus import Corpus, Failure, Utterance, audio_info, stream_audio
from asr.parallel import Jobs, Progress, no_progress, run_all
from lexicon import Lexicon, tokenise
from lexicon.errors import InputError

# A phone takes at least three frames of 10 ms.
_MOST_PHONES_A_SECOND = 1 / 0.03
# Read speech has 10 to 15 phones a second.
_HURRIED_PHONES_A_SECOND = 22
_SPARSE_PHONES_A_SECOND = 1
_SPARSE_SECONDS = 10
# Unclipped speech comes within 1% of its peak for a few samples only.
_NEAR_PEAK = 0.99
_CLIPPED_SHARE, _CLIPPED_SAMPLES = 0.001, 20
_QUIET_PEAK = 0.01
_WIDEBAND_RATE = 16_000

_PROBLEMS = {
    "unpaired": (
        "audio without text, or text without audio",
        "give each recording and its transcript the same name or id; until then they are left out",
    ),
    "missing_words": (
        "words that the dictionary lacks",
        "correct them or add them to the dictionary; train takes them for noise, and align guesses",
    ),
    "hurried": (
        f"transcripts of over {_HURRIED_PHONES_A_SECOND} phones a second",
        "check that the audio is whole and that the text belongs to it",
    ),
    "sparse": (
        f"transcripts of under {_SPARSE_PHONES_A_SECOND} phone a second",
        "check that the text is complete, or trim the audio",
    ),
    "clipped": ("clipped recordings", "record with less gain; clipping flattens loudness, a cue to stress"),
    "quiet": (
        "recordings that peak under -40 dBFS",
        "check that they hold speech, and record with more gain",
    ),
    "narrowband": (
        "recordings sampled under 16 kHz",
        "train on them with --preset paper, or use the originals if those have a higher rate",
    ),
    "no_speaker": (
        "utterances with no known speaker",
        "use a folder for each speaker, utt2spk or a speaker column; adaptation and intervals need speakers",
    ),
}


@dataclass(frozen=True)
class CorpusProblem:
    """Something that does not stop a job. `items` are ids, file names or words."""

    kind: str
    description: str
    remedy: str
    items: tuple[str, ...]


@dataclass(frozen=True)
class CorpusCheck:
    """The totals cover the usable utterances. Each failure's reason holds its remedy.

    `sample_rates` counts utterances; `missing_words` counts tokens, the most frequent word first.
    """

    utterances: int
    speakers: int
    seconds: float
    words: int
    sample_rates: dict[int, int]
    missing_words: dict[str, int]
    problems: tuple[CorpusProblem, ...]
    failures: tuple[Failure, ...]

    def to_json(self) -> dict[str, Any]:
        """Every field, and the hours."""
        return {"hours": self.seconds / 3600} | asdict(self)


@dataclass(frozen=True)
class _AudioFacts:
    rate: int
    seconds: float
    peak: float
    clipped: bool


def check_corpus(
    corpus: Corpus, lexicon: Lexicon, *, jobs: Jobs = None, progress: Progress = no_progress
) -> CorpusCheck:
    """Decode all the audio and look up all the words."""
    failures = list(corpus.failures)
    found: dict[str, list[str]] = {kind: [] for kind in _PROBLEMS}
    usable: list[tuple[Utterance, _AudioFacts]] = []
    words: Counter[str] = Counter()
    sounds = run_all(_listen, corpus.utterances, jobs)
    for done, (utterance, sound) in enumerate(zip(corpus.utterances, sounds, strict=True), 1):
        progress("Checking", done, len(corpus.utterances))
        if isinstance(sound, Failure):
            failures.append(sound)
            continue
        try:
            spoken, phones = _read(utterance, sound.seconds, lexicon)
        except InputError as error:
            failures.append(Failure(utterance.id, f"{utterance.audio}: {error}"))
            continue
        usable.append((utterance, sound))
        words.update(spoken)
        for kind, applies in _symptoms(utterance, sound, phones).items():
            if applies:
                found[kind].append(utterance.id)

    missing = {word: count for word, count in words.most_common() if word not in lexicon.entries}
    found |= {"unpaired": list(corpus.unpaired), "missing_words": list(missing)}
    return CorpusCheck(
        utterances=len(usable),
        speakers=len({turn.speaker or one.speaker for one, _ in usable for turn in one.turns or [one]}),
        seconds=sum(sound.seconds for _, sound in usable),
        words=words.total(),
        sample_rates=dict(Counter(sound.rate for _, sound in usable).most_common()),
        missing_words=missing,
        problems=tuple(
            CorpusProblem(kind, *_PROBLEMS[kind], tuple(items)) for kind, items in found.items() if items
        ),
        failures=tuple(sorted(failures, key=lambda failure: failure.id)),
    )


def _listen(utterance: Utterance) -> _AudioFacts | Failure:
    blocks = []  # each block's length, its peak, and its samples near that peak
    try:
        rate = audio_info(utterance.audio).rate
        for block in stream_audio(utterance.audio, rate, utterance.start, utterance.end, utterance.channel):
            level = np.abs(block)
            top = float(level.max())
            blocks.append((len(block), top, int(np.count_nonzero(level >= _NEAR_PEAK * top))))
    except InputError as error:
        return Failure(utterance.id, str(error))
    samples = sum(length for length, _, _ in blocks)
    peak = max(top for _, top, _ in blocks)
    at_peak = sum(count for _, top, count in blocks if top >= _NEAR_PEAK * peak)
    return _AudioFacts(rate, samples / rate, peak, at_peak >= max(_CLIPPED_SAMPLES, _CLIPPED_SHARE * samples))


def _read(utterance: Utterance, seconds: float, lexicon: Lexicon) -> tuple[list[str], int]:
    """The words to look up, and the fewest phones of the text. An unknown word counts its letters."""
    tokens = tokenise(utterance.text or "", lexicon)
    listed = [token for token in tokens if not (token.noise or token.fragment or token.phones)]
    words = [word for token in listed for word in token.words]
    phones = sum(len(token.phones or ()) for token in tokens)
    phones += sum(min(map(len, lexicon.entries.get(word, (word,)))) for word in words)
    if phones > _MOST_PHONES_A_SECOND * seconds:
        raise InputError(
            f"the transcript is too long for its audio ({phones:,} phones in {seconds:.2f} s); "
            "check that the audio is whole and that the text belongs to it"
        )
    return words, phones


def _symptoms(utterance: Utterance, sound: _AudioFacts, phones: int) -> dict[str, bool]:
    pace = phones / sound.seconds
    return {
        "hurried": pace > _HURRIED_PHONES_A_SECOND,
        "sparse": pace < _SPARSE_PHONES_A_SECOND and sound.seconds > _SPARSE_SECONDS,
        "clipped": sound.clipped,
        "quiet": sound.peak < _QUIET_PEAK,
        "narrowband": sound.rate < _WIDEBAND_RATE,
        "no_speaker": utterance.speaker == utterance.id and not any(turn.speaker for turn in utterance.turns),
    }
