import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from asr.acoustic.mixtures.background import make_background
from asr.acoustic.mixtures.scoring import log_likelihoods
from asr.acoustic.shipped import ENGLISH_MODEL
from asr.alignment import Aligner, Speech, align_corpus
from asr.alignment.records import GUESSED, NOT_HEARD, UNPRONOUNCED
from asr.corpus import Corpus, Utterance, read_corpus
from asr.lm.arpa import ENGLISH_BIGRAM, read_arpa
from asr.recognition import Recognizer
from asr.search.alignment import SILENCE_UNIT, align, transcript_graph
from lexicon import InputError, Lexicon, english, load_language, tokenise


def run(aligner, spoken, text=None, **options):
    return aligner.align(spoken.samples, text or spoken.text, rate=16000, **options)


def times(words):
    return np.array([(word.start, word.end) for word in words])


def test_the_shipped_files_are_small_and_fit_the_dictionary():
    assert ENGLISH_MODEL.stat().st_size <= 15_000_000
    assert {word for word in read_arpa(ENGLISH_BIGRAM).words if word not in english().entries} <= {
        "<s>",
        "</s>",
        "<unk>",
    }


def test_phones_fill_their_words_and_spell_a_dictionary_pronunciation(aligner, sentences):
    for spoken in sentences[:5]:
        alignment = run(aligner, spoken)
        assert not alignment.mismatch
        assert [word.word for word in alignment.words] == spoken.text.split()
        assert alignment.duration == pytest.approx(len(spoken.samples) / 16000)
        for (part,) in (word.parts for word in alignment.words):
            assert part.pronunciation in part.pronunciations
            assert (part.phones[0].start, part.phones[-1].end) == (part.start, part.end)
            assert all(first.end == second.start for first, second in pairwise(part.phones))


def test_a_right_transcript_gets_the_path_of_the_training_aligner(aligner, native):
    same = []
    for spoken in native[:8]:
        ((scores, passage),) = aligner.score_speaker(
            [aligner.prepare(Speech(16000, spoken.samples), spoken.text)]
        )
        graph = transcript_graph(passage.script.numbers, passage.script.vocabulary.pronunciations).graph
        plain = align(graph, aligner.model.tying, scores)
        fit = aligner.fitter.fit(scores, passage)
        same += np.isin(plain.bounds[1:][plain.units != SILENCE_UNIT], fit.ends[fit.positions >= 0]).tolist()
    assert np.mean(same) > 0.98


def test_the_background_is_a_density_that_fits_worse_than_the_right_one(aligner):
    mixtures = aligner.model.mixtures
    parts = make_background(mixtures, aligner.model.tying, aligner.model.phones).parts
    assert parts.weights.sum() == pytest.approx(1, abs=1e-4)
    frames = mixtures.locations[::400]
    best = log_likelihoods(mixtures, frames).max(axis=1)
    assert (best > np.logaddexp.reduce(log_likelihoods(parts, frames), axis=1)).all()


def test_syllables_carry_the_dictionarys_stress(aligner, synthetic):
    for word in run(aligner, synthetic[0]).words:
        for syllable in word.syllables:
            assert syllable.stress == {"1": "P", "2": "S"}.get(syllable.vowel.phone[-1], "N")


def test_the_users_spelling_is_kept_and_changes_no_time(aligner, synthetic):
    spoken = synthetic[0]
    untidy = run(aligner, spoken, "“" + ",".join(spoken.text.title().split()) + "!”")
    assert [word.word for word in untidy.words] == spoken.text.title().split()
    assert np.array_equal(times(untidy.words), times(run(aligner, spoken).words))


def test_one_written_word_holds_its_spoken_words(aligner, synthetic):
    spoken = synthetic[0]
    plain, joined = run(aligner, spoken), run(aligner, spoken, spoken.text.replace(" ", "-", 2))
    assert joined.words[0].parts == tuple(word.parts[0] for word in plain.words[:3])
    assert (joined.words[0].start, joined.words[0].end) == (plain.words[0].start, plain.words[2].end)


