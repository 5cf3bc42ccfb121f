import random
from dataclasses import astuple

import numpy as np
import pytest
import soundfile

from asr.corpus import Utterance, beside, fingerprint, read_audio, read_corpus
from asr.corpus.channels import with_own_channels
from asr.corpus.interviews import elan, subtitles, turns
from asr.corpus.membership import is_corpus_file
from lexicon import InputError
from tests import interviews
from tests.interviews import EXACT, FORMATS

TALK = [("Ann", 0.0, 1.0, "Hello there."), ("Bob", 1.0, 2.0, "Hi."), ("Ann", 2.0, 3.0, "Bye.")]


@pytest.fixture
def read(tmp_path):
    """The (speaker, start, end, text) of each turn of a transcript, or its text if it has no turns."""

    def turns_of(suffix, text):
        for old in tmp_path.iterdir():
            old.unlink()
        (tmp_path / "talk.wav").touch()
        (tmp_path / f"talk{suffix}").write_text(text, encoding="utf-8")
        first, *_ = found = read_corpus(tmp_path).utterances
        if first.recording:
            return [(one.speaker, one.start, one.end, one.text) for one in found]
        assert not first.turns or first.text == " ".join(turn.text for turn in first.turns)
        return list(map(astuple, first.turns)) or first.text

    return turns_of


@pytest.mark.parametrize("name", FORMATS)
def test_what_is_written_is_read_back(read, name):
    chance, (suffix, write) = random.Random(name), FORMATS[name]
    words = [
        "yes",
        "No,",
        "it's",
        '"so" then',
        "Łódź",
        "a & b",
        "at 9:05",
        "1996",
        "st-",
        "well;",
        "go:ing",
        "{LG}",
    ]
    for _ in range(25):
        names = chance.sample(["Ann", "Dr. O'Neil", "Jan de Vries", "SPEAKER_00", "B", "Zoë"], 2)
        times = sorted(chance.sample(range(10**7), 2 * chance.randint(3, 8)))
        talk = [
            (
                chance.choice(names),
                start / 1000,
                end / 1000,
                " ".join(chance.choices(words, k=chance.randint(1, 6))),
            )
            for start, end in zip(times[::2], times[1::2], strict=True)
        ]
        expected = {
            "stamped": [(who, int(start), None, text) for who, start, _, text in talk],
            "labelled": [(who, None, None, text) for who, _, _, text in talk],
        }
        assert read(suffix, write(talk)) == expected.get(name, talk)


@pytest.mark.parametrize(
    "text",
    [
        "Ann (00:05): one two\nBob (01:10): three",
        "Ann [0:05]: one two\n\nBob [1:10]:\nthree",
        "Ann: [00:00:05] one two\nBob: (1:10) three",
        "00:05 Ann: one two\n01:10 Bob: three",
        "Ann  0:05\none\ntwo\n\nBob  1:10\nthree",
        "00:00:05\nAnn: one [00:00:30] two #00:01:09-3#\n00:01:10\nBob: three",
        "An interview\nDate: 3 May\n\n[00:05] Ann: one (0:40) two\n[01:10] [Bob]: three",
    ],
)
def test_labels_and_stamps_are_never_words(read, text):
    found = [(who, start, end, " ".join(said.split())) for who, start, end, said in read(".txt", text)]
    assert found == [("Ann", 5, None, "one two"), ("Bob", 70, None, "three")]


def test_other_typed_transcripts(read):
    assert read(".txt", "ANN: one\ntwo\nbob: x\nAnn: three\nBOB:four") == [
        ("ANN", None, None, "one two"),
        ("bob", None, None, "x"),
        ("ANN", None, None, "three"),
        ("bob", None, None, "four"),
    ]
    assert read(".txt", "0:00\none\n0:04 two") == [(None, 0, None, "one"), (None, 4, None, "two")]
    assert read(".txt", "[00:01.000 --> 00:02.000]  one\n[00:02.000 --> 00:03.500]  two")[1] == (
        None,
        2,
        3.5,
        "two",
    )
    assert read(".lab", "one [00:05:00] two") == "one two"
    assert read(".txt", "Interviewer: why") == [("Interviewer", None, None, "why")]


