"""Mixes bigrams of different kinds of text, and prunes the result to a size."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from asr.lm.bigram import NEVER, SENTENCE_END, SENTENCE_START, Bigram, row_offsets

_FREQUENCY_ITERATIONS = 30
_UNIGRAM_ITERATIONS = 5
# The least probability that a history leaves to the words not listed after it.
_TINY = 1e-9


def word_frequencies(bigram: Bigram) -> NDArray[np.float64]:
    """Each word's share of the histories in text drawn from the model, (V,): its stationary distribution."""
    start, end = bigram.words.index(SENTENCE_START), bigram.words.index(SENTENCE_END)
    histories, unigram, backoff = bigram.histories(), _exp(bigram.unigram), _exp(bigram.backoff)
    surplus = _exp(bigram.log_probs) - backoff[histories] * unigram[bigram.successors]
    shares = unigram.copy()
    for _ in range(_FREQUENCY_ITERATIONS):
        following = np.bincount(bigram.successors, shares[histories] * surplus, len(unigram))
        # Staying put half of the time damps the swings of a model whose sentences all have one length.
        shares = (shares + following + (shares @ backoff) * unigram) / 2
        shares[start], shares[end] = shares[start] + shares[end], 0
    return shares / shares.sum()


def pair_probabilities(bigram: Bigram, pairs: NDArray[np.int64]) -> NDArray[np.float64]:
    """P(word | history) of pairs that are numbered `history * V + word`."""
    histories, words = np.divmod(pairs, len(bigram.words))
    listed = np.append(_pairs(bigram), len(bigram.words) ** 2)
    rows = np.searchsorted(listed, pairs)
    found, log_probs = listed[rows] == pairs, bigram.backoff[histories] + bigram.unigram[words]
    log_probs[found] = bigram.log_probs[rows[found]]
    return _exp(log_probs)


def mix(bigrams: Sequence[Bigram], weights: ArrayLike) -> Bigram:
    """The Bayesian interpolation of bigrams that have the same words.

    After each history, a model counts by its weight times that history's frequency in it. So the models
    that have seen a word most often say what follows it.
    """
    words, size = bigrams[0].words, len(bigrams[0].words)
    if any(bigram.words != words for bigram in bigrams):
        raise ValueError("the bigrams must have the same words, in the same order")
    shares = np.asarray(weights)[:, None] * (np.array(list(map(word_frequencies, bigrams))) + _TINY**2)
    pairs = np.unique(np.concatenate(list(map(_pairs, bigrams))), sorted=True)
    histories, successors = np.divmod(pairs, size)
    probabilities, unigram = np.zeros(len(pairs)), np.zeros(size)
    for bigram, share in zip(bigrams, shares, strict=True):
        probabilities += (share / shares.sum(axis=0))[histories] * pair_probabilities(bigram, pairs)
        unigram += (share @ _exp(bigram.backoff)) * _exp(bigram.unigram)
    log_unigram = _log(unigram / unigram.sum())
    offsets = row_offsets(histories, size)
    return _normalised(
        Bigram(words, log_unigram, log_unigram, offsets, successors.astype(np.int32), _log(probabilities))
    )


def prune(bigram: Bigram, count: int) -> Bigram:
    """Keep the `count` pairs whose loss would add most to the relative entropy (Stolcke, 1998).

    The unigram is then fitted to the pairs that back off to it, so that each word keeps its frequency. A
    Kneser-Ney unigram describes only the pairs that were never seen, and suits a pruned model badly.
    """
    if count >= len(bigram.successors):
        return bigram
    frequencies, histories = word_frequencies(bigram), bigram.histories()
    pruned = bigram
    # The second choice is made against the fitted unigram.
    for _ in range(2):
        losses = frequencies[histories] * _pruning_losses(bigram, _exp(pruned.unigram))
        kept = np.sort(np.argsort(-losses, kind="stable")[:count])
        offsets = row_offsets(histories[kept], len(bigram.words))
        pruned = replace(
            pruned, offsets=offsets, successors=bigram.successors[kept], log_probs=bigram.log_probs[kept]
        )
        pruned = _with_fitted_unigram(_normalised(pruned), frequencies)
    return pruned


def _pruning_losses(bigram: Bigram, unigram: NDArray[np.float64]) -> NDArray[np.float64]:
    """The relative entropy, given its history, that dropping each pair alone would add, (B,)."""
    histories, own, lower = bigram.histories(), _exp(bigram.log_probs), unigram[bigram.successors]
    own_rest, lower_rest = _rest(bigram, own)[histories], _rest(bigram, lower)[histories]
    backoff = (own_rest + own) / (lower_rest + lower)
    return own * np.log(own / (backoff * lower)) + own_rest * np.log(own_rest / (backoff * lower_rest))


def _with_fitted_unigram(bigram: Bigram, frequencies: NDArray[np.float64]) -> Bigram:
    """Iterative scaling towards `frequencies`, which has the sentence ends under `<s>`."""
    size, histories = len(bigram.words), bigram.histories()
    start, end = bigram.words.index(SENTENCE_START), bigram.words.index(SENTENCE_END)
    wanted = frequencies.copy()
    wanted[start], wanted[end] = 0, wanted[start]
    from_pairs = np.bincount(bigram.successors, frequencies[histories] * _exp(bigram.log_probs), size)
    backed_off = np.maximum(wanted - from_pairs, _TINY * wanted)
    for _ in range(_UNIGRAM_ITERATIONS):
        leaving = frequencies * _exp(bigram.backoff)
        arriving = leaving.sum() - np.bincount(bigram.successors, leaving[histories], size)
        unigram = backed_off / np.maximum(arriving, _TINY)
        bigram = _normalised(replace(bigram, unigram=_log(unigram / unigram.sum())))
    return bigram


def _normalised(bigram: Bigram) -> Bigram:
    """With the back-off weights that make each history's probabilities sum to 1."""
    own, lower = _exp(bigram.log_probs), _exp(bigram.unigram)[bigram.successors]
    return replace(bigram, backoff=_log(_rest(bigram, own) / _rest(bigram, lower)))


def _rest(bigram: Bigram, probabilities: NDArray[np.float64]) -> NDArray[np.float64]:
    """What each history's pairs leave of 1, (V,)."""
    return np.maximum(1 - np.bincount(bigram.histories(), probabilities, len(bigram.words)), _TINY)


def _pairs(bigram: Bigram) -> NDArray[np.int64]:
    return bigram.histories() * len(bigram.words) + bigram.successors


def _exp(logs: NDArray[np.float32]) -> NDArray[np.float64]:
    return np.exp(logs, dtype=np.float64)


def _log(probabilities: NDArray[np.float64]) -> NDArray[np.float32]:
    return np.log(np.maximum(probabilities, np.exp(NEVER))).astype(np.float32)
