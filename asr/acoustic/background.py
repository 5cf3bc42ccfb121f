"""What alignment needs beside the densities' scores: the likelihood of any sound, and phone posteriors."""

from collections.abc import Iterable, Sequence

import numpy as np

from asr.acoustic.scores import FrameScores
from asr.acoustic.topology import SILENCE
from asr.kernels.arrays import Floats, Ints
from lexicon import split_stress

# The floor keeps tiny numbers, which are slow, out of the product.
_LOWEST_LOG_SHARE = -40


def phone_members(phones: Sequence[str], owners: Ints) -> Floats:
    """(parts, phones + 1): 1 where a part's owner is that phone, whatever its stress; last, any speech."""
    bases = np.array([split_stress(phone)[0] for phone in phones])
    return np.column_stack([bases[owners, None] == bases, owners != SILENCE]).astype(np.float32)


def with_background(
    scores: FrameScores, joints: Iterable[Floats], members: Floats, mean_ratio: float
) -> FrameScores:
    """`joints` are consecutive blocks of shape (frames, parts), which are used up.

    They hold each part's log likelihood plus its log prior.
    """
    sums, peaks = map(np.concatenate, zip(*(_sums(joint, members) for joint in joints), strict=True))
    speech_and_silence = sums[:, [-1, SILENCE]]
    return scores._replace(
        background=np.ascontiguousarray((np.log(speech_and_silence) + peaks).T),
        posteriors=sums[:, :-1] / speech_and_silence.sum(axis=1, keepdims=True),
        mean_ratio=mean_ratio,
    )


def _sums(joint: Floats, members: Floats) -> tuple[Floats, Floats]:
    """The likelihood of each column of `members` relative to the frame's best part, and that part's score."""
    peaks = joint.max(axis=1, keepdims=True)
    joint -= peaks
    return np.exp(np.maximum(joint, _LOWEST_LOG_SHARE, out=joint), out=joint) @ members, peaks
