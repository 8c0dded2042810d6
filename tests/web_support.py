"""Studies, servers and scripted participants, for the web study's tests and benchmarks."""

import csv
import http.client
import io
import json
import random
import re
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial

import tomli_w

from teachenv.report.web_study import study_sections
from teachenv.web.design import StudyDesign
from teachenv.web.judging import Reply
from teachenv.web.procedure import Procedure
from teachenv.web.queries import Visitor
from teachenv.web.schema import STORE_FILE
from teachenv.web.store import Store

SLIDES_ARMS = ["greedy", "least-recall", "round-robin", "random"]
SMALL = {"arms": ["greedy", "random"], "cards": 3, "showings": 4, "feedback_seconds": 0}


def answer_to(front):
    return front.replace("word", "Wort")


def write_study(folder, words=12, **keys):
    """A third of the deck's words are rare. A deck that is already there is kept."""
    deck = folder / "deck.csv"
    if not deck.exists():
        rows = (f"word{n},Wort{n},{'common' if n % 3 else 'rare'}\n" for n in range(words))
        deck.write_text("front,back,type\n" + "".join(rows))
    file = folder / "study.toml"
    file.write_text(tomli_w.dumps({"deck": deck.name} | SMALL | keys))
    return file


class Clock:
    now = 1_800_000_000.0

    def __call__(self):
        return self.now


@contextmanager
def opened(file, clock=time.time, seed=0):
    """The study without HTTP, and without waiting for the disk. It is stored in out/."""
    design = StudyDesign(file)
    with closing(Store(file.parent / "out", design)) as store:
        store._database.execute("pragma synchronous = off")
        yield Procedure(design, store, clock, seed)


def direct(procedure, name):
    """A participant's `call(action, **message)`."""
    visitor = Visitor(name, f"browser of {name}")

    def call(action, **message):
        if action == "answer":
            return procedure.answer(visitor, message.pop("trial"), Reply(**message))
        return getattr(procedure, action)(visitor, **message)

    return call


def take_part(call, reply=lambda screen: answer_to(screen["front"]), until=None, wait=time.sleep):
    """Up to the result, or to the question of trial `until`. Gives the last screen."""
    screen = call("consent")
    while screen["screen"] != "result":
        if screen["screen"] == "question":
            if screen["trial"] == until:
                break
            screen = call("answer", trial=screen["trial"], typed=reply(screen))
        else:
            wait(screen.get("seconds", 0))
            screen = call("begin", trial=screen["trial"] + 1)
    return screen


class SlidesLearner:
    """A `reply` by the slides' equation, written out apart from the simulator's.

    Time counts in showings, and goes on through the second quiz. Quizzes teach nothing.
    """

    def __init__(self, rng, a, b):
        self._rng = rng
        self._weights = (b, a)
        self._cards = {}
        self._step = 0

    def __call__(self, screen):
        front = screen["front"]
        correct = False
        self._step += screen["phase"] != "first quiz"
        exponent, last = self._cards.get(front, (0, None))
        if last is not None:
            correct = self._rng.random() < 2 ** (-(self._step - last) / 2**exponent)
        if screen["phase"] == "learning":
            self._cards[front] = exponent + self._weights[correct], self._step
        return answer_to(front) if correct else "?"


def stored(folder, query):
    with closing(sqlite3.connect(folder / STORE_FILE)) as database:
        return database.execute(query).fetchall()


def exported(folder, name="trials.csv"):
    """The rows of one of the report's CSV files."""
    (section,) = study_sections(folder, "")
    return list(csv.DictReader(io.StringIO(section.data[name].decode(), newline="")))


class Server:
    """`teachenv serve` in a process of its own, on the loopback address."""

    def __init__(self, file):
        self._file = file
        self.folder = file.parent / "out"
        self.port = 0

    def __enter__(self):
        options = ["--port", str(self.port), "--out", self.folder]
        command = [sys.executable, "-m", "teachenv", "serve", self._file, *options]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        lines = iter(self.process.stdout.readline, "")
        links = (link for line in lines for link in re.findall(r"http://\S+", line))
        self.link = next(links)
        self.researcher_link = next(links)
        self.port = int(re.search(r":(\d+)/", self.link)[1])
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.communicate()

    def kill_and_restart(self):
        self.process.kill()
        self.process.communicate()
        self.__enter__()


class Remote:
    """A participant's `call` over HTTP, which tries again until the server has it."""

    def __init__(self, port, name):
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        self.name = name
        self.latencies = []
        self.acknowledged = []
        self.refusals = 0
        self.lost = 0
        self._shown = time.monotonic()

    def __call__(self, action, **message):
        deadline = time.monotonic() + 120
        if action == "answer":
            message["seconds"] = time.monotonic() - self._shown
        screen = self._post(action, message)
        while screen is None:
            assert time.monotonic() < deadline
            time.sleep(0.2)
            screen = self._post(action, message)
        self._shown = time.monotonic()
        if action == "answer":
            self.acknowledged.append((self.name, message["trial"], message["typed"]))
        if screen["screen"] == "result":
            self._connection.close()
        return screen

    def _post(self, action, message):
        path = f"/api/{action}?PROLIFIC_PID={self.name}"
        start = time.perf_counter()
        try:
            headers = {"Content-Type": "application/json"}
            self._connection.request("POST", path, json.dumps(message).encode(), headers)
            response = self._connection.getresponse()
            body = response.read()
        except (OSError, http.client.HTTPException):
            self._connection.close()
            self.lost += 1
            return None
        self.latencies.append((action, time.perf_counter() - start))
        self.refusals += response.status != 200
        return json.loads(body) if response.status == 200 else None


def crowd(server, people, at_once, thinking=0.0, meanwhile=lambda remotes, done: None):
    """Takes scripted participants through a study. No two of their answers have the same text."""
    remotes = [Remote(server.port, f"p{n}") for n in range(people)]
    done = threading.Event()

    def reply(remote, screen):
        time.sleep(random.uniform(0, 2 * thinking))
        return f"{remote.name} {screen['trial']} {screen['front']} {random.random()}"

    with ThreadPoolExecutor(1) as aside, ThreadPoolExecutor(at_once) as pool:
        disturbance = aside.submit(meanwhile, remotes, done)
        try:
            list(pool.map(lambda remote: take_part(remote, partial(reply, remote)), remotes))
        finally:
            done.set()
        disturbance.result()
    return remotes


def assert_stored_once(server, remotes, trials):
    """Each acknowledged answer is stored, under the card that was on the screen, and no other."""
    rows = stored(
        server.folder,
        "select id, trial, typed, card from trials join participants on participant = number",
    )
    acknowledged = [answer for remote in remotes for answer in remote.acknowledged]
    assert sorted(row[:3] for row in rows) == sorted(acknowledged)
    assert len(rows) == trials * len(remotes)
    assert all(typed.split()[2] == card for _, _, typed, card in rows)
    assert stored(server.folder, "pragma integrity_check") == [("ok",)]
