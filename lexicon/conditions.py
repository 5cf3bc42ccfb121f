"""The study's stress conditions: which vowels of a lexicon are marked 1, and which 0."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from itertools import accumulate
from typing import Any

from lexicon.dictionary import Lexicon
from lexicon.errors import InputError, listing
from lexicon.language import Language, Pronunciation, split_stress
from lexicon.spelling import fold

CONDITIONS = ("stress0", "stress1", "stress2", "placebo")

# A word that holds more than this share of a vowel's tokens is too coarse a step for a threshold.
_FREQUENT = 0.005

PLACEBO_SEED = 1
"""The default in every command, so that the placebo a user inspects is the one that is trained."""

_Slot = tuple[str, int, str]
"""A word, the index of one of its syllables, and that syllable's vowel."""


@dataclass(frozen=True)
class Condition:
    """All that is needed to mark any word the same way in training and in decoding.

    The placebo marks a vowel when a draw from the seed, the word and the vowel's position falls below
    that vowel's threshold, except in the slots of `exceptions`. Both are set so that the marked part of
    the vowel's training tokens is its entry in `shares`, which is stress1's.

    With `weak_forms`, a monosyllable that the dictionary leaves unstressed (`in IH0 N`) stays so. The models
    of release 0.1.0 were trained that way.
    """

    name: str
    seed: int = 0
    shares: Mapping[str, float] = field(default_factory=dict, hash=False)
    function_words: tuple[str, ...] = ()
    thresholds: Mapping[str, float] = field(default_factory=dict, hash=False, repr=False)
    exceptions: tuple[_Slot, ...] = field(default=(), repr=False)
    weak_forms: bool = False

    def __post_init__(self) -> None:
        if self.name not in CONDITIONS:
            raise InputError(f"no condition {self.name!r}; choose {', '.join(CONDITIONS)}")

    def to_json(self) -> dict[str, Any]:
        """JSON values that `from_json` turns back into this condition."""
        return asdict(self)

    @classmethod
    def from_json(cls, content: Mapping[str, Any]) -> Condition:
        """Check and build a condition from the result of `to_json`, also that of release 0.1.0."""
        try:
            return cls(
                content["name"],
                int(content["seed"]),
                {vowel: float(share) for vowel, share in content["shares"].items()},
                tuple(map(str, content["function_words"])),
                {vowel: float(threshold) for vowel, threshold in content["thresholds"].items()},
                tuple((str(word), int(index), str(vowel)) for word, index, vowel in content["exceptions"]),
                bool(content.get("weak_forms", content["name"] in ("stress1", "stress2"))),
            )
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
            raise InputError(f"the stored stress condition is damaged ({error})") from None


def make_condition(
    name: str,
    lexicon: Lexicon,
    word_counts: Mapping[str, int] | None = None,
    *,
    seed: int = PLACEBO_SEED,
    function_words: Iterable[str] | None = None,
) -> Condition:
    """The condition called `name`.

    stress2 takes `function_words`, by default the language's. The placebo takes `seed` and the training
    text's `word_counts`; without them each word of `lexicon` counts once.
    """
    if name == "stress2":
        words = lexicon.language.function_words if function_words is None else function_words
        folded = tuple(sorted(set(map(fold, words))))
        if not folded:
            raise InputError("stress2 needs function words; list them in a file or in the language")
        return Condition(name, function_words=folded)
    if name != "placebo":
        return Condition(name)

    counts: Counter[str] = Counter()
    for word, count in (dict.fromkeys(lexicon.entries, 1) if word_counts is None else word_counts).items():
        counts[fold(word)] += count
    return _placebo(lexicon.subset(sorted(+counts)), counts, seed)


def apply_condition(
    lexicon: Lexicon, condition: Condition, *, swap: bool = False, allow_unknown: bool = False
) -> Lexicon:
    """`lexicon` with its vowels bare (stress0) or marked 1 or 0. Schwa stays bare.

    stress1 marks primary stress and the full vowel of every monosyllable. stress2 unmarks its function words.
    `swap` inverts every mark. Pronunciations that become equal are merged. A vowel of unknown stress is
    refused, or with `allow_unknown` marked as stressed, which is its clearest form.
    """
    language = lexicon.language
    marked, unmarked = "01" if swap else "10"
    if condition.name in ("stress0", "placebo"):
        bare = _renamed(lexicon, _vowel_names(language, "", ""))
        return bare if condition.name == "stress0" else _drawn(bare, condition, marked, unmarked)

    if not allow_unknown:
        _require_stress(lexicon, condition.name)
    in_monosyllables = None if condition.weak_forms else _vowel_names(language, marked, marked)
    entries = dict(_renamed(lexicon, _vowel_names(language, marked, unmarked), in_monosyllables).entries)
    function_words = lexicon.subset(condition.function_words)
    entries.update(_renamed(function_words, _vowel_names(language, unmarked, unmarked)).entries)
    return Lexicon(language, entries)


def _vowel_names(language: Language, primary: str, other: str) -> dict[str, str]:
    digits = {"": primary, "1": primary, "0": other, "2": other}
    return {vowel + old: vowel + new for vowel in language.stressable for old, new in digits.items()}


