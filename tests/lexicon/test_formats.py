import gzip
import unicodedata

import pytest

from lexicon import (
    InputError,
    apply_condition,
    english,
    format_lexicon,
    load_language,
    make_condition,
    read_lexicon,
    rows,
)
from lexicon.conditions import CONDITIONS
from lexicon.formats import SkippedLinesWarning

pytestmark = pytest.mark.filterwarnings("error")

RECORD = {"record": ["R EH1 K ER0 D", "R IH0 K AO1 R D"], "about": ["AX B AW1 T"]}
PLAIN = "record R EH1 K ER0 D\nrecord R IH0 K AO1 R D\nabout AH0 B AW1 T\n"


@pytest.fixture
def read(tmp_path):
    def read(content, language="en", encoding="utf-8", name="words.dict"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_lexicon(path, load_language(language), encoding)

    return read


def spelled(lexicon):
    return {word: [" ".join(phones) for phones in found] for word, found in lexicon.entries.items()}


@pytest.mark.parametrize(
    "content",
    [
        PLAIN,
        PLAIN.lower(),
        PLAIN.replace(" ", "\t"),
        PLAIN.replace(" ", "\u00a0 "),
        "\ufeff" + PLAIN.replace("\n", " \r\n\r\n"),
        PLAIN + PLAIN,
        ";;; CMUdict\nRECORD  R EH1 K ER0 D\nRECORD(2)  R IH0 K AO1 R D # verb\n# AX\nABOUT  AH0 B AW1 T",
        "record\t0.9\tR EH1 K ER0 D\nrecord 1e-2 R IH0 K AO1 R D\nabout\t1\t0.1\t1.0\t.8\tAH0 B AW1 T",
        "<unk> SPN\n!SIL SIL\nsil sil\n[laughter]\tspn\n" + PLAIN,
        "word,pronunciation\nrecord,R EH1 K ER0 D\nrecord,R IH0 K AO1 R D\n,\nabout,AH0 B AW1 T",
        '"record";"R EH1 K ER0 D"\n"record";"R IH0 K AO1 R D"\n"about";"AH0 B AW1 T"',
        "record\t/ˈɹɛkɝd/, /ɹɪˈkɔɹd/\nabout\t/əˈbaʊt/",
        "record /ˈɹɛkɝd/, /ɹɪˈkɔɹd/\nabout [ə.'ba͡ʊt]",
        "record\tˈɹ ɛ kʰ ɚ d\nrecord\tɹ ɪ k ˈɔ: ɹ d\nabout\tə ˈb aʊ̯ t",
        "record,R EH1 K ER0 D,R IH0 K AO1 R D\nabout,AH0 B AW1 T",
        "record\tR EH1 K ER0 D\tR IH0 K AO1 R D\nabout\tAH0 B AW1 T\t",
        "record R EH1 K ER0 D, R IH0 K AO1 R D\nabout AH0 B AW1 T",
        "record;ˈɹɛkɝd;ɹɪˈkɔɹd;noun\nabout;əˈbaʊt;rhymes with /daʊt/",
        "record,R EH1 K ER0 D,n,12\nrecord,R IH0 K AO1 R D,v,3\nabout,AH0 B AW1 T,UH,a note",
        "record|N|R EH1 K ER0 D\nrecord|V|R IH0 K AO1 R D\nabout|IN|AH0 B AW1 T",
        "record;0,7;R EH1 K ER0 D\nrecord;0,3;R IH0 K AO1 R D\nabout;1;AH0 B AW1 T",
        "R EH1 K ER0 D,record\nR IH0 K AO1 R D,record\nAH0 B AW1 T,about",
        "/ˈɹɛkɝd/, /ɹɪˈkɔɹd/\trecord\n/əˈbaʊt/\tabout",
        "1;record;R EH1 K ER0 D\n2;record;R IH0 K AO1 R D\n3;about;AH0 B AW1 T",
        "record\t#N/A\tR EH1 K ER0 D\nrecord\t#DIV/0!\tR IH0 K AO1 R D\nabout\t0.5\tAH0 B AW1 T",
        "sep=,\nrecord,R EH1 K ER0 D\nrecord,R IH0 K AO1 R D\nabout,AH0 B AW1 T",
        "word,phones\nrecord,R EH1 K ER0 D,R IH0 K AO1 R D\nabout,AH0 B AW1 T",
        "word,phones\nrecord,R,EH1,K,ER0,D\nrecord,R,IH0,K,AO1,R,D\nabout,AH0,B,AW1,T",
        "My words;;\n\nPronunciation 1;Word;Pronunciation 2\nR EH1 K ER0 D;record;R IH0 K AO1 R D\n"
        "AH0 B AW1 T;about;",
        'sep=,\nid,IPA,Word,rhyme\n1,"/ˈɹɛkɝd/, /ɹɪˈkɔɹd/",record,/bɔɹd/\n2,/əˈbaʊt/,about,"two\nlines"',
    ],
)
def test_every_way_to_write_a_dictionary_gives_the_same_entries(read, content):
    assert spelled(read(content)) == RECORD


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("permit,P ER0 M IH1 T,v", ["P ER0 M IH1 T"]),
        ("permit\tP ER0 M IH1 T\tV", ["P ER0 M IH1 T"]),
        ("permit\t/pɚˈmɪt/\tv", ["P ER0 M IH1 T"]),
        ("eye,AY1,n", ["AY1"]),
        ("a,AH0,EY1", ["AX", "EY1"]),
    ],
)
def test_a_column_is_never_joined_to_the_phones(read, line, expected):
    assert list(spelled(read(line)).values()) == [expected]


