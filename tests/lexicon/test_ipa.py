"""IPA as published dictionaries write it. The lines are in their styles, and not copied from them."""

from pathlib import Path

import pytest

from asr.acoustic.shipped import english_model
from lexicon import InputError, Language, has_stress, infer_lexicon, load_language, read_lexicon, syllabify
from lexicon.formats import over_shipped
from lexicon.language import DATA, read_word_list

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def written(tmp_path):
    def written(content):
        (tmp_path / "words.dict").write_text(content, encoding="utf-8")
        return tmp_path / "words.dict"

    return written


def spelled(lexicon):
    return {word: " | ".join(map(" ".join, found)) for word, found in lexicon.entries.items()}


@pytest.mark.parametrize(
    ("word", "ipa", "expected"),
    [
        ("there", "ð ˈɛə", "DH EH1"),
        ("prepared", "/pɹɪpˈeəd/", "P R IH0 P EH1 D"),
        ("here", "ç ɪ ə", "HH IH1"),
        ("here", "/hˈiə/", "HH IH1"),
        ("here", "ç i a", "HH IH1"),
        ("poor", "pʰ ʊ a", "P UH1"),
        ("touch", "ʈ ə tʃ", "T AH1 CH"),
        ("of", "ə v", "AX V"),
        ("idea", "/aɪˈdiə/", "AY0 D IY1 AX"),
        ("cure", "k j ˈʊə", "K Y UH1"),
        ("butter", "/ˈbətɝ/", "B AH1 T ER0"),
        ("butter", "/bˈʌtɐ/", "B AH1 T AX"),
        ("butter", "b ə t ə ɹ", "B AH1 T ER0"),
        ("going", "ɡ əw ɪ ŋ", "G OW1 IH0 NG"),
        ("away", "ə w ej", "AX W EY1"),
        ("away", "/əweɪ/", "AX W EY1"),
        ("sorry", "/ˈsɒɹi/", "S AA1 R IY0"),
        ("kitten", "cʰ ɪ ʔ n̩", "K IH1 T AX N"),
        ("quickly", "cʷ ɪ c ʎ i", "K W IH1 K L IY0"),
        ("tedious", "tʲ iː dʲ i ə s", "T IY1 D IY0 AX S"),
        ("music", "mʲ ʉ z ɪ k", "M Y UW1 Z IH0 K"),
        ("onion", "ɐ ɲ ə n", "AH1 N Y AX N"),
        ("rider", "ɹ aj ɾ ɚ", "R AY1 D ER0"),
        ("writer", "ɹ aj ɾ ɚ", "R AY1 T ER0"),
        ("wave", "ʋ eː ʋ", "W EY1 V"),
        ("about", "a b aw ʔ", "AX B AW1 T"),
        ("about", "/aˈbaʊt/", "AE0 B AW1 T"),
        ("thing", "t̪ ɪ ŋ", "TH IH1 NG"),
        ("child", "t͡ʃ a ɪ̯ ɫ d̚", "CH AY1 L D"),
        ("library", "l a ɪ b ɹ i", "L AY B R IY"),
        ("drawing", "d ɹ ɔ ɪ ŋ", "D R AO1 IH0 NG"),
        ("record", "ɹ ɛ k ɚ d", "R EH1 K ER0 D"),
        ("record", "ɹ ɪ kʰ ɒ ɹ d", "R IH0 K AO1 R D"),
        ("insult", "ɪ n s ɐ ɫ t", "IH2 N S AH1 L T | IH1 N S AH2 L T"),
        ("zibzab", "z ɪ b z æ b", "Z IH B Z AE B"),
    ],
)
def test_english(written, word, ipa, expected):
    assert spelled(read_lexicon(written(f"{word}\t{ipa}"), load_language("en"))) == {word: expected}


def test_a_whole_dictionary_gains_cmudicts_forms_of_the_short_words(written):
    own = "to\tə\nas\tej z\nfor\tf ɒː\nfour\tf ɒː\n"
    others = set(read_word_list(DATA / "en/short-words.txt")) - {"to", "as", "for"}
    whole = read_lexicon(written(own + "".join(f"{word}\tə\n" for word in others)), load_language("en"))
    assert spelled(whole.subset(["to", "as", "four"])) == {
        "to": "AX | T UW1 | T IH0 | T AX",
        "as": "EY1 Z | AE1 Z | EH1 Z",
        "four": "F AO1",
    }
    assert whole.entries["for"][:2] == (("F", "AO1"), ("F", "AO1", "R"))
    assert spelled(read_lexicon(written(own), load_language("en")))["to"] == "AX"
    in_arpabet = "".join(f"{word}\tAH0\n" for word in others)
    assert set(spelled(read_lexicon(written(in_arpabet), load_language("en"))).values()) == {"AX"}


def test_dutch_diphthongs_in_two_pieces(written):
    content = "huis\tɦ œ y̯ s\ntijd\tt ɛ j t\nmooi\tm oː i̯\nnaief\tn aː i f\nkamer\tk aː m ə r"
    assert spelled(read_lexicon(written(content), load_language("nl"))) == {
        "huis": "h œy1 s",
        "tijd": "t ɛi1 t",
        "mooi": "m oː1 j",
        "naief": "n aː iː f",
        "kamer": "k aː1 m ə r",
    }


