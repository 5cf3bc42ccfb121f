"""Our reconstruction of Li and Meng's (2012) detector: three measurements into a Gaussian classifier."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from asr.stress.detector.cues import Cues, following, previous, word_mean

# Keeps a class's covariance invertible when it has few examples.
_PRIOR_SYLLABLES = 10


@dataclass(frozen=True, eq=False)
class ProminenceModel:
    """A full-covariance Gaussian and a prior for each of P, S and N, along the first axis."""

    means: np.ndarray
    whiteners: np.ndarray
    constants: np.ndarray

    def scores(self, cues: Cues) -> np.ndarray:
        """(syllables, 2) log-odds of primary stress, and of secondary stress against none."""
        whitened = (prominence_features(cues) - self.means[:, None]) @ self.whiteners
        primary, secondary, none = self.constants[:, None] - 0.5 * (whitened**2).sum(axis=2)
        return np.column_stack([primary - np.logaddexp(secondary, none), secondary - none])

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Every parameter by name."""
        return dict(vars(self))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> ProminenceModel:
        """The inverse of `to_arrays`."""
        means = arrays["means"]
        return cls(means, arrays["whiteners"].reshape(*means.shape, means.shape[1]), arrays["constants"])


def prominence_features(cues: Cues) -> np.ndarray:
    """(syllables, 12) each measurement, and its difference from the word's mean and each neighbour's.

    At a word's edge, the word's mean stands in for the missing neighbour.
    """
    relative = cues.paper - word_mean(cues.paper, cues.offsets)
    neighbours = (previous(relative, cues.offsets), following(relative, cues.offsets))
    return np.hstack([cues.paper, relative, *(relative - neighbour for neighbour in neighbours)])


def train_prominence_model(cues: Cues, levels: np.ndarray) -> ProminenceModel:
    """`levels` is (syllables,): 0 for P, 1 for S and 2 for N. Any others are left out."""
    features = prominence_features(cues)
    overall = np.diag(features.var(axis=0) + 1e-6)
    means, whiteners, constants = [], [], []
    for level in range(3):
        members = features[levels == level]
        mean = members.mean(axis=0) if len(members) else features.mean(axis=0)
        scatter = (members - mean).T @ (members - mean) + _PRIOR_SYLLABLES * overall
        whitener = np.linalg.cholesky(np.linalg.inv(scatter / (len(members) + _PRIOR_SYLLABLES)))
        means.append(mean)
        whiteners.append(whitener)
        constants.append(np.log(whitener.diagonal()).sum() + np.log((len(members) + 0.5) / len(features)))
    return ProminenceModel(np.array(means), np.array(whiteners), np.array(constants))