@pytest.mark.parametrize(
    "content",
    [
        "oeuf 9 f\neux 2\nun 9~",
        "oeuf,9 f\neux,2\nun,9~",
        "oeuf 0.5 9 f\neux 1.0 2\nun 1e-2 9~",
        "oeuf\t2\t9 f\neux\t9\t2\nun\t14\t9~",
    ],
)
def test_a_phone_that_looks_like_a_number_stays(read, tmp_path, content):
    (tmp_path / "fr.toml").write_text('code = "fr"\nvowels = ["9", "2", "9~"]\nconsonants = ["f"]')
    assert spelled(read(content, tmp_path / "fr.toml")) == {"oeuf": ["9 f"], "eux": ["2"], "un": ["9~"]}


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        (b"D\xc9J\xc0  D EY2 JH AA1", "not utf-8 text.*--encoding"),
        (b"cat K QQ1 T", "'cat': 'QQ1': not in the phone set"),
        (b"lonely", "'lonely': a word without phones"),
        (b"cat\tK\tAE1\tT", "phones in several columns"),
    ],
)
def test_an_unusable_line_is_listed_and_skipped(read, line, fault):
    with pytest.warns(
        SkippedLinesWarning, match=f"words.dict: skipped 1 unusable line:\n  line 4, .*{fault}"
    ):
        assert spelled(read(PLAIN.encode() + line)) == RECORD


def test_a_title_is_not_read_as_ipa(read):
    with pytest.warns(SkippedLinesWarning, match="line 1, 'my words'"):
        assert spelled(read("My words\nrecord /ˈɹɛkɝd/, /ɹɪˈkɔɹd/\nabout /əˈbaʊt/")) == RECORD


def test_words_that_start_with_punctuation_as_in_cmudict(read):
    words = ['"QUOTE', "#HASH-MARK", ",COMMA", ";SEMI-COLON", "(PAREN", "3-D"]
    content = ";;; # CMUdict\n" + "".join(f"{word}  K OW1\n" for word in words)
    assert spelled(read(content)) == {word.lower(): ["K OW1"] for word in words}


def test_gzip_other_encodings_and_decomposed_accents(read):
    assert spelled(read(gzip.compress(PLAIN.encode()), name="words.dict.gz")) == RECORD
    line = "CAFÉ K AE0 F EY1"
    assert list(read(unicodedata.normalize("NFD", line)).entries) == ["café"]
    assert list(read(line.encode("latin-1"), encoding="latin-1").entries) == ["café"]
    with pytest.raises(InputError, match=r"words\.dict:1: .*--encoding"):
        read(line.encode("latin-1"))


def test_dutch_ipa(read):
    lexicon = read(
        "de\t/'də/\nKanon\t/kaː.'nɔn/\nkanon\t/ˈka.nɔn/\nuit\t/œy̯t/\nanalyse\t/aː.naː.'liːː.zə/\n"
        "jungle\t/'ʤʉŋ.ɡəl/\nhuisdeur\t/ˈɦœysˌdøːr/\n's\t/'s/",
        "nl",
    )
    assert spelled(lexicon) == {
        "de": ["d ə"],
        "kanon": ["k aː0 n ɔ1 n", "k aː1 n ɔ0 n"],
        "uit": ["œy1 t"],
        "analyse": ["aː0 n aː0 l iː1 z ə"],
        "jungle": ["d ʒ ʏ1 ŋ ɡ ə l"],
        "huisdeur": ["h œy1 s d øː2 r"],
        "'s": ["s"],
    }


@pytest.mark.parametrize("frequency", ["10\\", ""])
def test_dutch_celex_with_and_without_its_frequency_column(read, frequency):
    rows = [
        ("kanon", "ka-'nOn\\[CVV][CVC]\\[ka:][nOn]"),
        ("huisdeur", "'hLz-\"d|r\\[CVVC][CVVC]\\[hUIz][d&:r]"),
        ("untranscribed", "\\\\"),
        ("belt op", "'bElt '}p\\[CVCC] [VC]\\[bElt] [Up]"),
    ]
    content = "".join(f"{n}\\{word}\\{frequency}{n}\\{rest}\r\n" for n, (word, rest) in enumerate(rows, 1))
    assert spelled(read(content, "nl")) == {
        "kanon": ["k aː0 n ɔ1 n"],
        "huisdeur": ["h œy1 z d øː2 r"],
        "belt op": ["b ɛ1 l t ʏ1 p"],
    }