def test_another_recordings_transcript_is_a_mismatch(aligner, sentences):
    for spoken, other in pairwise(sentences[:7]):
        alignment = run(aligner, spoken, other.text)
        assert alignment.mismatch
        assert alignment.confidence < 0.5
        assert all(word.confidence < 0.5 and not word.heard for word in alignment.words)


@pytest.mark.parametrize("kind", ["noise", "hum", "click"])
@pytest.mark.parametrize("text", ["banana", "she sells sea shells"])
def test_sound_without_speech_is_a_mismatch(aligner, kind, text):
    noise = np.random.default_rng(0).standard_normal(32000)
    hum = np.sin(np.arange(32000) * 2 * np.pi * 220 / 16000)
    click = 1.0 * (np.arange(32000) == 9000)
    samples = {"noise": 0.1 * noise, "hum": 0.3 * hum + 1e-3 * noise, "click": click + 1e-3 * noise}[kind]
    assert aligner.align(samples, text, rate=16000).mismatch


@pytest.mark.parametrize("place", [0, 3, 1000])
@pytest.mark.parametrize("extra", ["helicopter", "seven purple elephants were juggling chainsaws"])
def test_words_that_were_never_said_are_flagged_and_move_no_other(aligner, sentences, place, extra):
    spoken = max(sentences, key=lambda one: len(one.text))
    words, count = spoken.text.split(), len(extra.split())
    place = min(place, len(words))
    alignment = run(aligner, spoken, " ".join([*words[:place], extra, *words[place:]]))
    assert all(word.flags == (NOT_HEARD,) for word in alignment.words[place : place + count])
    others = alignment.words[:place] + alignment.words[place + count :]
    assert np.abs(times(others) - times(run(aligner, spoken).words)).mean() < 0.01


def test_speech_outside_the_transcript_is_reported_and_moves_no_word(aligner, native):
    spoken = max(native, key=lambda one: len(one.text))
    whole, words = run(aligner, spoken).words, spoken.text.split()
    alignment = run(aligner, spoken, " ".join(words[:8] + words[14:]))
    assert not alignment.mismatch
    assert np.abs(times(alignment.words) - times(whole[:8] + whole[14:])).mean() < 0.02
    covered = sum(end - start for start, end in alignment.untranscribed)
    assert covered > 0.6 * sum(word.end - word.start for word in whole[8:14])


def test_an_accent_is_seldom_a_mismatch(aligner, sample):
    found, failures = align_corpus(read_corpus(sample / "learners"), aligner)
    assert not failures
    assert sum(alignment.mismatch for alignment in found.values()) < 0.1 * len(found)


def test_unlisted_words_are_guessed_derived_or_left_without_phones(aligner, synthetic):
    spoken = synthetic[0]
    *_, guessed, derived, foreign, noise = run(
        aligner, spoken, spoken.text + " zorblat tomato's 漢字 [noise]"
    ).words
    assert GUESSED in guessed.flags
    assert derived.parts[0].pronunciations and not derived.guessed
    assert foreign.flags == (UNPRONOUNCED,)
    assert noise.phones == ()


def test_a_noise_mark_takes_the_place_of_any_sound(aligner, native):
    spoken = native[0]
    plain, words = run(aligner, spoken), spoken.text.split()
    longest = int(np.diff(times(plain.words)).argmax())
    words[longest] = "[noise]"
    noise = run(aligner, spoken, " ".join(words)).words[longest]
    assert noise.flags == ()
    start, end = times(plain.words)[longest]
    assert min(noise.end, end) - max(noise.start, start) > 0.5 * (end - start)


def test_a_lexicon_and_inline_phones_override_the_dictionary(aligner, synthetic):
    spoken = synthetic[0]
    said = max(run(aligner, spoken).words, key=lambda word: len(word.phones))
    phones = said.parts[0].pronunciation
    own = Aligner(aligner.model, Lexicon(english().language, {"zebra": (phones,)}))
    for alignment in (
        run(own, spoken, spoken.text.replace(said.word, "zebra")),
        run(aligner, spoken, spoken.text.replace(said.word, f"zebra{{{' '.join(phones)}}}")),
    ):
        (zebra,) = (word for word in alignment.words if word.word == "zebra")
        assert zebra.phones == said.phones
        assert zebra.flags == ()


