"""Training from end to end, on the synthetic demo corpus."""

from dataclasses import replace

import numpy as np
import pytest

from asr.acoustic import load_model, save_model
from asr.acoustic.mixtures.estimation import from_moments, moments_of
from asr.acoustic.mixtures.scoring import log_likelihoods
from asr.acoustic.topology import POSITIONS, make_tying, monophone_tying
from asr.analysis.wer import word_error_rate
from asr.bundled import DATA
from asr.corpus import Corpus, read_corpus
from asr.lm import estimate_bigram
from asr.recognition import Recognizer, decode
from asr.training import PRESETS, train
from asr.training.inventory import make_inventory, with_marks
from asr.training.tree import ContextMoments, grow_tree, merge_moments
from lexicon import Condition, InputError, Lexicon, english, spoken_words

SMALL_BEST = replace(PRESETS["best"], leaves=400, mixtures=4, augmentations=PRESETS["best"].augmentations[:1])


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="module")
def corpus():
    return read_corpus(DATA / "demo/train")


@pytest.fixture(scope="module")
def few(corpus):
    return Corpus(corpus.utterances[::6])


@pytest.fixture(scope="module")
def task():
    test = Corpus(read_corpus(DATA / "demo/test").utterances[:30])
    vocabulary = [[word] for one in test.utterances for word in spoken_words(one.text, english())]
    return test, estimate_bigram(vocabulary)


def wer(model, task, cache, **options):
    test, bigram = task
    found = decode(test, model, english(), bigram, cache=cache, **options).hypotheses
    return word_error_rate({u.id: u.text for u in test.utterances}, {k: v.text for k, v in found.items()}).wer


def saved(model, folder):
    save_model(model, folder / "model")
    return (folder / "model").read_bytes()


@pytest.fixture(scope="module")
def paper(corpus, cache):
    preset = replace(PRESETS["paper"], min_variant_tokens=20)
    return train(
        corpus, english(), preset=preset, condition=Condition("stress1"), mixtures=[4, 8], cache=cache
    )


def test_one_run_gives_each_size_and_recognises_speech(paper, task, cache):
    assert {size: model.mixtures.sizes.max() for size, model in paper.models.items()} == {4: 4, 8: 8}
    assert wer(paper.model, task, cache) < 0.6


def test_swapping_costs_words_except_in_vowels_that_share_a_model(paper, task, cache):
    assert wer(paper.model, task, cache, swap=True) > wer(paper.model, task, cache)
    model = paper.model
    same = {
        phone[:-1]: len(
            {model.tying.table[model.phones.index(phone[:-1] + mark) * POSITIONS, 0, 0] for mark in "01"}
        )
        for phone in model.phones
        if phone.endswith("1")
    }
    assert {vowel for vowel, models in same.items() if models == 1} == set(paper.shared_vowels)
    assert "OY" in paper.shared_vowels
    assert "IY" not in paper.shared_vowels


def test_best_beats_paper_and_adapts_to_one_short_utterance(corpus, paper, task, cache):
    best = train(corpus, english(), preset=SMALL_BEST, cache=cache).model
    assert (len(best.mixtures), best.front_end.dimensions) == (400, 40)
    assert wer(best, task, cache) < wer(paper.model, task, cache)
    test, bigram = task
    alone = Corpus(tuple(replace(one, speaker=one.id) for one in test.utterances))
    assert wer(best, (alone, bigram), cache) < wer(paper.model, task, cache)
    first = test.utterances[0]
    assert decode(Corpus((first,)), best, english(), bigram).hypotheses[first.id].words


@pytest.mark.parametrize("preset", [replace(PRESETS["paper"], mixtures=4), replace(SMALL_BEST, mixtures=2)])
def test_the_model_is_the_same_for_any_jobs_and_after_an_interruption(few, preset, tmp_path):
    expected = saved(train(few, english(), preset=preset, jobs=1).model, tmp_path)

    def interrupt(stage, done, total):
        if stage == "training" and done == total - 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(few, english(), preset=preset, jobs=3, cache=tmp_path, progress=interrupt)
    steps = []
    resumed = train(
        few, english(), preset=preset, jobs=3, cache=tmp_path, progress=lambda *step: steps.append(step)
    )
    assert saved(resumed.model, tmp_path) == expected
    assert min(done for stage, done, _ in steps if stage == "training") > 10


def test_unknown_words_unseen_phones_and_bad_files_are_reported_and_training_goes_on(few, task, tmp_path):
    words = {word for one in few.utterances for word in spoken_words(one.text, english())}
    entries = {word: english().entries[word] for word in words}
    kept = {word: found for word, found in entries.items() if not any("CH" in phones for phones in found)}
    broken = replace(few.utterances[0], id="broken", audio=tmp_path / "absent.wav")
    wordy = replace(few.utterances[1], id="wordy", text="the " * 500)
    mistyped = replace(few.utterances[2], id="mistyped", text="the word{QQ}")
    result = train(
        Corpus((*few.utterances, broken, wordy, mistyped)), Lexicon(english().language, kept), mixtures=[2]
    )

    assert set(result.missing_words) == words - set(kept) != set()
    assert ([failure.id for failure in result.failures], result.unaligned) == (
        ["broken", "mistyped"],
        ("wordy",),
    )
    assert result.phone_counts["CH"] == 0
    assert "CH" in result.rare_phones
    assert "T" not in result.rare_phones
    recognizer = Recognizer(result.model, english(), estimate_bigram([["church"]]))
    assert {word.word for word in recognizer.recognise(few.utterances[0].audio).words} == {"church"}


