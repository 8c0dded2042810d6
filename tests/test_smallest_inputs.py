"""Every command works with one teacher, one run and one card, and so does its report."""

import io
import re

import pytest

from teachenv.cli import COMMANDS, main

ONE = "--runs 1 --students 1 --tuning-runs 1 --quiet --out out"
LOG = "learner,item,time,correct\n" + "".join(
    f"ann,Hund,2027-01-{day:02} {hour}:00,{day % 3 > 0:d}\n"
    for day in range(4, 14)
    for hour in range(10, 16)
)
FILES = {
    "log.csv": LOG,
    "cards.csv": "front,back\ndog,Hund\n",
    "deck.toml": 'cards = 1\nsteps = 1\ncard_names = ["Hund"]\nstart_date = 2027-01-04',
    "study.toml": 'deck = "cards.csv"\narms = ["random"]\ncards = 1\nshowings = 1\nconsent = "Yes"',
    "grid.toml": 'scenario = "deck.toml"\nteachers = "leitner"\nruns = 1\nstudents = 1',
}
LINES = [
    f"evaluate --scenario deck.toml --teachers leitner {ONE}",
    f"evaluate --set skills=1 items_per_skill=1 --teachers random {ONE}",
    "train --scenario deck.toml --steps 1 --hyper round_steps=64 --validation-runs 1 --out out",
    "benchmark --teachers random --tasks Timing --quiet --out out",
    "experiment grid.toml --quiet --out out",
    f"robustness --scenario deck.toml --kinds spaced {ONE}",
    f"robustness --scenario deck.toml --kinds hlr --held-out hlr --teachers random {ONE}",
    "fit log.csv --quiet --out out",
    "audit --scenario deck.toml --out out",
    "mastery log.csv --scenario deck.toml --out out",
    "recommend log.csv --scenario deck.toml --count 1",
    "recommend log.csv --scenario deck.toml --plan --per-day 1 --exam 2027-01-15",
    "study cards.csv --cards 1 --steps 1",
    "serve study.toml --plan",
    "demonstrate --teachers agnostic --runs 1 --quiet --out out",
]
WITHOUT_A_REPORT = ("audit", "mastery", "recommend", "study", "serve")
NONSENSE = re.compile(r"\b(nan|inf|None|Traceback)\b|e\+\d\d", re.IGNORECASE)


def test_no_command_is_forgotten():
    # `report` follows the others, and `reproduce` takes no sizes.
    assert set(COMMANDS) - {line.split()[0] for line in LINES} == {"report", "reproduce"}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("line", LINES)
def test_a_command_with_one_of_everything(tmp_path, monkeypatch, capsys, line):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", io.StringIO("Hund\n" * 3))
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    assert main(line.split()) == 0
    if not line.startswith(WITHOUT_A_REPORT):
        assert main(["report", "out"]) == 0
    printed = "".join(capsys.readouterr())
    tables = "".join(file.read_text() for file in tmp_path.glob("out/report/tables/*.md"))
    assert not NONSENSE.search(printed + tables)
    assert "left out" not in printed.replace("Relative scores are left out", "")
