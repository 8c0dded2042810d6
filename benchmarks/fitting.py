"""Whether `fit` recovers a known truth, and how its cost grows: docs/real-logs.md.

Give the folder of algebra05.tsv to time that log too (by default ../shared/logs).
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import ROOT, interval, print_markdown
from scipy.special import expit

import teachenv
from teachenv.fitting.answers import number
from teachenv.fitting.das3h import Das3hRegression
from teachenv.simulation.cohort import Cohort
from teachenv.simulation.simulation import Simulation
from teachenv.support.randomness import Stream, run_keys, seed_keys

WINDOWS = teachenv.Scenario().settings["windows"]


def one_curriculum(seed: int) -> teachenv.Scenario:
    """The first run of `atypical`, held fixed. Its prior is still that of `atypical`."""
    runs = run_keys(seed_keys([seed]), Stream.EVALUATION, range(1))
    cohort = Cohort(teachenv.Scenario.load("atypical"), runs)
    parameters = cohort.truth.parameters
    return teachenv.Scenario.from_das3h(
        [skills[skills >= 0] for skills in cohort.bank.item_skills[0]],
        cohort.truth.item_difficulty[0],
        parameters.easiness[0],
        *np.moveaxis(parameters.weights[0], -1, 0),
        answers="drawn",
        belief="atypical",
    )


def prediction_error(truth: teachenv.Scenario, fitted: teachenv.Scenario) -> float:
    """Mean absolute error in the chance of new students' answers, given their ability."""
    cohort = Cohort(truth, run_keys(seed_keys([99]), Stream.EVALUATION, range(1)), range(500))
    simulation, model = Simulation(cohort), cohort.prior(fitted)
    memory, rng, errors = model.new_memory(truth.calendar), np.random.default_rng(0), []
    seen = 0
    while not simulation.done:
        items = rng.choice(np.flatnonzero(cohort.bank.ready[0] < simulation.day), cohort.size)
        for event in simulation.history[seen:]:
            memory.advance(event.day)
            memory.practise(event.skills, event.correct)
        seen = len(simulation.history)
        answers = simulation.review(items)
        strength = np.take_along_axis(memory.strength, answers.practised, 1) * (
            answers.practised >= 0
        )
        logit = (
            cohort.truth.parameters.ability - model.item_difficulty[0, items] + strength.sum(axis=1)
        )
        errors.append(np.abs(expit(logit) - answers.p_correct).mean())
    return float(np.mean(errors))


def recovery(seed: int) -> dict[str, object]:
    truth = one_curriculum(seed)
    with tempfile.TemporaryDirectory() as folder:
        truth.save(f"{folder}/true.toml")
        teachers = {
            "prior": "greedy-multi:model=prior",
            "true": f"greedy-multi:model={folder}/true.toml",
        }
        errors = {}
        for students in (100, 1000, 10_000):
            log = teachenv.simulate_log(truth, students=students, seed=1000 + seed)
            fit = teachenv.fit(log, constrained=False)
            fit.scenario.save(f"{folder}/{students}.toml")
            teachers[str(students)] = f"greedy-multi:model={folder}/{students}.toml"
            errors[students] = prediction_error(truth, fit.scenario)
        summary = teachenv.evaluate(teachers, truth, runs=200, students=50).summary("prior")
    row = {"curriculum": seed, "gap in ACP_R": interval(summary.loc["true"], "acp_r_diff")}
    for students, error in errors.items():
        closed = summary.loc[str(students), "acp_r_diff"] / summary.loc["true", "acp_r_diff"]
        row[f"{students:,} students"] = f"{error:.3f}, {closed:.0%}"
    return row


def costs(path: Path, q_matrix: Path | None = None) -> dict[str, object]:
    """One constrained fit from a file, in a process of its own."""
    warm = teachenv.read_log(teachenv.simulate_log("standard", students=5))
    Das3hRegression(number(warm), WINDOWS, True)
    before, clock = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, [time.process_time()]
    log = teachenv.read_log(path, q_matrix=q_matrix)
    clock.append(time.process_time())
    model = Das3hRegression(number(log), WINDOWS, True)
    clock.append(time.process_time())
    model.solve(np.ones(len(log.answers)))
    clock.append(time.process_time())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    seconds = dict(zip(("reading", "features", "solver"), np.diff(clock), strict=True))
    return {
        "log": path.stem,
        "rows": f"{log.rows:,}",
        **{name: f"{value:.1f} s" for name, value in seconds.items()},
        "all": f"{clock[-1] - clock[0]:.1f} s",
        "peak memory (above start-up)": f"{peak / 1024:.0f} MB ({(peak - before) / 1024:.0f})",
    }


def scaling(logs: Path) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool,
    ):
        jobs = [(logs / "algebra05.tsv", logs / "algebra05_q_mat.npz")] if logs.exists() else []
        for students in (3_500, 35_000):
            jobs.append((Path(folder) / f"{students}-simulated-students.csv", None))
            pool.apply(write_log, (students, jobs[-1][0]))
        print_markdown("One fit, CPU time", pool.starmap(costs, jobs, chunksize=1))


def write_log(students: int, path: Path) -> None:
    teachenv.simulate_log(one_curriculum(0), students=students).to_csv(path, index=False)


if __name__ == "__main__":
    scaling(Path(sys.argv[1]) if sys.argv[1:] else ROOT.parent / "shared" / "logs")
    print_markdown(
        "Error in predicted chance, share of the gap closed", [recovery(seed) for seed in range(3)]
    )
