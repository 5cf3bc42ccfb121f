"""Pronunciations, with stress, for words that a dictionary lacks."""

import re
from collections.abc import Container, Iterable
from typing import TYPE_CHECKING

from lexicon.dictionary import Lexicon
from lexicon.language import Language, Pronunciation, split_stress
from lexicon.spelling import fold, strip_accents
from lexicon.tokeniser import NOISE

if TYPE_CHECKING:
    from lexicon.letter_to_sound.model import LetterModel

MAX_GUESSED_LETTERS = 100

# Shorter stems turn up by chance: "bed" is not "be" with an ending.
_SHORTEST_STEM = 4
_MOST_ENDINGS = 2
# "hmmmm" is read as "hmm". Three equal vowel letters can be ordinary spelling: Dutch "tweeentwintig".
_DRAWN_OUT = re.compile(r"(\w)(?!\1)([^\Waeiouy])\2{2,}")
# What stands in for characters that a model has not seen and that have no accent to take off.
_PLAIN_LETTERS = str.maketrans(
    {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "'": "", "-": " ", ".": " "}
)


def guess(word: str, lexicon: Lexicon) -> Pronunciation | None:
    """A pronunciation in dictionary form, or None for a word in another script or with digits.

    `lexicon` is a dictionary before any stress condition. For many words, `guess_all` is much faster.
    """
    return guess_all([word], lexicon).get(word)


def guess_all(words: Iterable[str], lexicon: Lexicon) -> dict[str, Pronunciation]:
    """`guess` for each of `words`, leaving out those that have none."""
    words = [word for word in words if len(word) <= MAX_GUESSED_LETTERS and word != NOISE]
    found = {word: variants[0] for word in words if (variants := derive(word, lexicon))}
    if remaining := [word for word in words if word not in found]:
        from lexicon.letter_to_sound.store import model_for

        found |= guess_from_letters(remaining, model_for(lexicon), lexicon)
    return {word: found[word] for word in words if word in found}


def add_guesses(lexicon: Lexicon, words: Iterable[str]) -> tuple[Lexicon, list[str]]:
    """`lexicon` with a guess for each of `words` that it lacks, and the words that got one."""
    guesses = guess_all([word for word in map(fold, words) if word not in lexicon.entries], lexicon)
    guessed = Lexicon(lexicon.language, {word: (phones,) for word, phones in guesses.items()})
    return lexicon.updated(guessed) if guesses else lexicon, list(guesses)


def derive(word: str, lexicon: Lexicon) -> tuple[Pronunciation, ...]:
    """The pronunciations of `word` as a listed word with regular endings or other accents; () if it is not.

    Their stress is the dictionary's, and no guess.
    """
    return _derive(fold(word), lexicon, _MOST_ENDINGS)


def guess_from_letters(
    words: Iterable[str], model: LetterModel, lexicon: Lexicon
) -> dict[str, Pronunciation]:
    """The guesses of `model` alone. A word without a vowel letter is spelled out from `lexicon`."""
    from lexicon.letter_to_sound.search import pronounce

    parts = {word: _readable_parts(fold(word), model.letters) for word in words}
    sounds = pronounce(model, {part for found in parts.values() for part in found})
    guesses = {}
    for word, found in parts.items():
        phones = tuple(phone for part in found for phone in _sound_of(part, sounds[part], lexicon))
        if phones:
            guesses[word] = _with_one_primary(phones, lexicon.language)
    return guesses


def _derive(word: str, lexicon: Lexicon, endings_left: int) -> tuple[Pronunciation, ...]:
    if listed := lexicon.entries.get(word) or lexicon.entries.get(strip_accents(word)):
        return listed
    if not endings_left:
        return ()
    # For each way to take an ending off: what it adds to each pronunciation of the stem.
    derived: dict[str, dict[Pronunciation, Pronunciation]] = {}
    for rule, sound in lexicon.language.endings.items():
        change, *last_phones = rule.split() or [""]
        ending, _, replaced = change.partition(">")
        stem = word.removesuffix(ending) + replaced
        if not word.endswith(ending) or len(stem) < (1 if ending.startswith("'") else _SHORTEST_STEM):
            continue
        for phones in _derive(stem, lexicon, endings_left - 1 if "'" in ending else 0):
            if not last_phones or split_stress(phones[-1])[0] in last_phones:
                derived.setdefault(change, {}).setdefault(phones, phones + tuple(sound.split()))
    return tuple(next(iter(derived.values())).values()) if derived else ()


def _readable_parts(word: str, letters: Container[str]) -> list[str]:
    """The hyphenated parts of `word` in the model's letters; none if any letter is strange to it."""
    plain = "".join(
        letter if letter in letters else strip_accents(letter).translate(_PLAIN_LETTERS) for letter in word
    )
    parts = _DRAWN_OUT.sub(r"\1\2\2", plain).split()
    return parts if all(letter in letters for part in parts for letter in part) else []


def _sound_of(part: str, guessed: Pronunciation, lexicon: Lexicon) -> Pronunciation:
    if part in lexicon.entries:
        return lexicon.entries[part][0]
    is_hum = len(set(part)) == 2 and part[-2:] == part[-1] * 2
    is_acronym = not is_hum and not lexicon.language.has_vowel_letter(part)
    if is_acronym and all(letter in lexicon.entries for letter in part):
        *names, last = (lexicon.entries[letter][0] for letter in part)
        return tuple(_demoted(phone) for name in names for phone in name) + last
    return guessed


def _demoted(phone: str) -> str:
    name, digit = split_stress(phone)
    return name + "2" if digit == "1" else phone


def _with_one_primary(phones: Pronunciation, language: Language) -> Pronunciation:
    """Keep the first primary stress and make others secondary; without one, promote the strongest vowel."""
    digits = {index: split_stress(phone)[1] for index, phone in enumerate(phones)}
    marked = [index for index, digit in digits.items() if digit and phones[index] in language.nuclei]
    if not marked:
        return phones
    primary = min(marked, key=lambda index: "120".index(digits[index]))
    result = [_demoted(phone) for phone in phones]
    result[primary] = split_stress(phones[primary])[0] + "1"
    return tuple(result)
