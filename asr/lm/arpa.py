"""ARPA language-model files, plain or gzipped."""

import gzip
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from asr.bundled import DATA
from asr.lm.bigram import NEVER, SENTENCE_END, SENTENCE_START, Bigram, row_offsets
from asr.lm.ngrams import WORD_INDEX, NgramModel, NgramTable
from asr.storage.outputs import atomic_path
from lexicon.errors import InputError, listing, refusing_unreadable
from lexicon.textfile import read_text

ENGLISH_BIGRAM = DATA / "english" / "english.arpa.gz"
"""The default of `decode`."""

MAX_WORDS = 1_000_000
MAX_BIGRAMS = 10_000_000
MAX_LINE_CHARACTERS = 10_000
KENLM_MAGIC = "mmap lm "

_LN_10 = math.log(10)
# Rounding can lift a certain word's log probability just above 0. It is taken as 0.
_LARGEST_LOG_PROB = 1e-4
_LARGEST_BACKOFF = 100.0
# Sections are split in blocks of this many characters, so that few strings are alive at a time.
_BLOCK = 2**18
_HEADING = re.compile(r"\\(data\\|end\\|\d{1,2}-grams:)[ \t]*+$", re.MULTILINE | re.IGNORECASE)
_COUNT = re.compile(r"ngram[ \t]++(\d{1,2})[ \t]*+=[ \t]*+(\d{1,18})", re.IGNORECASE)
_FIELD = re.compile(r"[^ \t]+")
_MARKERS = {"<S>": SENTENCE_START, "</S>": SENTENCE_END}
# By how they begin. The first two go on like ARPA files, but their numbers mean something else.
_OTHER_FORMATS = {
    r"\s*+iARPA\s": "IRSTLM's unfinished iARPA format; finish it with `compile-lm --text=yes IN OUT`",
    r"\s*+qARPA\s": "IRSTLM's quantised qARPA format; give the ARPA file that `quantize-lm` was given",
    r"Q?blmt": "an IRSTLM binary; make an ARPA file of it with `compile-lm --text=yes IN OUT`",
    KENLM_MAGIC: "a KenLM binary, which only --rescore reads; give an ARPA file",
}


@dataclass(frozen=True)
class _Section:
    """Some lines of a file: `text[start:end]`."""

    path: Path
    text: str
    start: int
    end: int

    def blocks(self) -> Iterator[_Section]:
        start = self.start
        while start < self.end:
            end = self.text.find("\n", start + _BLOCK, self.end) + 1 or self.end
            if end - start > _BLOCK + MAX_LINE_CHARACTERS:
                line = _Section(self.path, self.text, start + _BLOCK, start + _BLOCK)
                raise line.error(0, f"over {MAX_LINE_CHARACTERS:,} characters; write one n-gram on each line")
            yield _Section(self.path, self.text, start, end)
            start = end

    def lines(self) -> list[str]:
        return self.text[self.start : self.end].split("\n")

    def error(self, row: int, message: str) -> InputError:
        """An error at the section's `row`-th line that is not blank, counted from 0."""
        filled = [index for index, line in enumerate(self.lines()) if line.strip(" \t")]
        number = self.text.count("\n", 0, self.start) + 1 + (filled[row] if row < len(filled) else 0)
        return InputError(f"{self.path}:{number}: {message}")


def read_arpa(path: Path, encoding: str = "utf-8") -> Bigram:
    """The unigrams and bigrams of an ARPA file of any order; `Bigram.source_order` gives that order."""
    model = read_ngrams(path, encoding, max_order=2)
    unigrams, bigrams = model.tables
    return Bigram(
        model.words,
        unigrams.log_probs,
        unigrams.backoffs,
        row_offsets(bigrams.ngrams[:, 0].astype(np.int64), len(model.words)),
        bigrams.ngrams[:, 1].astype(np.int32),
        bigrams.log_probs,
        model.source_order,
    )


