import json
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import soundfile

from asr import Aligner, Assessor
from asr.alignment.fitting import Fitter
from asr.cli.main import main
from asr.stress.attempts import WholeWord, _heaviest_reading, last_attempt

RATE = 16000
TEXT = "The banana is a record of photography."
BANANA, IS, PHOTOGRAPHY = 1, 2, 6
PAUSE = np.zeros(RATE // 3, np.float32)


class Take:
    def __init__(self, assessor, samples):
        self.samples, self.words = samples, assessor.aligner.align(samples, TEXT, rate=RATE).words

    def until(self, word):
        return self.cut(0, self.words[word].end)

    def since(self, word):
        return self.samples[round(self.words[word].start * RATE) :]

    def word(self, word):
        return self.cut(self.words[word].start, self.words[word].end)

    def broken_off(self, word):
        """The word's first two syllables."""
        return self.cut(self.words[word].start, self.words[word].syllables[1].end)

    def cut(self, start, end):
        return self.samples[round(start * RATE) : round(end * RATE)]


@pytest.fixture(scope="module")
def right(assessor, speech):
    return Take(assessor, speech)


@pytest.fixture(scope="module")
def wrong(assessor, moved_speech):
    return Take(assessor, moved_speech)


def assess(assessor, pieces, text=TEXT):
    result = assessor.assess(np.concatenate(pieces), text, rate=RATE)
    assert not result.mismatch
    return result.words


def seconds(pieces):
    return sum(map(len, pieces)) / RATE


REPEATS = {
    "sentence": lambda first, last: ([first.samples, PAUSE], last.samples),
    "sentence twice": lambda first, last: ([last.samples, first.samples], last.samples),
    "word": lambda first, last: ([first.until(BANANA), PAUSE], last.since(BANANA)),
    "phrase": lambda first, last: ([first.until(IS), PAUSE], last.since(0)),
}


@pytest.mark.parametrize("repeat", REPEATS.values(), ids=REPEATS)
def test_the_last_attempt_decides_either_way(assessor, right, wrong, repeat):
    for first, last, verdict in ((wrong, right, "pass"), (right, wrong, "fail")):
        earlier, judged = repeat(first, last)
        words = assess(assessor, [*earlier, judged])
        assert [words[BANANA].verdict, words[PHOTOGRAPHY].verdict] == [verdict, verdict]
        assert words[BANANA].start > seconds(earlier) - 0.1


def test_a_lone_word_after_a_false_start_and_before_an_incomplete_attempt(assessor, right, wrong):
    earlier = [wrong.word(PHOTOGRAPHY), PAUSE, wrong.broken_off(PHOTOGRAPHY), PAUSE]
    judged = right.word(PHOTOGRAPHY)
    (word,) = assess(assessor, [*earlier, judged, PAUSE, wrong.broken_off(PHOTOGRAPHY)], "photography")
    assert word.verdict == "pass"
    assert (word.start, word.end) == pytest.approx((seconds(earlier), seconds([*earlier, judged])), abs=0.15)


def test_an_incomplete_sentence_at_the_end_does_not_count(assessor, right, wrong):
    banana = assess(assessor, [right.samples, PAUSE, wrong.until(IS), PAUSE])[BANANA]
    assert banana.verdict == "pass" and banana.end < seconds([right.samples])


def test_words_that_the_text_repeats_each_get_their_own_verdict(assessor, right, wrong):
    pair = [wrong.word(PHOTOGRAPHY), PAUSE, right.word(PHOTOGRAPHY), PAUSE]
    for pieces in (pair, [*pair[::-1], *pair]):
        words = assess(assessor, pieces, "photography photography")
        assert [word.verdict for word in words] == ["fail", "pass"]
        assert words[0].start > seconds(pieces) - seconds(pair) - 0.1


def test_other_attempts_and_noise_lower_no_confidence(assessor, right, wrong):
    noise = np.random.default_rng(0).normal(0, 0.01, 2 * RATE).astype(np.float32)
    pieces = [noise, wrong.samples, PAUSE, wrong.until(IS), PAUSE, right.samples, noise]
    found = assessor.aligner.align(np.concatenate(pieces), TEXT, rate=RATE)
    assert found.confidence > 0.95 and not found.untranscribed
    for word, alone in zip(found.words, right.words, strict=True):
        assert word.confidence > alone.confidence - 0.1


def test_repeats_do_not_make_an_unsaid_word_heard(assessor, right):
    words = assess(assessor, [right.samples, PAUSE, right.samples], TEXT.replace("record", "lesson"))
    assert (words[BANANA].verdict, words[4].reason) == ("pass", "not heard")


def test_a_single_reading_is_aligned_as_without_the_search(assessor, right):
    plain = Assessor(assessor.aligner.model).aligner
    plain.fitter = Fitter(plain.model)
    assert plain.align(right.samples, TEXT, rate=RATE).words == right.words
    assert type(Aligner(plain.model).fitter) is Fitter


def test_a_model_without_a_head_hears_the_last_attempt(assessor, right, wrong):
    aligner = type(assessor.aligner)(replace(assessor.aligner.model, head=None))
    found = aligner.align(np.concatenate([wrong.samples, PAUSE, right.samples]), TEXT, rate=RATE)
    assert not found.mismatch
    assert found.words[BANANA].heard and found.words[BANANA].start > seconds([wrong.samples])


def test_the_command_finds_a_correction_in_a_long_recording(right, wrong, tmp_path, capsys):
    pieces = [wrong.samples, PAUSE, right.samples, np.zeros(75 * RATE)]
    soundfile.write(tmp_path / "take.wav", np.concatenate(pieces), RATE)
    assert main(["assess", str(tmp_path / "take.wav"), "--text", TEXT, "--json"]) == 0
    banana = json.loads(capsys.readouterr().out)["words"][BANANA]
    assert banana["verdict"] == "pass" and banana["start"] > seconds([wrong.samples])


@pytest.mark.parametrize(
    "said",
    [
        "abcdABCD",
        "AbBCD",
        "AbcBCD",
        "ABCDab",
        "ABCDabc",
        "abcdAbBCD",
        "ABCdDab",
        "ABCaD",  # A stray word from earlier in the text starts no attempt.
        "AdBCD",
        "abcdABD",  # A word that the last attempt leaves out does not bring back the first.
        "aaAB",
        "",
    ],
)
def test_which_words_make_up_the_last_complete_attempt(said):
    """Each letter is a word of the text "abcd". The capitals are to be kept."""
    words = [WholeWord("abcd".index(letter.lower()), at, at + 1) for at, letter in enumerate(said)]
    kept = last_attempt(words, np.array([3, 6, 2, 4]))
    assert [word.first for word in kept] == [at for at, letter in enumerate(said) if letter.isupper()]


def test_the_heaviest_reading_is_that_of_an_exhaustive_search():
    rng = np.random.default_rng(0)
    for _ in range(40):
        positions, weights = rng.integers(5, size=7), rng.random(7)
        choices = [list(each) for count in range(1, 6) for each in combinations(range(7), count)]
        rising = [each for each in choices if (np.diff(positions[each]) > 0).all()]
        assert _heaviest_reading(positions, weights) == max(rising, key=lambda each: weights[each].sum())
