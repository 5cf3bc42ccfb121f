import csv
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile

from asr.alignment.records import Alignment, Phone, SpokenWord, Syllable, Word
from asr.cli.main import main
from asr.corpus import Utterance
from asr.export import folder
from asr.export.recordings import AlignedUtterance, Recording
from asr.export.rows import PHONE_COLUMNS, SYLLABLE_COLUMNS, format_rows, phone_rows, syllable_rows
from asr.export.vowel_space import plot_vowel_space
from lexicon import english, tokenise

MANIFEST = "audio,text,speaker,age,stress,note\n"


def table(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def align(synthetic, tmp_path, monkeypatch, capsys):
    """Aligns four recordings by Ann, who is adapted in two groups, and one by Bob, whose voice is lower."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("asr.alignment.corpus.GROUP_UTTERANCES", 2)
    for number, spoken in enumerate(synthetic[:4]):
        spoken.save(Path(f"in/a{number}.wav"), "")
    soundfile.write("in/b.wav", synthetic[4].samples, 13600)
    rows = [f"a{n}.wav,{one.text},ann,31,-2.5,=1+1\n" for n, one in enumerate(synthetic[:4])]
    Path("in/metadata.csv").write_text(
        MANIFEST + "".join(rows) + f'b.wav,{synthetic[4].text},bob,,0,"a, b"\n'
    )

    def run(options, status=0):
        assert main(["align", "-j", "1", *options.split()]) == status
        return capsys.readouterr().err

    return run


def test_the_table_is_the_csv_files_with_z_scores_and_the_manifests_columns(align):
    align("in -o out --table t.csv --phone-table p.csv --format csv --format json")
    rows, single = table("t.csv"), [row for path in sorted(Path("out").glob("*.csv")) for row in table(path)]
    assert [{name: row[name] for name in single[0]} for row in rows] == single
    assert {(row["speaker"], row["age"], row["manifest_stress"], row["note"]) for row in rows} == {
        ("ann", "31", "-2.5", "'=1+1"),
        ("bob", "", "0", "a, b"),
    }
    ann = [row for row in rows if row["speaker"] == "ann" and row["heard"] == "TRUE"]
    assert len({row["ceiling"] for row in ann}) == 1
    middle, late, z, late_z = np.array(
        [[row[n] for row in ann] for n in ("f2", "f2_80", "f2_lobanov", "f2_80_lobanov")], float
    )
    assert z == pytest.approx((middle - middle.mean()) / middle.std(ddof=1), abs=0.001)
    assert late_z == pytest.approx((late - middle.mean()) / middle.std(ddof=1), abs=0.001)
    is_front = np.isin([row["vowel_quality"] for row in ann], ["IY", "EY", "IH"])
    assert np.median(middle[is_front]) > np.median(middle[~is_front]) + 300

    phones = [
        phone for word in json.loads(Path("out/b.json").read_text())["words"] for phone in word["phones"]
    ]
    bob = [row for row in table("p.csv") if row["speaker"] == "bob"]
    assert [(row["phone"], float(row["end"])) for row in bob] == [
        (one["phone"], one["end"]) for one in phones
    ]
    assert bob[0]["note"] == "a, b"


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_r_reads_numbers_as_numbers(align):
    align("in -o out --table t.csv")
    columns = 'c("f1", "f3_80_lobanov", "heard", "age", "vowel")'
    script = f'd <- read.csv("t.csv"); cat(nrow(d), sapply(d[{columns}], class))'
    printed = subprocess.run(["Rscript", "-e", script], capture_output=True, text=True, check=True).stdout
    assert printed == f"{len(table('t.csv'))} integer numeric logical integer character"


def test_a_resumed_run_gives_the_table_of_a_fresh_one(align, monkeypatch, synthetic):
    align("in -o fresh --table fresh.csv")
    whole = folder.format_textgrid

    def until(recording, *rest):
        if len(list(Path("out").glob("*.TextGrid"))) == 3:
            raise KeyboardInterrupt
        return whole(recording, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(folder, "format_textgrid", until)
        align("in -o out --table t.csv", status=130)
    assert not Path("t.csv").exists()
    for summary in ("2 aligned, 3 already", "0 aligned, 5 already"):
        assert summary in align("in -o out --table t.csv")
        assert Path("t.csv").read_bytes() == Path("fresh.csv").read_bytes()
        Path("t.csv").unlink()

    soundfile.write("in/a0.wav", synthetic[0].samples, 14000)
    Path("in/b.wav").write_bytes(b"")
    align("in -o out --table t.csv", status=1)
    align("in -o again --table fresh.csv", status=1)
    assert Path("t.csv").read_bytes() == Path("fresh.csv").read_bytes()
    assert {row["speaker"] for row in table("t.csv")} == {"ann"}


def test_the_speakers_of_a_transcript_keep_their_rows_in_a_resumed_run(align, synthetic):
    Path("talk").mkdir()
    for name, (first, second) in {"one": synthetic[:2], "two": synthetic[2:4]}.items():
        soundfile.write(f"talk/{name}.wav", np.concatenate([first.samples, second.samples]), 16000)
        Path(f"talk/{name}.txt").write_text(f"Ann: {first.text}\nBob: {second.text}\n")
    align("talk -o out --table fresh.csv")
    Path("out/two.TextGrid").unlink()
    assert "1 aligned" in align("talk -o out --table t.csv")
    assert Path("t.csv").read_bytes() == Path("fresh.csv").read_bytes()
    assert {(row["recording"], row["speaker"]) for row in table("t.csv") if row["f1"]} == {
        (recording, speaker) for recording in ("one", "two") for speaker in ("Ann", "Bob")
    }


def test_a_plot_lasts_as_long_as_its_recordings(align, synthetic):
    align("in -o out --vowel-plots")
    assert Path("out/vowel-spaces/bob.vowels.png").read_bytes().startswith(b"\x89PNG")
    soundfile.write("in/b.wav", synthetic[4].samples, 14000)
    align("in -o out")
    assert [path.name for path in Path("out/vowel-spaces").iterdir()] == ["ann.vowels.png"]


def test_the_plot_shows_medians_by_stress():
    def rows(stress, function_word, f2s, heard="TRUE"):
        shared = {"heard": heard, "vowel_quality": "IY", "place": "only", "f1": "300"}
        return [shared | {"stress": stress, "function_word": function_word, "f2": str(f2)} for f2 in f2s]

    tokens = (
        rows("P", "FALSE", [2200, 2300, 2900]) + rows("P", "TRUE", [1900]) + rows("N", "FALSE", [1800, 2000])
    )
    unused = rows("S", "FALSE", [900] * 9) + rows("P", "FALSE", [900] * 9, heard="FALSE")
    (axes,) = plot_vowel_space("$ann", tokens + unused).axes
    assert [text.xy for text in axes.texts if text.get_text() == "IY"] == [(2300, 300), (1900, 300)]
    assert axes.xaxis_inverted() and axes.yaxis_inverted()
    assert plot_vowel_space("ann", unused) is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--table in/metadata.csv", "also an input|part of a corpus"),
        ("--table in/a0.wav", "also an input"),
        ("--table out/a0.csv --format csv", "one of the results"),
        ("--table t.csv --phone-table t.csv", "named twice"),
    ],
)
def test_a_table_replaces_nothing_else(align, options, message):
    said = align(f"in -o out {options}", status=2)
    assert any(part in said for part in message.split("|"))


def test_plain_arpabet_changes_only_the_label_of_schwa(align):
    options = "in -o out --format textgrid --format json --phone-table p.csv"
    paths = [Path("out/a0.TextGrid"), Path("out/a0.json"), Path("p.csv")]
    align(options)
    before = [path.read_text() for path in paths]
    assert all("AX" in text for text in before)
    align(options + " --plain-arpabet")
    assert [path.read_text() for path in paths] == [text.replace("AX", "AH0") for text in before]


def test_a_single_recording_gets_its_list_of_flags(align, synthetic):
    Path("in/a0.lab").write_text(synthetic[3].text)
    assert "flagged.log lists" in align("in/a0.wav -o out")
    assert Path("out/flagged.log").read_text().startswith("a0\t0.00\tmismatch")


def word(text, start, *syllables):
    """Each phone lasts 0.1 s, and so does a noise."""
    (token,), time, built = tokenise(text, english()), start, []
    for names in map(str.split, syllables):
        phones = [
            Phone(name, round(time + n / 10, 2), round(time + (n + 1) / 10, 2))
            for n, name in enumerate(names)
        ]
        time = phones[-1].end
        built.append(Syllable("P", tuple(phones), next(one for one in phones if one.phone[0] in "AEIOU")))
    return Word(
        token, (SpokenWord(text, start, time if built else start + 0.1, 1.0, True, False, (), tuple(built)),)
    )


def turn(name, speaker, *words, untranscribed=()):
    alignment = Alignment(words[0].start, words[-1].end, words, 1.0, False, untranscribed)
    return AlignedUtterance(Utterance(name, Path(), speaker, ""), alignment)


def test_neighbours_cross_words_and_turns_but_not_pauses_noises_or_speakers():
    turns = (
        turn("1", "ann", word("the", 0.0, "DH AX"), word("idea", 0.2, "AY0", "D IY1", "AX")),
        turn("2", "bob", word("oh", 0.55, "OW1")),
        turn("3", "ann", word("is", 0.63, "IH1 Z"), word("a", 1.33, "EY1"), word("[noise]", 1.43)),
        turn("4", "ann", word("eye", 3.0, "AY1"), untranscribed=((3.1, 3.5),)),
    )
    recording = Recording("talk", 4.0, turns)
    names = ("vowel", "previous_phone", "next_phone", "place", "before_pause", "pause_after", "function_word")
    assert [tuple(map(row.get, names)) for row in syllable_rows(recording, {"the", "a", "is"})] == [
        ("AX", "DH", "AY0", "only", False, 0.0, True),
        ("AY0", "AX", "D", "first", False, 0.0, False),
        ("IY1", "D", "AX", "middle", False, 0.0, False),
        ("AX", "IY1", "IH1", "last", False, 0.03, False),
        ("OW1", "sil", "sil", "only", True, None, False),
        ("IH1", "AX", "Z", "only", True, 0.5, True),
        ("EY1", "sil", None, "only", False, 0.0, True),
        (None, None, None, None, None, None, False),
        ("AY1", "sil", None, "only", False, 0.0, False),
    ]
    names = ("phone", "is_vowel", "previous_phone", "next_phone", "place", "before_pause")
    assert [tuple(map(row.get, names)) for row in phone_rows(recording) if row["word"] == "is"] == [
        ("IH1", True, "AX", "Z", "first", False),
        ("Z", False, "IH1", "sil", "last", True),
    ]


@pytest.mark.parametrize(
    ("columns", "rows"), [(SYLLABLE_COLUMNS, syllable_rows), (PHONE_COLUMNS, phone_rows)]
)
def test_fillers_are_marked(columns, rows):
    words = word("Uh", 0.0, "AH1"), word("a", 0.2, "AX"), word("ummm", 0.4, "AH1 M"), word("err", 0.7, "ER1")
    text = format_rows(columns, rows(Recording("talk", 1.0, (turn("1", "ann", *words),))))
    assert {row["word"]: row["filler"] for row in csv.DictReader(text.splitlines())} == {
        "Uh": "TRUE",
        "a": "FALSE",
        "ummm": "TRUE",
        "err": "FALSE",
    }
