"""`FrameScores`: all that a search knows of an utterance's sound.

A search calls `load_block`, `require` and `score`. Scores are computed for 16 frames at once, and only for
the densities that it reaches. It is one concrete record, whatever the model, so the search compiles once.
"""

from typing import Any, NamedTuple

import numpy as np

from asr.kernels.arrays import Floats, Ints
from asr.kernels.jit import bare_kernel, inlined
from asr.kernels.lanes import (
    WIDE,
    add_distances,
    as_floats,
    exp,
    integer_zeros,
    load_first,
    load_wide,
    log,
    maximum,
    store,
    where,
    wide,
)

BLOCK = WIDE

_NO_VALUES, _NO_ROWS = np.empty(0, np.float32), np.empty((0, 0), np.float32)


class Distances(NamedTuple):
    """Sums of exponentials of weighted absolute distances, in 16-bit integers that lie two to an entry.

    Density `p` sums over the rows `offsets[p]:offsets[p + 1]`.
    """

    offsets: Ints
    locations: Ints
    precisions: Ints
    nats: np.float32
    """What one unit of a weighted distance is worth."""
    peaks: Floats
    """Each row's log likelihood at its location."""


_NO_INTEGERS = np.empty((0, 0), np.int32)
_NO_DISTANCES = Distances(np.zeros(1, np.int32), _NO_INTEGERS, _NO_INTEGERS, np.float32(0), _NO_VALUES)


class _Block(NamedTuple):
    """The current 16 frames, one in each lane."""

    first: Ints
    """(1,): the first one's time."""
    points: Ints
    bottlenecks: Floats
    shares: Floats
    """(rows, BLOCK): the likelihoods under the last density's rows, relative to the best."""
    scores: Floats
    """(densities + 1, BLOCK). The last row is the garbage score's."""
    ready: np.ndarray
    """Whether each row of `scores` belongs to these frames."""


class FrameScores(NamedTuple):
    """One utterance's log likelihoods, in nats. One thread uses it at a time.

    Each of the first `computed` densities scores `weight` times the log of its `distances` from a frame's
    point, plus the product of its `outputs` with the frame's bottleneck. The rest are `given`.
    """

    computed: int
    weight: np.float32
    distances: Distances
    points: Ints
    """(frames, pairs of dimensions), with no columns if there are no distances."""
    outputs: Floats
    bottlenecks: Floats
    given: Floats
    """(densities, frames)."""
    block: _Block
    background: Floats = _NO_ROWS
    """(2, frames): the log likelihood of any speech, and of any silence. Only alignment needs it."""
    posteriors: Floats = _NO_ROWS
    """(frames, phones): the probability of each phone, whatever its stress. Confidences need it."""
    mean_ratio: float = 1.0
    """The nats a frame by which speech usually fits its right density better than the background."""
    pauses: Floats = _NO_VALUES
    """(frames,): 1 in a frame that is surely a pause, where each density scores its entry of `in_pause`."""
    in_pause: Floats = _NO_VALUES
    embeddings: Floats = _NO_ROWS
    """(frames, dimensions), if the model has any."""
    change: Floats = _NO_VALUES
    """(frames,): how far the spectrum lies from the previous frame's, if that is known."""


def computed_scores(
    distances: tuple[Distances, Ints] | None, products: tuple[Floats, Floats] | None = None, weight: float = 1
) -> FrameScores:
    """Scores from distances with the frames' points, from outputs with their bottlenecks, or from both."""
    outputs, bottlenecks = products or (_NO_ROWS, _NO_ROWS)
    table, points = distances or (_NO_DISTANCES, np.empty((len(bottlenecks), 0), np.int32))
    count = max(len(table.offsets) - 1, len(outputs))
    block = _block(count, points.shape[1], bottlenecks.shape[1], int(np.diff(table.offsets).max(initial=0)))
    given = np.empty((0, len(points)), np.float32)
    return FrameScores(count, np.float32(weight), table, points, outputs, bottlenecks, given, block)


def matrix_scores(matrix: np.ndarray) -> FrameScores:
    """Scores from log likelihoods of shape (frames, densities), which any acoustic model can supply."""
    if matrix.ndim != 2 or not matrix.size or not (matrix < np.inf).all():
        raise ValueError("the scores must be log likelihoods of shape (frames, densities)")
    points, given = np.empty((len(matrix), 0), np.int32), np.array(matrix.T, np.float32, order="C")
    block = _block(len(given), 0, 0, 0)
    return FrameScores(0, np.float32(0), _NO_DISTANCES, points, _NO_ROWS, _NO_ROWS, given, block)


def density_count(scores: FrameScores) -> int:
    """The number of densities that can be scored."""
    return scores.computed + len(scores.given)


def excerpt(scores: FrameScores, start: int, end: int) -> FrameScores:
    """The frames from `start` to `end` of scores that are computed on demand and have no background."""
    return scores._replace(points=scores.points[start:end], bottlenecks=scores.bottlenecks[start:end])


