"""docs/results/real-logs.md: fits to three public logs, and teachers on the fitted courses."""

import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from teachenv.fitting.fit import Fit, fit
from teachenv.fitting.kinds import KINDS
from teachenv.logs.reading import read_log
from teachenv.report.tables import Code, Table, interval
from teachenv.reproduction.bench import Bench, Part
from teachenv.reproduction.experiments_on_people import CLOZE
from teachenv.support.plugins import load_plugin
from teachenv.support.workers import Processes
from teachenv.training import run_trainings

LOGS = {"algebra05": "algebra05.tsv", "forget_se": "forget_se.csv", "fsrs": "fsrs_review_logs.csv"}
Q_MATRIX = "algebra05_q_mat.npz"
FILES = (*LOGS.values(), Q_MATRIX)
#: Each is fitted in full. `auto` also tries the others, on fewer answers.
MODELS = ("spaced", "das3h", "auto")
#: The paper's best heuristic, and the strongest one here with the knowledge that PPO has.
BASELINE = "greedy-multi"
RIVAL = "greedy-per-cost"
TEACHERS = [RIVAL, f"{RIVAL}:model=prior", "greedy", f"{BASELINE}:model=prior", BASELINE]
TEACHERS += ["no-review", "threshold", "threshold-multi", "mu-back", "random"]
TEACHERS += ["least-practised-multi"]
#: PPO's steps and validation runs, then the runs and tuning runs of the comparison.
COURSES = {"algebra05": (200_000, 100, 300, 25), "forget_se": (300_000, 2000, 500, 100)}
REFITTED = "forget_se"
REFITS = 20


def parts(bench: Bench) -> Iterator[Part]:
    assert bench.logs
    files = {name: bench.logs / file for name, file in LOGS.items()}
    files |= {"cloze": bench.people / CLOZE} if bench.people else {}
    wanted = list(product(files, MODELS))
    jobs = (partial(_fit, files[name], name, model, bench.size(REFITS)) for name, model in wanted)
    at_the_logs = bench.workers if bench.workers.is_local else Processes()
    fits = dict(zip(wanted, at_the_logs.run(jobs), strict=True))
    best = {name: fits.pop((name, "auto")) for name in files}
    yield _kinds(best)
    yield _prediction(bench, fits)
    with tempfile.TemporaryDirectory() as folder:
        yield _teachers(bench, best, Path(folder))


def _fit(file: Path, name: str, model: str, refits: int) -> Fit:
    reading: dict[str, dict[str, Any]] = {
        "algebra05": {"q_matrix": file.with_name(Q_MATRIX)},
        "forget_se": {"columns": {"item": "qid", "skills": "sequence_id", "time": "log_id"}},
    }
    log = read_log(file, **reading.get(name, {}))
    return fit(log, model, refits=refits * (model == "auto" and name == REFITTED))


def _scores(record: dict[str, Any]) -> str:
    return f"{record['auc']:.3f} ({record['log_loss']:.4f})"


def _kinds(fits: dict[str, Fit]) -> Table:
    rows = []
    for name, each in fits.items():
        kinds = each.record["kinds"]
        row = {"log": name, "kept": Code(each.record["model"]), "answers": f"{kinds['answers']:,}"}
        scores = {score["model"]: _scores(score) for score in kinds["scores"]}
        rows.append(row | {kind: scores[kind] for kind in KINDS})
    return Table("kinds", "What auto compares: held-out AUC, with log loss in brackets", rows, 2)


def _prediction(bench: Bench, fits: dict[tuple[str, str], Fit]) -> Table:
    plans = (bench.plan(["no-review", "random"], each.scenario, 200) for each in fits.values())
    rows = []
    for (name, model), results in zip(fits, bench.run(*plans), strict=True):
        record = fits[name, model].record
        objective = results.scenario.objective
        baselines = record["baselines"]
        random = results.summary("no-review").loc["random"]
        rows.append(
            {
                "log": name,
                "model": Code(model),
                "the fit": _scores(record),
                "without time": _scores(baselines["no_time"]),
                "no memory": _scores(baselines["no_memory"]),
                "constant": f"({baselines['constant']['log_loss']:.4f})",
                "curve error": f"{record['curve_error']:.3f}",
                "random minus no review": interval(random, f"{objective}_diff"),
            }
        )
    return Table("prediction", "Held-out AUC, with log loss in brackets", rows, 2)


def _teachers(bench: Bench, fits: dict[str, Fit], folder: Path) -> Table:
    trainings = []
    plan = load_plugin("agents", "plan")
    for name, (steps, validation_runs, _, _) in COURSES.items():
        asked = {"steps": bench.size(steps), "validation_runs": bench.size(validation_runs)}
        trainings += plan({folder / name: 0}, fits[name].scenario, asked, "cpu", True)
    run_trainings(trainings, bench.workers, bench.progress)
    columns = {}
    for name, (_, _, runs, tuning_runs) in COURSES.items():
        teachers = {"PPO": folder / name} | {Code(teacher): teacher for teacher in TEACHERS}
        scenario = fits[name].scenario
        scenarios = [scenario, *(scenario.replace(**refit) for refit in fits[name].refits)]
        plans = (bench.plan(teachers, each, runs, 1, tuning_runs) for each in scenarios)
        compared = bench.run(*plans)
        summary, *refitted = (results.summary(BASELINE) for results in compared)
        lead, *refit_leads = (results.summary(RIVAL).loc["PPO"] for results in compared)
        columns[name] = [
            f"0 (ACP_R {row['acp_r']:.3f})" if t == BASELINE else interval(row, "acp_r_diff")
            for t, row in summary.iterrows()
        ] + [interval(lead, "acp_r_diff")]
        if refitted:
            leads = pd.concat([each["acp_r_diff"] for each in refitted], axis=1).to_numpy()
            columns[f"{name}, range over {len(refitted)} refits"] = [
                f"{row.min():+.4f} to {row.max():+.4f}" for row in leads
            ] + [""]
            ahead = [*(leads > 0).sum(axis=1), sum(each["acp_r_diff"] > 0 for each in refit_leads)]
            columns["refits ahead"] = list(map(str, ahead))
    rows = [
        {"teacher": teacher} | {heading: cells[place] for heading, cells in columns.items()}
        for place, teacher in enumerate([*teachers, f"PPO minus {RIVAL}"])
    ]
    return Table("fitted-courses", f"Simulated ACP_R minus that of {BASELINE}", rows)
