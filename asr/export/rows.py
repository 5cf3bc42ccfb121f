"""A recording's syllables and phones as the rows of a table. A row lacks the columns that do not apply."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from asr.alignment.records import Phone, Syllable, Word
from asr.export.formats import word_fields
from asr.export.recordings import AlignedUtterance, Recording
from asr.export.tables import format_csv
from asr.export.tiers import lanes
from asr.features.vowels import POINTS
from lexicon import split_stress

PAUSE = "sil"
PAUSE_SECONDS = 0.1
"""A shorter gap is more likely a stop's closure than a pause."""

FORMANT_COLUMNS = tuple(
    f"f{number}" if point == 50 else f"f{number}_{point}" for point in POINTS for number in (1, 2, 3)
)
_WORD_COLUMNS = (
    *("recording", "utterance", "speaker", "word_number", "word"),
    *("confidence", "heard", "guessed", "mismatch"),
)
_CONTEXT_COLUMNS = (
    *("previous_phone", "next_phone", "place", "before_pause", "pause_after"),
    *("function_word", "fragment", "filler"),
)
SYLLABLE_COLUMNS = (
    *_WORD_COLUMNS,
    *("syllables", "syllable_number", "phones", "stress", "start", "end", "duration"),
    *("vowel", "vowel_start", "vowel_end", "vowel_duration", "loudness", "pitch", "tilt"),
    *("vowel_quality", *_CONTEXT_COLUMNS, *FORMANT_COLUMNS, "ceiling"),
)
PHONE_COLUMNS = (
    *_WORD_COLUMNS,
    *("syllable_number", "stress", "phone_number", "phone", "is_vowel", "start", "end", "duration"),
    *_CONTEXT_COLUMNS,
)
_BOOLEAN_COLUMNS = (
    *("heard", "guessed", "mismatch", "is_vowel", "before_pause"),
    *("function_word", "fragment", "filler"),
)

type Cells = dict[str, Any]


@dataclass(slots=True)
class _Surroundings:
    """What its speaker says before and after a word: a phone, PAUSE, or None for an unknown sound."""

    before: str | None = PAUSE
    after: str | None = PAUSE
    gap: float | None = None
    """Seconds until the speaker's next sound, if there is one."""


def format_rows(columns: Sequence[str], rows: Iterable[Cells]) -> str:
    """CSV text, with TRUE and FALSE, which both R and pandas read as booleans."""
    booleans = [at for at, name in enumerate(columns) if name in _BOOLEAN_COLUMNS]

    def cells(row: Cells) -> list[Any]:
        values = list(map(row.get, columns))
        for at in booleans:
            if values[at] is not None:
                values[at] = "TRUE" if values[at] else "FALSE"
        return values

    return format_csv(columns, map(cells, rows))


def syllable_rows(recording: Recording, function_words: Collection[str] = ()) -> Iterator[Cells]:
    """A row for each syllable, and one for each word that has none."""
    for turn, word, shared, around in _words(recording, function_words):
        syllables = word.syllables
        shared["syllables"] = len(syllables)
        if not syllables:
            yield shared | _times(word)
        names, first = [around.before, *(phone.phone for phone in word.phones), around.after], 1
        for index, one in enumerate(syllables):
            end = first + len(one.phones)
            row = shared | _times(one) | _position(index, len(syllables), around)
            row.update(
                syllable_number=index + 1,
                phones=" ".join(phone.phone for phone in one.phones),
                stress=one.stress,
            )
            if vowel := one.vowel:
                at = names.index(vowel.phone, first)
                row.update(vowel=vowel.phone, vowel_quality=split_stress(vowel.phone)[0])
                row.update(_times(vowel, "vowel_"), previous_phone=names[at - 1], next_phone=names[at + 1])
            row.update(turn.measures.get(one.start, ()))
            yield row
            first = end


def phone_rows(recording: Recording, function_words: Collection[str] = ()) -> Iterator[Cells]:
    """A row for each phone."""
    for _, word, shared, around in _words(recording, function_words):
        phones = [
            (number, one, phone) for number, one in enumerate(word.syllables, 1) for phone in one.phones
        ]
        names = [around.before, *(phone.phone for *_, phone in phones), around.after]
        for index, (number, syllable, phone) in enumerate(phones):
            row = shared | _times(phone) | _position(index, len(phones), around)
            row.update(syllable_number=number, stress=syllable.stress, phone_number=index + 1)
            row.update(phone=phone.phone, is_vowel=phone == syllable.vowel)
            row.update(previous_phone=names[index], next_phone=names[index + 2])
            yield row


def place_in_word(index: int, count: int) -> str:
    """Of a syllable or a phone among `count`: only, first, middle or last."""
    if count == 1:
        return "only"
    return {0: "first", count - 1: "last"}.get(index, "middle")


def _position(index: int, count: int, around: _Surroundings) -> Cells:
    is_last = index + 1 == count
    return {
        "place": place_in_word(index, count),
        "before_pause": is_last and around.after == PAUSE,
        "pause_after": around.gap if is_last else 0.0,
    }


def _times(span: Word | Syllable | Phone, prefix: str = "") -> dict[str, float]:
    start, end = span.start, span.end
    return {f"{prefix}start": start, f"{prefix}end": end, f"{prefix}duration": round(end - start, 6)}


def _words(
    recording: Recording, function_words: Collection[str]
) -> Iterator[tuple[AlignedUtterance, Word, Cells, _Surroundings]]:
    """Each word with the cells that its rows share."""
    surroundings = {}
    for turns in lanes(recording).values():
        surroundings.update(_surroundings(turns))
    for turn in recording.turns:
        name = turn.utterance.id
        ids = {"recording": recording.id, "utterance": name, "speaker": turn.utterance.speaker}
        for number, word in enumerate(turn.alignment.words, 1):
            shared = {**ids, "word_number": number, **word_fields(word)}
            shared.update(
                mismatch=turn.alignment.mismatch, fragment=word.token.fragment, filler=word.token.filler
            )
            if function_words:
                shared["function_word"] = len(word.parts) == 1 and word.parts[0].word in function_words
            yield turn, word, shared, surroundings.get((name, number), _Surroundings())


def _surroundings(turns: Sequence[AlignedUtterance]) -> dict[tuple[str, int], _Surroundings]:
    """By utterance and word number. A speaker's turns are read as one: subtitles cut sentences anywhere."""
    found: dict[tuple[str, int], _Surroundings] = {}
    # The start and end of each sound, its first and last phone, and its surroundings.
    sounds: list[tuple[float, float, str | None, str | None, _Surroundings]] = []
    for turn in turns:
        sounds += [(start, end, None, None, _Surroundings()) for start, end in turn.alignment.untranscribed]
        for number, word in enumerate(turn.alignment.words, 1):
            if word.end > word.start:
                first, last = (phones[0].phone, phones[-1].phone) if (phones := word.phones) else (None, None)
                found[turn.utterance.id, number] = around = _Surroundings()
                sounds.append((word.start, word.end, first, last, around))
    sounds.sort(key=lambda sound: sound[0])
    for (_, end, _, last, earlier), (start, _, first, _, later) in pairwise(sounds):
        earlier.gap = max(round(start - end, 6), 0.0)
        if earlier.gap < PAUSE_SECONDS:
            earlier.after, later.before = first, last
    return found
