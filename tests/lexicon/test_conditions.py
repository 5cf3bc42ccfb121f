import json
import random
from collections import Counter

import pytest

from lexicon import (
    Condition,
    InputError,
    apply_condition,
    english,
    load_language,
    make_condition,
    read_lexicon,
    shipped_lexicon,
    split_stress,
)
from lexicon.conditions import CONDITIONS


def marked(word, name, swap=False, **options):
    lexicon = english().subset([word])
    condition = make_condition(name, lexicon, **options)
    return [" ".join(phones) for phones in apply_condition(lexicon, condition, swap=swap).entries[word]]


@pytest.mark.parametrize(
    ("word", "name", "swap", "expected"),
    [
        ("above", "stress0", False, ["AX B AH V"]),
        ("above", "stress0", True, ["AX B AH V"]),
        ("above", "stress1", True, ["AX B AH0 V"]),
        ("teacup", "stress1", False, ["T IY1 K AH0 P"]),
        ("teacup", "stress1", True, ["T IY0 K AH1 P"]),
        ("the", "stress1", False, ["DH AX", "DH AH1", "DH IY1"]),
        ("the", "stress2", False, ["DH AX", "DH AH0", "DH IY0"]),
        ("she", "stress2", True, ["SH IY1"]),
        ("through", "stress2", False, ["TH R UW1"]),
        ("import", "stress0", False, ["IH M P AO R T"]),
    ],
)
def test_marks(word, name, swap, expected):
    assert marked(word, name, swap) == expected


# Each word's pronunciations under stress0, stress1 and stress2.
ENGLISH = {
    # Weak forms with a full vowel
    "in": ("IH N", "IH1 N", "IH1 N"),
    "with": ("W IH DH, W IH TH", "W IH1 DH, W IH1 TH", "W IH1 DH, W IH1 TH"),
    "are": ("AA R, ER", "AA1 R, ER1", "AA1 R, ER1"),
    # Monosyllables with schwa
    "can": ("K AE N, K AX N", "K AE1 N, K AX N", "K AE1 N, K AX N"),
    # Function words
    "a": ("AX, EY", "AX, EY1", "AX, EY0"),
    "his": ("HH IH Z", "HH IH1 Z", "HH IH0 Z"),
    "itself": ("IH T S EH L F", "IH0 T S EH1 L F", "IH0 T S EH0 L F"),
    # One full vowel beside a schwa is no monosyllable
    "into": (
        "IH N T UW, IH N T AX",
        "IH1 N T UW0, IH0 N T UW1, IH0 N T AX",
        "IH1 N T UW0, IH0 N T UW1, IH0 N T AX",
    ),
}
DUTCH_DICTIONARY = """met m ɛ0 t
met m ɛ1 t
naar n aː2 r
te t ə
het h ɛ0 t
het ə t
ik ɪ1 k
omdat ɔ0 m d ɑ1 t
kanon k aː0 n ɔ1 n
"""
DUTCH = {
    "met": ("m ɛ t", "m ɛ1 t", "m ɛ1 t"),
    "naar": ("n aː r", "n aː1 r", "n aː1 r"),
    "te": ("t ə", "t ə", "t ə"),
    "het": ("h ɛ t, ə t", "h ɛ1 t, ə t", "h ɛ0 t, ə t"),
    "ik": ("ɪ k", "ɪ1 k", "ɪ0 k"),
    "omdat": ("ɔ m d ɑ t", "ɔ0 m d ɑ1 t", "ɔ0 m d ɑ0 t"),
    "kanon": ("k aː n ɔ n", "k aː0 n ɔ1 n", "k aː0 n ɔ1 n"),
}


@pytest.mark.parametrize("swap", [False, True])
@pytest.mark.parametrize("column", range(3))
@pytest.mark.parametrize("code", ["en", "nl"])
def test_weak_forms_schwa_monosyllables_and_function_words(code, column, swap, tmp_path):
    (tmp_path / "nl.dict").write_text(DUTCH_DICTIONARY, "utf-8")
    table = ENGLISH if code == "en" else DUTCH
    lexicon = (
        english().subset(table) if code == "en" else read_lexicon(tmp_path / "nl.dict", load_language("nl"))
    )
    entries = apply_condition(lexicon, make_condition(f"stress{column}", lexicon), swap=swap).entries
    flip = str.maketrans("01", "10" if swap else "01")
    found = {word: ", ".join(map(" ".join, variants)) for word, variants in entries.items()}
    assert found == {word: row[column].translate(flip) for word, row in table.items()}


