"""Places the boundaries of a path between the frames: where one phone gives way and the spectrum changes."""

from collections.abc import Mapping, Sequence

import numpy as np

from asr.acoustic import Model
from asr.acoustic.scores import FrameScores
from asr.acoustic.topology import GARBAGE, SILENCE
from asr.features.filterbank import FRAME_RATE
from asr.kernels.arrays import Doubles, Floats, Ints
from asr.kernels.jit import brief_kernel
from lexicon import split_stress

REACH_FRAMES = 4
"""How far a boundary is sought on either side, but never past the middle of a phone."""

PAUSE_REACH_FRAMES = 10
"""The same beside a pause, into which a word fades slowly."""

LEAST_POSTERIOR = 1e-6
LEAST_CHANGE = 0.05
_SHORTEST_FRAMES = 2


class Refiner:
    """A model's `Refinement`, ready to use. A model without one keeps its boundaries on the frames."""

    def __init__(self, model: Model) -> None:
        self._refinement = refinement = model.refinement
        if refinement:
            self._of_mixtures = _shift_table(refinement.mixtures, model.phones)
            self._of_head = _shift_table(refinement.head, model.phones)

    def end_shifts(self, scores: FrameScores, phones: Ints, bounds: Ints) -> Doubles:
        """By how many frames each phone's end should move. Phone `i` has `bounds[i]:bounds[i + 1]`."""
        shifts = np.zeros(len(phones))
        if self._refinement is None:
            return shifts
        frames, count = scores.posteriors.shape
        if len(bounds) != len(phones) + 1 or bounds[-1] != frames or count != len(self._of_head):
            raise ValueError("the path and the posteriors must cover the same frames and phones")
        table = self._of_head if len(scores.embeddings) else self._of_mixtures
        change = scores.change if len(scores.change) == frames else np.zeros(frames, np.float32)
        priors = (change + np.float32(LEAST_CHANGE)) ** np.float32(self._refinement.change_power)
        _end_shifts(scores.posteriors, priors, phones, bounds, self._refinement.scale, table, shifts)
        return shifts


def _shift_table(shifts: Mapping[str, Sequence[float]], phones: Sequence[str]) -> Doubles:
    """(phones, 2): the frames that each adds to its start and to its end."""
    return FRAME_RATE * np.array([shifts.get(split_stress(phone)[0], (0, 0)) for phone in phones], float)


@brief_kernel
def _end_shifts(
    posteriors: Floats,
    priors: Floats,
    phones: Ints,
    bounds: Ints,
    scale: float,
    table: Doubles,
    shifts: Doubles,
) -> None:
    for index in range(len(phones) - 1):
        left, right, bound = phones[index], phones[index + 1], bounds[index + 1]
        # Garbage stands for any sound, so its posterior says nothing.
        if left == GARBAGE or right == GARBAGE:
            continue
        reach = PAUSE_REACH_FRAMES if left == SILENCE or right == SILENCE else REACH_FRAMES
        first = bound - min(reach, (bound - bounds[index]) // 2)
        last = bound + min(reach, (bounds[index + 2] - bound) // 2)
        weight, total, moment = 1.0, 0.0, 0.0
        for place in range(first, last + 1):
            total += weight * priors[place]
            moment += weight * priors[place] * (place - bound)
            # The next place hands one more frame from the right phone to the left one.
            odds = (posteriors[place, left] + LEAST_POSTERIOR) / (posteriors[place, right] + LEAST_POSTERIOR)
            weight *= odds**scale
        shifts[index] = moment / total + table[left, 1] + table[right, 0]


def shifted_bounds(bounds: Ints, end_shifts: Doubles) -> Doubles:
    """A path's bounds in frames, to a tenth of one. The first and last stay, and no entry is squeezed out."""
    moved = bounds.astype(np.float64)
    moved[1:-1] += end_shifts[:-1].round(1)
    # With the least room of each entry taken out, the bounds only have to ascend.
    room = np.append(0, np.cumsum(np.minimum(np.diff(bounds), _SHORTEST_FRAMES)))
    slack = moved - room
    slack = np.clip(slack, slack[0], slack[-1])
    pushed, pulled = np.maximum.accumulate(slack), np.minimum.accumulate(slack[::-1])[::-1]
    return room + ((pushed + pulled) / 2).round(1)
