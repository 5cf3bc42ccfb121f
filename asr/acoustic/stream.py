"""A head's scores of audio of any length, made ahead of the search by whichever threads are idle."""

from collections.abc import Iterable, Iterator
from functools import cache, partial

import numpy as np

from asr.acoustic.model import Head
from asr.acoustic.neural.encoder import OVERLAP, RATE, STRIDE, WINDOW, encode
from asr.acoustic.scorer import Scorer
from asr.acoustic.scores import FrameScores, computed_scores
from asr.corpus.audio.speech import SlidingReader
from asr.features.filterbank import FRAME_RATE
from asr.kernels.arrays import Floats
from asr.parallel import share_out

_HOP = RATE // FRAME_RATE
# In frames. A chunk with its context on both sides fills one window of the encoder.
_CONTEXT = STRIDE * OVERLAP
_CHUNK = STRIDE * WINDOW - 2 * _CONTEXT
_SILENT_RANGE = 1e-6


class ScoreReader:
    """Reads scores in stretches that may overlap, but never start before the last one.

    The audio is encoded once, in chunks whose places depend neither on what is read nor on the threads.
    """

    def __init__(self, scorer: Scorer, head: Head, blocks: Iterable[Floats]) -> None:
        self._score = partial(scorer.head_scores, head)
        self._score_silence = cache(partial(_silence_scores, scorer, head))
        self._chunks = share_out(self._scored, self._cut(SlidingReader(blocks)))
        self._held, self._first, self._end = list[FrameScores](), 0, 0
        self.samples = 0
        """The length of the audio, once its end has been read."""

    def frames_from(self, first: int, most: int) -> int:
        """The number of frames from frame `first` on, counted up to `most`."""
        while self._end < first + most and (chunk := next(self._chunks, None)) is not None:
            self._held.append(chunk)
            self._end += len(chunk.points)
        return min(most, self._end - first)

    def read(self, first: int, count: int) -> FrameScores:
        """The scores of `count` frames from frame `first`, or of as many as there are.

        Their embeddings start with the one that holds that frame.
        """
        start = first - self._first
        count = self.frames_from(first, count)
        scores = _joined(self._held, slice(start, start + count))
        while len(self._held) > 1 and self._first + len(self._held[0].points) <= first:
            self._first += len(self._held.pop(0).points)
        return scores

    def _cut(self, audio: SlidingReader) -> Iterator[tuple[Floats, slice]]:
        """Each chunk's samples with their context, and which of their frames are its own."""
        start = before = 0
        # The last chunk takes in a remainder, which alone would have too little context.
        while len(samples := audio.read(start * _HOP, 2 * _CHUNK * _HOP)) == 2 * _CHUNK * _HOP:
            yield samples[: (before + _CHUNK + _CONTEXT) * _HOP], slice(before, before + _CHUNK)
            start, before = start + before + _CHUNK - _CONTEXT, _CONTEXT
        self.samples = start * _HOP + len(samples)
        yield samples, slice(before, len(samples) // _HOP)

    def _scored(self, chunk: tuple[Floats, slice]) -> FrameScores:
        samples, own = chunk
        # Recordings that were edited or anonymised may hold minutes of digital silence.
        is_silent = np.ptp(samples) < _SILENT_RANGE
        return _joined([self._score_silence(len(samples)) if is_silent else self._score(samples)], own)


def _silence_scores(scorer: Scorer, head: Head, samples: int) -> FrameScores:
    scores = scorer.embedding_scores(head, encode(head.encoder, np.zeros(samples, np.float32)), samples)
    return scores._replace(change=np.zeros(len(scores.posteriors), np.float32))


def _joined(pieces: list[FrameScores], frames: slice) -> FrameScores:
    """Those frames of a head's `pieces` laid end to end, as scores that another thread may search."""
    rows = slice(frames.start // STRIDE, -(-frames.stop // STRIDE))
    bottlenecks = np.concatenate([one.bottlenecks for one in pieces])[frames]
    return computed_scores(None, (pieces[0].outputs, bottlenecks))._replace(
        background=np.ascontiguousarray(np.hstack([one.background for one in pieces])[:, frames]),
        posteriors=np.concatenate([one.posteriors for one in pieces])[frames],
        mean_ratio=pieces[0].mean_ratio,
        embeddings=np.concatenate([one.embeddings for one in pieces])[rows],
        change=np.concatenate([one.change for one in pieces])[frames],
    )
