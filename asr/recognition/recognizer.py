"""A model, a lexicon and a bigram, compiled once for decoding."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice, pairwise
from pathlib import Path

import numpy as np

from asr.acoustic import Model, Weights
from asr.acoustic.mixtures.adaptation import ENOUGH_FRAMES
from asr.acoustic.model import Head
from asr.acoustic.scorer import Scorer
from asr.acoustic.scores import FrameScores, excerpt, score_matrix
from asr.acoustic.shipped import as_model
from asr.acoustic.stream import ScoreReader
from asr.corpus.audio.speech import Speech, as_speech
from asr.features.filterbank import FRAME_RATE
from asr.kernels.arrays import Floats, Ints
from asr.lm import Bigram
from asr.parallel import every_core, share_out
from asr.recognition.compiled import compile_bigram, load_bigram
from asr.recognition.hypotheses import Alternative, DecodedWord, Hypothesis
from asr.search.alignment import SILENCE_UNIT, align, speech_densities, transcript_graph
from asr.search.graph import NONE
from asr.search.lattice import Lattice, best_paths, confidences, make_lattice
from asr.search.viterbi import search
from lexicon import InputError, Lexicon, as_lexicon, english

MAX_ALTERNATIVES = 1000

LONGEST_PIECE = 60 * FRAME_RATE
"""A longer recording is decoded in pieces, cut where it sounds most like silence."""

# A pass for adaptation only has to get most phones right.
_QUICK_BEAM = 0.7
_QUICK_ACTIVE = 300

# In units of the language-model weight.
_LATTICE_BEAM = 8.0


def check_alternatives(count: int) -> None:
    """Refuse a length of N-best list that is past the limit."""
    if not 0 <= count <= MAX_ALTERNATIVES:
        raise InputError(f"the number of alternatives must lie between 0 and {MAX_ALTERNATIVES}")


class Recognizer:
    """Decodes speech. Several threads may use one at the same time."""

    def __init__(
        self,
        model: Model | Path | str | None = None,
        lexicon: Lexicon | Path | str | None = None,
        bigram: Bigram | Path | str | None = None,
        *,
        swap: bool = False,
        weights: Weights | None = None,
        confidences: bool = True,
    ) -> None:
        """The first three are by default the shipped English ones.

        `lexicon` is the dictionary before any condition, and `swap` inverts the model's stress marks.
        Without `confidences` they are NaN, and a single word sequence needs no lattice.
        """
        model = as_model(model)
        if model.language.code != "en" and (lexicon is None or bigram is None):
            raise InputError(
                f"the model's language is {model.language.code}; add --lexicon FILE and --lm ARPA"
            )
        lexicon = english() if lexicon is None else as_lexicon(lexicon, model.language)
        if not isinstance(bigram, Bigram):
            bigram = load_bigram(bigram)
        if swap and model.condition.name == "stress0":
            raise InputError(
                "a stress0 model has no stress marks to swap; train one with --condition stress1"
            )
        self.model, self.bigram, self.weights = model, bigram, weights or model.weights
        compiled = compile_bigram(model, lexicon, bigram, self.weights, swap=swap)
        self._graph, self._costs = compiled.graph, compiled.costs
        self._numbers, self._pronunciations = compiled.numbers, compiled.pronunciations
        self.unpronounced = compiled.unpronounced
        """The bigram's words that the lexicon lacks, and that can therefore not be recognised."""
        self._with_confidences, self.scorer = confidences, Scorer(model, for_alignment=False)
        self._silence = model.tying.densities[model.tying.table[SILENCE_UNIT, 0, 0]]
        self._end = bigram.words.index("</s>")

    def recognise(
        self, audio: Path | str | np.ndarray, rate: int | None = None, *, alternatives: int = 0
    ) -> Hypothesis:
        """The words of one audio file, or of an array of samples at `rate`."""
        return self.recognise_speech(as_speech(audio, rate, self.model.front_end.rate), alternatives)

    def recognise_speech(self, speech: Speech, alternatives: int = 0) -> Hypothesis:
        """As `recognise`, for audio at the model's rate."""
        check_alternatives(alternatives)
        head = self.model.head
        with every_core():
            if head and speech.is_long:
                return self._hypothesis(self._encoded_pieces(head, speech), alternatives)
            if head:
                return self.recognise_scores(self.scorer.head_scores(head, speech.samples()), alternatives)
            frames = self.scorer.frames([self.scorer.analyse(speech.samples())])
            return self.recognise_speaker(frames, alternatives)[0]

    def recognise_scores(self, scores: FrameScores, alternatives: int = 0) -> Hypothesis:
        """The words in one utterance's scores, which may come from any model of the same densities."""
        check_alternatives(alternatives)
        return self._hypothesis([(0, scores)], alternatives)

    def recognise_speaker(self, utterances: Sequence[Floats], alternatives: int = 0) -> list[Hypothesis]:
        """The words in each of one speaker's arrays of frames, under the adapted mixtures."""
        check_alternatives(alternatives)
        cuts = [self._cuts(frames) for frames in utterances]
        pieces = [frames[a:b] for frames, own in zip(utterances, cuts, strict=True) for a, b in pairwise(own)]
        stride = max(1, sum(map(len, pieces)) // ENOUGH_FRAMES)
        scores = self.scorer.score_frames(pieces, partial(self._first_pass, stride=stride))
        return [self._hypothesis(zip(own[:-1], scores, strict=False), alternatives) for own in cuts]

    def _hypothesis(self, pieces: Iterable[tuple[int, FrameScores]], alternatives: int) -> Hypothesis:
        """Decode an utterance's pieces, each with its first frame."""
        best, count = [Alternative((), 0.0, 0.0)], max(alternatives, 1)
        for found in share_out(lambda piece: self._decode(piece[1], piece[0], count), pieces):
            best = _concatenated(best, found)[:count]
        return Hypothesis(best[0].words, tuple(best[:alternatives]))

    def _encoded_pieces(self, head: Head, speech: Speech) -> Iterator[tuple[int, FrameScores]]:
        """The head's scores of each piece, with its first frame. Only a few are held at a time."""
        reader, first, earliest = ScoreReader(self.scorer, head, speech.blocks()), 0, LONGEST_PIECE * 5 // 6
        while len((scores := reader.read(first, LONGEST_PIECE)).points) == LONGEST_PIECE:
            # A head's scores have a constant of their own in each frame, which the ratio removes.
            matrix = score_matrix(excerpt(scores, earliest, LONGEST_PIECE))
            cut = earliest + _quietest(matrix[:, self._silence].max(axis=1) - matrix.max(axis=1))
            yield first, excerpt(scores, 0, cut)
            first += cut
        yield first, scores

    def _cuts(self, frames: Floats) -> list[int]:
        cuts = [0]
        while len(frames) - cuts[-1] > LONGEST_PIECE:
            first = cuts[-1] + LONGEST_PIECE // 3
            scores = self.scorer.rough_scores(frames[first : first + LONGEST_PIECE // 2])
            cuts.append(first + _quietest(score_matrix(scores, self._silence).max(axis=1)))
        return [*cuts, len(frames)]

    def _first_pass(self, pieces: Iterable[FrameScores], stride: int) -> list[Ints | None]:
        def guess(piece: tuple[int, FrameScores]) -> Ints | None:
            return None if piece[0] % stride else self._guess_densities(piece[1])

        return list(share_out(guess, enumerate(pieces)))

    def _guess_densities(self, scores: FrameScores) -> Ints:
        tying = self.model.tying
        trellis = search(self._graph, tying, scores, _QUICK_BEAM * self.weights.beam, _QUICK_ACTIVE)
        labels = self._graph.labels[trellis.backpointers.nodes[trellis.best_path()]]
        words = self._numbers[self._costs.words[labels[labels >= 0]]]
        found = align(transcript_graph(words, self._pronunciations).graph, tying, scores)
        return speech_densities(found, tying, scores) if found else np.full(len(scores.points), -1, np.int32)

    def _decode(self, scores: FrameScores, first_frame: int, count: int) -> list[Alternative]:
        weights = self.weights
        trellis = search(self._graph, self.model.tying, scores, weights.beam, weights.max_active)
        if trellis.last == NONE:
            return [Alternative((), 0.0, self._lm_score([]))]
        scale = max(weights.lm_weight, 1.0)
        beam = _LATTICE_BEAM * scale if count > 1 or self._with_confidences else 0.0
        lattice = make_lattice(trellis, self._graph, self._costs, beam)
        best = trellis.score if trellis.score > -np.inf else float(trellis.backpointers.scores[trellis.last])
        paths = islice(best_paths(lattice), count) if count > 1 else [(0.0, trellis.best_path().tolist())]
        return self._alternatives(lattice, [(best - cost, path) for cost, path in paths], first_frame, scale)

    def _alternatives(
        self, lattice: Lattice, paths: list[tuple[float, list[int]]], first_frame: int, scale: float
    ) -> list[Alternative]:
        spans = [_word_spans(lattice, path) for _, path in paths]
        distinct = sorted({span for own in spans for span in own})
        table: Ints = np.array(distinct, np.int32).reshape(-1, 3)
        shares = np.full(len(table), np.nan)
        if self._with_confidences:
            shares = confidences(lattice, table[:, 0], (table[:, 1] + table[:, 2]) // 2, scale)
        decoded = {}
        for (word, start, end), share in zip(distinct, shares.tolist(), strict=True):
            times = (first_frame + start) / FRAME_RATE, (first_frame + end) / FRAME_RATE
            decoded[word, start, end] = DecodedWord(self.bigram.words[word], *times, share)
        return [
            Alternative(
                tuple(decoded[span] for span in own), score, self._lm_score([span[0] for span in own])
            )
            for (score, _), own in zip(paths, spans, strict=True)
        ]

    def _lm_score(self, words: list[int]) -> float:
        pairs = pairwise([self._costs.begin, *words, self._end])
        return float(sum(self.bigram.log_prob(*pair) for pair in pairs))


def _word_spans(lattice: Lattice, path: list[int]) -> list[tuple[int, int, int]]:
    """Each word on a path, with its first frame and the one after its last."""
    edges = [0, *lattice.ends[path].tolist()]
    spans = zip(lattice.words[path].tolist(), edges, edges[1:], strict=False)
    return [span for span in spans if span[0] != NONE]


def _quietest(silence_scores: Floats) -> int:
    """The middle frame of the 0.3 s that sound most like silence."""
    return 15 + int(np.convolve(silence_scores, np.ones(31), "valid").argmax())


def _concatenated(firsts: list[Alternative], seconds: list[Alternative]) -> list[Alternative]:
    """The distinct pairs that can be among the best, best first."""
    count = max(len(firsts), len(seconds))
    pairs = [
        Alternative(first.words + second.words, first.score + second.score, first.lm_score + second.lm_score)
        for rank, first in enumerate(firsts, 1)
        for second in seconds[: count // rank + 1]
    ]
    distinct: dict[str, Alternative] = {}
    for pair in sorted(pairs, key=lambda pair: -pair.score):
        distinct.setdefault(pair.text, pair)
    return list(distinct.values())
