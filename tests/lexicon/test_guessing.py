import itertools
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from lexicon import NOISE, Lexicon, derive, english, guess, guess_all, load_language, stress_pattern
from lexicon.letter_to_sound import evaluate, search, store
from lexicon.letter_to_sound.alignment import align_letters
from lexicon.letter_to_sound.model import BOUNDARY, STEP, train_model


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("Holloway’s", "HH AA1 L OW0 W EY2 Z"),
        ("giraffe's", "JH ER0 AE1 F S"),
        ("sausage's", "S AO1 S AX JH IH0 Z"),
        ("giraffed", "JH ER0 AE1 F T"),
        ("giraffing", "JH ER0 AE1 F IH0 NG"),
        ("sausages'", "S AO1 S IH0 JH IH0 Z"),
        ("giráffe", "JH ER0 AE1 F"),
    ],
)
def test_endings_on_known_stems(word, expected):
    assert " ".join(derive(word, english())[0]) == expected
    assert " ".join(guess(word, english())) == expected


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("splick", "S P L IH1 K"),
        ("Trandation", "T R AE0 N D EY1 SH AX N"),
        ("xkcd", "EH2 K S K EY2 S IY2 D IY1"),
    ],
)
def test_new_words(word, expected):
    assert derive(word, english()) == ()
    assert " ".join(guess(word, english())) == expected


@pytest.mark.parametrize("word", ["", "москва", "r2d2", NOISE, "a" * 101])
def test_no_guess(word):
    assert guess(word, english()) is None


def test_each_guess_has_one_primary_stress_alone_or_in_a_batch():
    words = [word[::-1] + "a" for word in list(english().entries)[::700] if word.isalpha()]
    guesses = guess_all([*words, "Ærøskøbing", "blorf-snig"], english())
    assert len(guesses) == len(set(words)) + 2
    for phones in guesses.values():
        assert english().language.phones.issuperset(phones)
        assert stress_pattern(phones, english().language).count("P") == 1
    assert all(guess(word, english()) == guesses[word] for word in words[::10])


@pytest.fixture(scope="module")
def small():
    """A thirtieth of CMUdict, as the dictionary of a language that ships no model."""
    entries = english().subset(list(english().entries)[::30]).entries
    return Lexicon(replace(load_language("en"), letter_to_sound=""), entries)


@pytest.fixture(scope="module")
def model(small):
    return train_model(small)


def test_letters_line_up_with_their_phones(small):
    entries = [(word, found[0]) for word, found in small.entries.items() if len(found[0]) <= 2 * len(word)]
    widths = align_letters([("taxi", ("T", "AE1", "K", "S", "IY0")), ("cake", ("K", "EY1", "K")), *entries])
    assert widths[:2] == [[1, 1, 2, 1], [1, 1, 1, 0]]
    assert [sum(row) for row in widths[2:]] == [len(phones) for _, phones in entries]


def test_probabilities_sum_to_one_after_any_history(model):
    everything = np.arange(len(model.graphones))
    contexts = search.start_contexts(model, 1)
    for letter in "noitanret":
        costs, following = search.advance(model, np.repeat(contexts, len(everything), axis=1), everything)
        assert np.exp(-STEP * costs).sum() == pytest.approx(1, abs=0.06)
        contexts = following[:, [min(model.letters[letter], key=costs.__getitem__)]]


@pytest.mark.parametrize("word", ["bix", "plon", "zed", "ump"])
def test_the_beam_finds_what_exhaustive_search_finds(model, word):
    paths = np.array(list(itertools.product(*(model.letters[letter] for letter in word[::-1]), [BOUNDARY])))
    paths = paths[model.primaries[paths].sum(axis=1) == 1]
    total, contexts = 0, search.start_contexts(model, len(paths))
    for graphones in paths.T:
        costs, contexts = search.advance(model, contexts, graphones)
        total = total + costs
    best = [
        sum((model.graphones[index][1] for index in path[::-1]), ()) for path in paths[total == total.min()]
    ]
    assert search.pronounce(model, [word])[word] in best


def test_a_model_learned_from_a_dictionary_beats_the_baseline_on_other_words(small, model, monkeypatch):
    monkeypatch.setattr(store, "_through_cache", lambda lexicon: model)
    unseen = english().subset(word for word in list(english().entries)[15::300] if word.isalpha())

    def correct(guesses):
        return sum(guesses[word] in found for word, found in unseen.entries.items()) / len(unseen.entries)

    assert correct(guess_all(unseen.entries, small)) > 0.25
    assert correct(evaluate.letter_by_letter(unseen.entries, model)) < 0.05


def test_the_cache_is_used_mended_and_keyed_by_content(small, tmp_path, monkeypatch):
    monkeypatch.setattr(store.platformdirs, "user_cache_path", lambda name: tmp_path)
    trainings = []
    monkeypatch.setattr(store, "train_model", lambda lexicon: trainings.append(1) or train_model(lexicon))
    words = list(small.entries)[::6]
    first = guess("splick", small.subset(words))
    assert (guess("splick", small.subset(words)), len(trainings)) == (first, 1)
    (cached,) = tmp_path.iterdir()
    cached.write_bytes(cached.read_bytes()[:500])
    assert (guess("splick", small.subset(words)), len(trainings)) == (first, 2)
    guess("splick", small.subset(words[1:]))
    assert len(trainings) == 3


def test_tiny_dictionaries():
    dutch = load_language("nl")
    assert guess("tak", Lexicon(dutch, {"kat": (("k", "ɑ1", "t"),)})) == ("t", "ɑ1", "k")
    assert guess("tak", Lexicon(dutch, {})) is None


def test_known_words_need_neither_numpy_nor_the_gpl_wrapper():
    script = (
        "import sys, lexicon as l; l.tokenise('a cat', l.english()); l.guess(\"giraffe's\", l.english());"
        "assert not {'numpy', 'cmudict', 'num2words', 'asr'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_hum_is_not_spelled_out():
    assert set(guess("hmmmm", english())) <= {"HH", "M", "AX"}


def test_a_letter_that_is_only_part_of_a_vowel_makes_no_word():
    assert " ".join(guess("wpf", english())) == "D AH2 B AX L Y UW0 P IY2 EH1 F"
