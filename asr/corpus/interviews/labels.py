"""Tells a speaker's label, as in "Ann: yes", from words that happen to come before a colon."""

import re
from collections import Counter
from collections.abc import Iterable

NAME = r"[^\W_][\w.'’#-]{0,39}+(?: [\w.'’#-]{1,40}+){0,3}+(?: \([^\W\d][^()]{0,30}+\))?"
"""Up to four words, and perhaps a role in brackets."""

_LABELLED = re.compile(rf"(?:>>|[-–])? ?(?:\[(?P<bracketed>{NAME})\]|(?P<plain>{NAME})) ?[:：](?!:) ?")
_ROLE = re.compile(
    r"(speaker|spreker|spk|interviewe[re]|participant|respondent|subject|informant|moderator|unknown)"
    r"[ _#-]?(\d*|[a-z])|[sp]\d{1,2}|[abq]",
    re.IGNORECASE,
)


def split_label(line: str) -> tuple[str | None, str]:
    """What may be a label at the start of a line with single spaces, and the rest of the line."""
    found = _LABELLED.match(line)
    if not found:
        return None, line
    name, rest = found["bracketed"] or found["plain"], line[found.end() :]
    # Not the colon of "9:05" or of "Go:ing".
    is_inside_word = found[0].endswith(":") and rest[:1].isalnum() and not rest[0].isupper()
    return (name, rest) if is_name(name) and not (is_inside_word and not name.isupper()) else (None, line)


def is_name(words: str) -> bool:
    """Whether these words could name somebody, which "He said" could not."""
    *others, last = words.partition(" (")[0].split()
    return not others or not last.islower() or is_role(words)


def is_role(name: str) -> bool:
    """Whether a label such as "Speaker 1" stands for another person in each recording."""
    return bool(_ROLE.fullmatch(name))


def speakers_among(lines: Iterable[tuple[str | None, str]]) -> set[str]:
    """The speakers' labels among `split_label`'s results. There are none unless some label surely is one."""
    said = [(name, text) for name, text in lines if name or text]
    labelled = [(name, text) for name, text in said if name]
    counts = Counter(name.casefold() for name, _ in labelled)
    sure = {
        name
        for name, text in labelled
        if counts[name.casefold()] > 1 or is_role(name) or (name.isupper() and text != text.upper())
    }
    on_every_line = len(labelled) == len(said) > 1
    if not (sure or on_every_line):
        return set()
    return {name for name, _ in labelled if name in sure or on_every_line or not name.islower()}