def read_ngrams(path: Path, encoding: str = "utf-8", *, max_order: int | None = None) -> NgramModel:
    """An ARPA file's n-grams: all of them, or a table for each order up to `max_order`."""
    path = Path(path)
    _refuse_other_formats(path, opening(path))
    text = read_text(path, encoding)
    _refuse_other_formats(path, text)  # Only now is the start of a pipe or a gzipped file known.
    sections = _sections(path, text)
    header = sections["data\\"]
    counts = _declared_counts(header)
    source_order = max(order for order, count in counts.items() if count)
    orders = range(1, (max_order or source_order) + 1)
    for order in orders:
        if counts.get(order) and f"{order}-grams:" not in sections:
            raise InputError(f"{path}: no \\{order}-grams: section; export the model again")

    words, unigram, backoff = _read_unigrams(sections["1-grams:"])
    _check_count(header, 1, counts, len(words))
    index = {word: number for number, word in enumerate(words)}
    words = [_MARKERS[word] if word in _MARKERS and _MARKERS[word] not in index else word for word in words]
    # A word list with probabilities has no markers: its sentences start and end anywhere, at no cost.
    for marker, log_prob in ((SENTENCE_START, NEVER), (SENTENCE_END, 0.0)):
        if marker not in words:
            words.append(marker)
            unigram, backoff = np.append(unigram, np.float32(log_prob)), np.append(backoff, np.float32(0))
    if source_order == 1:
        backoff[:] = 0

    tables = [NgramTable(np.arange(len(words), dtype=WORD_INDEX)[:, None], unigram, backoff)]
    for order in orders[1:]:
        section = sections.get(f"{order}-grams:", _Section(path, "", 0, 0))
        tables.append(_read_table(section, order, index, backs_off=order < orders[-1]))
        _check_count(header, order, counts, len(tables[-1].ngrams))
    return NgramModel(tuple(words), tuple(tables), source_order)


def opening(path: Path) -> str:
    """A file's first bytes, which name a binary format. A pipe can be read only once, and gives none."""
    with refusing_unreadable(path):
        if not path.is_file():
            return ""
        with path.open(encoding="latin-1") as file:
            return file.read(64)


def write_arpa(bigram: Bigram, path: Path) -> None:
    """Write `bigram` atomically, gzipped if `path` ends in `.gz`."""
    path = Path(path)
    content = format_arpa(bigram).encode()
    if path.suffix.lower() == ".gz":
        content = gzip.compress(content, compresslevel=6, mtime=0)
    with atomic_path(path) as partial:
        partial.write_bytes(content)


def format_arpa(bigram: Bigram) -> str:
    """The text of `bigram`'s ARPA file, with the tabs and exact counts that KenLM needs."""
    words = bigram.words
    if unwritable := [word for word in words if not word or re.search(r"[ \t\r\n]", word)]:
        raise InputError(f"an ARPA file cannot hold {listing(unwritable)}; join or split those words")
    lines = ["\\data\\", f"ngram 1={len(words)}", f"ngram 2={len(bigram.successors)}", "", "\\1-grams:"]
    unigrams = zip(_log10(bigram.unigram), words, _log10(bigram.backoff), strict=True)
    lines += [f"{log_prob:.6g}\t{word}\t{backoff:.6g}" for log_prob, word, backoff in unigrams]
    lines += ["", "\\2-grams:"]
    histories, successors = bigram.histories().tolist(), bigram.successors.tolist()
    pairs = zip(_log10(bigram.log_probs), histories, successors, strict=True)
    lines += [f"{log_prob:.6g}\t{words[history]} {words[word]}" for log_prob, history, word in pairs]
    return "\n".join([*lines, "", "\\end\\", ""])


def _log10(natural: NDArray[np.float32]) -> list[float]:
    return (natural.astype(np.float64) / _LN_10).tolist()


def _refuse_other_formats(path: Path, text: str) -> None:
    for pattern, remedy in _OTHER_FORMATS.items():
        if re.match(pattern, text):
            raise InputError(f"{path}: {remedy}")


def _sections(path: Path, text: str) -> dict[str, _Section]:
    """The lines under each heading from `\\data\\` to `\\end\\`. Any preamble is passed over."""
    sections: dict[str, _Section] = {}
    name, start = "", 0
    for heading in _HEADING.finditer(text):
        before = text[max(0, heading.start() - 80) : heading.start()].rpartition("\n")[2]
        if before.strip() or (not name and heading[1].lower() != "data\\"):
            continue
        if name:
            sections[name] = _Section(path, text, start, heading.start())
        name, start = heading[1].lower(), heading.end()
        if name == "end\\":
            return sections
        if name in sections:
            raise _Section(path, text, heading.start(), start).error(0, "a repeated heading; remove it")
    if not name:
        raise InputError(f"{path}: not an ARPA file (no \\data\\ line); `stress-asr lm` makes one from text")
    raise InputError(f"{path}: cut short (no \\end\\ line); copy or export it again")


def _declared_counts(header: _Section) -> dict[int, int]:
    declared = _COUNT.finditer(header.text, header.start, header.end)
    counts = {int(match[1]): int(match[2]) for match in declared}
    if not counts.get(1):
        raise header.error(0, "no unigrams declared; `ngram 1=COUNT` must follow \\data\\")
    if counts[1] > MAX_WORDS or counts.get(2, 0) > MAX_BIGRAMS:
        raise header.error(0, f"over {MAX_WORDS:,} words or {MAX_BIGRAMS:,} bigrams; prune the model")
    return counts