def _renamed(
    lexicon: Lexicon, names: Mapping[str, str], in_monosyllables: Mapping[str, str] | None = None
) -> Lexicon:
    is_nucleus = lexicon.language.nuclei.__contains__

    def rename(phones: Pronunciation) -> Pronunciation:
        own = in_monosyllables if in_monosyllables and sum(map(is_nucleus, phones)) == 1 else names
        return tuple(map(own.get, phones, phones, strict=True))

    entries = {word: tuple(dict.fromkeys(map(rename, found))) for word, found in lexicon.entries.items()}
    return Lexicon(lexicon.language, entries)


def words_without_stress(lexicon: Lexicon) -> list[str]:
    """The words with a pronunciation whose stress is unknown."""
    bare = lexicon.language.stressable
    return [word for word, found in lexicon.entries.items() if not all(map(bare.isdisjoint, found))]


def _require_stress(lexicon: Lexicon, name: str) -> None:
    if unmarked := words_without_stress(lexicon):
        raise InputError(
            f"{name} needs stress marks, and the dictionary has none on {listing(unmarked)}; "
            "mark their vowels, or use stress0"
        )


def _slots(word: str, phones: Pronunciation, language: Language) -> dict[int, _Slot]:
    """The full vowels of a stress0 pronunciation, by their index among its phones."""
    nuclei = [index for index, phone in enumerate(phones) if phone in language.nuclei]
    return {
        index: (word, syllable, phones[index])
        for syllable, index in enumerate(nuclei)
        if phones[index] != language.schwa
    }


def _draw(seed: int, slot: _Slot) -> float:
    """A number in [0, 1) that is the same on every machine."""
    word, syllable, _ = slot
    digest = hashlib.blake2b(f"{seed} {syllable} {word}".encode(), digest_size=6).digest()
    return int.from_bytes(digest) / 2**48


def _drawn(bare: Lexicon, condition: Condition, marked: str, unmarked: str) -> Lexicon:
    exceptions = set(condition.exceptions)

    def mark(word: str, phones: Pronunciation) -> Pronunciation:
        result = list(phones)
        for index, slot in _slots(word, phones, bare.language).items():
            below = _draw(condition.seed, slot) < condition.thresholds.get(phones[index], 0.5)
            result[index] += marked if below != (slot in exceptions) else unmarked
        return tuple(result)

    entries = {word: tuple([mark(word, phones) for phones in found]) for word, found in bare.entries.items()}
    return Lexicon(bare.language, entries)


def _vowel_shares(marked: Lexicon, word_counts: Mapping[str, int]) -> dict[str, float]:
    """The part of each vowel's tokens that is marked 1. A word's pronunciations share its count equally."""
    tokens: defaultdict[str, float] = defaultdict(float)
    stressed: defaultdict[str, float] = defaultdict(float)
    for word, count in word_counts.items():
        variants = marked.entries.get(word, ())
        for vowel, digit in (split_stress(phone) for phones in variants for phone in phones):
            if digit and count:
                tokens[vowel] += count / len(variants)
                stressed[vowel] += count / len(variants) if digit == "1" else 0.0
    return {vowel: stressed[vowel] / tokens[vowel] for vowel in sorted(tokens)}


def _placebo(lexicon: Lexicon, counts: Mapping[str, int], seed: int) -> Condition:
    _require_stress(lexicon, "placebo")
    stress1 = apply_condition(lexicon, Condition("stress1"))
    shares = _vowel_shares(stress1, {word: counts[word] for word in lexicon.entries})
    tokens: dict[str, defaultdict[_Slot, float]] = {vowel: defaultdict(float) for vowel in shares}
    for word, variants in apply_condition(lexicon, Condition("stress0")).entries.items():
        for phones in variants:
            for index, slot in _slots(word, phones, lexicon.language).items():
                tokens[phones[index]][slot] += counts[word] / len(variants)

    thresholds: dict[str, float] = {}
    exceptions: list[_Slot] = []
    for vowel, share in shares.items():
        thresholds[vowel], differing = _calibrate(tokens[vowel], share, seed)
        exceptions += differing
    return Condition("placebo", seed, shares, thresholds=thresholds, exceptions=tuple(sorted(exceptions)))


def _calibrate(tokens: Mapping[_Slot, float], share: float, seed: int) -> tuple[float, list[_Slot]]:
    """A threshold, and the slots that go against it, which together mark `share` of one vowel's tokens.

    Frequent words are drawn first, largest first, each with the odds that are still needed and never so
    that the share gets out of reach. The threshold then cuts the many rare words where the rest is met.
    """
    total = sum(tokens.values())
    draws = {slot: _draw(seed, slot) for slot in tokens}
    to_mark, to_leave = share * total, (1 - share) * total
    frequent: dict[_Slot, bool] = {}
    for slot in sorted(tokens, key=tokens.__getitem__, reverse=True):
        weight = tokens[slot]
        if weight <= _FREQUENT * total:
            break
        if weight <= min(to_mark, to_leave):
            frequent[slot] = draws[slot] < to_mark / (to_mark + to_leave)
        else:
            frequent[slot] = to_mark > to_leave
        if frequent[slot]:
            to_mark -= weight
        else:
            to_leave -= weight

    rare = sorted((slot for slot in tokens if slot not in frequent), key=draws.__getitem__)
    threshold = share
    if rare:
        totals = accumulate((tokens[slot] for slot in rare), initial=0.0)
        misses = [abs(reached - to_mark) for reached in totals]
        cut = misses.index(min(misses))
        bounds = [0.0, *(draws[slot] for slot in rare), 1.0]
        threshold = (bounds[cut] + bounds[cut + 1]) / 2
    return threshold, [slot for slot, mark in frequent.items() if mark != (draws[slot] < threshold)]
