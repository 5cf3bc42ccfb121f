"""What transcribers type beside the words: remarks, pauses and fillers.

The lists are in each shipped language's `talk.toml`.
"""

import re
from dataclasses import dataclass
from functools import cache

from lexicon.language import Language, Pronunciation, shipped_languages, shipped_rules
from lexicon.spelling import fold

# (.), (..), (0.5) and (1,5). A number without a fraction is prose, as in "(1996)" and "(2)".
_TIMED_PAUSE = re.compile(r"\.{1,3}|…|\d{0,2}[.,]\d{1,2}|\d{1,2}(?:[.,]\d{1,3})? ?s(?:ec(?:ond)?s?)?\.?")
_WORD = re.compile(r"[^\W\d_]+")
_BRACKETED = re.compile(r"\(([^()]{1,80})\)")
_REPEATS = re.compile(r"(.)\1+")


@dataclass(frozen=True)
class _Conventions:
    sounds: frozenset[str]
    pauses: frozenset[str]
    qualifiers: frozenset[str]
    fillers: dict[str, Pronunciation]
    """By their spelling without repeated letters, so that "ummm" is "um"."""


def is_sound(remark: str, code: str) -> bool:
    """Whether the text between round brackets names a sound, or speech that could not be made out."""
    return not remark.strip(" ?") or _names(remark, _conventions(code).sounds, code)


def is_pause(remark: str, code: str) -> bool:
    """Whether the text between round brackets stands for a silence."""
    return bool(_TIMED_PAUSE.fullmatch(remark.strip())) or _names(remark, _conventions(code).pauses, code)


def is_silent(text: str) -> bool:
    """Whether a text holds only pauses and punctuation, in any shipped language."""
    rest = _BRACKETED.sub(lambda found: "" if _is_any_pause(found[1]) else "x", text)
    return not re.search(r"[^\W_]|@@", rest)


def filler_phones(word: str, language: Language) -> Pronunciation | None:
    """The phones of a folded filler such as "uh": () if the language lacks them, and None for other words."""
    short = _REPEATS.sub(r"\1", word)
    # A doubled letter can make a word ("err"), and one letter alone is its name.
    if len(word) < 2 or (short != word and not re.search(r"(.)\1\1|mm|hh", word)):
        return None
    phones = _conventions(language.code).fillers.get(short)
    return phones if phones is None or language.phones.issuperset(phones) else ()


def _is_any_pause(remark: str) -> bool:
    return any(is_pause(remark, code) for code in shipped_languages())


def _names(remark: str, kind: frozenset[str], code: str) -> bool:
    words = set(_WORD.findall(fold(remark)))
    return not kind.isdisjoint(words) and words - kind <= _conventions(code).qualifiers


@cache
def _conventions(code: str) -> _Conventions:
    own, english = shipped_rules(code, "talk.toml"), shipped_rules("en", "talk.toml")
    sounds, pauses, qualifiers = (
        frozenset(f"{own.get(key, '')} {english[key]}".split()) for key in ("sounds", "pauses", "qualifiers")
    )
    fillers = {
        _REPEATS.sub(r"\1", word): tuple(said.split()) for word, said in own.get("fillers", {}).items()
    }
    return _Conventions(sounds, pauses, qualifiers, fillers)
