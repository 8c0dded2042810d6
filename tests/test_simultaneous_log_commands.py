"""`fit`, `recommend` and `study`, each run twice at once."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import teachenv
from teachenv import Fit, Scenario, read_log, simulate_log
from teachenv.cli import main
from teachenv.recommending import ClassTutor
from teachenv.study import AnswerLog

DECK = Scenario(cards=3, steps=9)


@pytest.mark.parametrize(
    ("command", "out", "job"),
    [
        (["fit"], "fit", (teachenv, "fit")),
        (["recommend", "--scenario", "deck.toml"], "next.csv", (ClassTutor, "table")),
    ],
)
def test_the_second_command_is_refused(tmp_path, monkeypatch, capsys, command, out, job):
    monkeypatch.chdir(tmp_path)
    simulate_log(DECK, students=4).to_csv("log.csv", index=False)
    DECK.save("deck.toml")
    arguments = [*command, "log.csv", "--out", out]
    work = getattr(*job)
    second = []

    def interrupted(*given, **named):
        monkeypatch.setattr(*job, work)
        with ThreadPoolExecutor(1) as pool:
            second.append(pool.submit(main, arguments).result())
        return work(*given, **named)

    monkeypatch.setattr(*job, interrupted)
    assert (main(arguments), second) == (0, [2])
    assert "Another command is at work" in capsys.readouterr().err
    assert {path.name for path in tmp_path.iterdir()} == {"log.csv", "deck.toml", out}
    assert out != "fit" or Fit.load(out).record["learners"] == 4


def test_studies_share_a_log_with_one_header_and_every_answer(tmp_path):
    start = threading.Barrier(2)

    def study(learner):
        for number in range(10):
            start.wait(30)
            log = AnswerLog(tmp_path / "logs" / f"{number}.csv", learner)
            for card in "abc":
                log.add(card, True, "study")

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(study, ["ann", "bo"]))
    for number in range(10):
        log = read_log(tmp_path / "logs" / f"{number}.csv")
        assert (log.rows, log.answers["item"].tolist()) == (6, list("abcabc"))
