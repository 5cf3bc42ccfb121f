"""Lists without a header: LJSpeech's `id|text|normalised text` and Piper's `id|speaker|text`."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice, takewhile
from pathlib import Path

from asr.corpus.names import without_audio_suffix
from lexicon.errors import InputError
from lexicon.tables import MAX_HEADER_CHARACTERS, MAX_TITLE_LINES, Row, is_remark, unquote

_SAMPLED_LINES = 200

type _Line = tuple[int, list[str]]
"""A line's number and its cells."""


def headerless_rows(text: str, path: Path, speaker: str, is_recording: Callable[[str], bool]) -> list[Row]:
    """Each line's audio, id, speaker and text. `speaker` is for a list that names none.

    Any table could pass for such a list, so without `|` its first row must name a recording.
    """
    delimiter = _delimiter(text)
    lines = list(_lines(text, delimiter, path))
    titles = takewhile(lambda line: _is_title(line[1], is_recording), lines[:MAX_TITLE_LINES])
    del lines[: len(list(titles))]
    first = lines[0][1][:3] if lines else []
    column = next((at for at, cell in enumerate(first) if is_recording(cell)), None)
    if column is None and not (lines and delimiter == "|"):
        raise InputError(f"{path}:1: no audio column; add a header such as: audio,text,speaker")
    if column:
        lines = [
            (n, [*cells[column : column + 1], *cells[:column], *cells[column + 1 :]]) for n, cells in lines
        ]
    lines = _without_further_columns(lines)
    for number, cells in lines:
        if not 2 <= len(cells) <= 3 or (delimiter != "|" and len(cells) != len(lines[0][1])):
            remedy = "with no other | in the text" if delimiter == "|" else "with the text in quotes"
            raise InputError(f"{path}:{number}: write each line as id{delimiter}text, {remedy}")
    names_speakers = _names_speakers(lines, path)
    rows = []
    for number, (audio, *rest) in lines:
        own, words = rest if names_speakers else (speaker, rest[-1] or rest[0])
        cells_by_field = {"audio": audio, "id": without_audio_suffix(audio), "speaker": own, "text": words}
        rows.append(Row(f"{path}:{number}", cells_by_field))
    return rows


def _delimiter(text: str) -> str:
    """A bar or a tab if most lines have one, or else the comma or semicolon that follows their first cell."""
    lines = list(islice(filter(_is_filled, text[:MAX_HEADER_CHARACTERS].split("\n")), _SAMPLED_LINES))
    for delimiter in "|\t":
        if lines and 2 * sum(delimiter in line.strip() for line in lines) >= len(lines):
            return delimiter
    firsts = Counter(found[1] for line in lines if (found := re.match(r'(?:"[^"]*"|[^,;]*)([,;])', line)))
    return max(",;", key=firsts.__getitem__)


def _is_filled(line: str) -> bool:
    return bool(line.strip("|,; \t")) and not line.startswith("sep=") and not is_remark([line])


def _lines(text: str, delimiter: str, path: Path) -> Iterator[_Line]:
    if delimiter in "|\t":
        numbered: Iterator[_Line] = (
            (number, _bare_cells(line, delimiter))
            for number, line in enumerate(text.split("\n"), 1)
            if _is_filled(line)
        )
    else:
        numbered = _quoted_lines(text, delimiter, path)
    for number, cells in numbered:
        while len(cells) > 3 and not cells[-1]:
            cells.pop()
        yield number, cells


def _bare_cells(line: str, delimiter: str) -> list[str]:
    # Quotes are part of the text, unless a spreadsheet has quoted the id too, or saved with tabs.
    is_quoted = line.startswith('"') or delimiter == "\t"
    return [(unquote(cell) if is_quoted else cell).strip() for cell in line.split(delimiter)]


def _quoted_lines(text: str, delimiter: str, path: Path) -> Iterator[_Line]:
    """The delimiter of `a,Yes, please` is punctuation where a space follows, unless one follows the id's."""
    is_spaced = re.search(rf"(?m)^[^{delimiter}\n]+{delimiter}[^ \n{delimiter}]", text) is None
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=is_spaced, strict=True)
    try:
        for written in reader:
            if _is_filled(delimiter.join(written)):
                cells = written[:2]
                for cell in written[2:]:
                    if cell.startswith(" "):
                        cells[-1] += delimiter + cell
                    else:
                        cells.append(cell)
                yield reader.line_num, [cell.strip() for cell in cells]
    except csv.Error as error:
        raise InputError(f"{path}:{reader.line_num}: {error}; check its quotes") from None


def _is_title(cells: list[str], is_recording: Callable[[str], bool]) -> bool:
    """A lone cell, unless it is a row that lacks its text or its delimiter."""
    filled = list(filter(None, cells))
    return len(filled) < 2 and not any(is_recording(cell.split()[0]) or is_recording(cell) for cell in filled)


def _without_further_columns(lines: list[_Line]) -> list[_Line]:
    """Drop remarks that every line has after its third cell."""
    if len(lines) < 2 or len({len(cells) for _, cells in lines}) > 1:
        return lines
    third = _word_count(cell for _, cells in lines for cell in cells[2:3])
    further = _word_count(cell for _, cells in lines for cell in cells[3:])
    return [(number, cells[:3]) for number, cells in lines] if 2 * further < third else lines


def _names_speakers(lines: list[_Line], path: Path) -> bool:
    """Whether three cells are an id, a speaker and a text, and not an id and two forms of one text."""
    if not all(len(cells) == 3 for _, cells in lines):
        return False
    pairs = {(middle, last) for _, (_, middle, last) in lines if middle and last}
    unlike = sum(_words(middle).isdisjoint(_words(last)) for middle, last in pairs)
    middles, lasts = (_word_count(pair[side] for pair in pairs) for side in (0, 1))
    if 2 * unlike > len(pairs) and middles > lasts:
        raise InputError(
            f"{path}:{lines[0][0]}: the third column is no form of the text; "
            "add a header that names the columns, such as: id|text|speaker"
        )
    is_one_word = middles == len(pairs)
    has_name = any(middle.isidentifier() and len(last.split()) > 1 for middle, last in pairs)
    # A speaker recurs with different texts; a text has one normalised form.
    return (is_one_word and has_name) or len(dict(pairs)) < len(pairs)


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.lower()))


def _word_count(texts: Iterator[str]) -> int:
    return sum(len(text.split()) for text in texts)
