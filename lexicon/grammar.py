"""The part of speech of words such as "record", whose stress depends on it, from the words around them.

The rules are in a shipped language's `grammar.toml`.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from lexicon.language import shipped_rules
from lexicon.spelling import fold
from lexicon.tokeniser import Token
from lexicon.word_classes import MIXED, word_classes

Labels = frozenset[str]
"""All that a rule can call one word or punctuation mark: its spelling and its classes."""

_SENTENCE_END = frozenset({"START", "END"})
_COMMA = frozenset({"COMMA"})
_STOPS = re.compile(r"[.!?;:…]")
_PAUSES = re.compile(r"[,()—–]|--| - ")
_PHONES = re.compile(r"\{[^{}]*\}")
_RULE = re.compile(r"(.*)\[(.+)\](.*)>(.*)")


@dataclass(frozen=True)
class _Neighbour:
    labels: Labels
    negated: bool
    optional: bool


@dataclass(frozen=True)
class _Rule:
    """`before` and `after` both run outwards from the word."""

    before: tuple[_Neighbour, ...]
    word: Labels
    after: tuple[_Neighbour, ...]
    parts_of_speech: tuple[str, ...]


@dataclass(frozen=True)
class _Grammar:
    rules: tuple[_Rule, ...]
    pairs: Mapping[str, Mapping[str, int]]
    classes: Mapping[str, set[str]]
    closed: Labels
    endings: Mapping[str, tuple[str, ...]]


def stressed_syllables(word: str, code: str) -> dict[str, int]:
    """The syllable of the main stress, from 0, for each part of speech that fixes it, if any does."""
    pairs = _grammar(code).pairs
    is_inflected = word not in pairs
    places = pairs.get(word.removesuffix("s") if is_inflected else word, {})
    return {name: place - 1 for name, place in places.items() if not (is_inflected and name == "adjective")}


def parts_of_speech(tokens: Sequence[Token], text: str, code: str) -> list[str | None]:
    """For each token of `text`, the key of `stressed_syllables` that its sentence settles on, if any."""
    found: list[str | None] = [None] * len(tokens)
    wanted = [
        index
        for index, token in enumerate(tokens)
        if len(token.words) == 1 and not token.fragment and stressed_syllables(token.words[0], code)
    ]
    if wanted:
        sentence, positions = _labelled(tokens, text, code)
        for index in wanted:
            found[index] = _settle(tokens[index].words[0], sentence, positions[index], code)
    return found


def _settle(word: str, sentence: Sequence[Labels], position: int, code: str) -> str | None:
    grammar, places = _grammar(code), stressed_syllables(word, code)
    own = {"any", "base", word} if word in grammar.pairs else {"any", "s", word}
    for rule in grammar.rules:
        if (
            not rule.word.isdisjoint(own)
            and _fits(rule.before, sentence, position, -1)
            and _fits(rule.after, sentence, position, 1)
        ):
            return next((name for name in rule.parts_of_speech if name in places), None)
    return None


def _fits(context: Sequence[_Neighbour], sentence: Sequence[Labels], position: int, step: int) -> bool:
    if not context:
        return True
    first, rest, beside = context[0], context[1:], position + step
    labels = sentence[beside] if 0 <= beside < len(sentence) else _SENTENCE_END
    if first.labels.isdisjoint(labels) == first.negated and _fits(rest, sentence, beside, step):
        return True
    return first.optional and _fits(rest, sentence, position, step)


def _labelled(tokens: Sequence[Token], text: str, code: str) -> tuple[list[Labels], list[int]]:
    """The words and punctuation without hesitations, and each token's position among them."""
    text = _PHONES.sub(" ", unicodedata.normalize("NFC", text))
    sentence: list[Labels] = []
    positions, end = [], 0
    for token in tokens:
        if not token.noise and (start := text.find(token.text, end)) >= 0:
            gap, end = text[end:start], start + len(token.text)
            if _STOPS.search(gap):
                sentence.append(_SENTENCE_END)
            elif _PAUSES.search(gap):
                sentence.append(_COMMA)
        positions.append(len(sentence))
        if not (token.noise or token.filler or token.fragment):
            sentence.append(_labels(fold(token.text), code))
    return sentence, positions


def _labels(word: str, code: str) -> Labels:
    grammar = _grammar(code)
    classes = grammar.classes.get(word, set())
    if classes.isdisjoint(grammar.closed):
        by_ending = (name for name, endings in grammar.endings.items() if word.endswith(endings))
        classes = {*classes, word_classes(code).get(word) or next(by_ending, MIXED)}
    return frozenset({word, "WORD", *classes})


@cache
def _grammar(code: str) -> _Grammar:
    if not (content := shipped_rules(code, "grammar.toml")):
        return _Grammar((), {}, {}, frozenset(), {})
    classes = defaultdict(set)
    for name, words in (content["function_words"] | content["classes"]).items():
        for word in words.split():
            classes[word].add(name)
    endings = {name: tuple(listed.split()) for name, listed in content["endings"].items()}
    rules, closed = tuple(map(_rule, content["rules"])), frozenset(content["function_words"])
    return _Grammar(rules, content["pairs"], dict(classes), closed, endings)


def _rule(written: str) -> _Rule:
    before, word, after, result = _RULE.findall(written)[0]
    return _Rule(_context(before)[::-1], frozenset(word.split("|")), _context(after), tuple(result.split()))


def _context(written: str) -> tuple[_Neighbour, ...]:
    return tuple(
        _Neighbour(frozenset(item.strip("!?").split("|")), item.startswith("!"), item.endswith("?"))
        for item in written.split()
    )
