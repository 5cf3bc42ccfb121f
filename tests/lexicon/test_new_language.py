"""From recordings and a dictionary to alignments."""

import json
import shutil
from pathlib import Path

import pytest

from asr import Aligner, Assessor, read_corpus
from asr.acoustic import load_model
from asr.bundled import DATA
from asr.cli.main import main
from asr.corpus import Corpus
from asr.training import train
from lexicon import InputError, Lexicon, english, split_stress, spoken_words
from lexicon.errors import InputWarning


@pytest.fixture(scope="module")
def utterances():
    return read_corpus(DATA / "demo" / "train").utterances[:12]


def test_a_dictionary_without_stress_or_a_language_file_trains_and_aligns(utterances, tmp_path, capsys):
    speech, dictionary, model = tmp_path / "speech", tmp_path / "words.tsv", tmp_path / "xx.model"
    speech.mkdir()
    for number, one in enumerate(utterances):
        shutil.copy(one.audio, speech / f"{number}{one.audio.suffix}")
        (speech / f"{number}.lab").write_text(one.text)
    ipa = {phone: symbol for symbol, phone in reversed(english().language.ipa.items())}
    words = english().subset(word for one in utterances for word in spoken_words(one.text, english()))
    spelled = {
        word: [ipa[split_stress(phone)[0]] for phone in found[0]] for word, found in words.entries.items()
    }
    dictionary.write_text(
        "".join(f"{word}\t{' '.join(spelled[word])}\n" for word in spelled), encoding="utf-8"
    )

    options = ["--lexicon", str(dictionary), "--jobs", "1"]
    training = ["--preset", "best", "--mixtures", "1", "--language", "xx", "-o", str(model)]
    assert main(["train", str(speech), *training, *options]) == 0
    assert "training stress0" in capsys.readouterr().err
    assert load_model(model).condition.name == "stress0"
    aligning = ["--model", str(model), "--format", "json", "-o", str(tmp_path / "out")]
    assert main(["align", str(speech), *aligning, *options]) == 0
    aligned = json.loads((tmp_path / "out" / "0.json").read_text(encoding="utf-8"))["words"]
    assert [[one["phone"] for one in word["phones"]] for word in aligned] == [
        spelled[word] for word in spoken_words(utterances[0].text, english())
    ]
    assert {syllable["stress"] for word in aligned for syllable in word["syllables"]} == {""}


def test_python_trains_stress0_too_unless_stress_is_asked_for(utterances):
    corpus = Corpus(utterances[:4])
    words = english().subset(word for one in corpus.utterances for word in spoken_words(one.text, english()))
    bare = {word: (tuple(split_stress(one)[0] for one in found[0]),) for word, found in words.entries.items()}
    lexicon, options = Lexicon(words.language, bare), {"preset": "best", "mixtures": [1], "jobs": 1}
    with pytest.warns(InputWarning, match="training stress0"):
        assert train(corpus, lexicon, calibrate=False, **options).model.condition.name == "stress0"
    with pytest.raises(InputError, match="stress1 needs stress marks"):
        train(corpus, lexicon, condition="stress1", **options)


def test_a_word_of_unknown_stress_is_aligned_but_not_assessed():
    (one,) = read_corpus(Path(__file__).parents[1] / "web/audio/right.flac").utterances
    word = max(spoken_words(one.text, english()), key=len)
    bare = tuple(split_stress(phone)[0] for phone in english().entries[word][0])
    lexicon = Lexicon(english().language, {"zibzab": (bare,)})
    text = one.text.lower().replace(word, "zibzab")
    aligned = {found.word: found for found in Aligner(lexicon=lexicon).align(one.audio, text).words}
    unknown = aligned.pop("zibzab")
    assert unknown.parts[0].pronunciation == bare
    assert {syllable.stress for syllable in unknown.syllables} == {""}
    assert all(syllable.stress for found in aligned.values() for syllable in found.syllables)
    assessed = {found.word: found for found in Assessor(lexicon=lexicon).assess(one.audio, text).words}
    assert (assessed["zibzab"].expected, assessed["zibzab"].reason) == ((), "no stress in the dictionary")