def test_the_language_of_an_old_model_reads_the_same_ipa(written):
    old = load_language(Path(__file__).parents[1] / "released/version-1/en/language.toml")
    assert spelled(read_lexicon(written("here\tç ɪ ə"), old)) == {"here": "HH IH1"}


def test_the_shipped_model_reads_the_same_ipa(written):
    language = english_model().language
    assert spelled(read_lexicon(written("we\tʋ iː\nhere\tç ɪ ə"), language)) == {
        "we": "W IY1",
        "here": "HH IH1",
    }


def test_arpabet_without_stress_gets_it_when_added_to_cmudict(written):
    lexicon = over_shipped(written("about AH B AW T\nzibzab Z IH B Z AE B"), load_language("en"))
    assert spelled(lexicon.subset(["about", "zibzab", "cat"])) == {
        "about": "AX B AW1 T",
        "zibzab": "Z IH B Z AE B",
        "cat": "K AE1 T",
    }


def test_a_changed_english_keeps_its_own_rules_and_phones(written):
    content = load_language("en").to_json()
    content |= {"consonants": [*content["consonants"], "X"], "abbreviations": {"ln": "lane"}}
    lexicon = over_shipped(written("loch L AA1 X"), Language.from_json(content))
    assert lexicon.language.abbreviations == {"ln": "lane"}
    assert spelled(lexicon.subset(["loch", "cat"])) == {"loch": "L AA1 X", "cat": "K AE1 T"}


def test_a_language_from_unspaced_ipa(written):
    content = "Zeit\t/t͡saɪ̯t/\nzeigen\t/ˈt͡saɪɡn̩/\nStraße\t/ˈʃtʁaːsə/\nBüste\t/ˈbyːʃtʁə/\nUhr\t/uːɐ̯/\nich\t/ɪç/"
    lexicon = infer_lexicon(written(content), "de")
    language = lexicon.language
    assert spelled(lexicon) == {
        "zeit": "t͡s aɪ̯1 t",
        "zeigen": "t͡s aɪ̯1 ɡ n̩0",
        "straße": "ʃ t ʁ aː1 s ə",
        "büste": "b yː1 ʃ t ʁ ə",
        "uhr": "uː1 ɐ̯",
        "ich": "ɪ1 ç",
    }
    assert (set(language.vowels), language.schwa) == ({"aɪ̯", "aː", "yː", "uː", "ɪ", "ə", "n̩"}, "ə")
    assert syllabify(lexicon.entries["büste"][0], language) == (("b", "yː1"), ("ʃ", "t", "ʁ", "ə"))
    assert language.numbers == {"num2words": "de"} and "ü" in language.vowel_letters


@pytest.mark.parametrize(
    ("content", "vowels", "expected"),
    [
        ("eins\t0.9\taj n s\nTat\t0.1\ttʰ aː t\n<unk>\tspn", (), ["aj n s", "tʰ aː t"]),
        ("casa k a s a\nsol s o l", (), ["k a s a", "s o l"]),
        ("k a ts ə\tkatze\nɪ ç\tich", (), ["k a ts ə", "ɪ ç"]),
        ("да\td a\nма\tm a˥˩", (), ["d a", "m a"]),
        ("oeuf 9 f\nchat S a", ("9", "a"), ["9 f", "S a"]),
    ],
)
def test_spaced_phones_are_kept_and_no_stress_is_made_up(written, content, vowels, expected):
    lexicon = infer_lexicon(written(content), "xx", vowels=vowels)
    assert list(spelled(lexicon).values()) == expected
    assert not any(has_stress(found[0], lexicon.language) for found in lexicon.entries.values())
    assert read_lexicon(written(content), lexicon.language) == lexicon


def test_a_rare_allophone_joins_its_plain_phone(written):
    lines = [f"w{number}\tt a" for number in range(4000)]
    lexicon = infer_lexicon(written("\n".join([*lines, "x\ttʲ ã", "y\tθʷ a"])), "xx")
    assert spelled(lexicon.subset("xy")) == {"x": "t a", "y": "θ a"}


@pytest.mark.parametrize(
    ("content", "vowels", "message"),
    [
        ("hello hh ah l ow", (), "not IPA.*--vowels.*'hh', 'ah'"),
        ("Katze k a ts @", (), "not IPA"),
        ("cat K AE1 T\nit IH1 T", ("AE",), "'IH' have stress digits"),
        ("cat k{t", ("{",), "no entry has the vowels '{'"),
        ("pst\tp s t", (), "at least one vowel"),
        ("".join(f"w{n} a p{n}x\n" for n in range(300)), ("a",), "at most 250 phones"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_language_that_cannot_be_worked_out_is_refused(written, content, vowels, message):
    with pytest.raises(InputError, match=f"words.dict: .*{message}"):
        infer_lexicon(written(content), "xx", vowels=vowels)
