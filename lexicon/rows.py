"""A dictionary file as rows of a word and one transcription, whatever its layout."""

import csv
import re
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice, takewhile, zip_longest
from pathlib import Path
from typing import NamedTuple

from lexicon import ipa
from lexicon.errors import InputError
from lexicon.spelling import FULL_WIDTH, fold
from lexicon.tables import Header, find_header, table_rows
from lexicon.textfile import read_text

MAX_LEXICON_BYTES = 128 * 2**20
MAX_LEXICON_LINES = 2_000_000
MAX_LINE_CHARACTERS = 10_000

_SAMPLED_LINES = 200
_MOST_UNNAMED_COLUMNS = 100
_VARIANT_NUMBER = re.compile(r"(?<=.)\(\d+\)$")
# CMUdict has an entry for "#HASH-MARK", and a spreadsheet writes "#N/A" or "#REF!" in a cell.
_COMMENT = re.compile(r"^#(?![\w-]+(?:  |\t)[A-Z]+[ \d]).*|\s#(?!N/A|[A-Z/0]+[!?]).*|(?:^|\s);;;.*")
# A spreadsheet's `sep=,`, and the fence around text that was copied from Markdown.
_NO_ENTRY = re.compile(r'"?sep=.?"?[\t,;]*|```\w*', re.IGNORECASE)
_WIDE = re.compile(f"[{''.join(FULL_WIDTH)}]")
_NUMBER = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:[eE][-+]?\d+)?%?")
_CELEX_ROW = re.compile(r"\s*\d+\\[^\\\n]+\\")
_ALTERNATIVES = re.compile(r"[,;~]|(?<=[/\]])\s+(?=[/\[])")
_WORD_COLUMN = re.compile(r"words?|woord|wort|mot|headword|spelling|orthography|graphemes?|entry|lemma")
_PHONES_COLUMN = re.compile(
    r"(?:(?:alt|alternative|alternate|second|other|phonetic|phonemic|ipa)[ _-]?)?"
    r"(?:pronunciations?|prons?|phones|phonemes|phonetics?|transcription|ipa|arpabet|(?:x-?)?sampa"
    r"|uitspraak|aussprache|prononciation)(?:[ _-]?\d+| ?\(.*\))?"
)
_VARIANT_COLUMN = re.compile(r"(?:variant|alternative|alternate|alt)s?[ _-]?\d*")
# Kaldi's and MFA's phones for silence and noise; the toolkit has its own models for those.
_NON_SPEECH = frozenset(["sil", "sp", "spn", "nsn", "lau", "+spn+", "+nsn+"])

_Line = tuple[int, str]
_Cells = tuple[int, str, list[str]]
"""A line's number, its word, and the filled cells after the word."""


class DictionaryRow(NamedTuple):
    """A line's folded word and one transcription of it, or the `fault` that makes the line unusable."""

    line: int
    word: str
    transcription: str
    fault: str = ""


@dataclass(frozen=True)
class DictionaryFile:
    """The rows of one file. Those of CELEX are in its DISC alphabet."""

    path: Path
    rows: list[DictionaryRow]
    first_line: str
    is_celex: bool


def read_rows(path: Path, phones: Container[str], encoding: str) -> DictionaryFile:
    """Split a file in any format of docs/lexicons.md. `phones` tell a transcription from another column."""
    text = read_text(path, encoding, limit=MAX_LEXICON_BYTES, errors="replace")
    if text.count("\n") > MAX_LEXICON_LINES:
        raise InputError(f"{path}: more than {MAX_LEXICON_LINES:,} lines; keep only the words you need")
    text = _WIDE.sub(lambda found: FULL_WIDTH[found[0]], text)
    lines = list(_numbered_lines(text, path))
    if is_celex := _CELEX_ROW.match(text) is not None:
        rows = list(_celex_rows(lines, path))
    elif header := find_header(text, _named_columns):
        rows = list(_rows(_table_cells(text, path, header), phones))
    else:
        rows = list(_rows(_plain_cells(lines, phones), phones))
        if len(rows) > 2 and _most([_is_tag(row.transcription, phones) for row in _sample(rows)]):
            raise InputError(
                f"{path}: no column holds pronunciations; name one so in a header, beside `word`"
            )
    if "\ufffd" in text:
        fault = f"not {encoding} text; save the file as UTF-8, or name its encoding with --encoding"
        rows = [
            row._replace(fault=fault) if "\ufffd" in row.word + row.transcription else row for row in rows
        ]
    return DictionaryFile(path, rows, lines[0][1] if lines else "", is_celex)