@pytest.mark.parametrize("pattern", ["PN", "NP"])
def test_a_stress_pattern_chooses_the_pronunciation(aligner, synthetic, pattern):
    (word,) = run(aligner, synthetic[0], f"record/{pattern}").words
    assert "".join(syllable.stress for syllable in word.syllables) == pattern


def test_variants_let_the_sound_choose_each_phone(aligner, native):
    def decoys(word, pronunciations):
        bare = [[phone.rstrip("012") for phone in phones] for phones in pronunciations]
        return [tuple(("ZH", phone) for phone in phones) for phones in bare]

    alignment = run(aligner, native[0], variants=decoys)
    phones = [phone.phone for word in alignment.words for phone in word.phones]
    assert phones.count("ZH") < 0.15 * len(phones)


def test_any_transcript_gives_every_word_in_order_inside_the_audio(aligner, synthetic):
    draws = random.Random(0)
    pool = " ".join([*(one.text for one in synthetic), "[noise] 1984 漢 Dr. zorblat hmm"]).split()
    for _ in range(40):
        spoken = draws.choice(synthetic)
        words = spoken.text.split()
        for _ in range(draws.choice([0, 1, 3, 60])):
            words.insert(draws.randint(0, len(words)), draws.choice(pool))
        text = " ".join(words[: draws.choice([1, 4, 100])])
        samples = spoken.samples[3000 : 3000 + draws.choice([1600, 9000, 10**6])]
        alignment = aligner.align(samples, text, rate=16000)
        assert [word.token for word in alignment.words] == tokenise(text, english())
        edges = [0, *times(alignment.words).ravel(), len(samples) / 16000]
        assert edges == sorted(edges)
        assert all(0 <= word.confidence <= 1 for word in alignment.words)


def test_threads_get_the_same_results(aligner, synthetic):
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda spoken: run(aligner, spoken), synthetic * 2))
    assert together == [run(aligner, spoken) for spoken in synthetic] * 2


def test_an_aligner_can_travel_to_a_clusters_workers(aligner, synthetic):
    assert run(pickle.loads(pickle.dumps(aligner)), synthetic[0]) == run(aligner, synthetic[0])


def test_a_corpus_lists_its_failures_and_does_not_depend_on_jobs(aligner, synthetic, tmp_path):
    good = [
        Utterance(f"u{number}", spoken.save(tmp_path / f"{number}.wav"), f"s{number % 2}", spoken.text)
        for number, spoken in enumerate(synthetic[:4])
    ]
    bad = [replace(good[0], id="x", text="..."), replace(good[0], id="y", audio=tmp_path / "none.wav")]
    found, failures = align_corpus(Corpus((*good, *bad)), aligner, jobs=2)
    assert [failure.id for failure in failures] == ["x", "y"]
    assert found == align_corpus(Corpus(tuple(good)), aligner, jobs=1)[0]


def test_unusable_calls_are_refused(aligner, synthetic):
    with pytest.raises(InputError, match="needs its rate"):
        aligner.align(synthetic[0].samples, "hello")
    with pytest.raises(InputError, match="no words"):
        run(aligner, synthetic[0], "?!")
    with pytest.raises(InputError, match="over 100,000 words"):
        run(aligner, synthetic[0], "a " * 100_001)
    with pytest.raises(InputError, match="--lexicon"):
        Aligner(replace(aligner.model, language=replace(load_language("nl"), code="de")))


def test_the_engines_take_paths_and_refuse_an_array_without_its_rate(tmp_path):
    (tmp_path / "my.dict").write_text("zorp Z AO1 R P\nthe DH AH0\n")
    aligner = Aligner(str(ENGLISH_MODEL), lexicon=str(tmp_path / "my.dict"))
    recognizer = Recognizer(ENGLISH_MODEL, tmp_path / "my.dict", ENGLISH_BIGRAM)
    assert aligner.lexicon.entries["zorp"] == (("Z", "AO1", "R", "P"),)
    assert "of" in recognizer.unpronounced and "the" not in recognizer.unpronounced
    for call in (lambda: aligner.align(np.ones(8000), "zorp"), lambda: recognizer.recognise(np.ones(8000))):
        with pytest.raises(InputError, match="needs its rate"):
            call()