@pytest.mark.parametrize(
    "text",
    [
        "Warning: do not enter",
        "9:05",
        "9:05 is early.\n10:30 is late.",
        "Lunch 12:30",
        "We met at 10:30\nand left (11:15) at once",
        "He said: go.\nHe said: stay.",
        "Chapter One: The Start\nIt was dark.\nNote: it rained.",
        "one, 2, 3, four",
        "CHAPTER ONE: THE START",
        "words " * 70 + "\nmore\n" * 10 + "Note: one\nNote: two",
    ],
)
def test_prose_with_colons_stays_words(read, text):
    assert read(".txt", text) == " ".join(text.split())


def test_subtitle_markup(read):
    vtt = (
        "WEBVTT - a title\n\nSTYLE\n::cue { color: red }\n\nintro\n00:01.000 --> 00:02.000 align:left\n"
        "<v.loud Ann Lee><i>one</i> &amp;\ntwo</v> <v Bob>three\n\nNOTE not\nspoken\n\n"
        "2\n00:02.000 --> 00:03.000\n<c.red>1996</c>\n\n00:03.000 --> 00:04.000\n♪\n"
    )
    assert read(".vtt", vtt) == [
        ("Ann Lee", 1, 2, "one & two"),
        ("Bob", 1, 2, "three"),
        ("Bob", 2, 3, "1996"),
    ]
    srt = (
        "1\n00:00:01,000 --> 00:00:02,000\n{\\an8}<font color=red>Note: one</font> <laugh>\n2\n"
        "00:00:02,000 --> 00:00:03,000\n42\n\n3\n00:00:03,000 --> 00:00:04,000\n\n4\n"
        "00:00:04,000 --> 00:00:05,000\n7\n"
    )
    expected = [(None, 1, 2, "Note: one <laugh>"), (None, 2, 3, "42"), (None, 4, 5, "7")]
    assert read(".srt", srt) == read(".txt", srt) == read(".srt", srt.replace("\n", "\n\n")) == expected
    rolling = (
        "WEBVTT\n\n00:01.000 --> 00:02.000\n \none<00:01.500><c> two</c>\n\n"
        "00:02.000 --> 00:02.010\none two\n \n\n"
        "00:02.010 --> 00:03.000\none two\nthree\n"
    )
    assert [turn[3] for turn in read(".vtt", rolling)] == ["one two", "three"]


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        (".txt", "Ann\t\t00:00:00.500\t0.5\t00:00:01.000\t1.0\t00:00:00.500\t0.5\tone\n"),
        (".txt", "id\tname\tonset\toffset\ttext\n7\tAnn\t0,5\t1\tone\nstyle\tstyle\t0\t9\tR\n"),
        (".csv", 'My study\n\nSpeaker;Text;Start time;End time\nAnn;"one";0,5;1\n;;;\n'),
        (".tsv", "Tier\tBegin Time - msec\tEnd Time - msec\tAnnotation\nAnn\t500\t1000\tone\n"),
        (
            ".json",
            '{"transcription": [{"offsets": {"from": 500, "to": 1000}, "text": "one", "speaker": "Ann"}]}',
        ),
        (".json", '{"chunks": [{"timestamp": [0.5, 1], "text": " one", "speaker": "Ann"}]}'),
    ],
)
def test_other_tables_and_json(read, suffix, text):
    assert read(suffix, text) == [("Ann", 0.5, 1, "one")]


@pytest.mark.parametrize("delimiter", "\t;,")
def test_a_table_without_a_header_as_a_spreadsheet_saves_it(read, delimiter):
    text = interviews.fave(TALK).replace("2.000", "2.00E+00").replace("Bye.", "Bye\tnow")
    assert read(".txt", text.replace("\t", delimiter)) == [*TALK[:2], ("Ann", 2, 3, "Bye now")]


@pytest.mark.parametrize("name", ["fave", "vtt", "whisper", "labelled"])
def test_a_name_typed_in_another_way_is_the_same_speaker(read, name):
    suffix, write = FORMATS[name]
    found = read(suffix, write([*TALK, ("BOB", 3, 4, "so"), ("Ann.", 4, 5, "no")]))
    assert [turn[0] for turn in found] == ["Ann", "Bob", "Ann", "Bob", "Ann"]


