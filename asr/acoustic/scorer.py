"""Turns one speaker's utterances into `FrameScores`. Normalisation and adaptation happen behind that call."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np

from asr.acoustic.background import phone_members, with_background
from asr.acoustic.mixtures.adaptation import speaker_transform
from asr.acoustic.mixtures.background import Background, make_background, scores_with_background
from asr.acoustic.mixtures.scoring import Mixtures, distances_to, mixture_scores
from asr.acoustic.mixtures.transforms import apply_transform
from asr.acoustic.model import Head, Model
from asr.acoustic.neural.encoder import encode
from asr.acoustic.neural.network import bottlenecks
from asr.acoustic.scores import FrameScores, computed_scores
from asr.features.filterbank import FRAME_RATE
from asr.features.frontend import Statics, speaker_frames, static_features
from asr.kernels.arrays import Floats, Ints

FirstPass = Callable[[Iterator[FrameScores]], Sequence[Ints | None]]
"""Searches each utterance's scores for the density of each frame, or -1. None leaves an utterance out."""

# A recognizer's first guesses hold many errors, and improve once the frames are adapted.
_RECOGNITION_PASSES = _RECOGNITION_ESTIMATES = 2
# The scores of this many frames under every density stay in the processor's cache.
_CACHED_FRAMES = 128


class Scorer:
    """A model that is ready to score. Several threads may use one at the same time.

    For alignment the scores have a background and long pauses. For recognition they have the network.
    """

    def __init__(self, model: Model, *, for_alignment: bool) -> None:
        self.model, self._for_alignment = model, for_alignment

    @cached_property
    def _backgrounds(self) -> dict[Mixtures, Background]:
        model = self.model
        return {
            each: make_background(each, model.tying, model.phones)
            for each in (model.mixtures, model.unadapted)
            if each
        }

    @cached_property
    def _head_members(self) -> Floats:
        tying, owners = self.model.tying, np.zeros(len(self.model.mixtures), np.int32)
        owners[tying.densities] = tying.phones[:, None]
        return phone_members(self.model.phones, owners)

    @cached_property
    def _joint_outputs(self) -> Floats:
        """(bottleneck, densities): the head's outputs, with the log priors added to their constant term."""
        assert self.model.head
        outputs = self.model.head.network.outputs.T.copy()
        outputs[-1] += np.log(self.model.head.priors)
        return outputs

    def analyse(self, samples: Floats) -> Statics:
        """The features of mono samples at the model's rate. Unusable sound raises InputError."""
        return static_features(samples, self.model.front_end, find_pauses=self._for_alignment)

    def frames(self, utterances: Sequence[Statics]) -> list[Floats]:
        """The frames of each of one speaker's utterances, normalised together."""
        front_end = self.model.front_end
        return speaker_frames(utterances, front_end, front_end.prior if self._for_alignment else None)

    def score_speaker(
        self, utterances: Sequence[Statics], first_pass: FirstPass, stride: int = 1
    ) -> Iterator[FrameScores]:
        """The scores of each utterance. A speaker-adaptive model gives `first_pass` every `stride`th."""
        pauses = [one.pauses for one in utterances]
        scores = self.score_frames(self.frames(utterances), first_pass, pauses, stride)
        return map(_with_change, scores, utterances, strict=True) if self._for_alignment else scores

    def score_frames(
        self,
        frames: Sequence[Floats],
        first_pass: FirstPass,
        pauses: Sequence[np.ndarray] = (),
        stride: int = 1,
    ) -> Iterator[FrameScores]:
        """As `score_speaker`, for frames that are normalised already."""
        model, transform = self.model, None
        passes, estimates = (1, 1) if self._for_alignment else (_RECOGNITION_PASSES, _RECOGNITION_ESTIMATES)

        def scored(transform: Floats | None, is_last: bool) -> Iterator[FrameScores]:
            # A speaker to whom nothing could be adapted fits the unadapted mixtures best.
            is_adapted = transform is not None or (is_last and not self._for_alignment)
            mixtures = model.mixtures if is_adapted else model.unadapted or model.mixtures
            for number in range(0, len(frames), 1 if is_last else stride):
                own = frames[number] if transform is None else apply_transform(frames[number], transform)
                if self._for_alignment:
                    yield scores_with_background(self._backgrounds[mixtures], own, pauses[number])
                elif is_last and (network := model.network):
                    products = network.outputs, bottlenecks(network, own)
                    yield computed_scores(distances_to(mixtures, own), products, network.mixture_weight)
                else:
                    yield mixture_scores(mixtures, own)

        for _ in range(passes if model.unadapted else 0):
            found = zip(frames[::stride], first_pass(scored(transform, False)), strict=True)
            if evidence := [pair for pair in found if pair[1] is not None]:
                speech, densities = map(np.concatenate, zip(*evidence, strict=True))
                for _ in range(estimates):
                    transform = speaker_transform(model, speech, densities, transform)
        return scored(transform, True)

    def head_scores(self, head: Head, samples: Floats) -> FrameScores:
        """The scores of mono samples under the model's head, which needs no other speech of the speaker.

        For alignment, unusable sound raises InputError.
        """
        statics = static_features(samples, self.model.front_end) if self._for_alignment else None
        scores = self.embedding_scores(head, encode(head.encoder, samples), len(samples))
        return _with_change(scores, statics) if statics else scores

    def embedding_scores(self, head: Head, embeddings: Floats, samples: int) -> FrameScores:
        """As `head_scores`, for the embeddings of so many samples."""
        frames = samples * FRAME_RATE // self.model.front_end.rate
        found, outputs = bottlenecks(head.network, embeddings)[:frames], head.network.outputs
        scores = computed_scores(None, (outputs, found))._replace(embeddings=embeddings)
        if not self._for_alignment:
            return scores
        joints = (
            found[first : first + _CACHED_FRAMES] @ self._joint_outputs
            for first in range(0, frames, _CACHED_FRAMES)
        )
        return with_background(scores, joints, self._head_members, head.mean_ratio)

    def rough_scores(self, frames: Floats) -> FrameScores:
        """Quick scores without adaptation, which are good enough to find pauses."""
        return mixture_scores(self.model.unadapted or self.model.mixtures, frames)


def _with_change(scores: FrameScores, statics: Statics) -> FrameScores:
    steps = np.diff(statics.values, axis=0, prepend=statics.values[:1])
    return scores._replace(change=np.sqrt(np.einsum("fs,fs->f", steps, steps)))
