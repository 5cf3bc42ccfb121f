"""Fits a model's confidences on speech that it has not heard, aligned with right and with wrong words."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from asr.acoustic import Model
from asr.acoustic.model import ConfidenceWeights
from asr.acoustic.scores import FrameScores
from asr.alignment import Aligner
from asr.alignment.aligner import Prepared
from asr.alignment.confidence import transcript_features, word_features, word_fits
from asr.alignment.corpus import adaptation_groups
from asr.alignment.fitting import Fit, Passage, whole_script
from asr.alignment.script import Variants, make_script
from asr.corpus import Utterance
from asr.corpus.audio.speech import Speech, open_utterance
from asr.features.degradation import degrade
from asr.features.filterbank import FRAME_RATE
from asr.kernels.arrays import Doubles
from asr.parallel import Jobs, run_all
from lexicon import InputError, Lexicon, spoken_words

# Of the words in an edited transcript. With the number of such transcripts, it sets the prior odds.
_REPLACED_SHARE = 0.12
_SHORTEST_LONE_WORD_PHONES = 3
_RIDGE = 0.3
# Wrong words count double, because passing one costs a user more than checking a right one does.
_WRONG_WORD_WEIGHT = 2.0


@dataclass(frozen=True, eq=False)
class Trial:
    """The features of one alignment, and the truth about it. Skipped words are left out: they score 0."""

    transcript: Doubles
    belongs: bool
    words: Doubles
    said: np.ndarray


def calibrated(
    model: Model,
    lexicon: Lexicon,
    utterances: Sequence[Utterance],
    jobs: Jobs = None,
    wrong_in_sentence: float = _WRONG_WORD_WEIGHT,
) -> Model:
    """The model with confidence weights for its mixtures and any head, whose fit gets `wrong_in_sentence`."""
    aligner = Aligner(model, lexicon)
    model = replace(
        model, confidence=fit_weights(run_trials(aligner, utterances, jobs=jobs), model.confidence)
    )
    if model.head is None:
        return model
    trials = [
        trial
        for seed in range(3)
        for trial in run_trials(aligner, utterances, neural=True, degraded=seed > 1, seed=seed, jobs=jobs)
    ]
    weights = fit_weights(trials, model.head.confidence, wrong_in_sentence)
    return replace(model, head=replace(model.head, confidence=weights))


def run_trials(
    aligner: Aligner,
    utterances: Sequence[Utterance],
    *,
    neural: bool = False,
    degraded: bool = False,
    variants: Variants | None = None,
    seed: int = 0,
    jobs: Jobs = None,
) -> list[Trial]:
    """Align each utterance with its own, an edited and another transcript, and one of its words alone."""
    texts = [words for one in utterances if (words := spoken_words(one.text or "", aligner.lexicon))]
    task = partial(
        _group_trials,
        aligner=aligner,
        texts=texts,
        neural=neural,
        degraded=degraded,
        variants=variants,
        seed=seed,
    )
    return [trial for trials in run_all(task, adaptation_groups(utterances), jobs) for trial in trials]


def _group_trials(
    group: list[Utterance],
    aligner: Aligner,
    texts: list[list[str]],
    neural: bool,
    degraded: bool,
    variants: Variants | None,
    seed: int,
) -> list[Trial]:
    random = np.random.default_rng([zlib.crc32(group[0].id.encode(errors="replace")), seed])
    vocabulary = [word for text in texts for word in text]
    prepared = list(_prepared(group, aligner, variants, random if degraded else None))

    def scored(utterances: list[Prepared]) -> Iterator[tuple[FrameScores, Passage]]:
        if neural:
            return (
                aligner.fitter.encode(one.speech.samples(), whole_script(one.script)) for one in utterances
            )
        return aligner.score_speaker(utterances)

    def tried(speech: Speech, scores: FrameScores | None, words: list[str], said: list[bool]) -> list[Trial]:
        """Without `scores` the speech is its own speaker, who is adapted to under these words."""
        if scores is None:
            scores, passage = next(scored([aligner.prepare(speech, " ".join(words), variants)]))
        else:
            passage = whole_script(make_script(" ".join(words), aligner.lexicon, aligner.model, variants))
        return _trial(aligner.fitter.fit(scores, passage), passage, said)

    def other_than(word: str) -> str:
        draws = (vocabulary[index] for index in random.integers(len(vocabulary), size=20))
        # Half of the wrong words are drawn as in running text, and so are mostly short.
        shortest = random.choice([0, 5])
        return max(
            (other for other in draws if other != word), key=lambda other: len(other) > shortest, default=word
        )

    trials = []
    for one, (scores, passage) in zip(prepared, scored(prepared), strict=True):
        words, fit = [entry.word for entry in one.script.entries], aligner.fitter.fit(scores, passage)
        trials += _trial(fit, passage, [True] * len(words))
        edited = [other_than(word) if random.random() < _REPLACED_SHARE else word for word in words]
        if len(words) > 2 and edited != words:
            trials += tried(one.speech, scores, edited, [a == b for a, b in zip(words, edited, strict=True)])
        if not set(other := texts[random.integers(len(texts))]) <= set(words):
            trials += tried(one.speech, scores if neural else None, other, [False] * len(other))
        if lone := (one.speech, 0) if len(words) == 1 else _lone_word(one.speech, fit, random):
            speech, word = lone[0], words[lone[1]]
            own = aligner.fitter.encode(speech.samples(), passage)[0] if neural else None
            for text in dict.fromkeys([word, other_than(word)]):
                trials += tried(speech, own, [text], [text == word])
    return trials


def _prepared(
    group: list[Utterance], aligner: Aligner, variants: Variants | None, random: np.random.Generator | None
) -> Iterator[Prepared]:
    for one in group:
        try:
            speech = open_utterance(one, aligner.model.front_end.rate)
            if random and not speech.is_long:
                speech = replace(speech, held=degrade(speech.samples(), random, [speech.samples()[::-1]]))
            if not speech.is_long:
                yield aligner.prepare(speech, one.text or "", variants)
        except InputError:
            continue


def _lone_word(speech: Speech, fit: Fit, random: np.random.Generator) -> tuple[Speech, int] | None:
    """One of the words between the recording's own first and last pause, and its place in the script."""
    inside = np.flatnonzero(fit.positions >= 0)
    candidates = np.flatnonzero(np.bincount(fit.positions[inside]) >= _SHORTEST_LONE_WORD_PHONES)
    if not len(candidates):
        return None
    own = np.flatnonzero(fit.positions == (position := int(random.choice(candidates))))
    frames = [fit.starts[inside[0]], fit.starts[own[0]], fit.ends[own[-1]], fit.ends[inside[-1]]]
    pieces = np.split(speech.samples(), np.array(frames) * (speech.rate // FRAME_RATE))
    return (Speech(speech.rate, np.concatenate(pieces[::2])), position) if pieces[2].any() else None


def _trial(fit: Fit, passage: Passage, said: list[bool]) -> list[Trial]:
    words = word_fits(fit, passage.script)
    if len(said) != len(words.phones) or not words.phones.any():
        return []
    # The wrong words of another transcript say little about one wrong word among right ones.
    kept = (words.phones > 0) & (any(said) or len(said) <= 2)
    whole = transcript_features(fit, words, passage.first_pass, passage.script)
    return [Trial(whole, any(said), word_features(words)[kept], np.array(said)[kept])]


def fit_weights(
    trials: Sequence[Trial], prior: ConfidenceWeights, wrong_in_sentence: float = _WRONG_WORD_WEIGHT
) -> ConfidenceWeights:
    """Both logistic models. Where the trials say little, the weights stay near `prior`.

    A wrong word among others counts `wrong_in_sentence` times as much as a right one.
    """
    if not trials:
        return prior
    transcripts, belongs = (
        np.array([one.transcript for one in trials]),
        np.array([one.belongs for one in trials]),
    )
    words, said = np.concatenate([one.words for one in trials]), np.concatenate([one.said for one in trials])
    wrong = [wrong_in_sentence if len(one.said) > 2 else _WRONG_WORD_WEIGHT for one in trials]
    return ConfidenceWeights(
        _regression(transcripts, belongs, prior.transcript),
        _regression(words, said, prior.word, np.repeat(wrong, [len(one.said) for one in trials])),
    )


def _regression(
    features: Doubles, labels: np.ndarray, prior: Sequence[float], weight_of_false: float | Doubles = 1.0
) -> list[float]:
    from scipy.optimize import minimize
    from scipy.special import expit

    counts = np.where(labels, 1.0, weight_of_false)

    def loss(weights: Doubles) -> tuple[float, Doubles]:
        log_odds, change = features @ weights, weights - prior
        value = counts @ (np.logaddexp(0, log_odds) - labels * log_odds) + _RIDGE * change @ change / 2
        return float(value), features.T @ (counts * (expit(log_odds) - labels)) + _RIDGE * change

    return minimize(loss, prior, jac=True, method="L-BFGS-B").x.round(4).tolist()
