"""What an audio file declares about its own length, since libsndfile reads a cut file as a shorter one."""

import io
import re
from collections.abc import Buffer
from dataclasses import dataclass
from typing import BinaryIO, Literal

from lexicon.errors import InputError

MAX_CHUNKS = 1000
"""Chunks or tags before the samples. A real file has a handful."""

# Some recorders count the header, or a padding byte, as data.
_SLACK_BYTES = 64
# A program that writes to a pipe cannot know the size, and declares about the largest possible.
_UNKNOWN_SIZE = {4: 0x7F000000, 8: 2**62}
_LONGEST_OGG_PAGE = 27 + 255 + 255 * 255


@dataclass(frozen=True)
class _ChunkLayout:
    """Positions and widths in bytes. `counts_header` says that a chunk's size includes its name and size."""

    first: int
    samples_name: bytes
    order: Literal["little", "big"]
    name_width: int = 4
    size_width: int = 4
    alignment: int = 2
    counts_header: bool = False


_LAYOUTS = {
    b"RIFF": _ChunkLayout(12, b"data", "little"),
    b"RF64": _ChunkLayout(12, b"data", "little"),
    b"RIFX": _ChunkLayout(12, b"data", "big"),
    b"FORM": _ChunkLayout(12, b"SSND", "big"),
    b"caff": _ChunkLayout(8, b"data", "big", size_width=8, alignment=1),
    b"riff": _ChunkLayout(40, b"data", "little", 16, 8, alignment=8, counts_header=True),
}


class PatchedFile(io.RawIOBase):
    """Reads as `file` does, but with `patch` in place of the bytes at `position`."""

    def __init__(self, file: BinaryIO, position: int, patch: bytes) -> None:
        self._file, self._position, self._patch = file, position, patch

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readinto(self, buffer: Buffer) -> int:
        view, start = memoryview(buffer), self._file.tell()
        content = self._file.read(len(view))
        view[: len(content)] = content
        for index, byte in enumerate(self._patch, self._position - start):
            if 0 <= index < len(content):
                view[index] = byte
        return len(content)


def read_at(file: BinaryIO, position: int, count: int) -> bytes:
    """Up to `count` bytes from `position`."""
    file.seek(position)
    return file.read(count)


def after_tags(file: BinaryIO) -> int:
    """The position after any ID3v2 tags, which cover art can make megabytes long."""
    position = 0
    for _ in range(MAX_CHUNKS):
        tag = read_at(file, position, 10)
        if len(tag) < 10 or not tag.startswith(b"ID3"):
            break
        size = sum((byte & 0x7F) << shift for byte, shift in zip(tag[6:], (21, 14, 7, 0), strict=True))
        has_footer = tag[5] & 0x10
        position += size + (20 if has_footer else 10)
    return position


def mp3_states_length(file: BinaryIO) -> bool:
    """Whether an MP3 starts with a Xing or Info frame. Otherwise its length is an estimate."""
    return re.search(rb"Xing|Info", read_at(file, after_tags(file), 1024)) is not None


def is_cut_short(name: object, file: BinaryIO) -> bool:
    """Whether a WAV, RF64, Wave64, AIFF, CAF, AU or Ogg file ends before its samples do."""
    size, head = file.seek(0, io.SEEK_END), read_at(file, 0, 36)
    if head.startswith(b"OggS"):
        return not _closes_stream(read_at(file, max(size - 2 * _LONGEST_OGG_PAGE, 0), 2 * _LONGEST_OGG_PAGE))
    if head.startswith(b".snd"):
        start, length, width = int.from_bytes(head[4:8]), int.from_bytes(head[8:12]), 4
    elif layout := _LAYOUTS.get(head[:4]):
        (start, length), width = _samples_chunk(name, file, size, layout), layout.size_width
        if _has_long_sizes(head):
            length, width = int.from_bytes(head[28:36], "little"), 8
    else:
        return False
    return size - start + _SLACK_BYTES < length < _UNKNOWN_SIZE[width]


def _samples_chunk(name: object, file: BinaryIO, size: int, layout: _ChunkLayout) -> tuple[int, int]:
    """Where the samples start and the bytes declared for them; zeros if there is no such chunk."""
    position, width = layout.first, layout.name_width + layout.size_width
    for _ in range(MAX_CHUNKS):
        if position + width > size:
            return 0, 0
        header = read_at(file, position, width)
        length = int.from_bytes(header[layout.name_width :], layout.order) - width * layout.counts_header
        if header.startswith(layout.samples_name):
            return position + width, length
        position += width + length + -length % layout.alignment
    raise InputError(f"{name}: has more than the limit of {MAX_CHUNKS} chunks; export it again")


def with_size(name: object, file: BinaryIO) -> PatchedFile | None:
    """A view with the size filled in, if a WAV, RF64 or CAF file's writer could not go back to do so."""
    size, head = file.seek(0, io.SEEK_END), read_at(file, 0, 36)
    if not head.startswith((b"RIFF", b"RF64", b"caff")):
        return None
    layout = _LAYOUTS[head[:4]]
    start, _ = _samples_chunk(name, file, size, layout)
    if not start:
        return None
    position, width = (28, 8) if _has_long_sizes(head) else (start - layout.size_width, layout.size_width)
    if read_at(file, position, width) not in (bytes(width), b"\xff" * 8) or size - start >= 256**width:
        return None
    return PatchedFile(file, position, (size - start).to_bytes(width, layout.order))


def _has_long_sizes(head: bytes) -> bool:
    return head.startswith(b"RF64") and head[12:16] == b"ds64"


def _closes_stream(tail: bytes) -> bool:
    """Whether the last Ogg page is whole and has the end-of-stream flag."""
    _, found, page = tail.rpartition(b"OggS\0")
    if not found or len(page) < 22:
        return False
    flags, segments = page[0], page[21]
    return bool(flags & 4) and 22 + segments + sum(page[22 : 22 + segments]) <= len(page)