def test_whispers_table_is_in_milliseconds(read):
    assert read(".tsv", "start\tend\ttext\n0\t500\tone\n500\t900\ttwo\n")[1] == (None, 0.5, 0.9, "two")
    assert read(".json", '{"text": "only this"}') == "only this"


def test_a_corpus_has_its_own_marks(read):
    said = ["[I know] /RD-NAME-2/ <laugh> (breathy) /unintelligible/", "(pause 0.52)"]
    assert read(".txt", interviews.coraal([("A", 0, 1, text) for text in said])) == [
        ("A", 0, 1, "(I know) <RD-NAME-2> <laugh> (unintelligible)")
    ]
    assert (
        read(".txt", interviews.fave([("A", 0, 1, "((I know)) (( )) st- +strong")]))[0][3]
        == "(I know) ( ) st-"
    )
    overlap = [("A", 0, 2, "so [I went]"), ("B", 1, 3, "[yes]"), ("A", 4, 5, "[car passes]")]
    assert [turn[3] for turn in read(".eaf", interviews.elan(overlap))] == [
        "so (I went)",
        "(yes)",
        "[car passes]",
    ]


def _child(name, parent, label):
    return (
        f'<TIER LINGUISTIC_TYPE_REF="x" TIER_ID="{name}" PARENT_REF="{parent}"><ANNOTATION><REF_ANNOTATION '
        f'ANNOTATION_ID="{name}" ANNOTATION_REF="a1"><ANNOTATION_VALUE>{label}</ANNOTATION_VALUE>'
        "</REF_ANNOTATION></ANNOTATION></TIER>"
    )


def test_elan_tiers_that_are_not_speech(read):
    text = interviews.elan([("ref@Ann", 0, 1, "001"), ("comments", 0, 1, "loud"), ("B1", 1, 2, "two")])
    children = _child("ft@Ann", "ref@Ann", "een") + _child("tx@Ann", "ref@Ann", "one")
    text = text.replace("<LINGUISTIC_TYPE ", children + "<LINGUISTIC_TYPE ")
    text = text.replace('TIER_ID="B1"', 'TIER_ID="B1" PARTICIPANT="Bob"')
    assert read(".eaf", text) == [("Ann", 0, 1, "one"), ("Bob", 1, 2, "two")]
    assert read(".eaf", text.replace("MIME_TYPE", 'TIME_ORIGIN="500" MIME_TYPE'))[0] == (
        "Ann",
        0.5,
        1.5,
        "one",
    )


@pytest.mark.parametrize("name", ['phones" PARTICIPANT="Ann', "Ann_phones", "phones@Ann", "Ann - phones"])
def test_an_aligners_elan_tiers_are_no_speakers(read, name):
    text = interviews.elan([("Ann", 0, 1, "one"), ("NAME", 0, 1, "W")]).replace('NAME">', name + '">')
    assert read(".eaf", text) == [("Ann", 0, 1, "one")]


@pytest.mark.parametrize("entity", ['"secret"', 'SYSTEM "other.txt"'])
def test_xml_entities_are_never_expanded(read, entity):
    text = interviews.elan(TALK).replace("Hi.", "&x;")
    with pytest.raises(InputError, match="DOCTYPE"):
        read(".eaf", text.replace("<ANNOTATION_DOC", f"<!DOCTYPE a [<!ENTITY x {entity}>]><ANNOTATION_DOC"))
    with pytest.raises(InputError, match="undefined entity"):
        read(".eaf", text)


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        (".eaf", interviews.elan(TALK)[:-200], r"talk.eaf:\d+: truncated"),
        (".eaf", "<ANNOTATION_DOCUMENT>" + "<a>" * 99, "not an ELAN file"),
        (".srt", "1\n00:00:01 --> soon\none", "talk.srt:2: cannot read these times"),
        (".srt", "one", "save it as SRT"),
        (".txt", interviews.fave(TALK) + "A\tAnn\tsoon\t4\tx", "talk.txt:4: 'soon' is not a time"),
        (".txt", "A\tAnn\tn/a\t4\tx\n" + interviews.fave(TALK), "talk.txt:1: 'n/a' is not a time"),
        (".txt", "A\tAnn\t3\t4\t\n", "transcript is empty"),
        (".json", interviews.whisper(TALK)[:-9], "not valid JSON"),
        (".json", '{"segments": [{"text": "a", "start": NaN}]}', "segment 1 has a time"),
        (".json", '{"microphone": "left"}', "no transcript found"),
        (".docx", "", r"talk.docx: not read as a transcript; save it as plain text \(.txt\)"),
        (".csv", "who,what\nAnn,one", "talk.csv: not read as a transcript; .* speaker, start, end and text"),
    ],
)
def test_the_cause_is_named(read, suffix, text, message):
    with pytest.raises(InputError, match=message):
        read(suffix, text)


