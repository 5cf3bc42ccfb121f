"""The aligner: a model and a dictionary, loaded once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from asr.acoustic import Model
from asr.acoustic.scores import FrameScores, density_count
from asr.acoustic.shipped import as_model
from asr.alignment.assembly import assemble
from asr.alignment.confidence import THRESHOLD, confidences
from asr.alignment.doubts import confirmed
from asr.alignment.embeddings import entry_means, phone_embeddings
from asr.alignment.fitting import Fit, Fitter, Passage, whole_script
from asr.alignment.records import Alignment
from asr.alignment.script import Script, Variants, make_script
from asr.alignment.skipped import place_skipped, place_skipped_in_stream
from asr.alignment.windows import fit_in_windows
from asr.corpus.audio.speech import Speech, as_speech
from asr.features.filterbank import FRAME_RATE
from asr.features.frontend import Statics
from asr.kernels.arrays import Doubles
from lexicon import Lexicon, Token
from lexicon.formats import over_shipped


@dataclass(frozen=True, eq=False)
class Prepared:
    """An utterance whose text and audio have been read. A long one has no features yet."""

    speech: Speech
    script: Script
    statics: Statics | None


FEWEST_MIXTURE_SECONDS = 30
"""With less speech of a speaker than this, mixtures adapt poorly, and a model's head aligns all of it."""


class Aligner:
    """Aligns transcripts with speech. Several threads may use one at the same time."""

    mixtures_first = True
    """Whether a model's head is kept for the utterances that its mixtures doubt."""
    places_skipped = True
    """Whether a word that the search skipped gets its best interval."""
    keeps_embeddings = False
    """Whether what a head aligns comes with its phones' embeddings."""
    fitter_type = Fitter
    """What finds the path through each transcript."""

    def __init__(
        self,
        model: Model | Path | str | None = None,
        lexicon: Lexicon | Path | str | None = None,
        *,
        language: str | None = None,
    ) -> None:
        """`model` is by default the shipped one of `language`: "en", unless it is "nl". For those two,
        `lexicon` adds to the shipped dictionary and overrides it; otherwise it is the whole dictionary."""
        self.model = as_model(model, language)
        self.lexicon = over_shipped(lexicon, self.model.language)
        self.fitter = self.fitter_type(self.model)

    def align(
        self,
        audio: Path | str | np.ndarray,
        text: str | Sequence[Token],
        *,
        rate: int | None = None,
        variants: Variants | None = None,
    ) -> Alignment:
        """Align an audio file of any length, or an array of samples at `rate`.

        `variants` replaces each word's pronunciations. Unusable audio or text raises InputError.
        """
        speech = as_speech(audio, rate, self.model.front_end.rate)
        return self.align_speaker([self.prepare(speech, text, variants)])[0]

    def align_scores(self, scores: FrameScores, text: str | Sequence[Token]) -> Alignment:
        """Align one utterance's scores, with their background, from any model of the same densities."""
        if (
            scores.background.shape != (2, len(scores.points))
            or len(scores.posteriors) != len(scores.points)
            or density_count(scores) != len(self.model.mixtures)
        ):
            raise ValueError(
                "the scores need a background, posteriors, and one density for each of the model's"
            )
        passage = whole_script(make_script(text, self.lexicon, self.model))
        return self._judged(
            self.fitter.fit(scores, passage), passage, (0.0, len(scores.points) / FRAME_RATE), scores
        )

    def prepare(
        self, speech: Speech, text: str | Sequence[Token], variants: Variants | None = None
    ) -> Prepared:
        """Do all that can fail for a short utterance, so that it cannot take others down with it."""
        script = make_script(text, self.lexicon, self.model, variants)
        statics = None if speech.is_long else self.fitter.scorer.analyse(speech.samples())
        return Prepared(speech, script, statics)

    def align_speaker(self, utterances: Sequence[Prepared]) -> list[Alignment]:
        """Align utterances of one speaker. The short ones are normalised and adapted together."""
        seconds = sum(len(one.statics.values) for one in utterances if one.statics) / FRAME_RATE
        tries_mixtures = not self.model.head or (self.mixtures_first and seconds >= FEWEST_MIXTURE_SECONDS)
        scored = self.score_speaker(utterances) if tries_mixtures else iter(())
        return [
            self._short(one, next(scored, None)) if one.statics else self._long(one) for one in utterances
        ]

    def score_speaker(self, utterances: Sequence[Prepared]) -> Iterator[tuple[FrameScores, Passage]]:
        """The scores and the words of each of one speaker's short utterances, ready for the last pass."""
        statics = [one.statics for one in utterances if one.statics]
        return self.fitter.score_speaker(
            statics, [whole_script(one.script) for one in utterances if one.statics]
        )

    def _short(self, utterance: Prepared, by_mixtures: tuple[FrameScores, Passage] | None) -> Alignment:
        samples, head = utterance.speech.samples(), self.model.head
        span = _span(utterance.speech, len(samples))
        if by_mixtures:
            scores, passage = by_mixtures
            fit = self.fitter.fit(scores, passage)
            sureness = confidences(fit, passage.first_pass, passage.script, self.model.confidence)
            stands = confirmed(fit, passage.script, sureness, samples, self.fitter) if head else sureness
            if stands:
                return self._assembled(fit, passage, span, scores, stands)
        scores, passage = self.fitter.encode(samples, whole_script(utterance.script))
        return self._judged(self.fitter.fit(scores, passage), passage, span, scores)

    def _long(self, utterance: Prepared) -> Alignment:
        fit, samples, means = fit_in_windows(
            utterance.speech.blocks(), utterance.script, self.fitter, self.keeps_embeddings
        )
        embeddings = phone_embeddings(fit, means) if means else None
        script, weights = utterance.script, (self.model.head or self.model).confidence
        sureness = confidences(fit, None, script, weights)
        if sureness[0] >= THRESHOLD and self.places_skipped:
            fit = place_skipped_in_stream(fit, script, self.fitter, utterance.speech.blocks())
        alignment = assemble(fit, script, self.model, _span(utterance.speech, samples), *sureness)
        return replace(alignment, embeddings=embeddings)

    def _judged(
        self, fit: Fit, passage: Passage, span: tuple[float, float], scores: FrameScores
    ) -> Alignment:
        weights = (self.model.head or self.model).confidence
        return self._assembled(fit, passage, span, scores, confidences(fit, None, passage.script, weights))

    def _assembled(
        self,
        fit: Fit,
        passage: Passage,
        span: tuple[float, float],
        scores: FrameScores,
        sureness: tuple[float, Doubles],
    ) -> Alignment:
        if sureness[0] < THRESHOLD:
            # If the flag is a false alarm, times for every word are of more use than none.
            fit = self.fitter.force(scores, passage) or fit
        elif self.places_skipped:
            fit = place_skipped(fit, passage.script, self.fitter, scores)
        alignment = assemble(fit, passage.script, self.model, span, *sureness)
        if self.keeps_embeddings and len(scores.embeddings):
            return replace(alignment, embeddings=phone_embeddings(fit, [entry_means(fit, scores.embeddings)]))
        return alignment


def _span(speech: Speech, samples: int) -> tuple[float, float]:
    return speech.start, round(speech.start + samples / speech.rate, 6)