def test_the_network_needs_enough_speech_and_is_the_same_for_any_jobs(few, task, tmp_path, monkeypatch):
    preset = replace(SMALL_BEST, mixtures=2, network_examples=30_000)
    assert train(few, english(), preset=preset).model.network is None
    monkeypatch.setattr("asr.training.steps.MIN_NETWORK_HOURS", 0)
    one, three = (saved(train(few, english(), preset=preset, jobs=n).model, tmp_path) for n in (1, 3))
    assert one == three
    model = load_model(tmp_path / "model")
    assert model.network.outputs.shape[0] == len(model.mixtures)
    assert wer(model, task, tmp_path) < 0.9


def test_an_overlong_utterance_is_refused_unread(few):
    endless = replace(few.utterances[0], start=0.0, end=601.0)
    with pytest.raises(InputError, match="longer than the limit of 600 s"):
        train(Corpus((endless,)), english())


def test_a_dictionary_of_other_words_is_refused(few):
    with pytest.raises(InputError, match="no word of the transcripts"):
        train(few, english().subset(["zygote"]))


@pytest.fixture
def triphones():
    """Frames of phones 2 to 4, where only phone 2's first state depends on its left neighbour."""
    random = np.random.default_rng(0)
    keys = np.column_stack(
        [random.integers(low, high, 20_000) for low, high in [(0, 5 * POSITIONS), (0, 4), (0, 4), (0, 3)]]
    ).astype(np.int32)
    coloured = (keys[:, 0] // POSITIONS == 2) & (keys[:, 1] == 3) & (keys[:, 3] == 0)
    frames = (random.normal(size=(len(keys), 4)) + keys[:, :1] // POSITIONS + 3 * coloured[:, None]).astype(
        np.float32
    )
    halves = []
    for half in (slice(0, 9000), slice(9000, None)):
        distinct, classes = np.unique(keys[half], axis=0, return_inverse=True)
        halves.append(
            ContextMoments(distinct, moments_of(frames[half], classes.astype(np.int32), len(distinct)))
        )
    return keys, frames, merge_moments(halves, 5 * POSITIONS, 4)


PHONES, CONTEXTS = np.arange(5, dtype=np.int32), np.array([0, 0, 1, 2, 3], np.int32)


def test_a_tree_that_asks_no_questions_scores_as_monophones_do(triphones):
    keys, frames, seen = triphones
    mono = monophone_tying(PHONES)
    mono_densities = mono.densities[mono.table[keys[:, 0], 0, 0], keys[:, 3]]
    expected = log_likelihoods(from_moments(moments_of(frames, mono_densities, 15)), frames)
    table, moments = grow_tree(seen, PHONES, CONTEXTS, leaves=0, min_frames=1)
    tied = make_tying(CONTEXTS, PHONES, table, mono.transitions)
    densities = tied.densities[tied.table[tuple(keys[:, :3].T)], keys[:, 3]]
    scores, times = log_likelihoods(from_moments(moments), frames), np.arange(len(frames))
    np.testing.assert_allclose(scores[times, densities], expected[times, mono_densities], atol=1e-3)
    assert len(tied.densities) == len(mono.densities)


def test_the_first_question_is_the_one_that_matters(triphones):
    table, moments = grow_tree(triphones[2], PHONES, CONTEXTS, leaves=16, min_frames=20)
    first_state = table[2 * POSITIONS : 3 * POSITIONS, :, :, 0]
    assert len(moments) == 16
    assert len(np.unique(first_state[:, :3])) == len(np.unique(first_state[:, 3])) == 1
    assert len(np.unique(first_state)) == 2


def test_phones_with_one_root_are_told_apart_only_by_a_question(triphones):
    roots = np.array([0, 1, 2, 3, 3], np.int32)
    for leaves, distinct in ((0, False), (16, True)):
        table, _ = grow_tree(triphones[2], roots, CONTEXTS, leaves, min_frames=20)
        assert (table[3 * POSITIONS] != table[4 * POSITIONS]).all() == distinct


def test_trainings_share_the_stages_that_they_have_in_common(corpus, task, tmp_path):
    speech = Corpus(corpus.utterances[::16])
    preset = replace(PRESETS["neural"], head_hours=0, leaves=200, mixtures=2, learned_dimensions=0)
    preset = replace(preset, separate_roots=True, unmarked_start=True)

    def trained(preset, condition, cache):
        steps = []
        model = train(
            speech,
            preset=preset,
            condition=condition,
            calibrate=False,
            cache=cache,
            progress=lambda stage, done, total: steps.append(done) if stage == "training" else None,
        ).model
        return model, len(set(steps)) - 1

    plain, everything = trained(preset, "stress0", tmp_path)
    marked, rest = trained(preset, "stress1", tmp_path)
    assert 0 < rest < everything / 2
    assert saved(marked, tmp_path) == saved(trained(preset, "stress1", None)[0], tmp_path)
    stressed, unstressed = (
        marked.tying.densities[marked.tying.table[POSITIONS * marked.phones.index(name)]]
        for name in ("IH1", "IH0")
    )
    assert not np.intersect1d(stressed, unstressed).size

    weights = replace(preset.weights, lm_weight=3.0)
    again, steps = trained(replace(preset, weights=weights), "stress1", tmp_path)
    assert (steps, again.identity, again.weights) == (0, marked.identity, weights)

    # Marks that are only added change no score.
    lexicon, condition = Lexicon(plain.language, {}), Condition("stress1")
    plain = replace(plain, usage=replace(plain.usage, counts={}))
    copied = with_marks(plain, condition, make_inventory(lexicon, condition, {}, 0, True).phones)
    first = Corpus(task[0].utterances[:3])
    found = [
        [one.text for one in decode(first, model, english(), task[1], swap=swap).hypotheses.values()]
        for model, swap in ((plain, False), (copied, False), (copied, True))
    ]
    assert found[0] == found[1] == found[2] and all(found[0])
