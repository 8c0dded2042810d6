"""A course, its answers, and a PostgreSQL server, for the tests of a Tutor's store."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import psycopg
import pytest
from support import wait_for

from teachenv import Scenario

DAY = 86_400
PASSWORD = "s3cret-w0rd"
COURSE = Scenario(
    item_skills=[[0], [0], [1], [1], [2], [0, 2], [1, 2], [2]],
    item_names=[f"q{item}" for item in range(8)],
    skill_names=["add", "times", "halve"],
    student="spaced",
    easiness=[-1, 0, -2],
    learnability=0.2,
    difficulty=np.linspace(-1, 1, 8),
    introduction_days=[0, 2, 4],
    introductions_are_attempts=False,
)


def answers(count, learners=("ann", "bob"), seed=0):
    """Each row holds the arguments of `observe`. No two are at one time."""
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "learner": rng.choice(learners, count),
            "item": rng.choice(COURSE.item_names, count),
            "correct": rng.random(count) < 0.6,
            "time": (1 + rng.permutation(count)) * (30 * DAY // count),
        }
    )


def stored(tutor, learners=None):
    return rows_of(tutor.answers(learners)[["learner", "item", "correct", "time"]])


def rows_of(log):
    return sorted(log.itertuples(index=False))


def advice(tutor, learners=("ann", "bob")):
    return pd.concat([tutor.next(learner, 31 * DAY, 3) for learner in learners])


def assert_same_advice(first, second):
    pd.testing.assert_frame_equal(first, second, rtol=1e-9)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Server:
    """A PostgreSQL server of the tests' own, which listens on 127.0.0.1 and nowhere else."""

    def __init__(self, programs, folder):
        self._programs = programs
        self._data = folder / "data"
        self._process = None
        self._schemas = 0
        self.port = free_port()
        self.url = f"postgresql://tutor:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        self._options = {"cwd": folder, "stdout": subprocess.DEVNULL}
        (folder / "password").write_text(PASSWORD)
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            self._options["user"] = "nobody"
            shutil.chown(folder, "nobody")
            shutil.chown(folder / "password", "nobody")
        settings = "--username=tutor --pwfile=password --auth=scram-sha-256 --encoding=UTF8"
        command = [programs / "initdb", self._data, "--no-sync", "--no-locale", *settings.split()]
        subprocess.run(command, check=True, **self._options)

    def start(self):
        address = ["-h", "127.0.0.1", "-p", str(self.port), "-k", ""]
        command = [self._programs / "postgres", "-D", self._data, *address]
        self._process = subprocess.Popen(command, stderr=subprocess.DEVNULL, **self._options)
        wait_for(self._is_up, 60)

    def crash(self):
        """End every process of the server at once, with nothing more written."""
        self._process.send_signal(signal.SIGQUIT)
        self._process.wait()

    def new_store(self):
        self._schemas += 1
        with psycopg.connect(self.url) as connection:
            connection.execute(f"create schema course_{self._schemas}")
        return f"{self.url}?options=-csearch_path%3Dcourse_{self._schemas}"

    def _is_up(self):
        assert self._process.poll() is None, "PostgreSQL did not start"
        with contextlib.suppress(psycopg.OperationalError), psycopg.connect(self.url):
            return True
        return False


@contextlib.contextmanager
def running_server():
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    if not found[0]:
        pytest.skip("PostgreSQL's server is not installed: initdb is missing")
    # pytest's own folders are closed to other users.
    with tempfile.TemporaryDirectory() as folder:
        server = Server(Path(found[0]).resolve().parent, Path(folder))
        try:
            server.start()
            yield server
        finally:
            server.crash()