@pytest.mark.parametrize("code", ["en", "nl"])
def test_no_shipped_monosyllable_has_an_unstressed_full_vowel_in_stress1(code):
    lexicon = shipped_lexicon(code)
    nuclei = lexicon.language.nuclei
    entries = apply_condition(lexicon, Condition("stress1"), allow_unknown=True).entries
    vowels = (
        [phone for phone in phones if phone in nuclei] for found in entries.values() for phones in found
    )
    assert {split_stress(own[0])[1] for own in vowels if len(own) == 1} == {"1", ""}


def test_the_placebo_takes_its_shares_from_merged_variants():
    counts = {"with": 3, "insist": 1}
    assert make_condition("placebo", english(), counts).shares == {"IH": pytest.approx(4 / 5)}


def test_a_condition_stored_by_the_first_release_keeps_its_weak_forms():
    stored = Condition("stress1").to_json()
    del stored["weak_forms"]
    again = Condition.from_json(Condition.from_json(stored).to_json())
    assert apply_condition(english().subset(["in"]), again).entries == {"in": (("IH0", "N"), ("IH1", "N"))}
    assert Condition.from_json(stored | {"name": "stress0"}) == Condition("stress0")


def test_pronunciations_that_differ_in_stress_alone_merge_in_stress0():
    assert len(marked("import", "stress1")) == 2
    assert len(marked("import", "stress0")) == 1


def test_function_words_can_be_replaced():
    assert marked("cat", "stress2", function_words=["CAT"]) == ["K AE0 T"]
    assert marked("she", "stress2", function_words=["cat"]) == ["SH IY1"]
    with pytest.raises(InputError, match="needs function words"):
        marked("she", "stress2", function_words=[])


@pytest.fixture(scope="module")
def counts():
    """Zipf's law, under which one word holds most tokens of some vowels."""
    words = random.Random(0).sample(sorted(english().entries), 4000)
    return {word: 4000 // rank for rank, word in enumerate(words, 1)}


def token_shares(lexicon, counts):
    tokens = Counter()
    for word, variants in lexicon.entries.items():
        for phone in (phone for phones in variants for phone in phones):
            tokens[split_stress(phone)] += counts[word] / len(variants)
    vowels = {name for name, digit in tokens if digit}
    return {vowel: tokens[vowel, "1"] / (tokens[vowel, "1"] + tokens[vowel, "0"]) for vowel in vowels}


@pytest.mark.parametrize("seed", range(4))
def test_placebo_matches_each_vowels_share_of_tokens_and_not_its_stress(counts, seed):
    lexicon = english().subset(counts)
    stress1 = apply_condition(lexicon, Condition("stress1"))
    placebo = apply_condition(lexicon, make_condition("placebo", english(), counts, seed=seed))
    assert token_shares(placebo, counts) == pytest.approx(token_shares(stress1, counts), abs=0.005)
    assert sum(placebo.entries[word] != stress1.entries[word] for word in counts) > len(counts) / 2


def test_placebo_marks_a_word_the_same_in_any_lexicon(counts):
    condition = make_condition("placebo", english(), counts, seed=1)
    words = [*list(counts)[:300], "photography", "record"]
    whole = apply_condition(english().subset(words), condition)
    for word in words[::-7]:
        assert apply_condition(english().subset([word]), condition) == whole.subset([word])
    assert condition == make_condition("placebo", english(), dict(reversed(counts.items())), seed=1)
    assert whole != apply_condition(
        english().subset(words), make_condition("placebo", english(), counts, seed=0)
    )
    assert condition == make_condition("placebo", english(), counts)


@pytest.mark.parametrize("name", CONDITIONS[1:])
def test_swapping_inverts_every_mark(counts, name):
    lexicon = english().subset(list(counts)[:500])
    condition = make_condition(name, lexicon, counts)
    normal, swapped = (apply_condition(lexicon, condition, swap=swap).entries for swap in (False, True))
    flip = str.maketrans("01", "10")
    for word, variants in normal.items():
        assert swapped[word] == tuple(tuple(phone.translate(flip) for phone in phones) for phones in variants)


@pytest.mark.parametrize("name", CONDITIONS)
def test_json_round_trip(counts, name):
    condition = make_condition(name, english(), counts, seed=3)
    assert Condition.from_json(json.loads(json.dumps(condition.to_json()))) == condition


@pytest.mark.parametrize("change", [{"name": "stress9"}, {"seed": None}, {"shares": []}, {"exceptions": [1]}])
def test_a_damaged_condition_is_refused(change):
    with pytest.raises(InputError):
        Condition.from_json(Condition("placebo").to_json() | change)
