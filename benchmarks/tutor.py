"""`observe` and `next` for one learner, against `recommend` on the whole log.

To time another release's `recommend`, run this with that release installed. Give the folder of
forget_se.csv (by default ../shared/logs).
"""

import dataclasses
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from common import SHARED, print_markdown

import teachenv

CARDS = 4000
REVIEWS = 12_000
DAY = 86_400
CALLS = 150


def milliseconds(call: Callable[[int], object], calls: int) -> str:
    """The median, in CPU time."""
    marks = [time.process_time()]
    for number in range(calls):
        call(number)
        marks.append(time.process_time())
    return f"{1000 * np.median(np.diff(marks)):.2f} ms"


def longer(log: teachenv.Log, learner: str, times: int) -> teachenv.Log:
    """The learner's history, lived so many times over."""
    own = log.answers[log.answers["learner"] == learner]
    span = own["time"].max() - own["time"].min() + DAY
    lives = [own.assign(time=own["time"] + life * span) for life in range(times)]
    return dataclasses.replace(log, answers=pd.concat(lives, ignore_index=True))


def live(log: teachenv.Log, scenario: teachenv.Scenario, learner: str) -> str:
    tutor = teachenv.Tutor(scenario)
    items = log.answers["item"]
    now = log.answers["time"].max()
    tutor.observe_log(log)
    shown = items.tolist()
    pace = (now - log.answers["time"].min()) / len(items)

    def answer(number: int) -> None:
        at = now + (number + 1) * pace
        tutor.observe(learner, shown[number % len(shown)], number % 3 > 0, at)
        tutor.next(learner, at)

    return milliseconds(answer, CALLS)


def costs(name: str, log: teachenv.Log, scenario: teachenv.Scenario) -> dict[str, object]:
    learner = log.answers["learner"].iloc[0]
    row = {"course": name, "answers": f"{(log.answers['learner'] == learner).sum():,}"}
    row["recommend"] = milliseconds(
        lambda _: teachenv.recommend(log, scenario, learners=[learner]), 9
    )
    for heading, times in (("observe and next", 1), ("after ten times the history", 10)):
        if hasattr(teachenv, "Tutor"):
            row[heading] = live(longer(log, learner, times), scenario, learner)
    return row


if __name__ == "__main__":
    logs = Path(sys.argv[1]) if sys.argv[1:] else SHARED / "logs"
    rng = np.random.default_rng(0)
    columns = {"item": "qid", "skills": "sequence_id", "time": "log_id"}
    course = teachenv.read_log(logs / "forget_se.csv", columns=columns)
    reviews = {"item": rng.integers(CARDS, size=REVIEWS), "correct": rng.random(REVIEWS) < 0.8}
    reviews["time"] = np.sort(rng.uniform(0, 300 * DAY, REVIEWS))
    deck = teachenv.read_log(pd.DataFrame(reviews), time_unit="seconds")
    rows = [
        costs("forget_se", course, teachenv.fit(course).scenario),
        costs(f"a deck of {CARDS:,} cards", deck, teachenv.Scenario(cards=CARDS)),
    ]
    print_markdown("One learner's next items", rows)
