"""The records that an assessment returns, their JSON, and people's judgements to train on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from asr.views import Viewable

Verdict = Literal["pass", "fail", "unscored"]
Outcome = Literal["right", "acceptable", "unclear", "wrong", "unheard", "unscored"]

MONOSYLLABLE = "monosyllable"
GUESSED = "guessed stress pattern"
NOT_HEARD = "not heard"
NO_STRESS = "no stress in the dictionary"
NOT_A_WORD = "no pronunciation"


@dataclass(frozen=True)
class AssessedSyllable:
    """One syllable as it was heard. Prominence runs from 0 (unstressed) over 0.5 (secondary) to 1."""

    spelling: str
    phones: tuple[str, ...]
    start: float
    end: float
    expected: str
    """P, S or N, in the expected pattern that is nearest to what was heard."""
    detected: str
    probabilities: dict[str, float]
    expected_prominence: float
    prominence: float
    duration: float
    """Of the vowel, in seconds."""
    loudness: float
    """The vowel's peak, in dB."""
    pitch: float | None
    """The vowel's median in Hz, or None if it is unvoiced."""


@dataclass(frozen=True)
class AssessedWord:
    """The verdict on one word of the transcript."""

    word: str
    expected: tuple[str, ...]
    detected: str | None
    verdict: Verdict
    error_probability: float
    """The probability that listeners would call the stress wrong."""
    reason: str | None = None
    """Why the word is unscored."""
    mismatch_probability: float | None = None
    """From the sound alone: the probability that the pattern said fails the criterion."""
    doubtful: bool = False
    """The detected pattern fails the criterion, but too uncertainly to fail the word."""
    score: int | None = None
    """4 near native, 3 acceptable, 2 unclear, 1 wrong; None if unscored or doubtful."""
    feedback: str = ""
    cue: str | None = None
    """What clearly favoured the wrong syllable, if anything did: duration, loudness, pitch or vowel."""
    start: float | None = None
    end: float | None = None
    syllables: tuple[AssessedSyllable, ...] = ()
    part_of_speech: str | None = None
    """Noun, verb or adjective, where the sentence chose the expected pattern by it."""
    ambiguous: bool = False
    """The stress depends on the part of speech, and the sentence leaves it open: both patterns pass."""
    outcome: Outcome = field(init=False)
    """What to show a learner. A doubtful word is unclear, and exchanged stresses are only acceptable."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "outcome", self._outcome())

    def _outcome(self) -> Outcome:
        if self.verdict == "unscored":
            return "unheard" if self.reason == NOT_HEARD else "unscored"
        if self.verdict == "fail" or self.doubtful:
            return "unclear" if self.doubtful else "wrong"
        return "acceptable" if any(one.detected == "P" != one.expected for one in self.syllables) else "right"


@dataclass(frozen=True)
class Assessment(Viewable):
    """The verdicts on one utterance. Times are seconds from the start of its audio file."""

    id: str
    speaker: str
    criterion: str
    duration: float
    mismatch: bool
    """The recording does not say the transcript, so no word is scored."""
    words: tuple[AssessedWord, ...]

    def to_json(self) -> dict[str, Any]:
        """The object that `assess --json` prints."""
        return _plain(self)


@dataclass(frozen=True)
class Judgement:
    """The share of listeners who called a word's stress wrong, and the pattern that they heard, if given."""

    votes: float
    pattern: str | None = None


Judgements = Mapping[int, Judgement]
"""By the index of the written word."""


def _plain(value: Any) -> Any:
    match value:
        case float():
            return round(value, 5)
        case tuple():
            return [_plain(item) for item in value]
        case dict():
            return {key: _plain(item) for key, item in value.items()}
        case Assessment() | AssessedWord() | AssessedSyllable():
            return _plain(vars(value))
    return value
