"""One pronunciation, from each way of writing it: phone names, IPA, or CELEX's DISC."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache

from lexicon import ipa
from lexicon.errors import InputError, listing
from lexicon.language import Language, Pronunciation, split_stress

_DISC_MARKS = {"'": "1", '"': "2"}
_GLIDES = dict.fromkeys("iɪeyʏ", "j") | dict.fromkeys("uʊo", "w")
_CACHED_SEGMENTS = 4096


class UnknownPhonesError(InputError):
    """A pronunciation holds symbols outside the language's phone set."""

    def __init__(self, phones: Sequence[str], code: str) -> None:
        super().__init__(f"{listing(phones)}: not in the phone set of {code}")
        self.phones = phones


class IpaTable:
    """Maps IPA to a language's phones: by its `ipa` table, or else by dropping diacritics."""

    def __init__(self, language: Language) -> None:
        self._language = language
        own = {phone: phone for phone in language.vowels + language.consonants if not phone.isupper()}
        self._exact = {
            key: tuple(phones.split())
            for symbol, phones in {**own, **language.ipa}.items()
            if (key := tuple(ipa.segments(symbol)))
        }
        # Diphthongs, affricates and the like. The key with the fewest diacritics wins.
        groups = sorted((key for key in self._exact if len(key) > 1), key=lambda key: -len("".join(key)))
        self._groups = {tuple(map(_core, key)): self._exact[key] for key in groups}
        self._longest = max(map(len, groups), default=1)
        self._second_letters: dict[str, set[str]] = {}
        for first, second, *_ in groups:
            self._second_letters.setdefault(first[0], set()).add(second[0])
        self.phones_of = lru_cache(_CACHED_SEGMENTS)(self._phones_of)

    def read(self, text: str, *, across_spaces: bool = True) -> list[str]:
        """The phones of `text`, with a digit for each stress mark.

        With `across_spaces`, "a ɪ" is the diphthong "aɪ", as WikiPron means it.
        """
        segments = ipa.segments(text)
        found: list[str] = []
        unknown = []
        start = 0
        while start < len(segments):
            segment = segments[start]
            end = start + 1
            if segment in ipa.STRESS_MARKS:
                found.append(segment)
            elif segment[0] in self._second_letters and (
                group := self._group(segments, start, across_spaces)
            ):
                found += group[0]
                end = group[1]
            elif (phones := self.phones_of(segment)) is not None:
                found += phones
                if ipa.is_palatal(segment):
                    found += self._palatal_glide(segment, phones, segments[end : end + 3])
            else:
                unknown.append(segment)
            start = end
        if unknown:
            raise UnknownPhonesError(unknown, self._language.code)
        return found

    def _group(
        self, segments: list[str], start: int, across_spaces: bool
    ) -> tuple[Pronunciation, int] | None:
        """The phones of the longest listed run of segments from `start`, and where it ends."""
        places = [
            at for at in range(start, min(len(segments), start + 2 * self._longest)) if segments[at] != " "
        ]
        if len(places) < 2 or segments[places[1]][0] not in self._second_letters[segments[start][0]]:
            return None
        for length in range(min(len(places), self._longest), 1, -1):
            key, end = tuple(segments[at] for at in places[:length]), places[length - 1] + 1
            phones = self._exact.get(key, self._groups.get(tuple(map(_core, key))))
            is_spaced, ends_in_vowel = end - start > length, key[-1][0] in ipa.VOWELS
            if phones is None or (is_spaced and not (across_spaces and key[0][0] in ipa.VOWELS)):
                continue
            if ends_in_vowel:
                # Apart, the Dutch "aː i" is two syllables, unless a diacritic makes the second a glide.
                if not is_spaced or len(phones) == 1:
                    return phones, end
                continue
            # The glide of "əweɪ" starts the next syllable; that of "əw ɪ ŋ" or "fajə" does not.
            may_be_onset = key[0][0] in ipa.VOWELS and (is_spaced or key[0] == "ə" or len(phones) > 1)
            if not (may_be_onset and _vowel_follows(segments[end : end + 3], past_spaces=is_spaced)):
                return phones, end
        return None

    def _palatal_glide(self, segment: str, phones: Pronunciation, following: list[str]) -> Pronunciation:
        """The "j" that a palatal consonant stands for before a back vowel: "mʲ ʉ z ɪ k", but not "mʲ iː"."""
        glide = self._exact.get(("j",), ())
        sound = next((one[0] for one in following if one != " " and one not in ipa.STRESS_MARKS), " ")
        is_kept = phones[-1:] == glide or any(map(ipa.is_palatal, phones))
        return glide if sound in ("ʉu" if segment[0] == "ç" else "ʉuʊɔɒɑəɚ") and not is_kept else ()

    def _phones_of(self, segment: str) -> Pronunciation | None:
        """The nearest phones to one segment; None if the language has nothing like it."""
        letter, exact = segment[0], self._exact
        if (segment,) in exact:
            return exact[segment,]
        if letter == " " or letter in ipa.BOUNDARIES or ipa.is_diacritic(letter):
            return ()
        if ipa.NON_SYLLABIC in segment and letter in ipa.VOWELS:
            glide = exact.get((ipa.keeping(segment, ipa.NON_SYLLABIC),))
            return exact.get((_GLIDES.get(letter, ""),), ()) if glide is None else glide
        plainer = [ipa.keeping(segment, ipa.LONG + ipa.SYLLABIC + marks) for marks in ("˞", ipa.NASAL, "")]
        for form in dict.fromkeys([*plainer, ipa.keeping(segment, ipa.SYLLABIC), letter, letter + ipa.LONG]):
            if (phones := exact.get((form,))) is None:
                continue
            if ipa.SYLLABIC in segment and self._language.nuclei.isdisjoint(phones):
                phones = exact.get(("ə",), ()) + phones
            # A diacritic may be listed as a sound of its own.
            lost = (mark for mark in segment[1:] if mark not in form)
            return phones + tuple(phone for mark in lost for phone in exact.get((mark,), ()))
        return None


