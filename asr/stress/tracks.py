"""The prosody of a recording of any length. A long one is tracked in pieces, and never held whole."""

from dataclasses import fields
from itertools import count

import numpy as np
import soxr

from asr.corpus.audio.speech import LONG_SECONDS, SlidingReader, Speech
from asr.features.pitch import RATE
from asr.features.prosody import FRAMES_PER_SECOND, Prosody, track_prosody

# The pitch tracker's path needs this many seconds on each side of a piece.
_CONTEXT_SECONDS = 1


def track_speech(speech: Speech) -> Prosody:
    """The tracks of all of `speech`, whatever its rate."""
    audio, pieces = SlidingReader(speech.blocks()), []
    for second in count(0, LONG_SECONDS):
        before = min(second, _CONTEXT_SECONDS)
        wanted = (before + LONG_SECONDS + _CONTEXT_SECONDS) * speech.rate
        samples = audio.read((second - before) * speech.rate, wanted)
        is_last = len(samples) < wanted
        found = track_prosody(samples if speech.rate == RATE else soxr.resample(samples, speech.rate, RATE))
        kept = slice(
            before * FRAMES_PER_SECOND, None if is_last else (before + LONG_SECONDS) * FRAMES_PER_SECOND
        )
        pieces.append([getattr(found, track.name)[kept] for track in fields(Prosody)])
        if is_last:
            break
    return Prosody(*map(np.concatenate, zip(*pieces, strict=True)))
