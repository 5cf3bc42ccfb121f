"""Moves the stress of a word that is written in espeak-ng's phonemes."""

import random
import re
import zlib
from dataclasses import dataclass

_NUCLEUS = re.compile(r"([ˈˌ]?)(aɪ|aʊ|eɪ|ɔɪ|oʊ|əʊ|eə|iə|ɪə|ʊə|n̩|[aæɑɐɒeɛəɚɜiɪᵻoɔuʊʌ]ː?)")
_STRESSED = {"ɚ": "ɜː", "ᵻ": "ɪ", "i": "iː", "u": "uː", "n̩": "ɛn"}
_SPELLED = {"a": "æ", "e": "ɛ", "i": "ɪ", "o": "ɑː", "u": "ʌ", "y": "ɪ"}
_REDUCED = {"iː": "ɪ", "ɪ": "ɪ"}


@dataclass(frozen=True)
class Said:
    """A word's phonemes, and the stress of each of its syllables as P, S or N."""

    phonemes: str
    pattern: str


def is_test_word(word: str) -> bool:
    """A fifth of all words are never said with moved stress in training."""
    return zlib.crc32(word.encode()) % 5 == 0


def pattern_of(phonemes: str) -> str:
    """The stress of each syllable."""
    return "".join({"ˈ": "P", "ˌ": "S", "": "N"}[mark] for mark, _ in _NUCLEUS.findall(phonemes))


def _full_vowel(vowel: str, letter: str | None, rng: random.Random) -> str:
    """A schwa cannot carry stress: a learner says the vowel that the spelling suggests, or that of "cut"."""
    if vowel in ("ə", "ɐ"):
        return _SPELLED[letter] if letter and rng.random() < 0.7 else "ʌ"
    return _STRESSED.get(vowel, vowel)


def restress(word: str, phonemes: str, target: int, *, keep_full: bool, rng: random.Random) -> Said:
    """Put the only stress on syllable `target`; the vowel that loses it stays full or is reduced."""
    nuclei = list(_NUCLEUS.finditer(phonemes))
    letters = re.findall("[aeiouy]+", word)
    pieces, position = [], 0
    for index, nucleus in enumerate(nuclei):
        mark, vowel = nucleus.groups()
        if index == target:
            letter = letters[index][-1] if len(letters) >= len(nuclei) else None
            vowel = "ˈ" + _full_vowel(vowel, letter, rng)
        elif mark == "ˈ" and not keep_full:
            vowel = _REDUCED.get(vowel, "ə")
        pieces += [phonemes[position : nucleus.start()], vowel]
        position = nucleus.end()
    pattern = "".join("P" if index == target else "N" for index in range(len(nuclei)))
    return Said("".join(pieces) + phonemes[position:], pattern)