@pytest.mark.parametrize("name", FORMATS)
def test_limits(read, monkeypatch, name):
    suffix, write = FORMATS[name]
    for module in (turns, subtitles):
        monkeypatch.setattr(module, "MAX_TURNS", 2)
    with pytest.raises(InputError, match=r"over 2 (turns|cues)"):
        read(suffix, write(TALK))
    for module, limit in ((beside, "TRANSCRIPT"), (beside, "INTERVIEW"), (elan, "INTERVIEW")):
        monkeypatch.setattr(module, f"MAX_{limit}_BYTES", 20)
    with pytest.raises(InputError, match="larger than the limit"):
        read(suffix, write(TALK))


def test_the_choice_among_files_and_the_scope_of_labels(lay_out):
    numbered = interviews.vtt([("Speaker 1", 0, 1, "one"), ("Ann", 1, 2, "two")])
    files = {"a.wav": None, "a.vtt": numbered, "a.json": interviews.whisper(TALK), "a.docx": ""}
    root = lay_out(files | {"b.wav": None, "b.eaf": EXACT["elan"][1](TALK), "b.srt": "", "c.json": "{}"})
    corpus = read_corpus(root)
    assert [one.id for one in corpus.utterances] == ["a", "b-0001", "b-0002", "b-0003"]
    assert [turn.speaker for turn in corpus.utterances[0].turns] == ["a/Speaker 1", "Ann"]
    assert not corpus.failures and not corpus.unpaired
    taken = [
        name
        for name in ("a.json", "a.srt", "b.json")
        if is_corpus_file(root / name, [], "utf-8", is_listing=False)
    ]
    assert taken == ["a.json", "a.srt"]
    (root / "a.vtt").write_text(numbered.replace("Ann", "Bob"))
    assert fingerprint(read_corpus(root)) != fingerprint(corpus)


@pytest.mark.parametrize(
    ("gains", "channels"),
    [
        ([[1, 0], [0, 1]], [0, 1]),
        ([[0.2, 0.1], [1, 0.02]], [1, 0]),
        ([[1, 1], [0.1, 0.1]], [None, None]),
        ([[1, 0], [0.1, 0]], [None, None]),
    ],
    ids=["apart", "leaking, with a quiet channel", "the same twice", "one silent"],
)
def test_speakers_get_their_own_channels(tmp_path, voice, gains, channels):
    path, sound = tmp_path / "talk.wav", voice()
    soundfile.write(path, np.concatenate([np.outer(sound, own) for own in gains]), 16000, "FLOAT")
    found = with_own_channels(
        [Utterance("1", path, "Ann", "a", 0, 2, "t"), Utterance("2", path, "Bob", "b", 2, 4, "t")]
    )
    assert [one.channel for one in found] == channels
    assert np.allclose(read_audio(path, 16000, 0, 2, channel=0), gains[0][0] * sound)


def test_a_table_copied_from_markdown_and_typed_on_an_east_asian_keyboard(read):
    table = "```\nｓｐｅａｋｅｒ,start,end,text\nAnn,０．５,1,one\nＡｎｎ,1,2,two\n```\n"
    assert read(".csv", table) == [("Ann", 0.5, 1.0, "one"), ("Ann", 1.0, 2.0, "two")]


def test_a_table_without_a_text_column_is_not_read_as_prose(read):
    with pytest.raises(InputError, match=r"talk\.txt:1: a table of times without a text column"):
        read(".txt", interviews.coraal(TALK).replace("Content", "Said"))
