"""The encoder's embeddings, averaged over each phone, so that nothing has to encode aligned audio again."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from asr.acoustic.neural.encoder import STRIDE
from asr.alignment.fitting import Fit
from asr.alignment.refinement import shifted_bounds
from asr.features.filterbank import FRAME_RATE
from asr.kernels.arrays import Doubles, Floats


@dataclass(frozen=True, eq=False)
class PhoneEmbeddings:
    """A row for each phone, pause and insertion of an alignment."""

    starts: Doubles
    """(rows,) seconds from the alignment's start."""
    means: np.ndarray
    """(rows, width) float16."""

    def at(self, times: np.ndarray) -> np.ndarray:
        """(times, width) the mean over the phone that is said at each time."""
        return self.means[np.searchsorted(self.starts, times, "right") - 1]


def entry_means(fit: Fit, embeddings: Floats) -> np.ndarray:
    """(entries, width) float16: the mean over each entry's frames."""
    frames = embeddings.take(np.arange(fit.ends[-1]) // STRIDE, axis=0, mode="clip")
    return (np.add.reduceat(frames, fit.starts) / fit.frames[:, None]).astype(np.float16)


def phone_embeddings(fit: Fit, means: Sequence[np.ndarray]) -> PhoneEmbeddings:
    """From a whole path, and the `entry_means` of the pieces that it was joined from."""
    bounds = shifted_bounds(np.append(fit.starts[:1], fit.ends), fit.end_shifts)
    return PhoneEmbeddings(bounds[:-1] / FRAME_RATE, np.concatenate(means))
