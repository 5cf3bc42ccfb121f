"""Dictionary files: CMUdict, Kaldi and MFA lexicons, IPA word lists and CELEX in; one plain form out."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lexicon.conditions import words_without_stress
from lexicon.dictionary import Lexicon, shipped_lexicon
from lexicon.errors import InputError, InputWarning, listing
from lexicon.ipa import STRESS_MARKS, has_ipa_letter, looks_like_ipa
from lexicon.language import Language, Pronunciation, is_shipped, split_stress
from lexicon.notation import Notation, UnknownPhonesError, stress_lone_vowel
from lexicon.reference import StressReference, reference_for
from lexicon.rows import DictionaryFile, DictionaryRow, read_rows

MAX_PRONUNCIATIONS = 200

# With more unusable lines than both of these, the file is in another language or is no dictionary.
_MOST_SKIPPED_LINES = 10
_MOST_SKIPPED_SHARE = 0.05
_SHOWN_LINES = 10
_NO_PHONES = "a word without phones"


class SkippedLinesWarning(InputWarning):
    """Some lines of a dictionary cannot be used. `lines` gives each one's number, word and fault."""

    def __init__(self, path: Path, lines: Sequence[str]) -> None:
        super().__init__(path, lines)
        self.path, self.lines = path, lines

    def __str__(self) -> str:
        return self.describe(_SHOWN_LINES)

    def describe(self, shown: int) -> str:
        """The message, with the first `shown` lines."""
        count = len(self.lines)
        rest = [f"and {count - shown:,} more, which `stress-asr lexicon` lists"] if count > shown else []
        title = f"{self.path}: skipped {count:,} unusable line{'s' * (count > 1)}:"
        return "\n  ".join([title, *self.lines[:shown], *rest])


def read_lexicon(path: Path, language: Language, encoding: str = "utf-8") -> Lexicon:
    """Read a dictionary in any format of docs/lexicons.md.

    A few unusable lines are skipped with a `SkippedLinesWarning`. With many, the file is refused.
    """
    return lexicon_of(read_rows(Path(path), language.phones, encoding), language)


def lexicon_of(file: DictionaryFile, language: Language) -> Lexicon:
    """A file's rows in the phones of `language`."""
    symbols = {symbol for row in file.rows for symbol in row.transcription.split()}
    own_schwa = file.first_line.startswith(_schwa_note(language)) or _is_conditioned(symbols, language)
    # The language's own phone names are IPA, and this file spells some of them otherwise.
    prefer_ipa = any(map(has_ipa_letter, language.ipa.values())) and any(
        map(has_ipa_letter, symbols - language.phones)
    )
    notation = Notation(language, allow_ipa=any(map(looks_like_ipa, symbols)), prefer_ipa=prefer_ipa)
    reference = reference_for(language)
    entries: dict[str, tuple[Pronunciation, ...]] = {}
    skipped: list[DictionaryRow] = []
    unknown: dict[str, None] = {}
    is_ipa_or_celex = file.is_celex

    for row in file.rows:
        if row.fault or not row.word:
            skipped.append(row._replace(fault=row.fault or "phones without a word"))
            continue
        if row.word.endswith(".") and not _is_abbreviation(row.word, language):
            row = row._replace(word=row.word[:-1])
        try:
            if file.is_celex:
                phones, is_ipa = notation.disc(row.transcription), False
            else:
                phones, is_ipa = notation.read(row.transcription, own_schwa=own_schwa)
        except UnknownPhonesError as error:
            unknown |= dict.fromkeys(error.phones)
            skipped.append(row._replace(fault=str(error)))
            continue
        if is_ipa and reference:
            phones = _as_meant(row, phones, notation, reference)
        is_ipa_or_celex |= is_ipa
        variants = entries.get(row.word, ())
        if not phones:
            skipped.append(row._replace(fault=_NO_PHONES))
        elif phones not in variants:
            if len(variants) == MAX_PRONUNCIATIONS:
                raise InputError(
                    f"{file.path}:{row.line}: {listing([row.word])} has over {MAX_PRONUNCIATIONS} "
                    "pronunciations; keep the likely ones"
                )
            entries[row.word] = (*variants, phones)

    _report(file, language, skipped, list(unknown))
    if not entries:
        raise InputError(f"{file.path}: no entries; write a word and its phones on each line")
    # Without a schwa or any stress mark, nothing says that the language has stress.
    if is_ipa_or_celex and (language.schwa or _has_digits(entries)):
        for word, variants in entries.items():
            filled = reference.with_stress(word, variants) if reference else variants
            entries[word] = tuple(dict.fromkeys([stress_lone_vowel(phones, language) for phones in filled]))
        if reference:
            entries |= reference.short_words(entries)
    return Lexicon(language, entries)


