"""A language as data: its phones, function words, phone notations and rules for reading text aloud."""

import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from lexicon.errors import InputError, listing
from lexicon.spelling import fold, strip_accents
from lexicon.textfile import read_text

Pronunciation = tuple[str, ...]
"""Phones in order. In a dictionary each vowel but schwa ends in its stress digit: 0, 1 or 2."""

DATA = Path(__file__).parent / "data"
FORMAT_VERSION = 2
MAX_LANGUAGE_BYTES = 2**20
MAX_WORD_LIST_BYTES = 32 * 2**20
MAX_PHONES = 250

_STEM_KEYS = ("prefixes", "suffixes", "inflections", "changes", "respellings")
_MAX_STEM_RULES = 200
_VERSION_1_SONORANTS = ("L", "R", "M", "N", "NG", "W", "Y", "l", "r", "ɹ", "m", "n", "ŋ", "w", "ʋ", "j")


def split_stress(phone: str) -> tuple[str, str]:
    """A phone's name and its stress digit, which is "" where it has none."""
    if len(phone) > 1 and phone[-1] in "012":
        return phone[:-1], phone[-1]
    return phone, ""


def _table() -> Any:
    return field(default_factory=dict, hash=False, repr=False)


@dataclass(frozen=True)
class Language:
    """The fields are the keys of a language file, which docs/lexicons.md describes."""

    code: str
    vowels: tuple[str, ...]
    consonants: tuple[str, ...]
    schwa: str = ""
    function_words: tuple[str, ...] = field(default=(), repr=False)
    onsets: tuple[str, ...] = field(default=(), repr=False)
    vowel_letters: str = "a e i o u y"
    ignore_accents: bool = False
    elisions: tuple[str, ...] = field(default=(), repr=False)
    letter_to_sound: str = ""
    sonorants: tuple[str, ...] = field(default=(), repr=False)
    optional_codas: tuple[str, ...] = field(default=(), repr=False)
    full_vowels: Mapping[str, str] = _table()
    stems: Mapping[str, str] = _table()
    aliases: Mapping[str, str] = _table()
    ipa: Mapping[str, str] = _table()
    ipa_choices: Mapping[str, str] = _table()
    smoothing: Mapping[str, str] = _table()
    disc: Mapping[str, str] = _table()
    spellings: Mapping[str, str] = _table()
    endings: Mapping[str, str] = _table()
    abbreviations: Mapping[str, str] = _table()
    before_name: Mapping[str, str] = _table()
    before_number: Mapping[str, str] = _table()
    symbols: Mapping[str, str] = _table()
    currencies: Mapping[str, str] = _table()
    numbers: Mapping[str, str] = _table()

    @cached_property
    def phones(self) -> frozenset[str]:
        """Every phone that a dictionary may hold: vowels bare and with each digit, and consonants."""
        marked = [vowel + digit for vowel in self.vowels if vowel != self.schwa for digit in "012"]
        return frozenset([*self.vowels, *marked, *self.consonants])

    @cached_property
    def nuclei(self) -> frozenset[str]:
        """The vowels among `phones`."""
        return self.phones.difference(self.consonants)

    @cached_property
    def stressable(self) -> frozenset[str]:
        """The vowels that take a stress digit, without one: all but schwa."""
        return frozenset(self.vowels) - {self.schwa}

    def has_vowel_letter(self, letters: str) -> bool:
        """Whether folded `letters` hold one that writes a vowel by itself, with or without an accent."""
        return not set(self.vowel_letters.split()).isdisjoint(letters + strip_accents(letters))

    def to_json(self) -> dict[str, Any]:
        """JSON values that `from_json` turns back into this language."""
        return {"version": FORMAT_VERSION} | asdict(self)

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> Language:
        """Check and build a language from a language file's keys."""
        return _with_shipped_notations(cls._as_stated(content))

    @classmethod
    def _as_stated(cls, content: Mapping[str, Any]) -> Language:
        if not isinstance(content, Mapping):
            raise InputError("a language must be a table of keys and values")
        if (version := content.get("version", 1)) not in (1, FORMAT_VERSION):
            raise InputError(f"language format {version!r} is unknown; upgrade stress-asr")
        types = {key.name: key.type for key in fields(cls)}
        if unknown := content.keys() - types.keys() - {"version"}:
            raise InputError(f"unknown keys {listing(sorted(unknown))}; the keys are {', '.join(types)}")
        if missing := {"code", "vowels", "consonants"} - content.keys():
            raise InputError(f"the language lacks {listing(sorted(missing))}; add them")
        stated = {key: _typed(key, content[key], types[key]) for key in types if key in content}
        language = cls(**stated)
        if version == 1:
            language = cls(**_version_1_rules(language) | stated)
        _check_phones(language)
        _check_stems(language.stems)
        return language


def _version_1_rules(language: Language) -> dict[str, Any]:
    """Version 1 had no keys for stress assessment: its sonorants were fixed, and "en" had English's rules."""

    def known(phones: Iterable[str]) -> tuple[str, ...]:
        return tuple(phone for phone in phones if phone in language.phones)

    sonorants = [phone for phone in language.vowels + language.consonants if phone in _VERSION_1_SONORANTS]
    rules: dict[str, Any] = {"sonorants": tuple(sonorants)}
    if language.code == "en":
        english = _shipped("en")
        full = {letter: " ".join(known(vowels.split())) for letter, vowels in english.full_vowels.items()}
        rules["full_vowels"] = {letter: vowels for letter, vowels in full.items() if vowels}
        rules["optional_codas"] = known(english.optional_codas)
        rules["stems"] = english.stems
    return rules


