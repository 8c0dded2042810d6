"""One process, two jobs and a real Dask cluster give the same results, whatever is killed."""

import json
import os
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import psutil
import pytest
from distributed import Client
from support import SMALL, assert_same, files_in, wait_for

from teachenv import InputError, StudentModel, Teacher, evaluate, robustness, train
from teachenv.cli import main
from teachenv.support.workers import Processes
from teachenv_agents import remote

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
SIZES = {"runs": 150, "students": 3, "tuning_runs": 20}
TRAINING = {"steps": 1200, "validation_runs": 10, "hyper": {"round_steps": 120, "width": 8}}
EXPERIMENT = """
teachers = ["mu-back", "threshold:theta=0.2,0.6", "greedy-multi", "planner:budget=300"]
runs = 100
students = 2
tuning_runs = 20
set = {skills = 4, items_per_skill = 5}
grid = {reviews_per_week = [1, 2, 3]}
[train.mine]
scenario = "course.toml"
seeds = [0, 1]
steps = 1200
validation_runs = 10
hyper = {round_steps = 120, width = 8}
"""


class Dask:
    """A scheduler and two workers, each a process of its own, bound to 127.0.0.1."""

    def __init__(self, folder, stack):
        self._folder = folder
        self._stack = stack
        self.workers = []
        file = folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        wait_for(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = stack.enter_context(Client(self.address, set_as_default=False))

    def with_two_workers(self):
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < 2:
            options = ["--no-nanny", "--nthreads", "2", "--local-directory", self._folder]
            self.workers.append(self._start("worker", self.address, *options))
        wanted = {worker.pid for worker in self.workers}
        wait_for(lambda: set(self.client.run(os.getpid, on_error="ignore").values()) == wanted)
        return self

    def _start(self, part, *options):
        command = [sys.executable, "-m", f"distributed.cli.dask_{part}", *options, *LOOPBACK]
        process = subprocess.Popen(command, cwd=self._folder, stderr=subprocess.DEVNULL)
        self._stack.callback(process.wait)
        self._stack.callback(process.kill)
        return process


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    with ExitStack() as stack:
        yield Dask(tmp_path_factory.mktemp("dask"), stack)


@pytest.fixture
def dask(scheduler):
    return scheduler.with_two_workers()


@pytest.fixture(params=["jobs", "cluster"])
def where(request):
    if request.param == "jobs":
        return {"jobs": 2}
    return {"cluster": request.getfixturevalue("dask").address}


def dying_teacher(mark, always=False):
    """Ends the first worker that gets halfway through a batch."""
    home = os.getpid()

    class Dying(Teacher):
        def act(self, view):
            if view.step == 3 and os.getpid() != home and (always or not mark.exists()):
                mark.touch()
                os._exit(1)
            return view.random()

    return Dying


def test_a_worker_that_dies_midway_changes_no_number(where, tmp_path):
    teachers = ["threshold", "greedy-multi", "ppo", dying_teacher(tmp_path / "died")]
    results = evaluate(teachers, SMALL, **SIZES, **where)
    assert (tmp_path / "died").exists()
    assert_same(results, evaluate(teachers, SMALL, **SIZES))


def test_workers_that_keep_dying_end_in_a_message(tmp_path):
    with pytest.raises(InputError, match="died 3 times"):
        evaluate(dying_teacher(tmp_path / "died", always=True), SMALL, **SIZES, jobs=2)


def test_jobs_follow_the_working_folder(tmp_path, monkeypatch):
    for folder in (tmp_path, tmp_path.parent):
        monkeypatch.chdir(folder)
        assert list(Processes(2).run([os.getcwd] * 2)) == [str(folder)] * 2


def test_a_users_student_model_reaches_the_workers_as_truth_and_as_belief(where):
    class Fading(StudentModel):
        name = "fading"

        def recall(self, state, elapsed, parameters):
            return 0.9 ** (elapsed / (1 + state[:, 0]))

        def practise(self, state, elapsed, correct, parameters):
            return state + 1

    options = {"kinds": ["das3h", Fading], "runs": 4}
    ours, local = (
        robustness(["greedy:model=fading"], SMALL, **options, **how) for how in (where, {})
    )
    assert ours.matrix().equals(local.matrix())


def test_a_teachers_mistake_comes_back_as_its_message(where):
    with pytest.raises(InputError, match="NaN priority"):
        evaluate(lambda view: view.random() * float("nan"), SMALL, **SIZES, **where)


def test_training_in_parts_survives_a_killed_worker(dask, tmp_path, monkeypatch):
    monkeypatch.setattr(remote, "SECONDS", 0)  # A round each.
    unpack = remote.unpack
    returns = []

    def kill_a_worker_at_work(files, folder):
        unpack(files, folder)
        returns.append(folder)
        if len(returns) == 4:
            dask.workers[0].kill()

    monkeypatch.setattr(remote, "unpack", kill_a_worker_at_work)
    ours = train(tmp_path / "ours", SMALL, seed=[0, 1, 2], **TRAINING, cluster=dask.client)
    local = train(tmp_path / "local", SMALL, seed=[0, 1, 2], **TRAINING)
    assert len(returns) == 30
    assert len(files_in(ours, "*.safetensors")) == 3
    assert files_in(ours, "*.safetensors") == files_in(local, "*.safetensors")


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("experiment")
    SMALL.save(folder / "course.toml")
    (folder / "grid.toml").write_text(EXPERIMENT)
    assert main(["experiment", str(folder / "grid.toml"), "--out", str(folder / "out")]) == 0
    return folder


@pytest.mark.parametrize(
    ("where", "moment"),
    [("jobs", "teachers/*/*/curves.csv"), ("cluster", "pieces/[!.]*")],
    indirect=["where"],
)
def test_a_killed_experiment_finishes_with_the_same_files(undisturbed, where, moment, tmp_path):
    ((option, value),) = where.items()
    arguments = ["experiment", str(undisturbed / "grid.toml"), "--out", str(tmp_path), "--quiet"]
    arguments += [f"--{option}", str(value)]
    with subprocess.Popen([sys.executable, "-m", "teachenv", *arguments]) as process:
        wait_for(lambda: any(tmp_path.glob(moment)) or process.poll() is not None)
        children = psutil.Process(process.pid).children()
        process.kill()
    wait_for(lambda: not any(map(is_alive, children)), seconds=20)
    assert not (tmp_path / "current").exists()
    assert main(arguments) == 0
    assert files_in(tmp_path / "current") == files_in(undisturbed / "out" / "current")


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("answers", ["never", "with silence"])
def test_an_unreachable_scheduler_is_reported_and_nothing_is_written(
    tmp_path, capsys, answers, monkeypatch
):
    monkeypatch.setattr("teachenv.support.cluster.CONNECT_SECONDS", 0.5)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if answers == "with silence":
            port.listen()
        address = f"127.0.0.1:{port.getsockname()[1]}"
        start = time.monotonic()
        assert main(["train", "--cluster", address, "--out", str(tmp_path / "out")]) == 2
    assert time.monotonic() - start < 25  # Dask's own default is 30 seconds.
    assert f"Cannot reach a Dask scheduler at '{address}'" in capsys.readouterr().err
    assert not any(tmp_path.iterdir())


def test_a_cluster_of_another_version_is_refused(dask, monkeypatch):
    monkeypatch.setattr("teachenv.support.cluster.metadata.version", lambda name: "0.0.1")
    with pytest.raises(InputError, match="same environment"):
        evaluate("random", SMALL, cluster=dask.address)


def test_dask_is_optional(monkeypatch):
    monkeypatch.delitem(sys.modules, "teachenv.support.cluster", raising=False)
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert len(evaluate("random", SMALL, runs=2, students=1).runs) == 2
    with pytest.raises(InputError, match=r"\[cluster\]"):
        evaluate("random", SMALL, cluster="127.0.0.1:1")
