"""Stress, syllable counts and phonemes from CMUdict, for English dictionaries that leave them open."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache
from operator import itemgetter

from lexicon.dictionary import english
from lexicon.language import DATA, Language, Pronunciation, is_shipped, read_word_list, split_stress

# Of two matches, the one with the usual reading of a symbol wins.
_OTHER_CHOICE = 0.9


@dataclass(frozen=True)
class StressReference:
    """Compares pronunciations in `language` with CMUdict's, which is loaded on first use."""

    language: Language

    def agrees(self, word: str, phones: Pronunciation) -> bool:
        """Whether CMUdict has the word with this many syllables, or else lacks it."""
        return word not in english().entries or bool(self._as_long(word, phones))

    def likeliest(self, word: str, joined: Pronunciation, apart: Pronunciation) -> Pronunciation:
        """Of a transcription read with its neighbouring vowels joined or apart, the one that is meant."""
        similarity = max((_similarity(apart, listed) for listed in self._as_long(word, apart)), default=0.0)
        if similarity > max(_similarity(joined, listed) for listed in english().entries[word]):
            return apart
        smoothed = self._smoothed(joined)
        return smoothed if self._as_long(word, smoothed) else joined

    def chosen(self, word: str, phones: Pronunciation, choices: list[list[str]]) -> Pronunciation:
        """Bare `phones`, each replaced by another of its `choices` where CMUdict has that one."""
        if len(choices) != len(phones) or all(len(own) == 1 for own in choices):
            return phones
        matches = (_matched(phones, choices, listed) for listed in english().entries.get(word, ()))
        return max(matches, default=(0, phones))[1]

    def with_stress(self, word: str, variants: Iterable[Pronunciation]) -> tuple[Pronunciation, ...]:
        """`variants`, with the stress of CMUdict's most similar pronunciation on those that have none.

        If "import" is as similar to the noun as to the verb, it gets both. One that fits none stays bare.
        """
        return tuple(
            dict.fromkeys(one for phones in variants for one in self._filled(word, phones) or [phones])
        )

    def short_words(
        self, entries: Mapping[str, tuple[Pronunciation, ...]]
    ) -> dict[str, tuple[Pronunciation, ...]]:
        """The entries of "of", "to" and the like, with CMUdict's pronunciations after their own.

        Published dictionaries often give only the weak or the strong form, or only a namesake such as the
        letter in "As". A list that lacks most of these words holds corrections, and gets nothing.
        """
        listed = [word for word in _short_words() if word in entries]
        if 2 * len(listed) <= len(_short_words()):
            return {}
        return {word: tuple(dict.fromkeys(entries[word] + english().entries[word])) for word in listed}

    def _filled(self, word: str, phones: Pronunciation) -> list[Pronunciation]:
        vowels = self._vowels(phones)
        is_weak_form = vowels == [self.language.schwa] and word in _short_words()
        if is_weak_form or any(split_stress(vowel)[1] for vowel in vowels):
            return []
        copies = {listed: self._copy(listed, phones) for listed in self._as_long(word, phones)}
        if len(set(copies.values())) < 2:
            return list(copies.values())
        similarity = {listed: _similarity(phones, listed) for listed in copies}
        return [copies[listed] for listed in copies if similarity[listed] == max(similarity.values())]

    def _copy(self, listed: Pronunciation, phones: Pronunciation) -> Pronunciation:
        digits = (split_stress(vowel)[1] or "0" for vowel in self._vowels(listed))
        marked: list[str] = []
        for phone in phones:
            name = phone + next(digits) if phone in self.language.nuclei else phone
            marked += self.language.aliases.get(name, name if name in self.language.phones else phone).split()
        return tuple(marked)

    def _smoothed(self, phones: Pronunciation) -> Pronunciation:
        smoothed: list[str] = []
        for phone in phones:
            name, digit = split_stress(smoothed[-1] if smoothed else "")
            merged = self.language.smoothing.get(f"{name} {phone}", "")
            if merged in self.language.stressable:
                smoothed[-1] = merged + digit
            else:
                smoothed.append(phone)
        return tuple(smoothed)

    def _as_long(self, word: str, phones: Pronunciation) -> list[Pronunciation]:
        syllables = len(self._vowels(phones))
        return [
            listed for listed in english().entries.get(word, ()) if len(self._vowels(listed)) == syllables
        ]

    def _vowels(self, phones: Pronunciation) -> list[str]:
        nuclei = self.language.nuclei
        return [phone for phone in phones if phone in nuclei]


@cache
def _short_words() -> frozenset[str]:
    return frozenset(read_word_list(DATA / "en" / "short-words.txt"))


def _matched(
    phones: Pronunciation, choices: list[list[str]], listed: Pronunciation
) -> tuple[float, Pronunciation]:
    """The weight of the longest common subsequence, and `phones` with the choices that it makes."""
    names = [split_stress(phone)[0] for phone in listed]
    best: list[tuple[float, Pronunciation]] = [(0.0, ())] * (len(names) + 1)
    for phone, own in zip(phones, choices, strict=True):
        above, best = best, [(weight, (*start, phone)) for weight, start in best]
        for index, name in enumerate(names):
            weight, start = above[index]
            options = [best[index + 1], best[index]]
            if name == phone or name in own:
                options.append((weight + (1.0 if name == phone else _OTHER_CHOICE), (*start, name)))
            best[index + 1] = max(options, key=itemgetter(0))
    return best[-1]


def _similarity(first: Pronunciation, second: Pronunciation) -> float:
    """The share of phones that two pronunciations have in common, stress aside."""
    bare = [[split_stress(phone)[0] for phone in phones] for phones in (first, second)]
    return SequenceMatcher(a=bare[0], b=bare[1]).ratio()


def reference_for(language: Language) -> StressReference | None:
    """The reference for English in ARPAbet. Other languages have none."""
    return StressReference(language) if language.code == "en" and is_shipped(language) else None