def with_garbage(scores: FrameScores, speech_bonus: float, silence_bonus: float) -> FrameScores:
    """With one more density, which fits any sound: the background, with a bonus in nats on each part."""
    speech, silence = scores.background
    garbage = np.logaddexp(speech + np.float32(speech_bonus), silence + np.float32(silence_bonus))
    return scores._replace(given=np.vstack([scores.given, garbage]))


def _block(densities: int, pairs: int, bottleneck: int, most_rows: int) -> _Block:
    points, *others = map(_aligned_rows, (pairs, bottleneck, most_rows + 1, densities + 1))
    bottlenecks, shares, scores = others
    ready = np.zeros(densities + 1, np.bool_)
    return _Block(np.zeros(1, np.int32), points.view(np.int32), bottlenecks, shares, scores, ready)


def _aligned_rows(rows: int) -> Floats:
    """Zeros whose rows each fill one cache line."""
    memory = np.zeros((rows + 1) * BLOCK, np.float32)
    start = -memory.ctypes.data % 64 // 4
    return memory[start : start + rows * BLOCK].reshape(rows, BLOCK)


def score_matrix(scores: FrameScores, densities: Ints | None = None) -> Floats:
    """Every frame's score under `densities` (default: all), of shape (frames, densities)."""
    chosen = np.arange(density_count(scores), dtype=np.int32)[slice(None) if densities is None else densities]
    matrix = np.empty((len(scores.points), len(chosen)), np.float32)
    _fill_matrix(scores, chosen, matrix)
    return matrix


@bare_kernel
def _fill_matrix(scores: FrameScores, densities: Ints, matrix: Floats) -> None:
    for time in range(len(matrix)):
        if time % BLOCK == 0:
            load_block(scores, time)
        for column in range(len(densities)):
            require(scores, densities[column])
            matrix[time, column] = score(scores, densities[column], time)


@inlined
def load_block(scores: FrameScores, first: int) -> None:
    """Move on to the block of frames that starts at `first`, a multiple of BLOCK."""
    block = scores.block
    block.first[0] = first
    for index in range(min(BLOCK, len(scores.points) - first)):
        load_point(scores, first + index, index)
        for column in range(len(block.bottlenecks)):
            block.bottlenecks[column, index] = scores.bottlenecks[first + index, column]
    for density in range(len(block.ready)):
        block.ready[density] = False


@inlined
def load_point(scores: FrameScores, time: int, index: int) -> None:
    """Put one frame's point in one lane of the block."""
    point = scores.points[time]
    for pair in range(len(point)):
        scores.block.points[pair, index] = point[pair]


@inlined
def require(scores: FrameScores, density: int) -> None:
    """Make sure that `score` knows this density in the current block."""
    block = scores.block
    if block.ready[np.uint32(density)]:
        return
    block.ready[density] = True
    first, frames, total = block.first[0], len(scores.points), wide(0.0)
    if density >= scores.computed:
        total = load_first(scores.given, (density - scores.computed) * frames + first, frames - first)
    else:
        if len(block.points):
            best, shares = row_shares(scores, density)
            total = wide(scores.weight) * (best + log(shares))
        for column in range(len(block.bottlenecks)):
            factor = scores.outputs[np.uint32(density), np.uint64(column)]
            total = total + wide(factor) * load_wide(block.bottlenecks, column * BLOCK)
    if density < len(scores.in_pause):
        is_pause = load_first(scores.pauses, first, frames - first) > wide(0.0)
        total = where(is_pause, wide(scores.in_pause[density]), total)
    store(block.scores, density * BLOCK, total)


@inlined
def score(scores: FrameScores, density: int, time: int) -> np.float32:
    """The log likelihood of a frame of the current block."""
    return scores.block.scores[np.uint32(density), np.uint32(time) % np.uint32(BLOCK)]


@inlined
def row_shares(scores: FrameScores, density: int) -> tuple[Any, Any]:
    """Fill the block's `shares`. Returns two wide vectors: the best row's log likelihood, and their sum."""
    table, block = scores.distances, scores.block
    first, count = table.offsets[density], table.offsets[density + 1] - table.offsets[density]
    best, nats = wide(-np.inf), wide(table.nats)
    # Two rows share each load of the points. Unsigned indices spare numba's test for negative ones.
    for index in range(0, count, 2):
        one, other = np.uint64(first + index), np.uint64(first + index + 1)
        a = b = integer_zeros()
        for pair in range(len(block.points)):
            points, column = load_wide(block.points, pair * BLOCK), np.uint64(pair)
            a = add_distances(a, points, table.locations[one, column], table.precisions[one, column])
            b = add_distances(b, points, table.locations[other, column], table.precisions[other, column])
        of_one = wide(table.peaks[one]) - nats * as_floats(a)
        of_other = wide(table.peaks[other] if index + 1 < count else -np.inf) - nats * as_floats(b)
        store(block.shares, index * BLOCK, of_one)
        store(block.shares, (index + 1) * BLOCK, of_other)
        best = maximum(best, maximum(of_one, of_other))
    total = wide(0.0)
    for index in range(count):
        share = exp(load_wide(block.shares, index * BLOCK) - best)
        store(block.shares, index * BLOCK, share)
        total = total + share
    return best, total