def _as_meant(
    row: DictionaryRow, phones: Pronunciation, notation: Notation, reference: StressReference
) -> Pronunciation:
    """The `phones` of a row in IPA, where CMUdict settles its syllables and ambiguous symbols."""
    if not reference.agrees(row.word, phones):
        phones = reference.likeliest(row.word, phones, notation.ipa(row.transcription, across_spaces=False))
    if STRESS_MARKS.keys().isdisjoint(row.transcription):
        phones = reference.chosen(row.word, phones, notation.choices(" ".join(row.transcription.split())))
    return phones


def as_lexicon(lexicon: Lexicon | Path | str, language: Language, encoding: str = "utf-8") -> Lexicon:
    """A dictionary, or the one in a file."""
    return lexicon if isinstance(lexicon, Lexicon) else read_lexicon(Path(lexicon), language, encoding)


def over_shipped(lexicon: Lexicon | Path | str | None, language: Language) -> Lexicon:
    """A user's dictionary on top of the shipped one, if `language` has one, with that language's rules."""
    own = None if lexicon is None else as_lexicon(lexicon, language)
    if not is_shipped(language):
        if own is None:
            raise InputError(f"the model's language is {language.code}; add its dictionary with --lexicon")
        return own
    shipped = shipped_lexicon(language.code)
    guessing = replace(language, letter_to_sound=language.letter_to_sound or shipped.language.letter_to_sound)
    base = Lexicon(guessing, shipped.entries)
    if own is None:
        return base
    if (reference := reference_for(language)) and own.entries is not shipped.entries:
        filled = {word: reference.with_stress(word, own.entries[word]) for word in words_without_stress(own)}
        own = own.updated(Lexicon(own.language, filled))
    return base.updated(own)


def format_lexicon(lexicon: Lexicon) -> str:
    """A line for each pronunciation, `word<TAB>phones`, that `read_lexicon` reads back unchanged."""
    language = lexicon.language
    lines = [f"{word}\t{' '.join(phones)}\n" for word, found in lexicon.entries.items() for phones in found]
    text = "".join(lines)
    phones = {phone for found in lexicon.entries.values() for variant in found for phone in variant}
    if phones.isdisjoint(language.aliases) or _is_conditioned(phones, language):
        return text
    return _schwa_note(language) + "\n" + text


def _is_abbreviation(dotted: str, language: Language) -> bool:
    """Whether a headword's final full stop is its own: a letter's name, "p.m.", or a known abbreviation."""
    shipped = shipped_lexicon(language.code).entries if is_shipped(language) else {}
    known = (language.abbreviations, language.before_name, language.before_number, shipped)
    return len(dotted) < 3 or "." in dotted[:-1] or any(dotted in table for table in known)


def _schwa_note(language: Language) -> str:
    return f";;; schwa is {language.schwa}"


def _is_conditioned(symbols: set[str], language: Language) -> bool:
    """Whether these are the phones of a stress condition, where AH0 is an unstressed AH and not schwa.

    A few entries with AX added to CMUdict do not make it one: it has secondary stress.
    """
    return language.schwa in symbols and not any(split_stress(symbol)[1] == "2" for symbol in symbols)


def _has_digits(entries: dict[str, tuple[Pronunciation, ...]]) -> bool:
    return any(split_stress(phone)[1] for found in entries.values() for phones in found for phone in phones)


def _report(
    file: DictionaryFile, language: Language, skipped: list[DictionaryRow], unknown: list[str]
) -> None:
    """Warn of a few skipped rows, and refuse many with every kind of fault listed."""
    if not skipped:
        return
    if len(skipped) <= max(
        min(_MOST_SKIPPED_LINES, len(file.rows) / 2), _MOST_SKIPPED_SHARE * len(file.rows)
    ):
        lines = [f"line {row.line}, {listing([row.word])}: {row.fault}" for row in skipped]
        warnings.warn(SkippedLinesWarning(file.path, list(dict.fromkeys(lines))), stacklevel=4)
        return
    faults = [*dict.fromkeys(row.fault for row in file.rows if row.fault)]
    if any(not row.word for row in skipped):
        faults.append("phones without a word; add it or remove the line")
    if bare_words := dict.fromkeys(row.word for row in skipped if row.fault == _NO_PHONES):
        faults.append(f"words without phones: {listing(bare_words)}; add their phones or remove them")
    if unknown:
        faults.append(
            f"phones that language {language.code} lacks: {listing(unknown, 30)}; correct them, "
            "choose the dictionary's language with --language, or name the columns word and pronunciation"
        )
    raise InputError(f"{file.path}:{skipped[0].line}: {'. Also '.join(faults)}")
