import shutil

import pytest

from asr.bundled import DATA
from asr.corpus import read_corpus, read_transcripts
from asr.study import load_recipe, run_study
from lexicon import english, format_lexicon, read_lexicon, stress_pattern

RECIPE = """
train = "train"
test = "test"
lexicon = "lexicon.txt"
conditions = ["stress0", "stress1"]
mixtures = [1, 2]
protocol = "closed"
lm_weight = 2  # low, so that the acoustic models decide and the cells differ
[training]
min_variant_tokens = 5
"""


def copy_speakers(part, speakers, folder):
    folder.mkdir()
    for name in ("wav.scp", "segments", "text", "utt2spk"):
        lines = (DATA / "demo" / part / name).read_text().splitlines(keepends=True)
        (folder / name).write_text("".join(line for line in lines if line.startswith(speakers)))
    for speaker in speakers:
        shutil.copy(DATA / "demo" / part / f"{speaker}.opus", folder)
    return " ".join(read_transcripts(folder / "text").values()).split()


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """A folder with a few of the demo's speakers, their words' dictionary, and `recipe.toml` for them."""
    folder = tmp_path_factory.mktemp("tiny")
    words = copy_speakers("train", ("m1", "m2", "m3"), folder / "train")
    words += copy_speakers("test", ("m4",), folder / "test")
    words += copy_speakers("test", ("m6",), folder / "development")
    (folder / "lexicon.txt").write_text(format_lexicon(english().subset(words)))
    (folder / "recipe.toml").write_text(RECIPE)
    return folder


@pytest.fixture(scope="session")
def finished(tiny):
    """The output folder of the tiny recipe. Copy it before changing it."""
    run_study(load_recipe(tiny / "recipe.toml"), tiny / "out")
    return tiny / "out"


@pytest.fixture(scope="session")
def moved(tiny):
    """A dictionary in which each test word of two syllables also has the other's stress, and true labels."""
    lexicon = read_lexicon(tiny / "lexicon.txt", english().language)
    lines, rows = set(), []
    for utterance in read_corpus(tiny / "test").utterances:
        for index, word in enumerate(utterance.text.split()):
            phones, *others = lexicon.entries[word]
            pattern = stress_pattern(phones, lexicon.language)
            if not others and pattern in ("PN", "NP"):
                wrong = [{"1": "AH0", "0": "AA1", "X": "AA1"}.get(phone[-1], phone) for phone in phones]
                lines.add(f"{word} {' '.join(wrong)}\n")
                rows.append(f"{utterance.id},{index},{word},{pattern}\n")
    (tiny / "moved.txt").write_text((tiny / "lexicon.txt").read_text() + "".join(sorted(lines)))
    (tiny / "labels.csv").write_text("utterance,index,word,pattern\n" + "".join(rows))
    return tiny / "moved.txt", tiny / "labels.csv", len(rows)
