"""The search against hmmlearn and against enumeration of every sentence, pronunciation and pause."""

from dataclasses import replace
from itertools import pairwise, product

import numpy as np
import pytest
from hmmlearn.base import BaseHMM

from asr.acoustic import Usage, Weights
from asr.acoustic.background import phone_members, with_background
from asr.acoustic.mixtures.scoring import log_likelihoods, mixture_scores
from asr.acoustic.scores import matrix_scores, score_matrix, with_garbage
from asr.acoustic.topology import ONLY, POSITIONS, word_units
from asr.acoustic.vocabulary import make_vocabulary
from asr.alignment import Aligner
from asr.lm import estimate_bigram
from asr.recognition import Recognizer, rescore
from asr.search.alignment import SILENCE_UNIT, align, models_of, substates_of, transcript_graph
from asr.search.graph import PhoneGraph
from lexicon import InputError, Lexicon, load_language
from tests.engine import PHONES, random_model, sample_frames

# A word of one phone, a prefix of another word, two pronunciations, and homophones.
ENTRIES = {
    "ah": (("AA",),),
    "baa": (("B", "AA"),),
    "bach": (("B", "AA", "K"), ("K", "AA")),
    "bah": (("B", "AA"),),
}
LEXICON = Lexicon(load_language("en"), ENTRIES)
BIGRAM = estimate_bigram([s.split() for s in ["ah baa", "bach ah ah", "bah bach", "baa", "baa bach baa"]])
USAGE = Usage(0.3, {"bach": {"B AA K": [5, 4], "K AA": [1, 0]}})


