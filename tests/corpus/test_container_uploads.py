"""MP4, WebM and AMR in memory, as the server gets them."""

import io
import random
import struct

import numpy as np
import pytest

from asr.corpus import audio_info, read_audio
from asr.corpus.audio.mp4 import declared_packets
from lexicon import InputError

av = pytest.importorskip("av")


def encoded(samples, format, codec, **options):
    with av.open(file := io.BytesIO(), "w", format=format, options=options) as container:
        stream = container.add_stream(codec, rate=16000, layout="mono")
        frame = av.AudioFrame.from_ndarray(samples[None], format="flt", layout="mono")
        frame.sample_rate, frame.pts = 16000, 0
        container.mux(stream.encode(frame) + stream.encode(None))
    return file.getvalue()


def patched(content, table, offset, *numbers):
    place = content.rindex(table) + 4 + offset
    return content[:place] + struct.pack(f">{len(numbers)}I", *numbers) + content[place + 4 * len(numbers) :]


@pytest.mark.parametrize(
    ("format", "codec", "options"),
    [
        ("mp4", "aac", {}),
        ("mp4", "aac", {"movflags": "frag_keyframe+empty_moov"}),
        ("ipod", "alac", {}),
        ("mov", "pcm_s16le", {}),
        ("webm", "libopus", {"live": "1"}),
    ],
)
def test_content_decodes_as_its_file_does(voice, tmp_path, format, codec, options):
    content = encoded(voice(), format, codec, **options)
    (tmp_path / "take").write_bytes(content)
    np.testing.assert_array_equal(read_audio(content, 16000), read_audio(tmp_path / "take", 16000))
    assert 0.5 < audio_info(content, max_seconds=0.5).duration < 1.1


def test_a_few_bytes_cannot_declare_millions_of_packets(voice):
    content = encoded(voice(), "mp4", "aac")
    for swollen in (patched(content, b"stsz", 4, 1, 2_000_000), patched(content, b"elst", 4, 100_000)):
        with pytest.raises(InputError, match="too long or damaged"):
            audio_info(swollen)
    in_the_sound = content.index(b"mdat") + 100
    assert audio_info(content[:in_the_sound] + b"cmov" + content[in_the_sound + 4 :]).duration > 1


@pytest.mark.parametrize("seed", range(10))
def test_any_tables_outside_the_sound_are_counted(seed):
    def box(name, content):
        return struct.pack(">I4s", 8 + len(content), name) + content

    chance = random.Random(seed)
    samples, run, edits = (chance.randint(1, 10**6) for _ in range(3))
    boxes = [
        box(b"moov", box(b"stsz", struct.pack(">8xI", samples)) + box(b"elst", struct.pack(">4xI", edits))),
        box(b"moof", box(b"trun", struct.pack(">4xI", run))),
        box(b"mdat", b"stszcmov" + chance.randbytes(40)),
    ]
    assert declared_packets(b"".join(chance.sample(boxes, 3))) == (samples + run) * edits


def test_a_container_cannot_name_another_file(voice, tmp_path):
    content = encoded(voice(), "mov", "aac")
    (other := tmp_path / "other.mov").write_bytes(content)
    # QuickTime's alias record, in place of the entry that says "the sound is in this file".
    path = str(other).encode() + b"\0\0"[: 2 - len(str(other)) % 2]
    alias = b"alis" + bytes(154) + struct.pack(">HH", 2, len(path)) + path + b"\xff\xff\0\0"
    place, entry = content.rindex(b"url ") - 4, struct.pack(">I", 4 + len(alias)) + alias
    naming = bytearray(content[:place] + entry + content[place + 12 :])
    for box in (b"moov", b"trak", b"mdia", b"minf", b"dinf", b"dref"):
        size = slice(start := naming.rindex(box, 0, place) - 4, start + 4)
        naming[size] = (int.from_bytes(naming[size]) + len(entry) - 12).to_bytes(4)
    # The reference is real: FFmpeg follows it when told to.
    following = {"enable_drefs": "1", "use_absolute_path": "1"}
    with av.open(io.BytesIO(naming), container_options=following) as container:
        assert next(container.decode(audio=0)).samples
    playlist = f"ffconcat version 1.0\nfile {other}\n".encode()
    for upload in (bytes(naming), content[:12] + playlist, b"\x1a\x45\xdf\xa3" + playlist, playlist):
        with pytest.raises(InputError):
            read_audio(upload, 16000)
