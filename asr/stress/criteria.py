"""Li and Meng's (2012) three criteria for a word's stress pattern, and their four-level score.

A pattern has a letter for each syllable: P for primary stress, S for secondary and N for none.
"""

from collections.abc import Iterable, Sequence

from lexicon.errors import InputError

CRITERIA = ("p-s-n", "p-n", "a-p-n")
"""From the strictest to the most lenient."""
DEFAULT_CRITERION = "a-p-n"

PROMINENCE = {"P": 1.0, "S": 0.5, "N": 0.0}
"""The prominence of a syllable whose stress is certain."""

EXCHANGE_MARGIN = 0.25
"""Exchanged primary and secondary stress score 3 if their prominences differ by no more than this."""


def check_criterion(name: str) -> str:
    """One of `CRITERIA`, from its name in any letter case."""
    if name.lower() not in CRITERIA:
        raise InputError(f"no criterion is called {name!r}; choose from {', '.join(CRITERIA)}")
    return name.lower()


def is_polysyllable(patterns: Sequence[str]) -> bool:
    """By a word's first pattern: "us" is no polysyllable, though a dictionary also lists it as "U.S."."""
    return bool(patterns) and len(patterns[0]) > 1


def readings(patterns: Iterable[str], syllables: int) -> list[str]:
    """The patterns with one primary stress and this many syllables that a dictionary's patterns allow.

    Dictionaries give words such as "fourteen" two primary stresses: either may be the stronger.
    Where there is only secondary stress, it counts as primary.
    """
    allowed = []
    for pattern in patterns:
        if len(pattern) == syllables:
            strongest = "P" if "P" in pattern else "S"
            demoted = pattern.replace("P", "S")
            places = [index for index, level in enumerate(pattern) if level == strongest]
            allowed += [f"{demoted[:index]}P{demoted[index + 1 :]}" for index in places]
    return list(dict.fromkeys(allowed))


def passes(produced: str, expected: Sequence[str], criterion: str = DEFAULT_CRITERION) -> bool:
    """Whether the `produced` pattern matches any of the `expected` ones."""
    criterion = check_criterion(criterion)
    return any(_matches(produced, reading, criterion) for reading in readings(expected, len(produced)))


def _matches(produced: str, reading: str, criterion: str) -> bool:
    if criterion == "p-s-n":
        return produced == reading
    if produced.count("P") != 1:
        return False
    said, wanted = produced.index("P"), reading.index("P")
    return said == wanted or (criterion == "a-p-n" and reading[said] == produced[wanted] == "S")


def score(produced: str, expected: Sequence[str], prominences: Sequence[float] | None = None) -> int:
    """The best score against any expected pattern: 4 near native, 3 acceptable, 2 unclear, 1 wrong.

    `prominences`, from 0 to 1 for each syllable, decide whether an exchange of primary and secondary
    stress was slight. Without them it was not.
    """
    heard = [PROMINENCE[level] for level in produced] if prominences is None else prominences
    return max((_score(produced, reading, heard) for reading in readings(expected, len(produced))), default=1)


def _score(produced: str, reading: str, prominences: Sequence[float]) -> int:
    if produced == reading:
        return 4
    if _matches(produced, reading, "p-n"):
        return 3
    if produced.count("P") != 1 or reading[produced.index("P")] != "S":
        return 1
    gap = prominences[produced.index("P")] - prominences[reading.index("P")]
    return 3 if _matches(produced, reading, "a-p-n") and abs(gap) <= EXCHANGE_MARGIN else 2