def _check_count(header: _Section, order: int, counts: dict[int, int], found: int) -> None:
    if found != counts.get(order, 0):
        raise header.error(
            order - 1,
            f"{counts.get(order, 0)} {order}-grams declared but {found} listed; "
            "correct the count, or export the model again",
        )


def _columns(block: _Section, order: int) -> list[Sequence[str]]:
    """Log probabilities, `order` columns of words, and back-off weights (none if no line has one)."""
    text = block.text[block.start : block.end].strip(" \t\n")
    if not text:
        return [[]] * (order + 2)
    # With a marker for each line end, one split shows whether all lines have the same number of fields.
    cells = text.replace("\t", " ").replace("\n", " \n ").split(" ")
    lines = text.count("\n") + 1
    for width in (order + 1, order + 2):
        ends = cells[width :: width + 1]
        if len(cells) == lines * (width + 1) - 1 and ends.count("\n") == lines - 1 and all(cells):
            columns: list[Sequence[str]] = [cells[column :: width + 1] for column in range(width)]
            return columns if width == order + 2 else [*columns, []]

    rows = [row for row in map(_FIELD.findall, text.split("\n")) if row]
    for number, row in enumerate(rows):
        if len(row) == order + 1:
            row.append("0")
        elif len(row) != order + 2:
            raise block.error(number, f"expected a log probability and {order} word(s); mend the line")
    return list(zip(*rows, strict=True))


def _log_probs(block: _Section, cells: Sequence[str]) -> NDArray[np.float32]:
    return np.minimum(_natural_logs(block, cells, _LARGEST_LOG_PROB), np.float32(0))


def _backoffs(block: _Section, cells: Sequence[str], lines: int) -> NDArray[np.float32]:
    return _natural_logs(block, cells, _LARGEST_BACKOFF) if cells else np.zeros(lines, np.float32)


def _natural_logs(block: _Section, cells: Sequence[str], largest: float) -> NDArray[np.float32]:
    try:
        values = np.fromiter(map(float, cells), np.float64, len(cells))
    except ValueError:
        values = np.array([_float_or_nan(cell) for cell in cells])
    if len(wrong := np.flatnonzero(~(values <= largest))):
        row = int(wrong[0])
        raise block.error(row, f"{listing([cells[row]])} is no log10 probability; write one such as -2.5")
    return (np.maximum(values, -99) * _LN_10).astype(np.float32)


def _float_or_nan(cell: str) -> float:
    try:
        return float(cell)
    except ValueError:
        return math.nan


def _read_unigrams(section: _Section) -> tuple[list[str], NDArray[np.float32], NDArray[np.float32]]:
    words: dict[str, None] = {}
    unigram, backoff = [np.zeros(0, np.float32)], [np.zeros(0, np.float32)]
    for block in section.blocks():
        log_probs, spellings, weights = _columns(block, 1)
        unigram.append(_log_probs(block, log_probs))
        backoff.append(_backoffs(block, weights, len(spellings)))
        for row, word in enumerate(spellings):
            if word in words:
                raise block.error(row, f"{listing([word])} is listed twice; keep one line")
            words[word] = None
        if len(words) > MAX_WORDS:
            raise block.error(0, f"over {MAX_WORDS:,} words; prune the model")
    return list(words), np.concatenate(unigram), np.concatenate(backoff)


def _read_table(section: _Section, order: int, index: dict[str, int], *, backs_off: bool) -> NgramTable:
    ngram_blocks = [np.zeros((0, order), np.uint32)]
    log_prob_blocks, backoff_blocks = [np.zeros(0, np.float32)], [np.zeros(0, np.float32)]
    for block in section.blocks():
        log_probs, *words, weights = _columns(block, order)
        log_prob_blocks.append(_log_probs(block, log_probs))
        backoff_blocks.append(_backoffs(block, weights if backs_off else [], len(log_probs)))
        ngram_blocks.append(np.column_stack([_indices(block, column, index) for column in words]))
    ngrams = np.concatenate(ngram_blocks)
    rows = np.lexsort(ngrams.T[::-1])
    ngrams = ngrams[rows]
    if len(repeats := np.flatnonzero((ngrams[1:] == ngrams[:-1]).all(axis=1))):
        name = "bigram" if order == 2 else f"{order}-gram"
        raise section.error(int(rows[repeats[0] + 1]), f"this {name} is listed twice; keep one line")
    return NgramTable(
        ngrams.astype(WORD_INDEX), np.concatenate(log_prob_blocks)[rows], np.concatenate(backoff_blocks)[rows]
    )


def _indices(block: _Section, words: Sequence[str], index: dict[str, int]) -> NDArray[np.uint32]:
    try:
        return np.fromiter(map(index.__getitem__, words), np.uint32, len(words))
    except KeyError as error:
        word = error.args[0]
        raise block.error(words.index(word), f"{listing([word])} is not among the 1-grams; add it") from None
