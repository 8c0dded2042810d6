"""Commands that write at the same time never share a folder."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier, Event

import pandas as pd
import pytest
from support import ROOT, SMALL

import teachenv
from teachenv import InputError, Results
from teachenv.cli import main
from teachenv.support import storage

FEW = ["--set", "skills=3", "--runs", "3", "--students", "2", "--teachers", "random", "--quiet"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def together(work, *arguments):
    start = Barrier(len(arguments))

    def run(argument):
        start.wait()
        return work(argument)

    with ThreadPoolExecutor(len(arguments)) as threads:
        return list(threads.map(run, arguments))


def test_two_evaluations_without_out_get_a_folder_each(tmp_path):
    assert together(lambda seed: main(["evaluate", *FEW, "--seed", seed]), "1", "2") == [0, 0]
    stored = {Results.load(each).record["seed"]: each for each in (tmp_path / "results").iterdir()}
    assert sorted(stored) == [1, 2]
    for folder in stored.values():
        summary, runs = (pd.read_csv(folder / name) for name in ("summary.csv", "runs.csv"))
        assert summary["acp_r"][0] == pytest.approx(runs["acp_r"].mean())


@pytest.mark.parametrize("command", ["evaluate", "robustness"])
@pytest.mark.parametrize("exists", [False, True])
def test_a_folder_is_owned_from_before_the_work(tmp_path, monkeypatch, capsys, command, exists):
    arguments = [command, *FEW, "--out", "out"]
    arguments += ["--kinds", "hlr"] if command == "robustness" else []
    if exists:
        (tmp_path / "out").mkdir()
    work = getattr(teachenv, command)
    rival = []

    def with_a_rival(*positional, **named):
        monkeypatch.setattr(teachenv, command, work)
        rival.extend(together(main, [*arguments, "--seed", "2"]))
        return work(*positional, **named)

    monkeypatch.setattr(teachenv, command, with_a_rival)
    assert (main(arguments), rival) == (0, [2])
    assert "Another command is at work in out" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_a_training_is_resumed_by_one_command_at_a_time(tmp_path, monkeypatch):
    from teachenv_agents.training import Training

    folder = shutil.copytree(ROOT / "tests/samples/v1/interrupted", tmp_path / "cut")
    at_work = Event()
    refused = Event()

    def run(*arguments):
        if not at_work.is_set():
            at_work.set()
            refused.wait(60)

    monkeypatch.setattr(Training, "run", run)
    with ThreadPoolExecutor(1) as thread:
        first = thread.submit(teachenv.train, folder, resume=True)
        at_work.wait(60)
        try:
            with pytest.raises(InputError, match="Another command"):
                teachenv.train(folder, resume=True)
        finally:
            refused.set()
        assert first.result() == folder


def test_of_several_saves_to_one_name_exactly_one_succeeds(tmp_path):
    def save(skills):
        try:
            SMALL.replace(skills=skills).save("course.toml")
        except InputError:
            return 0
        return skills

    assert sum(together(save, 2, 4, 8, 16)) == teachenv.Scenario.load("course.toml").skills
    assert [path.name for path in tmp_path.iterdir()] == ["course.toml"]


def test_two_writers_of_a_file_do_not_mix(tmp_path):
    with storage.atomic_file(tmp_path / "file") as first:
        first.write(b"one")
        storage.write_atomically(tmp_path / "file", "another")
    assert (tmp_path / "file").read_text() == "one"