def chain(units, model):
    """The transition matrix, the exit probabilities and the densities of a sequence of units."""
    tying, size = model.tying, 6 * len(units)
    contexts = [0, *(tying.contexts[unit // POSITIONS] for unit in units), 0]
    matrix, densities = np.zeros((size, size + 2)), []
    for index, unit in enumerate(units):
        hmm = tying.table[unit, contexts[index], contexts[index + 2]]
        densities += np.repeat(tying.densities[hmm], 2).tolist()
        for substate in range(6):
            state = 6 * index + substate
            matrix[state, state : state + 3] = tying.transitions[tying.phones[hmm], substate]
    return matrix[:, :size], matrix[:, size], densities


def chain_score(units, model, scores):
    matrix, exits, densities = chain(units, model)
    with np.errstate(divide="ignore"):
        matrix, exits, best = np.log(matrix), np.log(exits), np.log(np.eye(len(exits))[0])
    best = best + scores[0, densities]
    for row in scores[1:]:
        best = (best[:, None] + matrix).max(axis=0) + row[densities]
    return (best + exits).max()


def readings(words, model):
    """Every way to say the words: its units, and the log probability of its pronunciations and pauses."""
    choices = [[([], np.log(0.5)), ([SILENCE_UNIT], np.log(0.5))]]
    for word in words:
        choices.append([])
        for variant, weight in zip(
            ENTRIES[word], model.usage.log_probabilities(word, ENTRIES[word]), strict=True
        ):
            units, pause = (
                word_units([PHONES.index(p) for p in variant]),
                model.usage.pause_after(word, variant),
            )
            choices[-1] += [
                (units, weight + np.log(1 - pause)),
                ([*units, SILENCE_UNIT], weight + np.log(pause)),
            ]
    for choice in product(*choices):
        yield [unit for units, _ in choice for unit in units], sum(weight for _, weight in choice)


def best_reading(words, model, scores, scale):
    fitting = [
        (units, weight) for units, weight in readings(words, model) if 0 < 3 * len(units) <= len(scores)
    ]
    return max(
        (chain_score(units, model, scores) + scale * weight for units, weight in fitting), default=-np.inf
    )


def spoken(random, words, model, frames_per_state=1):
    units = [unit for word in words for unit in word_units([PHONES.index(p) for p in ENTRIES[word][0]])]
    return sample_frames(random, model.mixtures, np.repeat(chain(units, model)[2][::2], frames_per_state))


class StubHMM(BaseHMM):
    def _compute_log_likelihood(self, scores):
        return scores


@pytest.mark.parametrize("seed", range(6))
def test_viterbi_score_and_path_match_hmmlearn(seed):
    random = np.random.default_rng(seed)
    model = random_model(random, triphones=bool(seed % 2))
    frames, vocabulary = spoken(random, ["baa", "ah", "bah"], model, 3), make_vocabulary(model, LEXICON)
    scorer = mixture_scores(model.mixtures, frames)
    graph = transcript_graph(vocabulary.encode(["baa", "ah", "bah"]), vocabulary.pronunciations).graph
    graph.weights[:] = 0
    found = align(graph, model.tying, scorer, (1e9,))

    # hmmlearn has no exit, so one more state and one more frame stand for it.
    matrix, exits, densities = chain(found.units, model)
    hmm = StubHMM(len(exits) + 1)
    hmm.startprob_ = np.eye(len(exits) + 1)[0]
    hmm.transmat_ = np.vstack([np.column_stack([matrix, exits]), np.eye(len(exits) + 1)[-1]])
    emissions = np.pad(log_likelihoods(model.mixtures, frames)[:, densities], (0, 1), constant_values=-1e30)
    emissions[-1, -1] = 0
    score, states = hmm.decode(emissions.astype(np.float64))

    assert found.scores[-1] == pytest.approx(score, abs=0.01)
    assert np.array_equal(np.repeat(np.arange(len(found.units)), np.diff(found.bounds)), states[:-1] // 6)
    substates = substates_of(models_of(found.units, model.tying), found.bounds, model.tying, scorer)
    assert np.array_equal(substates // 2, states[:-1] % 6 // 2)


@pytest.mark.parametrize("seed", range(6))
def test_alignment_finds_the_best_pronunciations_and_pauses(seed):
    random = np.random.default_rng(seed)
    model = replace(random_model(random, triphones=True), usage=USAGE)
    words, vocabulary = ["bach", "ah"], make_vocabulary(model, LEXICON)
    frames = random.laplace(size=(24, 31)).astype(np.float32)
    transcript = transcript_graph(vocabulary.encode(words), vocabulary.pronunciations)
    found = align(transcript.graph, model.tying, mixture_scores(model.mixtures, frames), (1e9,))
    expected = best_reading(words, model, log_likelihoods(model.mixtures, frames), 1.0)
    # The score at the last bound lacks only the weight of not pausing after the last word.
    last = transcript.variants[found.arcs[-1]]
    ending = 0 if last < 0 else np.log1p(-vocabulary.pronunciations.pauses[last])
    assert found.scores[-1] + ending == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("arcs", [15, 16, 17, 512, 1300])
def test_every_arc_of_a_wide_node_is_tried(arcs):
    random = np.random.default_rng(0)
    model = random_model(random, triphones=False)
    right, wrong = (model.phones.index(phone) * POSITIONS + ONLY for phone in ("AA", "K"))
    table = np.array([[0, wrong, arc, 1] for arc in range(arcs)], np.int32)
    table[-1, 1] = right  # The least likely arc is the only one that fits the sound.
    graph = PhoneGraph(table, -np.linspace(0, 1, arcs, dtype=np.float32), np.float32([-np.inf, 0]))
    found = align(graph, model.tying, mixture_scores(model.mixtures, spoken(random, ["ah"], model)))
    assert found.arcs.tolist() == [arcs - 1]


def test_a_phone_can_last_three_frames_and_no_fewer():
    random = np.random.default_rng(0)
    model = random_model(random, triphones=False)
    vocabulary, frames = make_vocabulary(model, LEXICON), spoken(random, ["baa"], model)
    graph = transcript_graph(vocabulary.encode(["baa"]), vocabulary.pronunciations).graph
    assert align(graph, model.tying, mixture_scores(model.mixtures, frames)).bounds.tolist() == [0, 3, 6]
    assert align(graph, model.tying, mixture_scores(model.mixtures, frames[:5])) is None


@pytest.mark.parametrize("triphones", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_an_unlimited_beam_agrees_with_exhaustive_search(seed, triphones):
    random = np.random.default_rng(seed)
    model = replace(random_model(random, triphones), usage=USAGE)
    frames = spoken(random, [["bach", "ah"], ["ah", "ah", "baa"], ["bah", "baa"]][seed % 3], model)
    frames = np.concatenate([frames, frames[-2:]])
    scores, weights, exact = log_likelihoods(model.mixtures, frames), model.weights, {}
    for length in range(len(frames) // 3 + 1):
        for words in product(ENTRIES, repeat=length):
            numbers = [BIGRAM.words.index(word) for word in ("<s>", *words, "</s>")]
            language = weights.lm_weight * sum(BIGRAM.log_prob(*pair) for pair in pairwise(numbers))
            acoustic = best_reading(words, model, scores, weights.lm_weight)
            exact[" ".join(words)] = acoustic + language - weights.insertion_penalty * length

    (found,) = Recognizer(model, LEXICON, BIGRAM).recognise_speaker([frames], alternatives=20)
    assert found.text == max(exact, key=exact.get)
    assert found.alternatives[0].score == pytest.approx(max(exact.values()), abs=0.01)
    if not triphones:  # Without contexts, a lattice path is a real path.
        assert all(other.score <= exact[other.text] + 0.01 for other in found.alternatives)


@pytest.fixture(scope="module")
def decoded():
    random = np.random.default_rng(1)
    model = random_model(random, triphones=True, weights=Weights(2.0, 1.0, 100.0), spread=1.0)
    frames = spoken(random, ["bach", "ah", "baa"], model, 4)
    recognizer = Recognizer(model, LEXICON, BIGRAM)
    return recognizer, frames, recognizer.recognise_speaker([frames], alternatives=5)[0]


def test_the_best_of_the_n_best_list_is_the_one_best_path(decoded):
    recognizer, frames, found = decoded
    assert found.words == found.alternatives[0].words == recognizer.recognise_speaker([frames])[0].words
    scores = [other.score for other in found.alternatives]
    assert scores == sorted(scores, reverse=True)
    assert len({other.text for other in found.alternatives}) == len(scores) > 1


def test_words_have_their_times_and_only_a_homophone_is_doubtful(decoded):
    bach, ah, baa = decoded[2].words
    assert [(word.start, word.end) for word in (bach, ah, baa)] == [(0, 0.36), (0.36, 0.48), (0.48, 0.72)]
    assert min(bach.confidence, ah.confidence) > 0.99
    assert 0.5 < baa.confidence < 0.95


def test_rescoring_replaces_the_bigram(decoded):
    recognizer, _, found = decoded
    assert found.text == "bach ah baa"
    assert rescore(found, lambda words: -50.0 * words.count("baa"), recognizer.weights).text == "bach ah bah"


def test_a_long_recording_is_cut_in_its_pauses(decoded, monkeypatch):
    recognizer, frames, _ = decoded
    monkeypatch.setattr("asr.recognition.recognizer.LONGEST_PIECE", 400)
    pause = sample_frames(np.random.default_rng(0), recognizer.model.mixtures, np.repeat([0, 1, 2], 16))
    (found,) = recognizer.recognise_speaker([np.concatenate([frames, pause] * 10)], alternatives=3)
    assert [word.start for word in found.words if word.word == "bach"] == pytest.approx(np.arange(10) * 1.2)
    assert len(found.words) == 30


def test_phones_that_the_model_lacks_are_listed(decoded):
    with pytest.raises(InputError, match="no phones IY, Z"):
        Recognizer(decoded[0].model, Lexicon(LEXICON.language, {"ah": (("Z", "IY"),)}), BIGRAM)


def test_a_plain_score_matrix_is_aligned_and_decoded():
    model, words = random_model(np.random.default_rng(0), triphones=True), ["bach", "ah", "baa"]
    units = [unit for word in words for unit in word_units([PHONES.index(p) for p in ENTRIES[word][0]])]
    densities = np.repeat(chain([SILENCE_UNIT, *units], model)[2][::2], 4)
    matrix = np.where(densities[:, None] == np.arange(len(model.mixtures)), 0.0, -10.0)
    scores = matrix_scores(matrix)
    np.testing.assert_array_equal(score_matrix(scores), matrix)
    assert Recognizer(model, LEXICON, BIGRAM).recognise_scores(scores).text == "bach ah baa"
    owners = np.arange(len(model.mixtures)) // 6
    joint = (matrix - np.log(len(owners))).astype(np.float32)
    scores = with_background(scores, np.array_split(joint, 3), phone_members(PHONES, owners), mean_ratio=3.0)
    found = Aligner(model, LEXICON).align_scores(scores, " ".join(words))
    assert [(word.start, word.end) for word in found.words] == [(0.12, 0.48), (0.48, 0.6), (0.6, 0.84)]
    assert all(word.heard for word in found.words)
    with pytest.raises(ValueError, match="densities"):
        Recognizer(model, LEXICON, BIGRAM).recognise_scores(matrix_scores(matrix[:, :5]))


def test_pauses_are_a_mask_and_garbage_is_one_more_score():
    random = np.random.default_rng(0)
    matrix, background = random.normal(size=(37, 4)), random.normal(size=(2, 37)).astype(np.float32)
    pauses, in_pause = random.integers(0, 2, 37).astype(np.float32), np.arange(4, dtype=np.float32)
    scores = matrix_scores(matrix)._replace(background=background, pauses=pauses, in_pause=in_pause)
    found = score_matrix(with_garbage(scores, 1.0, -2.0))
    np.testing.assert_allclose(found[:, :4], np.where(pauses[:, None], in_pause, matrix), atol=1e-6)
    np.testing.assert_allclose(np.exp(found[:, 4]), np.exp([1.0, -2.0]) @ np.exp(background), rtol=1e-5)
