"""No cache outlives what it was made from, and none keeps a failure."""

import shutil

import pytest

import lexicon
from asr.bundled import DATA
from asr.corpus import Corpus, read_corpus
from asr.corpus.audio import reading, speech
from asr.features import shards
from asr.storage import keys
from asr.study.folder import speech_key
from asr.training import train
from asr.training.presets import FRONT_ENDS, PRESETS


@pytest.mark.parametrize(
    ("name", "is_engine"),
    [
        ("lexicon/data/en/cmudict-v1.tsv.gz", True),
        ("asr/a/new/place.py", True),
        ("asr/alignment/aligner.py", False),
        ("data/english/english.model", False),
    ],
)
def test_the_source_digest_follows_code_and_shipped_data(tmp_path, monkeypatch, name, is_engine):
    for folder in ("asr", "lexicon", (tmp_path / name).parent):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
    monkeypatch.setattr(keys, "__file__", str(tmp_path / "asr/storage/keys.py"))
    monkeypatch.setattr(lexicon, "__file__", str(tmp_path / "lexicon/__init__.py"))
    monkeypatch.setattr(keys, "DATA", tmp_path / "data")
    seen = []
    for content in ("old", "new"):
        (tmp_path / name).write_text(content)
        seen.append([keys.source_digest.__wrapped__(engine_only=only) for only in (False, True)])
    assert [old != new for old, new in zip(*seen, strict=True)] == [True, is_engine]


@pytest.fixture
def corpus(tmp_path):
    utterances = read_corpus(shutil.copytree(DATA / "demo/test", tmp_path / "in")).utterances
    return Corpus(
        tuple(one for speaker in ("f5", "m4") for one in [u for u in utterances if u.speaker == speaker][:3])
    )


def lose_decoder(patch, module, name):
    whole = getattr(module, name)

    def without(path, *rest):
        if path.stem == "m4":
            raise lexicon.InputError("install the decoder")
        return whole(path, *rest)

    patch.setattr(module, name, without)


def test_failed_features_are_tried_again_and_the_rest_reused(corpus, tmp_path, monkeypatch):
    def extract():
        return shards.extract_features(corpus, FRONT_ENDS[PRESETS["paper"].front_end](), tmp_path)

    with monkeypatch.context() as patch:
        lose_decoder(patch, speech, "read_audio")
        first, failures = extract()
        state = keys.file_state(first[0].path)
        assert extract()[1] == failures and len(failures) == 3
        assert keys.file_state(first[0].path) == state
    whole, failures = extract()
    assert (sum(len(shard.ids) for shard in whole), failures) == (6, [])


def test_training_does_not_resume_from_stages_that_lacked_files(corpus, tmp_path, monkeypatch):
    def phone_counts(cache):
        return train(corpus, lexicon.english(), mixtures=[1], cache=cache).phone_counts

    with monkeypatch.context() as patch:
        lose_decoder(patch, speech, "read_audio")
        partial = phone_counts(tmp_path)
    assert phone_counts(tmp_path) == phone_counts(None) != partial


def test_a_studys_steps_depend_on_which_files_can_be_opened(corpus, monkeypatch):
    readable = speech_key(corpus)
    assert speech_key(corpus) == readable
    lose_decoder(monkeypatch, reading, "_open")
    assert speech_key(corpus) != readable