def test_english_celex_keeps_each_pronunciation(read):
    content = (
        "1\\garden\\9\\1\\2\\P\\'g#-dH\\[CVV][CS]\\[gA:][dn,]\\S\\'g#-dIn\\[CVV][CVC]\\[gA:][dIn]\n"
        "2\\magazine\\9\\2\\1\\P\\\"m{-g@-'zin\\[CV][CV][CVVC]\\[m&[g]@][zi:n]\n"
    )
    assert spelled(read(content)) == {
        "garden": ["G AA1 D AX N", "G AA1 D IH0 N"],
        "magazine": ["M AE2 G AX Z IY1 N"],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a AH0\nb B QQ1\nc XX IY1", r"dict:2: .*'QQ1', 'XX'.*--language"),
        ("a AH0\nlonely\nempty\t\nnumber 0.5", r"dict:2: words without phones: 'lonely', 'empty', 'number'"),
        ("hello world\nthis is it", "phones that language en lacks: 'world'"),
        ("hello\tHH,AH0,L,OW1", "phones that language en lacks"),
        ("huis\t/'hœys/", "'œ'.*--language"),
        ("word,pos\nrecord,n\npermit,v\neye,n", "no column holds pronunciations"),
        (";;; nothing\n", "no entries"),
        ("1\\a\\1\\1\\'1\\[VV]\\[eI]\nbroken", "dict:2: not a row of CELEX"),
        ("a " + "AH0 " * 3000, "dict:1: over 10,000 characters"),
        ("".join(f"a {'B ' * n}AH1\n" for n in range(201)), "dict:201: 'a' has over 200"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals_name_the_line_and_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize("limit", ["MAX_LEXICON_BYTES", "MAX_LEXICON_LINES"])
def test_size_limits(read, monkeypatch, limit):
    monkeypatch.setattr(rows, limit, 2)
    with pytest.raises(InputError, match=r"limit|more than 2 lines"):
        read(PLAIN)


def test_a_dictionary_without_stress_serves_stress0_only(read):
    lexicon = read("record R EH K ER D\ncat K AE T")
    assert apply_condition(lexicon, make_condition("stress0", lexicon)) == lexicon
    for name in CONDITIONS[1:]:
        with pytest.raises(InputError, match=r"needs stress marks.*'record'"):
            apply_condition(lexicon, make_condition(name, lexicon))


def test_an_entry_with_ax_added_to_cmudict_leaves_its_schwas_alone(read):
    lexicon = read("about AH0 B AW1 T\nteacup T IY1 K AH2 P\nmine M AY1 N AX")
    assert spelled(lexicon)["about"] == ["AX B AW1 T"]


@pytest.mark.parametrize("swap", [False, True])
@pytest.mark.parametrize("name", CONDITIONS)
@pytest.mark.parametrize(
    "words", [["teacup", "cut"], ["teacup", "about", "ax"], list(english().entries)[::300]]
)
def test_a_written_lexicon_reads_back_the_same(read, words, name, swap):
    lexicon = english().subset(words)
    marked = apply_condition(lexicon, make_condition(name, lexicon), swap=swap)
    assert read(format_lexicon(marked)) == marked
    assert read(format_lexicon(lexicon)) == lexicon


@pytest.mark.parametrize("name", CONDITIONS)
def test_a_written_dutch_lexicon_reads_back_the_same(read, name):
    lexicon = read("kat\t/'kɑt/\nde\t/'də/\nà la\t/aː.'laː/", "nl")
    marked = apply_condition(lexicon, make_condition(name, lexicon))
    assert read(format_lexicon(marked), "nl") == marked


def test_subset_and_update(read):
    assert spelled(english().subset(["ABOUT", "qqq"])) == {"about": ["AX B AW1 T"]}
    merged = english().updated(read("about B AW1 T\nqqq K Y UW1"))
    assert spelled(merged.subset(["about", "qqq", "cut"])) == {
        "about": ["B AW1 T"],
        "qqq": ["K Y UW1"],
        "cut": ["K AH1 T"],
    }
    with pytest.raises(InputError, match="different phone sets"):
        english().updated(read("de /'də/", "nl"))


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ("K ER0 D\n", "K ER0 D.\n"),
        ("record R EH1", "record. R EH1"),
        ("EH1 K", "EH1 . K"),
        ("record R EH1", "ｒｅｃｏｒｄ Ｒ ＥＨ１"),
        (PLAIN, f"```text\n{PLAIN}```\n"),
    ],
)
def test_full_stops_wide_letters_and_fences_change_nothing(read, clean, typed):
    assert spelled(read(PLAIN.replace(clean, typed))) == RECORD


def test_an_abbreviation_keeps_its_full_stop(read):
    words = ["b.", "p.m.", "no.", "mass."]
    assert list(read("".join(f"{word} B IY1\n" for word in words)).entries) == words
