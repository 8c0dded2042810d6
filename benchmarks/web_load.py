"""The slides' larger study on loopback: 320 scripted participants, 100 at once, in four arms.

It runs at a person's pace, without pauses, and then while the server is killed again and again.
"""

import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
from common import print_markdown

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from web_support import SLIDES_ARMS, Server, assert_stored_once, crowd, stored, write_study

PEOPLE = 320
AT_ONCE = 100
CARDS = 15
SHOWINGS = 40
TYPES = {"common": [10, 5], "rare": [3, 1.5]}
#: The mean seconds before an answer, the seconds of feedback, and whether the server is killed.
RUNS = {"paced": (1.0, 1.0, False), "flat-out": (0, 0, False), "killed": (0, 0, True)}


def run(name: str, folder: Path) -> dict[str, object]:
    """Carry out one of the `RUNS`, check what it stored, and return its row of the table."""
    thinking, feedback, is_killed = RUNS[name]
    keys = {"cards": CARDS, "showings": SHOWINGS, "feedback_seconds": feedback}
    kills = 0

    def kill(remotes, done):
        nonlocal kills
        while is_killed and not done.wait(random.uniform(0, 8)):
            server.kill_and_restart()
            kills += 1

    with Server(write_study(folder, 50, arms=SLIDES_ARMS, card_types=TYPES, **keys)) as server:
        start = time.perf_counter()
        remotes = crowd(server, PEOPLE, AT_ONCE, thinking, kill)
        seconds = time.perf_counter() - start
    assert_stored_once(server, remotes, 2 * CARDS + SHOWINGS)
    arms = Counter(stored(server.folder, "select arm from participants"))
    waits = 1000 * np.array([wait for remote in remotes for _, wait in remote.latencies])
    levels = {"median ms": 50, "95% ms": 95, "99% ms": 99, "longest ms": 100}
    return {
        "run": name,
        "in each arm": ", ".join(map(str, arms.values())),
        "kills": kills,
        "refused": sum(remote.refusals for remote in remotes),
        "unanswered": sum(remote.lost for remote in remotes),
        "requests a second": round(len(waits) / seconds),
    } | {heading: round(np.percentile(waits, level)) for heading, level in levels.items()}


if __name__ == "__main__":
    rows = []
    for name in sys.argv[1:] or RUNS:
        with tempfile.TemporaryDirectory() as folder:
            rows.append(run(name, Path(folder)))
    print_markdown("Every acknowledged answer was stored once", rows)