@lru_cache(_CACHED_SEGMENTS)
def _core(segment: str) -> str:
    return ipa.keeping(segment, ipa.LONG + ipa.SYLLABIC)


def _vowel_follows(segments: Iterable[str], *, past_spaces: bool) -> bool:
    sounds = (one for one in segments if one not in ipa.STRESS_MARKS and not (past_spaces and one == " "))
    return ipa.is_syllabic(next(sounds, ""))


class Notation:
    """Reads pronunciations of one language. A pronunciation without stress marks keeps bare vowels."""

    def __init__(self, language: Language, *, allow_ipa: bool, prefer_ipa: bool = False) -> None:
        """`prefer_ipa` reads even phone names as IPA, in which the Dutch "ɛ j" is one vowel."""
        self._language, self._allow_ipa, self._prefer_ipa = language, allow_ipa, prefer_ipa
        self._ipa = IpaTable(language)
        choices = {symbol: "|".join(phones.split()) for symbol, phones in language.ipa_choices.items()}
        self._choices = IpaTable(replace(language, ipa={**language.ipa, **choices}))
        self._disc = dict.fromkeys("- ", "") | {mark: mark for mark in _DISC_MARKS} | dict(language.disc)

        # Shared tuples of the language's own strings keep a large dictionary small in memory.
        self._literal: dict[str, Pronunciation] = {phone: (phone,) for phone in language.phones}
        if language.schwa:
            self._literal |= {language.schwa + digit: (language.schwa,) for digit in "012"}
        aliases = {name: tuple(phones.split()) for name, phones in language.aliases.items()}
        self._aliased = self._literal | aliases
        self._literal = aliases | self._literal

    def ipa(self, text: str, *, across_spaces: bool = True) -> Pronunciation:
        """IPA, with or without spaces. A stress mark stands anywhere between its vowel and the last one."""
        return self._stressed(
            self._ipa.read(text, across_spaces=across_spaces), ipa.STRESS_MARKS, self._aliased
        )

    def choices(self, text: str) -> list[list[str]]:
        """For each phone of IPA without stress marks, all the phones that its symbol may stand for."""
        return [phones.split("|") for phones in self._choices.read(text)]

    def disc(self, text: str) -> Pronunciation:
        """CELEX's DISC alphabet, one character a phone."""
        table = self._disc
        if unknown := [symbol for symbol in text if symbol not in table]:
            raise UnknownPhonesError(unknown, self._language.code)
        return self._stressed(" ".join(map(table.__getitem__, text)).split(), _DISC_MARKS, self._literal)

    def _stressed(
        self, symbols: list[str], marks: dict[str, str], names: dict[str, Pronunciation]
    ) -> Pronunciation:
        """Phones with each of the stress `marks` among them moved onto the next vowel."""
        if marks.keys().isdisjoint(symbols):
            return tuple([split_stress(phone)[0] for phone in symbols])
        phones: list[str] = []
        nuclei, digit = self._language.nuclei, "0"
        for symbol in symbols:
            if symbol in marks:
                digit = marks[symbol]
            elif symbol in nuclei:
                phones += names[split_stress(symbol)[0] + digit]
                digit = "0"
            else:
                phones.append(symbol)
        return tuple(phones)

    def read(self, text: str, *, own_schwa: bool) -> tuple[Pronunciation, bool]:
        """Phone names in either case, or else IPA; and whether it was IPA.

        With `own_schwa` the source writes schwa by its own name, so that AH0 is an unstressed AH.
        """
        names = text.split()
        if self._prefer_ipa:
            with suppress(UnknownPhonesError):
                return self.ipa(" ".join(names)), True
        table = self._literal if own_schwa else self._aliased
        # A full stop ends a line typed as a sentence, or parts syllables.
        for spelling in (text, plain := text.replace(".", " "), plain.upper()):
            try:
                return tuple([phone for name in spelling.split() for phone in table[name]]), False
            except KeyError:
                continue
        if self._allow_ipa:
            try:
                return self.ipa(" ".join(names)), True
            except UnknownPhonesError:
                if len(names) == 1 and ipa.looks_like_ipa(text):
                    raise
        unknown = [name for name in names if not self._is_known(name)]
        raise UnknownPhonesError(unknown or names, self._language.code)

    def _is_known(self, name: str) -> bool:
        if name in self._literal or name.upper() in self._literal:
            return True
        try:
            self.ipa(name)
        except UnknownPhonesError:
            return False
        return self._allow_ipa


def stress_lone_vowel(phones: Pronunciation, language: Language) -> Pronunciation:
    """Stress a word's only full vowel if it is bare: IPA dictionaries leave monosyllables unmarked."""
    full = [phone for phone in phones if phone in language.nuclei and phone != language.schwa]
    if len(full) != 1 or split_stress(full[0])[1]:
        return phones
    return tuple([phone + "1" if phone == full[0] else phone for phone in phones])


_notation = cache(Notation)


def parse_pronunciation(text: str, language: Language) -> Pronunciation:
    """One pronunciation as a user types it: "R IH0 K AO1 R D" or "ɹɪˈkɔɹd"."""
    notation = _notation(language, allow_ipa=ipa.looks_like_ipa(text) or not language.vowels[0].isupper())
    phones, is_ipa = notation.read(text, own_schwa=False)
    if not phones:
        raise InputError("no phones given")
    return stress_lone_vowel(phones, language) if is_ipa else phones