def _numbered_lines(text: str, path: Path) -> Iterator[_Line]:
    for number, line in enumerate(text.split("\n"), 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise InputError(
                f"{path}:{number}: over {MAX_LINE_CHARACTERS:,} characters; write one entry on each line"
            )
        if line := line.strip():
            yield number, line


def _celex_rows(lines: Iterable[_Line], path: Path) -> Iterator[DictionaryRow]:
    """The PhonStrsDISC columns of dpw.cd (with or without its frequency column) or epw.cd."""
    for number, line in lines:
        cells = line.split("\\")
        if len(cells) < 6 or not cells[0].isdigit():
            raise InputError(f"{path}:{number}: not a row of CELEX's dpw.cd or epw.cd; mend or remove it")
        is_english = len(cells) >= 9 and cells[5] in ("P", "S")
        columns = range(6, len(cells), 4) if is_english else [3 if len(cells) == 6 else 4]
        for column in columns:
            # CELEX lists some words without a transcription.
            if cells[column]:
                yield DictionaryRow(number, fold(cells[1]), cells[column])


def _named_columns(cells: list[str]) -> dict[str, int]:
    """The column of the word and those of its pronunciations, in that order, if this is a header."""
    names = [cell.strip(" #").lower() for cell in cells]
    words, phones, variants = (
        [at for at, name in enumerate(names) if pattern.fullmatch(name)]
        for pattern in (_WORD_COLUMN, _PHONES_COLUMN, _VARIANT_COLUMN)
    )
    return {str(at): at for at in (words[0], *phones, *variants)} if words and phones else {}


def _table_cells(text: str, path: Path, header: Header) -> list[_Cells]:
    *titles, names, body = (text + "\n").split("\n", header.line + 1)
    width = names.count(header.delimiter) + 1
    if max(list(header.columns.values())[1:]) == width - 1:
        # More pronunciations, or a phone in each cell, may run on past the header.
        unnamed = {str(at): at for at in range(width, width + _MOST_UNNAMED_COLUMNS)}
        text = "\n".join([*titles, names + header.delimiter * len(unnamed), body])
        header = replace(header, columns={**header.columns, **unnamed})
    word, found = next(iter(header.columns)), []
    for row in table_rows(text, path, header, bare_tabs=True):
        cells = [_COMMENT.sub("", cell) for name, cell in row.cells.items() if name != word]
        line = int(row.where.rpartition(":")[2])
        found.append((line, row.cells.get(word, ""), [*filter(None, cells)]))
    return found


def _plain_cells(lines: Iterable[_Line], phones: Container[str]) -> list[_Cells]:
    """The cells of a file without a header. Only a delimiter ends a word that holds spaces."""
    uncommented = ((n, _COMMENT.sub("", line) if "#" in line or ";;;" in line else line) for n, line in lines)
    filled = [(n, line) for n, line in uncommented if line.strip(" \t,;") and not _NO_ENTRY.fullmatch(line)]
    sample = [line for _, line in _sample(filled)]
    delimiter = max("\t,;|", key=[_delimiter_after_word(line, phones) for line in sample].count)
    is_delimited = _most([_delimiter_after_word(line, phones) == delimiter for line in sample])
    is_enclosed = _most([line.endswith(("/", "]")) for line in sample])
    if not is_delimited:
        delimiter = "\t"
    table = []
    for number, line in filled:
        if delimiter not in line:
            word, *cells = line.split(None, 1)
            # Any lower-case title could be read as IPA.
            if (is_delimited or is_enclosed) and cells and _is_prose(cells[0], phones):
                word, cells = line, []
        elif '"' in line and line.count('"') % 2 == 0:
            word, *cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        else:
            word, *cells = line.split(delimiter)
        table.append((number, [word, *map(str.strip, cells)]))
    at = _word_column([cells for _, cells in _sample(table)], phones) if is_delimited else 0
    return [
        (number, "".join(cells[at : at + 1]), [*filter(None, cells[:at] + cells[at + 1 :])])
        for number, cells in table
    ]


def _word_column(sample: list[list[str]], phones: Container[str]) -> int:
    """The first column, unless it holds row numbers or transcriptions and a later one holds words."""

    def is_word(cell: str) -> bool:
        # Some alphabets have letters of IPA, so only spaces or brackets give a transcription away.
        is_transcription = (" " in cell or cell.startswith(("/", "["))) and _is_transcription(cell, phones)
        return bool(cell) and not (is_transcription or cell in phones or _NUMBER.fullmatch(cell))

    columns = islice(zip_longest(*sample, fillvalue=""), _MOST_UNNAMED_COLUMNS)
    first = next(columns)
    if not _most([bool(_NUMBER.fullmatch(cell)) or (len(cell) > 2 and not is_word(cell)) for cell in first]):
        return 0
    return next((at for at, cells in enumerate(columns, 1) if _most([*map(is_word, cells)])), 0)


def _delimiter_after_word(line: str, phones: Container[str]) -> str:
    """The first tab, comma, semicolon or bar, unless it stands in a number or after a word and its phones."""
    if "\t" in line and line.startswith("/"):
        return "\t"
    match = re.match(r"""("[^"]+"|.[^\t,;|]*)([\t,;|])(.?)""", line)
    if not match:
        return ""
    first, *rest = match[1].split(None, 1) or [""]
    in_number = match[2] == "," and bool(rest) and rest[0][-1:].isdigit() and match[3].isdigit()
    is_phone = first in phones or (
        first[:1] in ipa.LETTERS and _letters(first) == 1 and ipa.has_ipa_letter(match[1])
    )
    follows_phones = bool(rest) and _is_transcription(rest[0], phones) and not is_phone and first[0] != "/"
    return "" if in_number or follows_phones else match[2]


def _rows(lines: list[_Cells], phones: Container[str]) -> Iterator[DictionaryRow]:
    """A row for each pronunciation. A column is never joined to another, unless each holds one phone."""
    firsts = [cells[0].split()[0] for _, _, cells in _sample(lines) if cells]
    # A phone may be named "1", but not start every word.
    has_probabilities = all(map(_NUMBER.fullmatch, firsts)) and not all(first in phones for first in firsts)
    sample = [_without_numbers(cells, phones, has_probabilities) for _, _, cells in _sample(lines)]
    is_spread = _most(
        [_is_spread(cells, phones) for cells in sample if len(cells) > 1 or " " in "".join(cells)]
    )
    for number, written, cells in lines:
        word = fold(written).strip()
        if word.endswith(")"):
            word = _VARIANT_NUMBER.sub("", word).strip()
        cells = _without_numbers(cells, phones, has_probabilities)
        if len(cells) > 1 and _is_spread(cells, phones):
            if not is_spread:
                yield DictionaryRow(number, word, "", "phones in several columns; put them in one")
                continue
            cells = [" ".join(cells)]
        elif len(cells) > 1:
            cells = [cell for cell in cells if _is_transcription(cell, phones)] or cells[:1]
        for cell in cells or [""]:
            if cell.lower() not in _NON_SPEECH:
                for transcription in _alternatives(cell, phones):
                    yield DictionaryRow(number, word, transcription)


def _without_numbers(cells: list[str], phones: Container[str], has_probabilities: bool) -> list[str]:
    """The cells less probabilities and counts, in a cell of their own or before the phones."""
    kept = []
    for index, cell in enumerate(cells):
        if cell[0] in "0123456789.-+":
            names = cell.split()[1 if has_probabilities and index == 0 else 0 :]
            numbers = [*takewhile(lambda name: name not in phones and _NUMBER.fullmatch(name), names)]
            cell = " ".join(names[len(numbers) :])
        if cell:
            kept.append(cell)
    return kept


def _alternatives(cell: str, phones: Container[str]) -> list[str]:
    """The pronunciations in one cell: "/a/, /b/"."""
    if len(parts := _ALTERNATIVES.split(cell)) == 1:
        return parts
    parts = [*filter(None, map(str.strip, parts))]
    # SAMPA's tilde is part of a phone.
    is_list = not any(name in phones for name in cell.split() if _ALTERNATIVES.search(name))
    is_ipa = ipa.looks_like_ipa(cell) and "ˈ" not in parts
    return (
        parts
        if parts and is_list and (is_ipa or all(_is_transcription(p, phones) for p in parts))
        else [cell]
    )


def _is_spread(cells: list[str], phones: Container[str]) -> bool:
    """Whether each cell holds one phone. Vowels alone are alternatives, and the "n" after "AY1" is a tag."""
    if any(" " in cell for cell in cells):
        return False
    if all(cell in phones for cell in cells) or all(
        cell.islower() and cell.upper() in phones for cell in cells
    ):
        return not all(_is_vowel(cell, phones) for cell in cells)
    is_ipa = all(cell == cell.lower() and _letters(cell) <= 2 and "/" not in cell for cell in cells)
    return (
        is_ipa
        and sum(map(ipa.is_syllabic, cells)) < len(cells)
        and _letters("".join(cells)) < 1.5 * len(cells)
    )


def _is_transcription(cell: str, phones: Container[str]) -> bool:
    """Whether a cell is surely a pronunciation, and no part of speech, source or note."""
    names = cell.split()
    known = [name for name in names if name in phones or name.upper() in phones]
    if len(names) == 1 and known and cell[-1] in "012":
        return True
    if len(names) > 1 and 2 * len(known) > len(names):
        return cell.isupper() or any(_is_vowel(name, phones) for name in known)
    if cell.startswith("/") or (cell.startswith("[") and ipa.has_ipa_letter(cell)):
        return True
    if len(names) > 1:
        is_spaced = all(_letters(name) <= 2 for name in names) and _letters(cell) < 1.5 * len(names)
        return is_spaced and cell == cell.lower() and any(map(ipa.is_syllabic, names))
    return ipa.has_ipa_letter(cell) and cell == cell.lower()


def _is_tag(text: str, phones: Container[str]) -> bool:
    """Whether a part of speech, such as "n" or "V", could pass for a consonant."""
    return len(text) == 1 and (text in phones or text.upper() in phones) and not _is_vowel(text, phones)


def _is_prose(text: str, phones: Container[str]) -> bool:
    return not (_is_transcription(text, phones) or text.split()[-1].upper() in phones or len(text) == 1)


def _is_vowel(name: str, phones: Container[str]) -> bool:
    """Only a vowel takes a stress digit."""
    return any(form.rstrip("012") + "1" in phones for form in (name, name.upper()))


def _letters(text: str) -> int:
    return sum(segment[0].isalnum() and segment not in ipa.STRESS_MARKS for segment in ipa.segments(text))


def _sample[Item](items: list[Item]) -> list[Item]:
    return items[:: max(1, len(items) // _SAMPLED_LINES)]


def _most(votes: list[bool]) -> bool:
    return 2 * sum(votes) > len(votes)
