import unicodedata

import pytest

from lexicon import (
    NOISE,
    InputError,
    Lexicon,
    Token,
    english,
    load_language,
    normalise,
    spoken_words,
    tokenise,
    tokeniser,
)

ENGLISH = [
    ("Hello, WORLD!", "hello world"),
    ("yes,please...no.Thanks", "yes please no thanks"),
    ("iron-grey -- and—so_on and/or", "iron grey and so on and or"),
    ("It’s ‘quoted,’ “twice”", "it's quoted twice"),
    ("'the dogs' and the dogs' bowls", "the dogs and the dogs' bowls"),
    ("'Tis get 'em rock 'n' roll", "'tis get 'em rock 'n roll"),
    ("Dr. Who, Mr. X and Mrs. Y etc.", "doctor who mister x and missus y et cetera"),
    ("to St. John on Main St. Today", "to saint john on main street today"),
    ("No. 5, no. Never.", "number five no never"),
    ("7 42 105 1,000 007", "seven forty two one hundred and five one thousand zero zero seven"),
    ("1996 2005 1900", "nineteen ninety six two thousand and five nineteen hundred"),
    ("the 1990s, '60s", "the nineteen nineties sixties"),
    ("1st 22nd 3rd 21st-century", "first twenty second third twenty first century"),
    ("3.14 .5 -4", "three point one four point five minus four"),
    ("1,2,3", "one two three"),
    ("3:30 9:05 12:00", "three thirty nine oh five twelve o'clock"),
    ("$1 $5.50 £2.5 million 5€", "one dollar five dollars fifty two point five million pounds five euros"),
    ("50% & B52", "fifty percent and b fifty two"),
    (unicodedata.normalize("NFD", "Café naïve"), "cafe naive"),
    ("ﬁne hy\u00adphen\u200b\u00a0ok", "fine hyphen ok"),
    ("<s> a [door slams] <unk> {laugh} </s>", f"a {NOISE} {NOISE} {NOISE}"),
    (" ... ", ""),
]


@pytest.mark.parametrize(("text", "expected"), ENGLISH)
def test_english_with_and_without_a_dictionary(text, expected):
    assert normalise(text, load_language("en")) == expected.split()
    assert spoken_words(text, english()) == expected.split()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("'s Ochtends, zo'n auto's", "'s ochtends zo'n auto's"),
        ("Ĳs, ideeën en één café", "ijs ideeen en een cafe"),
        ("22 125 1.000", "tweeentwintig honderd vijfentwintig duizend"),
        ("in 1996", "in negentien honderd zesennegentig"),
        ("de 2e, 8ste en 100ste", "de tweede achtste en honderdste"),
        ("3,5% of € 2,50", "drie komma vijf procent of twee euro vijftig"),
        ("om 14:30", "om veertien uur dertig"),
        ("dhr. Jansen, o.a. bijv.", "de heer jansen onder andere bijvoorbeeld"),
    ],
)
def test_dutch(text, expected):
    assert normalise(text, load_language("nl")) == expected.split()


def test_a_word_that_the_dictionary_lists_stays_as_written():
    assert spoken_words("MR WELL-KNOWN at 5 p.m.", english()) == ["mr", "well-known", "at", "five", "p.m."]
    assert normalise("MR WELL-KNOWN p.m.", english().language) == ["mister", "well", "known", "p", "m"]
    accented = Lexicon(load_language("nl"), {"één": (("eː1", "n"),), "06": (("n", "ʏ1", "l"),)})
    assert spoken_words("Één 06 café", accented) == ["één", "06", "cafe"]


def test_tokens_keep_the_users_spelling():
    assert tokenise('"Dr. O’Neil," iron-grey (1st) [noise].', english()) == [
        Token("Dr.", ("doctor",)),
        Token("O’Neil", ("o'neil",)),
        Token("iron-grey", ("iron", "grey")),
        Token("1st", ("first",)),
        Token("[noise]", (NOISE,), noise=True),
    ]


def test_patterns_and_phones():
    assert tokenise("Record/NP, record/pn Zyx{z ih1 k s ah0}. tomato{təˈmɑtoʊ}/NPN", english()) == [
        Token("Record", ("record",), "NP"),
        Token("record", ("record",), "PN"),
        Token("Zyx", ("zyx",), None, ("Z", "IH1", "K", "S", "AX")),
        Token("tomato", ("tomato",), "NPN", ("T", "AX", "M", "AA1", "T", "OW0")),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("record/NPN", "has 2 syllables"),
        ("record/NN", "no primary stress"),
        ("word{W QQ D}", "'QQ': not in the phone set"),
        ("word{word}", "'word': not in the phone set"),
        ("word{}", "no phones"),
        ("word{W ER1 D", "closing }"),
    ],
)
def test_wrong_annotations_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        tokenise(text, english())


def test_length_limit(monkeypatch):
    monkeypatch.setattr(tokeniser, "MAX_TRANSCRIPT_CHARACTERS", 5)
    for read in (tokenise, spoken_words):
        with pytest.raises(InputError, match="over 5 characters"):
            read("a b c d", english())


def test_a_very_long_number_is_read_digit_by_digit():
    assert normalise("7" * 5000, english().language) == ["seven"] * 5000


def test_full_width_letters_and_digits_are_plain_ones():
    assert spoken_words("Ｙｅｓ ２１ｓｔ", english()) == ["yes", "twenty", "first"]
