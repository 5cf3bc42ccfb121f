import csv
import random

import pytest

from asr.cli.main import main
from asr.corpus import read_corpus, read_references
from asr.corpus.membership import is_corpus_file
from lexicon.errors import InputError
from lexicon.textfile import MAX_TEXT_BYTES

SPHINX = {
    "etc/db.fileids": "test/fcaw/an406-fcaw-b\ntest/mmxg/an1-mmxg-b\n",
    "etc/db.transcription": "<s> THE(2) ++COUGH++ END <sil> </s> (an406-fcaw-b)\nYES (AN1-MMXG-B)\n",
}
SPHINX_AUDIO = {"wav/test/fcaw/an406-fcaw-b.sph": None, "wav/test/mmxg/an1-mmxg-b.wav": None}
SPHINX_ROWS = [("an1-mmxg-b", "mmxg", "YES"), ("an406-fcaw-b", "fcaw", "THE [COUGH] END")]


def rows(path):
    return [(one.id, one.speaker, one.text) for one in read_corpus(path).utterances]


@pytest.mark.parametrize("named", ["", "etc", "etc/db.fileids", "etc/db.transcription"])
def test_sphinx(lay_out, named):
    assert rows(lay_out(SPHINX | SPHINX_AUDIO) / named) == SPHINX_ROWS


def test_sphinx_references_need_no_audio(lay_out):
    texts, speakers = read_references(lay_out(SPHINX) / "etc/db.transcription")
    assert [(name, speakers[name], text) for name, text in texts.items()] == SPHINX_ROWS


def test_no_output_replaces_the_other_sphinx_list(lay_out):
    root = lay_out(SPHINX | {"hyp": "an1-mmxg-b yes"})
    fileids, transcription = (str(root / name) for name in SPHINX)
    assert main(["wer", transcription, str(root / "hyp"), "--details", fileids]) == 2
    assert (root / "etc/db.fileids").read_text() == SPHINX["etc/db.fileids"]


@pytest.mark.parametrize("seed", range(10))
def test_sphinx_lines_pair_by_id_in_any_order_and_by_place_without_ids(lay_out, seed):
    chance = random.Random(seed)
    paths = list({f"s{chance.randrange(3)}/u{chance.randrange(6)}": None for _ in range(5)})
    lines = [f"<s> {path} </s>" + f" ({path})" * (seed % 2) for path in paths]
    if seed % 2:
        chance.shuffle(lines)
    root = lay_out({"a.fileids": "\n".join(paths), "a.transcription": "\n".join(lines)})
    texts, speakers = read_references(root / "a.fileids")
    assert sorted(texts.values()) == sorted(paths)
    assert all(text.endswith(name) and text.startswith(speakers[name]) for name, text in texts.items())


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"etc/db.transcription": "YES (an1-mmxg-b)"}, "has 1 lines and db.fileids has 2"),
        ({"etc/db.transcription": "NO (other)\nYES (an1-mmxg-b)"}, "db.transcription:1: the id 'other'"),
        ({"etc/b.fileids": "", "etc/b.transcription": ""}, "several Sphinx lists"),
    ],
)
def test_sphinx_lists_that_disagree_are_refused(lay_out, change, reason):
    with pytest.raises(InputError, match=reason):
        read_corpus(lay_out(SPHINX | SPHINX_AUDIO | change))


def test_a_sphinx_list_past_the_limit_is_refused(lay_out):
    root = lay_out(SPHINX)
    with (root / "etc/db.fileids").open("wb") as file:
        file.truncate(MAX_TEXT_BYTES + 1)
    with pytest.raises(InputError, match="limit of 256 MB"):
        read_corpus(root)


@pytest.mark.parametrize("name", ["ss-corpus-en.tsv", "validated.tsv"])
def test_common_voice_with_its_clips_in_audios(lay_out, name):
    header = "client_id\taudio_id\taudio_file\tduration_ms\tprompt_id\tprompt\ttranscription\tvotes\n"
    files = {
        "audios/s-1.mp3": None,
        name: header + "9f\t1\ts-1.mp3\t1980\t7\tWhy?\tBecause.\t1\n",
        "ss-reported-audios-en.tsv": "client_id\taudio_id\taudio_file\treason\n",
    }
    assert rows(lay_out(files)) == [("audios/s-1", "9f", "Because.")]


def test_a_manifests_speakers_may_differ_in_case(lay_out):
    table = "audio,text,speaker\na,x,ANN  LEE\nb,x,Ann Lee\nc,x,Ann Lee\n"
    root = lay_out({"a.wav": None, "b.wav": None, "c.wav": None, "m.csv": table})
    assert {speaker for _, speaker, _ in rows(root)} == {"Ann Lee"}


def test_lists_are_found_under_names_in_any_letter_case(lay_out):
    shouted = {
        "etc/db.FILEIDS": SPHINX["etc/db.fileids"],
        "etc/DB.Transcription": SPHINX["etc/db.transcription"],
    }
    assert rows(lay_out(shouted | SPHINX_AUDIO)) == SPHINX_ROWS
    lists = {"wav.SCP": "r a.wav", "Text": "u yes", "UTT2SPK": "u ann", "Segments": "u r 0 1"}
    root = lay_out({f"data/{name}": text for name, text in lists.items()} | {"a.wav": None}, "kaldi")
    for named in ("", "data", "data/wav.SCP"):
        assert rows(root / named) == [("u", "ann", "yes")]
    assert (
        read_references(root / "data") == read_references(root / "data/Text") == ({"u": "yes"}, {"u": "ann"})
    )
    assert is_corpus_file(root / "data/UTT2SPK", [], "utf-8", is_listing=False)


@pytest.mark.parametrize("seed", range(10))
def test_any_table_of_references_is_read_as_it_was_written(tmp_path, seed):
    chance = random.Random(seed)
    words = ["yes,", "no;", "café", "it's", "9", "(laughs)"]
    table = [{"ID": f"u{n}", "Ref": " ".join(chance.sample(words, 3)), "spk": f"s{n % 2}"} for n in range(4)]
    with (path := tmp_path / "ref.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, chance.sample([*table[0], "note"], 4), delimiter=chance.choice(",;\t|"))
        writer.writeheader()
        writer.writerows(table)
    assert read_references(path) == tuple({row["ID"]: row[key] for row in table} for key in ("Ref", "spk"))
