"""CSV and TSV tables as people save them: with any usual delimiter, column order, and a title on top."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from lexicon.errors import InputError

MAX_HEADER_CHARACTERS = 2**16
MAX_TITLE_LINES = 10
"""Spreadsheets get a title, notes or a `sep=,` line above the header."""

_DELIMITERS = "\t,;|"


@dataclass(frozen=True)
class Header:
    """`line` counts from 0. `columns` gives the position of each column that the caller knows."""

    line: int
    delimiter: str
    columns: Mapping[str, int]


@dataclass(frozen=True)
class Row:
    """A table's line: its file and number, and its cells by column name. A short row lacks the last ones."""

    where: str
    cells: Mapping[str, str]


def column_key(name: str) -> str:
    """A column's name in lower case and without separators, so that `Speaker ID` equals `speaker_id`."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).lower())


def with_one_spelling(rows: Sequence[Row], column: str) -> list[Row]:
    """`rows`, with the names in `column` that differ in case, spacing or a full stop spelled one way."""
    counts = Counter(row.cells[column] for row in rows if column in row.cells)
    usual: dict[str, str] = {}
    spelled = {name: usual.setdefault(name_key(name), name) for name, _ in counts.most_common()}
    return [
        Row(row.where, {**row.cells, column: spelled[row.cells[column]]}) if column in row.cells else row
        for row in rows
    ]


def name_key(name: str) -> str:
    """A typed name or keyword, whatever its letter case, width, spacing or final full stop."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).removesuffix(".")


def find_header(text: str, columns: Callable[[list[str]], Mapping[str, int]]) -> Header | None:
    """Among the first lines, the one in which `columns` finds the most names, given the line's cells."""
    lines = io.StringIO(text[:MAX_HEADER_CHARACTERS]).readlines()
    headers = [
        Header(index, delimiter, found)
        for index in range(min(len(lines), MAX_TITLE_LINES + 1))
        for delimiter in _DELIMITERS
        if (found := columns(next(csv.reader(lines[index:], delimiter=delimiter, skipinitialspace=True))))
    ]
    return max(headers, key=lambda header: len(header.columns), default=None)


def table_rows(
    text: str, path: Path, header: Header, *, bare_tabs: bool = False, row_mark: re.Pattern[str] | None = None
) -> Iterator[Row]:
    """The rows under `header`, less blank ones and comments, with their cells trimmed.

    With `bare_tabs`, quotes are text in a tab or `|` table whose header has none. `row_mark` matches what
    every row holds, such as a file name: after a line break in a cell, it gives away a stray quote.
    """
    lines, delimiter = io.StringIO(text).readlines()[header.line :], header.delimiter
    unquoted = bare_tabs and delimiter in "\t|" and '"' not in lines[0]
    quoting: Final = csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL
    reader = csv.reader(lines, delimiter=delimiter, quoting=quoting, skipinitialspace=not unquoted)
    try:
        width = len(next(reader))
        lines_read = reader.line_num
        for cells in reader:
            where, record = f"{path}:{header.line + lines_read + 1}", lines[lines_read : reader.line_num]
            lines_read = reader.line_num
            if any(cell.strip() for cell in cells[width:]):
                remedy = f"take {delimiter!r} out of the text" if unquoted else "put the text in quotes"
                raise InputError(f"{where}: more fields than the header has; {remedy}")
            if unquoted and 0 < len(cells) < width and cells[-1].startswith('"') and cells[-1].count('"') % 2:
                raise InputError(f"{where}: a cell runs on to the next line; remove the line break")
            if len(record) > 1 and _swallows_rows(record, cells, row_mark):
                raise InputError(f'{where}: a quote is not closed; write a quote inside text as ""')
            if any(cell.strip() for cell in cells) and not is_remark(cells):
                cells = [(unquote(cell) if unquoted else cell).strip() for cell in cells]
                yield Row(where, {name: cells[at] for name, at in header.columns.items() if at < len(cells)})
    except csv.Error as error:
        raise InputError(f"{path}:{header.line + reader.line_num}: {error}; check its quotes") from None


def _swallows_rows(record: list[str], cells: list[str], row_mark: re.Pattern[str] | None) -> bool:
    """Whether a record of several lines comes from a stray quote, and not from a line break in a cell."""
    later_lines = " ".join(cell.partition("\n")[2] for cell in cells)
    return bool("".join(record).count('"') % 2 or (row_mark and row_mark.search(later_lines)))


def is_remark(cells: list[str]) -> bool:
    """Whether a row is a comment, or the fence around a table that was copied from Markdown."""
    return cells[0].startswith(("# ", "```")) and not any(cells[1:])


def unquote(cell: str) -> str:
    """Undo the quoting that a spreadsheet adds when it saves a tab-separated file."""
    inside = cell[1:-1]
    quoted = len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in inside.replace('""', "")
    return inside.replace('""', '"') if quoted else cell
