"""Files that commit ecdf543 wrote still give the results that it gave with them."""

import gzip
import json

import pytest

from asr.acoustic import load_model, save_model
from asr.acoustic.vocabulary import make_vocabulary
from lexicon import english
from tests.released.runs import RUNS, STORED, run, write_speech

RESULTS = json.loads(gzip.decompress((STORED / "results.json.gz").read_bytes()))

# `lexicon` makes a new condition, which now stresses these weak forms. All but one join a strong form.
WEAK_FORMS = ("did\tD IH0 D", "in\tIH0 N", "is\tIH0 Z", "with\tW IH0 TH", "with\tW IH0 DH")
RESULTS["english-lexicon"]["result.txt"] = [
    line.replace("good\tG IH0 D", "good\tG IH1 D")
    for line in RESULTS["english-lexicon"]["result.txt"]
    if line not in WEAK_FORMS
]

# Another CPU rounds differently, which can move a boundary by one frame of 10 ms.
TIMES, SECONDS = ("start", "end", "duration", "untranscribed"), 0.0101
# Probabilities may differ by the first; hertz and decibels by the second, as a share.
ABSOLUTE, RELATIVE = 0.01, 0.01
# How a result is put into words and written syllables does not come from a stored file.
WORDING = ("feedback", "spelling")
# The shipped detector is no stored file, and each release trains its own. The verdicts must still agree.
BY_SHIPPED_DETECTOR = {
    "best-assess": (
        "detected",
        "score",
        "probabilities",
        "prominence",
        "error_probability",
        "mismatch_probability",
    )
}


def differences(found, stored, where="", key="", ignored=()):
    """Where `found` departs from `stored`. It may have more keys, and a later format version."""
    if isinstance(stored, dict) and isinstance(found, dict):
        for name in sorted(stored.keys() - {"version", *WORDING, *ignored}):
            yield from differences(found.get(name, "absent"), stored[name], f"{where}/{name}", name, ignored)
    elif isinstance(stored, list) and isinstance(found, list) and len(found) == len(stored):
        for index, pair in enumerate(zip(found, stored, strict=True)):
            yield from differences(*pair, f"{where}/{index}", key, ignored)
    else:
        tolerance = {"abs": SECONDS} if key in TIMES else {"abs": ABSOLUTE, "rel": RELATIVE}
        if found != (pytest.approx(stored, **tolerance) if isinstance(stored, float) else stored):
            yield f"{where}: {found!r:.200} was {stored!r:.200}"


@pytest.fixture(scope="module")
def speech(tmp_path_factory):
    return write_speech(tmp_path_factory.mktemp("released") / "speech")


@pytest.mark.parametrize("name", RUNS)
def test_a_command_gives_its_stored_result(name, speech, tmp_path):
    assert RESULTS[name]
    found = run(name, speech, tmp_path / "out")
    assert list(differences(found, RESULTS[name], ignored=BY_SHIPPED_DETECTOR.get(name, ()))) == []


def test_a_stress1_model_keeps_its_weak_forms_also_when_saved_again(tmp_path):
    save_model(load_model(STORED / "best.model"), tmp_path / "again.model")
    for path in (STORED / "best.model", tmp_path / "again.model"):
        labels = make_vocabulary(load_model(path), english().subset(["in"])).labels
        assert labels[1:] == (("in", ("IH0", "N")), ("in", ("IH1", "N")))


@pytest.mark.parametrize("change", [{"word": "b"}, {"end": 9.02}, {"confidence": 0.52}, {"flags": ["x"]}])
def test_the_comparison_sees_a_small_change(change):
    word = {"word": "a", "end": 9.0, "confidence": 0.5, "flags": []}
    assert len(list(differences([word | change], [word]))) == 1
