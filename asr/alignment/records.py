"""What an alignment returns. Times are seconds from the start of the audio file or array."""

from dataclasses import dataclass, field

from asr.alignment.embeddings import PhoneEmbeddings
from asr.views import Viewable
from lexicon import Pronunciation, Token

NOT_HEARD = "not heard"
GUESSED = "guessed pronunciation"
UNPRONOUNCED = "no pronunciation"
FRAGMENT = "fragment"


@dataclass(frozen=True, slots=True)
class Phone:
    """A phone as the dictionary writes it, a vowel with its stress digit."""

    phone: str
    start: float
    end: float


@dataclass(frozen=True, slots=True)
class Syllable:
    """`stress` is the dictionary's: P, S, N or, if unknown, "". `vowel` is None in a word without one."""

    stress: str
    phones: tuple[Phone, ...]
    vowel: Phone | None

    @property
    def start(self) -> float:
        return self.phones[0].start

    @property
    def end(self) -> float:
        return self.phones[-1].end


@dataclass(frozen=True, slots=True)
class SpokenWord:
    """One folded word as it is spoken. With no room in the audio, it has no time or syllables."""

    word: str
    start: float
    end: float
    confidence: float
    heard: bool
    guessed: bool
    """Its pronunciation and stress come from its letters."""
    pronunciations: tuple[Pronunciation, ...]
    """The dictionary's, or the transcript's own, or the guess. A noise has none."""
    syllables: tuple[Syllable, ...]

    @property
    def phones(self) -> tuple[Phone, ...]:
        return tuple(phone for syllable in self.syllables for phone in syllable.phones)

    @property
    def pronunciation(self) -> Pronunciation:
        """The variant that fits the sound best."""
        return tuple(phone.phone for phone in self.phones)


@dataclass(frozen=True, slots=True)
class Word:
    """One written word. Most have one part; "1984" and "iron-grey" have several."""

    token: Token
    parts: tuple[SpokenWord, ...]

    @property
    def word(self) -> str:
        """The transcript's spelling."""
        return self.token.text

    @property
    def start(self) -> float:
        return self.parts[0].start

    @property
    def end(self) -> float:
        return self.parts[-1].end

    @property
    def confidence(self) -> float:
        """From 0 to 1: how sure it is that the word is said here."""
        return min(part.confidence for part in self.parts)

    @property
    def heard(self) -> bool:
        return all(part.heard for part in self.parts)

    @property
    def guessed(self) -> bool:
        return any(part.guessed for part in self.parts)

    @property
    def syllables(self) -> tuple[Syllable, ...]:
        return tuple(syllable for part in self.parts for syllable in part.syllables)

    @property
    def phones(self) -> tuple[Phone, ...]:
        return tuple(phone for part in self.parts for phone in part.phones)

    @property
    def flags(self) -> tuple[str, ...]:
        """The reasons to check this word."""
        unpronounced = not self.token.noise and not all(part.pronunciations for part in self.parts)
        reasons = {
            NOT_HEARD: not (self.heard or unpronounced),
            GUESSED: self.guessed and not self.token.fragment,
            FRAGMENT: self.token.fragment,
            UNPRONOUNCED: unpronounced,
        }
        return tuple(reason for reason, holds in reasons.items() if holds)


@dataclass(frozen=True, slots=True)
class Alignment(Viewable):
    """Every word of one transcript, in order, in the audio from `start` to `end`."""

    start: float
    end: float
    words: tuple[Word, ...]
    confidence: float
    """From 0 to 1: how sure it is that the transcript belongs to this audio."""
    mismatch: bool
    """It does not belong. No word then counts as heard, and the times are only the least bad ones."""
    untranscribed: tuple[tuple[float, float], ...] = ()
    """The start and end of each stretch of speech or noise that no word accounts for."""
    embeddings: PhoneEmbeddings | None = field(default=None, compare=False, repr=False)
    """Only from an aligner that keeps them."""

    @property
    def duration(self) -> float:
        return self.end - self.start
