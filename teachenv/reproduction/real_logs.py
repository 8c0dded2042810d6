"""This topic fits students to three public logs, and compares teachers on the fitted courses."""

import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from teachenv.evaluation.results import Results
from teachenv.fitting.fit import Fit, fit
from teachenv.fitting.kinds import KINDS
from teachenv.logs.reading import read_log
from teachenv.report.tables import Code, Table, interval
from teachenv.reproduction.bench import Bench, Part
from teachenv.reproduction.experiments_on_people import CLOZE
from teachenv.support.plugins import load_plugin
from teachenv.training import run_trainings

LOGS = {"algebra05": "algebra05.tsv", "forget_se": "forget_se.csv", "fsrs": "fsrs_review_logs.csv"}
Q_MATRIX = "algebra05_q_mat.npz"
FILES = (*LOGS.values(), Q_MATRIX)
#: Each of these is fitted to each log in full. `auto` also tries the others, on fewer answers.
MODELS = ("spaced", "das3h", "auto")
#: Teachers are compared on the fits of this kind, which is a course's default.
TAUGHT_MODEL = "das3h"
#: The paper's best heuristic, and the strongest one here with the knowledge that PPO has.
BASELINE = "greedy-multi"
RIVAL = "greedy-per-cost"
TEACHERS = [RIVAL, f"{RIVAL}:model=prior", BASELINE, "no-review", "random"]


class Effort(NamedTuple):
    """How long PPO trains on a fitted course, and how large the comparison on it is."""

    steps: int
    validation_runs: int
    runs: int


COURSES = {
    "algebra05": Effort(steps=200_000, validation_runs=100, runs=300),
    "forget_se": Effort(steps=300_000, validation_runs=2000, runs=500),
}
#: This log is also refitted to resampled learners, to show how far the comparison rests on the fit.
REFITTED = "forget_se"
REFITS = 20


def parts(bench: Bench) -> Iterator[Part]:
    """Fit every model to every log, and yield the tables of kinds, predictions and teachers."""
    assert bench.logs
    files = {name: bench.logs / file for name, file in LOGS.items()}
    if bench.people:
        files["cloze"] = bench.people / CLOZE
    wanted = list(product(files, MODELS))
    jobs = (partial(_fit, files[name], name, model, bench.size(REFITS)) for name, model in wanted)
    fits = dict(zip(wanted, bench.local_workers.run(jobs), strict=True))
    best = {name: fits.pop((name, "auto")) for name in files}
    yield _kinds(best)
    yield _prediction(fits)
    with tempfile.TemporaryDirectory() as folder:
        taught = {name: fits[name, TAUGHT_MODEL] for name in files}
        yield _teachers(bench, taught, Path(folder))


def _fit(file: Path, name: str, model: str, refits: int) -> Fit:
    """Read the log with this `name` as it needs to be read, and fit a model to it."""
    reading: dict[str, dict[str, Any]] = {
        "algebra05": {"q_matrix": file.with_name(Q_MATRIX)},
        "forget_se": {"columns": {"item": "qid", "skills": "sequence_id", "time": "log_id"}},
    }
    log = read_log(file, **reading.get(name, {}))
    is_refitted = name == REFITTED and model == TAUGHT_MODEL
    return fit(log, model, refits=refits if is_refitted else 0)


def _scores(record: dict[str, Any]) -> str:
    return f"{record['auc']:.3f} ({record['log_loss']:.4f})"


def _kinds(fits: dict[str, Fit]) -> Table:
    """Tabulate how each kind of student scored on each log, and which `auto` kept."""
    rows = []
    for name, fitted in fits.items():
        kinds = fitted.record["kinds"]
        kept = Code(fitted.record["model"])
        row = {"log": name, "kept": kept, "answers": f"{kinds['answers']:,}"}
        scores = {score["model"]: _scores(score) for score in kinds["scores"]}
        rows.append(row | {kind: scores[kind] for kind in KINDS})
    return Table("kinds", "What auto compares: held-out AUC, with log loss in brackets", rows, 2)


def _prediction(fits: dict[tuple[str, str], Fit]) -> Table:
    """Tabulate each fit beside simpler predictors."""
    rows = []
    for (name, model), fitted in fits.items():
        record = fitted.record
        baselines = record["baselines"]
        rows.append(
            {
                "log": name,
                "model": Code(model),
                "the fit": _scores(record),
                "without time": _scores(baselines["no_time"]),
                "no memory": _scores(baselines["no_memory"]),
                "constant": f"({baselines['constant']['log_loss']:.4f})",
                "curve error": f"{record['curve_error']:.3f}",
            }
        )
    return Table("prediction", "Held-out AUC, with log loss in brackets", rows, 2)


def _teachers(bench: Bench, fits: dict[str, Fit], folder: Path) -> Table:
    """Tabulate each teacher's lead on each fitted course, with a PPO trained in `folder`."""
    _train_ppo(bench, fits, folder)
    columns = {}
    for name, effort in COURSES.items():
        teachers = {"PPO": folder / name} | {Code(teacher): teacher for teacher in TEACHERS}
        scenario = fits[name].scenario
        refitted_scenarios = [scenario.replace(**refit) for refit in fits[name].refits]
        plans = [
            bench.plan(teachers, course, effort.runs) for course in (scenario, *refitted_scenarios)
        ]
        results, *refitted = bench.run(*plans)
        columns[name] = _lead_column(results)
        if refitted:
            columns[f"{name}, range over {len(refitted)} refits"] = _range_column(refitted)
    rows = [
        {"teacher": label} | {heading: cells[place] for heading, cells in columns.items()}
        for place, label in enumerate([*teachers, f"PPO minus {RIVAL}"])
    ]
    return Table("fitted-courses", f"Simulated ACP_R minus that of {BASELINE}", rows)


def _train_ppo(bench: Bench, fits: dict[str, Fit], folder: Path) -> None:
    """Train PPO from seed 0 on each fitted course, into a subfolder with the course's name."""
    plan = load_plugin("agents", "plan")
    trainings = []
    for name, effort in COURSES.items():
        asked = {
            "steps": bench.size(effort.steps),
            "validation_runs": bench.size(effort.validation_runs),
        }
        trainings += plan({folder / name: 0}, fits[name].scenario, asked, "cpu", is_local=True)
    run_trainings(trainings, bench.workers, bench.progress)


def _lead_column(results: Results) -> list[str]:
    """Return each teacher's lead over the baseline, and last that of PPO over the rival."""
    cells = []
    for teacher, row in results.summary(BASELINE).iterrows():
        if teacher == BASELINE:
            cells.append(f"0 (ACP_R {row['acp_r']:.3f})")
        else:
            cells.append(interval(row, "acp_r_diff"))
    return [*cells, interval(results.summary(RIVAL).loc["PPO"], "acp_r_diff")]


def _range_column(refitted: list[Results]) -> list[str]:
    """Return the range over the refits of each teacher's lead over the baseline."""
    by_refit = [results.summary(BASELINE)["acp_r_diff"] for results in refitted]
    leads = pd.concat(by_refit, axis=1).to_numpy()  # A row for each teacher.
    ranges = [f"{row.min():+.4f} to {row.max():+.4f}" for row in leads]
    return [*ranges, ""]
