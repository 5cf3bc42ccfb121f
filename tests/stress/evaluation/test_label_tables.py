import random

import pytest

from asr.stress.evaluation.labels import parse_labels, parse_markings, read_rows
from lexicon import InputError
from lexicon.textfile import MAX_TEXT_BYTES


def rows(tmp_path, text):
    (tmp_path / "table.csv").write_text(text, "utf-16")
    return read_rows(tmp_path / "table.csv")


def test_groups_and_listeners_that_differ_in_case_are_one(tmp_path):
    table = "listener,group,reference,pattern\nL1,ENGLISH,PN,PN\nl1,English,PN,NP\nL2,English ,PN,PN\n"
    table += "L2,Ｅnglish.,PN,PN\n```"
    markings = parse_markings(rows(tmp_path, table))
    assert [(one.listener, one.group) for one in markings] == [
        (name, "English") for name in ("L1", "L1", "L2", "L2")
    ]


def test_labels_are_read_as_manifests_are(tmp_path):
    table = (
        "sep=;\nWeek 3\n\nNotes;Label;Speaker ID;Word index;Utterance ID\nloud;Fail;Ann;2;a\n;pass;ANN;0;b\n"
    )
    found = [
        (one.utterance, one.index, one.wrong, one.speaker) for one in parse_labels(rows(tmp_path, table))
    ]
    assert found == [("a", 2, True, "Ann"), ("b", 0, False, "Ann")]


@pytest.mark.parametrize("seed", range(10))
def test_any_table_of_labels_is_read_however_its_cells_are_typed(tmp_path, seed):
    chance = random.Random(seed)
    ways = [
        str,
        str.upper,
        "{}.".format,
        " {} ".format,
        lambda text: "".join(chr(ord(c) + 0xFEE0) for c in text),
    ]
    meant = [(number, chance.choice(["pass", "fail"]), chance.choice(["PN", "SNP"])) for number in range(8)]
    table = [["utterance", "index", "label", "pattern"]]
    table += [["a", *(chance.choice(ways)(str(cell)) for cell in row)] for row in meant]
    order, delimiter = chance.sample(range(4), 4), chance.choice(",;\t|")
    labels = parse_labels(rows(tmp_path, "\n".join(delimiter.join(row[at] for at in order) for row in table)))
    assert [(one.index, "fail" if one.wrong else "pass", one.pattern) for one in labels] == meant


def test_a_table_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "table.csv").open("wb") as file:
        file.truncate(MAX_TEXT_BYTES + 1)
    with pytest.raises(InputError, match="limit of 256 MB"):
        read_rows(tmp_path / "table.csv")
