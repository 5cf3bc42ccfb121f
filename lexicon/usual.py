"""The form of a word to teach, where the dictionary has several or an odd one.

The lists are in a shipped language's `usual.toml`. The dictionary itself stays as it is, so
alignment and recognition know nothing of them.
"""

from collections.abc import Sequence
from functools import cache

from lexicon.language import Language, Pronunciation, shipped_rules
from lexicon.syllables import stress_pattern


@cache
def usual_lists(code: str, table: str) -> dict[str, tuple[str, ...]]:
    """One table of a language's `usual.toml`, or an empty one."""
    lists = shipped_rules(code, "usual.toml").get(table, {})
    return {key: tuple(items.split()) for key, items in lists.items()}


def usual_patterns(word: str, patterns: Sequence[str], code: str) -> tuple[str, ...]:
    """A folded word's stress patterns with the usual one first: "thirteen" gets SP and PS for its PP."""
    for table in ("only", "usual"):
        for syllable, words in usual_lists(code, table).items():
            if word in words:
                place = int(syllable) - 1
                wanted = [_one_primary(each, place) for each in patterns if each[place : place + 1] == "P"]
                others = [
                    _one_primary(each, index)
                    for each in patterns
                    for index, level in enumerate(each)
                    if level == "P" and (table == "usual" or each[place : place + 1] != "P")
                ]
                return tuple(dict.fromkeys(wanted + others)) or tuple(patterns)
    return tuple(patterns)


def _one_primary(pattern: str, place: int) -> str:
    demoted = pattern.replace("P", "S")
    return f"{demoted[:place]}P{demoted[place + 1 :]}"


def without_glide(word: str, phones: Pronunciation, language: Language) -> Pronunciation:
    """The phones with the last sound of "hour" or "desire" as a consonant, which makes no syllable."""
    glides = usual_lists(language.code, "glides")
    if not glides or not any(letters in word for letters in glides["spellings"]):
        return phones
    if any(letters in word for letters in glides["exceptions"]):
        return phones
    (vowel,), (consonant,) = glides["vowel"], glides["consonant"]
    for index in range(1, len(phones)):
        if phones[index] == vowel and phones[index - 1].startswith(glides["after"]):
            return (*phones[:index], consonant, *phones[index + 1 :])
    return phones


def written_out(word: str, language: Language) -> str:
    """The one word that an abbreviation such as "mr" stands for, or else the word itself."""
    expansion = language.abbreviations.get(word, word)
    return word if " " in expansion else expansion


def usual_pronunciations(
    word: str, pronunciations: Sequence[Pronunciation], language: Language
) -> tuple[Pronunciation, ...]:
    """The pronunciations as they are taught: without glides, and an abbreviation's in full."""
    taught = [without_glide(word, phones, language) for phones in pronunciations]
    if written_out(word, language) != word:
        taught.sort(key=lambda phones: -len(stress_pattern(phones, language)))
    return tuple(dict.fromkeys(taught))
