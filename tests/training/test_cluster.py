"""A Dask cluster of separate worker processes on loopback."""

import os
import signal
from dataclasses import replace

import pytest
import soundfile

from asr.acoustic import save_model
from asr.bundled import DATA
from asr.cli.main import main
from asr.cluster import dask_executor
from asr.corpus import Corpus, read_audio, read_corpus
from asr.training import PRESETS, train
from lexicon import english

distributed = pytest.importorskip("distributed")

PRESET = replace(PRESETS["best"], leaves=200, mixtures=2, augmentations=())


@pytest.fixture(scope="module")
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(
        **options, scheduler_kwargs={"dashboard_address": "127.0.0.1:0"}
    ) as cluster:
        yield cluster


def test_a_cluster_trains_the_local_model_even_if_a_worker_is_killed(cluster, tmp_path):
    corpus, killed = Corpus(read_corpus(DATA / "demo/train").utterances[::20]), []

    def kill_midway(stage, done, total):
        if stage == "training" and done == total // 2:
            killed.append(next(iter(cluster.workers.values())).pid)
            os.kill(killed[0], signal.SIGKILL)

    save_model(train(corpus, english(), preset=PRESET).model, tmp_path / "local")
    with dask_executor(cluster.scheduler_address) as executor:
        remote = train(corpus, english(), preset=PRESET, jobs=executor, progress=kill_midway)
    save_model(remote.model, tmp_path / "remote")
    assert killed
    assert (tmp_path / "remote").read_bytes() == (tmp_path / "local").read_bytes()


def test_decode_gives_the_same_lines_on_a_cluster(cluster, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(DATA / "demo")
    assert main(["lm", "text.txt", "-o", str(tmp_path / "lm.arpa")]) == 0
    command = ["decode", "test", "--lm", str(tmp_path / "lm.arpa"), "--beam", "100"]
    assert main(command) == 0
    local = capsys.readouterr().out
    assert main([*command, "--scheduler", cluster.scheduler_address]) == 0
    assert capsys.readouterr().out == local != ""


def test_assess_encodes_on_the_cluster_and_gives_the_same_verdicts(cluster, tmp_path, monkeypatch, capsys):
    for one in read_corpus(DATA / "demo/test").utterances[:3]:
        soundfile.write(tmp_path / f"{one.id}.wav", read_audio(one.audio, 16000, one.start, one.end), 16000)
        (tmp_path / f"{one.id}.lab").write_text(one.text)
    command = ["assess", str(tmp_path), "--json"]
    assert main(command) == 0
    local = capsys.readouterr().out
    monkeypatch.delattr("asr.acoustic.neural.encoder.encode_window")  # Only the workers can encode now.
    assert main([*command, "--scheduler", cluster.scheduler_address]) == 0
    assert capsys.readouterr().out == local != ""


def test_align_and_study_write_the_same_files_on_a_cluster(cluster, tmp_path):
    small = ["--set", "mixtures=[2]", "--set", 'conditions=["stress1"]', "--set", "swap=false"]
    for command, results in (
        (["align", str(DATA / "demo/test"), "--format", "csv"], "*.csv"),
        (["study", "demo", *small], "results.csv"),
    ):
        written = []
        for options in ([], ["--scheduler", cluster.scheduler_address]):
            folder = tmp_path / f"{command[0]}{len(options)}"
            assert main([*command, "-o", str(folder), *options]) == 0
            written.append({path.name: path.read_bytes() for path in folder.glob(results)})
        assert written[0] == written[1] != {}
