"""Lists without a header, as LJSpeech and Piper have them and as spreadsheets save them again."""

import csv
import io
import random

import pytest

from asr.corpus import read_corpus
from lexicon.errors import InputError
from lexicon.textfile import MAX_TEXT_BYTES

AUDIO = {"wavs/a.wav": b"", "wavs/b.wav": b""}


def rows(path, **options):
    return [(one.id, one.speaker, one.text) for one in read_corpus(path, **options).utterances]


@pytest.mark.parametrize(
    "content",
    [
        'a,"Yes, I said so"\nb,Room 2\n',
        "a,Yes, I said so\nb,Room 2\n",
        'a, "Yes, I said so"\nb, Room 2\n',
        "sep=;\na;Yes, I said so\nb;Room 2\n;\n",
        'a\t"Yes, I said so"\nb\tRoom 2\n',
        "Yes, I said so|a\nRoom 2|b\n",
        "# Exported today\nWeek 1||\n||\na|Yes, I said so\nb|Room 2\n",
        "a|Yes, I said so|Yes, I said so|ok\nb|Room two|Room 2|ok\n",
        "a||Yes, I said so\nb||Room 2\n",
    ],
)
def test_a_list_in_any_ordinary_form(lay_out, content):
    root = lay_out(AUDIO | {"metadata.csv": content})
    expected = [("a", "corpus", "Yes, I said so"), ("b", "corpus", "Room 2")]
    assert rows(root) == rows(root / "metadata.csv") == expected
    assert not read_corpus(root).failures


@pytest.mark.parametrize("seed", range(20))
def test_any_list_is_read_as_a_spreadsheet_wrote_it(lay_out, seed):
    chance, file = random.Random(seed), io.StringIO()
    words = ["yes,", "no;", "café", "it's", "9", "well", 'say "hi"']
    expected = [(name, chance.choice(["ann", "bob"]), " ".join(chance.sample(words, 3))) for name in "ab"]
    csv.writer(file, delimiter=chance.choice(",;\t")).writerows(expected)
    assert rows(lay_out(AUDIO | {"metadata.csv": file.getvalue()})) == expected


def test_other_data_under_that_name_is_no_list_of_transcripts(lay_out):
    assert rows(lay_out({"a.wav": b"", "a.lab": "yes", "metadata.csv": "a,31"})) == [("a", "a", "yes")]
    root = lay_out({"a.wav": b"", "metadata.csv": "name,age\na,31"}, "other")
    assert (rows(root, need_text=False), read_corpus(root, need_text=False).failures) == (
        [("a", "a", None)],
        (),
    )


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("metadata.csv", "a|Yes please|ann\nb|Yes please|bob", "metadata.csv:1: the third column .* header"),
        ("metadata.csv", "a,yes\nb,no,thanks", "metadata.csv:2: .* in quotes"),
        ("metadata.csv", 'a,yes\nb,"no', "metadata.csv:2: .* check its quotes"),
        ("list.csv", "a,yes\nb,no", "if list.csv lists the transcripts, name that file"),
        ("list.csv", "audio,prompt\na,yes", "list.csv: no transcript found; add a text column"),
        ("list.json", '// Notes\n[{"audio": "a", "text": "yes"}]', "list.json:1: not JSON"),
        ("list.json", '[{"audio": "a", "text": "yes"},]', "list.json:1: not JSON .*trailing comma"),
    ],
)
def test_a_list_that_is_not_read_is_named_with_the_cause(lay_out, name, content, reason):
    with pytest.raises(InputError, match=reason):
        read_corpus(lay_out(AUDIO | {name: content}))


def test_a_list_past_the_limit_is_refused(lay_out):
    path = lay_out({"metadata.csv": ""}) / "metadata.csv"
    with path.open("wb") as file:
        file.truncate(MAX_TEXT_BYTES + 1)
    with pytest.raises(InputError, match="limit of 256 MB"):
        read_corpus(path)
