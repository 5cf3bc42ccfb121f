"""WAV, FLAC, Ogg, MP3, SPHERE and the like through libsndfile, which does not itself refuse a cut file."""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from asr.corpus.audio.decoder import BLOCK_VALUES, LOSSY_SLACK_SECONDS, Decoder, truncated
from asr.corpus.audio.flac import flac_with_length
from asr.corpus.audio.headers import is_cut_short, mp3_states_length, with_size
from lexicon.errors import InputError

if TYPE_CHECKING:
    import soundfile

_UNKNOWN_FRAMES = 2**62
_MP3_TAIL_BYTES = 2048


@contextmanager
def sndfile_decoder(name: Path | str, file: BinaryIO, head: bytes) -> Iterator[Decoder]:
    """Open `file`, whose first kilobyte is `head`. `name` is for messages."""
    import soundfile

    if is_cut_short(name, file):
        raise truncated(name)
    states_length, completed = mp3_states_length(file), flac_with_length(file) or with_size(name, file)
    file.seek(0)
    try:
        # Given a descriptor, libsndfile goes by the content and never by the extension.
        source = completed or (file if isinstance(file, io.BytesIO) else os.dup(file.fileno()))
        sound = soundfile.SoundFile(source, "r")
    except soundfile.LibsndfileError as error:
        if head.startswith(b"NIST_1A") and b"shorten" in head:
            raise InputError(f"{name}: SPHERE compressed with shorten; convert it with sph2pipe") from None
        cause = error.error_string.rstrip(".")
        raise InputError(f"{name}: not readable as audio ({cause}); export it as WAV or FLAC") from None

    def blocks(first: int, last: int) -> Iterator[np.ndarray]:
        slack = LOSSY_SLACK_SECONDS * sound.samplerate if sound.format in ("MP3", "OGG") else 0
        estimated = sound.format == "MP3" and not states_length
        try:
            if sound.seekable():
                sound.seek(first)
            elif first:
                raise InputError(f"{name}: {sound.subtype} audio cannot be read in parts; export it as PCM")
            while first < last:
                wanted = min(last - first, BLOCK_VALUES // sound.channels)
                block = sound.read(wanted, dtype="float32", always_2d=True)
                if not len(block):
                    break
                first += len(block)
                yield block
        except soundfile.LibsndfileError:
            raise truncated(name) from None
        if last - first > slack and not estimated:
            raise truncated(name)
        # libsndfile stops at the estimate, even if most of the file is still to come.
        if estimated and first == sound.frames and _has_more_audio(file):
            raise InputError(f"{name}: a variable-rate MP3 that does not state its length; export it as WAV")

    with sound:
        if sound.frames > _UNKNOWN_FRAMES or _is_cut_sphere(sound, head):
            raise truncated(name)
        yield Decoder(sound.samplerate, sound.channels, sound.frames, name, blocks)


def _has_more_audio(file: BinaryIO) -> bool:
    """Whether more than an MP3's last frames and closing tags follow the position that libsndfile reached."""
    rest = file.read(_MP3_TAIL_BYTES)
    return len(rest) == _MP3_TAIL_BYTES and not re.search(rb"APETAGEX|LYRICSBEGIN|ID3[\x03\x04]", rest)


def _is_cut_sphere(sound: soundfile.SoundFile, head: bytes) -> bool:
    count = re.search(rb"sample_count -i (\d{1,18})", head) if sound.format == "NIST" else None
    declared = int(count[1]) if count else 0
    # Writers differ on whether the count is of one channel or of all.
    return declared > sound.frames and declared != sound.frames * sound.channels
