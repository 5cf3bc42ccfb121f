"""The background of mixtures: a coarse density for each phone, which together fit any sound."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from asr.acoustic.background import phone_members, with_background
from asr.acoustic.mixtures.scoring import Mixtures, distances_to, log_likelihoods
from asr.acoustic.scores import FrameScores, computed_scores
from asr.acoustic.topology import GARBAGE, SILENCE, STATES, Tying
from asr.kernels.arrays import Floats, Ints

COMPONENTS = 512

_PROBES = 256
_SILENCE_SHARE = 0.1
_COMPONENT_ARRAYS = ("weights", "locations", "scales")


@dataclass(frozen=True, eq=False)
class Background:
    """What alignment needs to know of some mixtures beside their scores."""

    parts: Mixtures
    """A density for each phone and then for silence, weighted by its prior."""
    members: Floats
    """Which phones each part stands for."""
    joined: Mixtures
    """The mixtures and then `parts`, whose broad components widen the range of the packed integers."""
    mean_ratio: float
    in_pause: Floats
    """(densities + parts,): the scores of a frame of plain silence."""


def make_background(mixtures: Mixtures, tying: Tying, phones: Sequence[str]) -> Background:
    """The background of a model's mixtures, or of its unadapted ones."""
    parts, owners = _parts(mixtures, tying)
    joined = Mixtures(
        np.append(mixtures.offsets, mixtures.offsets[-1] + parts.offsets[1:]),
        *(np.concatenate([getattr(mixtures, name), getattr(parts, name)]) for name in _COMPONENT_ARRAYS),
    )
    silence = parts.locations[None, parts.offsets[-2] + parts.weights[parts.offsets[-2] :].argmax()]
    in_pause = np.append(
        log_likelihoods(joined, silence)[0, : len(mixtures)], log_likelihoods(parts, silence)
    )
    return Background(parts, phone_members(phones, owners), joined, _mean_ratio(mixtures, parts), in_pause)


def scores_with_background(background: Background, frames: Floats, pauses: np.ndarray) -> FrameScores:
    """The scores of frames of shape (frames, dimensions). `pauses` is true where no word can be."""
    count = len(background.joined) - len(background.parts)
    distances, points = distances_to(background.joined, frames)
    scores = computed_scores((distances._replace(offsets=distances.offsets[: count + 1]), points))
    joint = log_likelihoods(background.parts, frames)
    if pauses.any():
        joint[pauses] = background.in_pause[count:]
        scores = scores._replace(pauses=pauses.astype(np.float32), in_pause=background.in_pause[:count])
    return with_background(scores, [joint], background.members, background.mean_ratio)


def _parts(mixtures: Mixtures, tying: Tying) -> tuple[Mixtures, Ints]:
    """One component for each few densities of a phone's state, then silence's; and each part's phone."""
    owners = np.full(len(mixtures), -1)
    owners[tying.densities] = tying.phones[:, None] * STATES + np.arange(STATES)
    speech = np.flatnonzero(owners >= (GARBAGE + 1) * STATES)
    speech = speech[np.argsort(owners[speech], kind="stable")]
    place = np.arange(len(speech)) - np.searchsorted(owners[speech], owners[speech])
    groups = np.cumsum(place % -(-len(speech) // COMPONENTS) == 0) - 1
    members = _components(mixtures, speech)
    firsts = np.searchsorted(np.repeat(groups, mixtures.sizes[speech]), np.arange(groups[-1] + 1))

    weights, locations = mixtures.weights[members, None], mixtures.locations[members]
    totals = np.add.reduceat(weights, firsts)
    means = np.add.reduceat(weights * locations, firsts) / totals
    # A Laplacian's variance is twice its squared scale.
    squares = np.add.reduceat(weights * (locations**2 + 2 * mixtures.scales[members] ** 2), firsts) / totals
    scales = np.sqrt(np.maximum(squares - means**2, 1e-8) / 2)

    quiet = _components(mixtures, np.flatnonzero((owners >= 0) & (owners < STATES)))
    quiet_shares = _SILENCE_SHARE * mixtures.weights[quiet] / mixtures.weights[quiet].sum()
    shares = np.append((1 - _SILENCE_SHARE) * totals / totals.sum(), quiet_shares)
    phones, starts = np.unique(
        owners[speech[np.searchsorted(groups, np.arange(len(totals)))]] // STATES, return_index=True
    )
    parts = Mixtures(
        np.array([*starts, len(totals), len(shares)], np.int32),
        shares.astype(np.float32),
        np.concatenate([means, mixtures.locations[quiet]]),
        np.concatenate([scales, mixtures.scales[quiet]]),
    )
    return parts, np.append(phones, SILENCE)


def _components(mixtures: Mixtures, densities: np.ndarray) -> Ints:
    sizes = mixtures.sizes[densities]
    return np.repeat(mixtures.offsets[densities] - (np.cumsum(sizes) - sizes), sizes) + np.arange(sizes.sum())


def _mean_ratio(mixtures: Mixtures, parts: Mixtures) -> float:
    """Measured on frames drawn from components all over the model."""
    chosen = np.linspace(0, len(mixtures.weights) - 1, _PROBES).astype(np.intp)
    noise = np.random.default_rng(0).laplace(size=(_PROBES, mixtures.locations.shape[1]))
    frames = (mixtures.locations[chosen] + mixtures.scales[chosen] * noise).astype(np.float32)
    densities = np.searchsorted(mixtures.offsets, chosen, "right").astype(np.int32) - 1
    own = log_likelihoods(mixtures, frames, densities).diagonal()
    return max(float(np.mean(own - np.logaddexp.reduce(log_likelihoods(parts, frames), axis=1))), 1.0)