def _with_shipped_notations(language: Language) -> Language:
    """A copy of a shipped language, as a model holds, reads all the IPA that the shipped one reads today."""
    if not is_shipped(language):
        return language
    shipped, keys = _shipped(language.code), ("aliases", "ipa", "ipa_choices", "smoothing")
    tables: dict[str, Any] = {key: {**getattr(shipped, key), **getattr(language, key)} for key in keys}
    return replace(language, **tables)


def _typed(key: str, value: Any, kind: Any) -> Any:
    if kind in (str, bool):
        if isinstance(value, kind):
            return value
        wanted = "a string" if kind is str else "true or false"
    elif kind == tuple[str, ...]:
        if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
            return tuple(value)
        wanted = "a list of strings"
    else:
        if isinstance(value, Mapping) and all(name and isinstance(text, str) for name, text in value.items()):
            return dict(value)
        wanted = "a table of strings"
    raise InputError(f"`{key}` must be {wanted}")


def _check_phones(language: Language) -> None:
    names = language.vowels + language.consonants
    if not language.vowels or len(names) > MAX_PHONES:
        raise InputError(f"a language needs at least one vowel and at most {MAX_PHONES} phones")
    if bad := [name for name in names if name.split() != [name] or split_stress(name)[1]]:
        raise InputError(f"phone names may hold no space nor end in 0, 1 or 2; rename {listing(bad)}")
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise InputError(f"phones listed twice: {listing(repeated)}; keep one of each")
    if language.schwa and language.schwa not in language.vowels:
        raise InputError(f"the schwa {language.schwa} is not among `vowels`; add it there")
    uses = {
        "onsets": language.onsets,
        "aliases": language.aliases.values(),
        "ipa": language.ipa.values(),
        "ipa_choices": language.ipa_choices.values(),
        "smoothing": (*language.smoothing, *language.smoothing.values()),
        "disc": language.disc.values(),
        "spellings": language.spellings.values(),
        "endings": language.endings.values(),
    }
    for key, sequences in uses.items():
        if unknown := {phone for phones in sequences for phone in phones.split()} - language.phones:
            raise InputError(f"`{key}` uses {listing(sorted(unknown))}; add them to `vowels` or `consonants`")
    for key, phones, allowed, kind in (
        ("sonorants", language.sonorants, names, "phones"),
        ("optional_codas", language.optional_codas, language.consonants, "consonants"),
        ("full_vowels", " ".join(language.full_vowels.values()).split(), language.vowels, "vowels"),
    ):
        if unknown := set(phones).difference(allowed):
            raise InputError(f"`{key}` uses {listing(sorted(unknown))}; list only the language's {kind}")


def _check_stems(stems: Mapping[str, str]) -> None:
    if unknown := stems.keys() - _STEM_KEYS:
        raise InputError(f"`stems` has unknown keys {listing(sorted(unknown))}; use {', '.join(_STEM_KEYS)}")
    if sum(len(rules.split()) for rules in stems.values()) > _MAX_STEM_RULES:
        raise InputError(f"`stems` has more than {_MAX_STEM_RULES} items; keep the commonest")
    changes = f"{stems.get('changes', '')} {stems.get('respellings', '')}".split()
    if bad := [rule for rule in changes if rule.count(">") != 1]:
        raise InputError(f"`stems` cannot read {listing(bad)}; write a change of spelling as in i>y")


@cache
def shipped_languages() -> tuple[str, ...]:
    """The codes that `load_language` knows."""
    return tuple(sorted(path.parent.name for path in DATA.glob("*/language.toml")))


def shipped_rules(code: str, name: str) -> dict[str, Any]:
    """A TOML file beside a shipped language's, or nothing if there is none.

    It is found by the language's code, so that it also serves the language inside a stored model.
    """
    if code not in shipped_languages() or not (path := DATA / code / name).exists():
        return {}
    return tomllib.loads(path.read_text(encoding="utf-8"))


def is_shipped(language: Language) -> bool:
    """Whether a language has a shipped one's code and all its phones, so that the shipped files serve it."""
    return language.code in shipped_languages() and language.phones >= _shipped(language.code).phones


def load_language(name: str | Path) -> Language:
    """A shipped language by its code, such as "en" or "nl", or the language in a TOML file."""
    if str(name).lower() in shipped_languages():
        return _shipped(str(name).lower())
    if not Path(name).is_file():
        raise InputError(f"no language {name}; choose {', '.join(shipped_languages())} or a language file")
    return _with_shipped_notations(_read_language(Path(name)))


def read_word_list(path: Path, encoding: str = "utf-8") -> tuple[str, ...]:
    """The folded words of a file, set apart by spaces, commas or line ends. `#` starts a comment."""
    lines = read_text(path, encoding, limit=MAX_WORD_LIST_BYTES).replace(",", " ").split("\n")
    return tuple(dict.fromkeys(fold(word) for line in lines for word in line.partition("#")[0].split()))


@cache
def _shipped(code: str) -> Language:
    return _read_language(DATA / code / "language.toml")


def _read_language(path: Path) -> Language:
    text = read_text(path, limit=MAX_LANGUAGE_BYTES)
    try:
        content = tomllib.loads(text)
        if isinstance(content.get("function_words"), str):
            content["function_words"] = read_word_list(path.parent / content["function_words"])
        return Language._as_stated(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from None
