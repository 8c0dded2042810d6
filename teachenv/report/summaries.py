"""This module shows each kind of result as tables, for the terminal and the page alike."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import pandas as pd

from teachenv.evaluation.results import results_warnings, trained_teachers
from teachenv.evaluation.seeds import ONE_SEED, scores_by_seed, several_seeds
from teachenv.evaluation.statistics import lead_over_seeds
from teachenv.report import findings
from teachenv.report.tables import Code, Table, interval, metric_name, number, plus_minus
from teachenv.support.terminal import counted

if TYPE_CHECKING:  # A command loads only the libraries of its own results.
    from teachenv import Experiment, Fit, Results, Robustness

#: A relative score past this can only come from dividing by a recall near 0.
_LARGEST_RELATIVE = 200


def _sample_text(results: "Results") -> str:
    record = results.record
    runs = counted(record["runs"], "run")
    students = counted(record["students"], "student")
    return f"{runs} x {students}, seed {record['seed']}"


def results_tables(results: "Results") -> Iterator[Table]:
    """Give the comparison, and a table of the folders of seeds if there are any."""
    yield _comparison(results)
    seeds = results.training_seeds()
    if len(seeds):
        yield _seeds(seeds, _baseline(results))


def robustness_table(robustness: "Robustness") -> Table:
    """Show each teacher's worst case, and its gap on each kind of student."""
    matrix = robustness.matrix()
    cells = matrix.set_index(["teacher", "student"]).to_dict("index")
    rows = []
    for teacher, worst in robustness.worst_cases().iterrows():
        row = {"teacher": Code(teacher), "knows": worst["knowledge"]}
        row["worst case"] = f"{worst['gap']:+.3f}"
        if robustness.held_out:
            row["without held out"] = number(worst["gap_without_held_out"], "+.3f")
        for kind in robustness.results:
            cell = cells.get((teacher, kind))
            heading = _kind_heading(robustness, kind)
            row[heading] = interval(cell, "gap", "+.3f") if cell else "cannot teach"
        rows.append(row)
    baselines = matrix.groupby("student", sort=False)["best"].first()
    named_baselines = "; ".join(f"{best} for {kind}" for kind, best in baselines.items())
    rows += _robustness_of_folders(robustness, baselines)
    results = max(robustness.results.values(), key=lambda each: len(trained_teachers(each)))
    notes = [
        f"Each cell: {metric_name(results.scenario.objective)} minus that of the column's best "
        f"history-only teacher, on the same students. Those are {named_baselines}.",
        f"{_interval_note(results)} Settings such as theta were tuned for each column.",
    ]
    opening = list(findings.robustness_findings(robustness))
    title = f"Each kind of student: {_sample_text(results)}"
    return Table("gaps", title, rows, 2, notes, opening, _all_warnings(robustness))


def _robustness_of_folders(robustness: "Robustness", baselines: pd.Series) -> list[dict[str, str]]:
    """Return a row for each folder of seeds, with its gap on each kind of student."""
    rows: dict[str, dict[str, str]] = {}
    for kind, results in robustness.results.items():
        seeds = results.training_seeds(baselines[kind])
        for folder in several_seeds(results.runs):
            row = rows.setdefault(folder, {"teacher": Code(folder)})
            row[_kind_heading(robustness, kind)] = interval(seeds.loc[folder], "diff", "+.3f")
    return list(rows.values())


def _all_warnings(robustness: "Robustness") -> list[str]:
    texts = [text for results in robustness.results.values() for text in results_warnings(results)]
    return list(dict.fromkeys(texts))


def _kind_heading(robustness: "Robustness", kind: str) -> str:
    return f"{kind} (held out)" if kind in robustness.held_out else kind


def experiment_table(experiment: "Experiment") -> Table:
    """Show each teacher's score and lead in each cell of the grid."""
    rows = []
    axes = list(experiment.grid.columns)
    objectives = {}
    warnings: dict[str, None] = {}
    for cell, results in experiment.results.items():
        objective = results.scenario.objective
        objectives[objective] = findings.meaning(objective)
        ranked = _ranked(results)
        warnings |= dict.fromkeys(results_warnings(results))
        warnings |= dict.fromkeys(findings.missing_rivals(results, ranked))
        place = {axis: experiment.grid.at[cell, axis] for axis in axes}
        rows += [place | row for row in _cell_rows(results, ranked)]
    notes = [_interval_note(results), "Differences are on the same students. The best comes first."]
    title = f"Each cell: {_sample_text(results)}"
    return Table("grid", title, rows, len(axes) + 1, notes, [*objectives.values()], [*warnings])


def _cell_rows(results: "Results", ranked: pd.DataFrame) -> Iterator[dict[str, str]]:
    """Give a row for each teacher of an experiment's cell, then for each folder of seeds."""
    objective = results.scenario.objective
    baseline = _baseline(results)

    def cells(teacher: object, score: str, lead: str, knowledge: object) -> dict[str, str]:
        return {
            "teacher": Code(teacher),
            "score": score,
            f"minus {baseline}": lead,
            "objective": metric_name(objective),
            "knows": str(knowledge),
        }

    for teacher, row in ranked.iterrows():
        lead = _lead(row, objective, teacher == baseline)
        yield cells(teacher, interval(row, objective, ".3f"), lead, row["knowledge"])
    groups = several_seeds(results.runs)
    for folder, labels in groups.items():
        scores = scores_by_seed(results.runs, objective, groups)[folder]
        score = plus_minus(*lead_over_seeds(scores), ".3f")
        lead = interval(results.training_seeds().loc[folder], "diff")
        yield cells(folder, score, lead, ranked.at[labels[0], "knowledge"])


def fit_tables(fit: "Fit") -> list[Table]:
    """Return the comparison of kinds, if there was one, and then the scores of the fit."""
    record = fit.record
    tables = []
    kinds = record.get("kinds")
    if kinds:
        title = f"Each kind, on {kinds['answers']:,} held-out answers that all of them can predict"
        rows = [_score_row(score["model"], score) for score in kinds["scores"]]
        finding = f"{record['model']} is kept."
        if usual := kinds.get("instead_of"):
            finding += f" It predicts better than {usual}, which --model {usual} fits."
        tables.append(Table("kinds", title, rows, findings=[finding]))
    kind = record["model"] + ("" if record["constrained"] else ", unconstrained")
    names = {"no_time": "practice without time", "no_memory": "no memory", "constant": "a constant"}
    scores = {kind: record} | {names[key]: value for key, value in record["baselines"].items()}
    notes = ["A higher AUC is better, and so is a lower log loss."]
    if record["held_out_answers"] < record.get("answers", 0):
        notes.append(
            f"The log has {record['answers']:,} answers. The others were not held out, or are "
            "first meetings with a skill, which this kind of student cannot predict."
        )
    if "curve_error" in record:
        notes.append(
            "With answers of their own on the log's schedule, the fitted students' learning curve "
            f"is {record['curve_error']:.3f} from the log's (root mean square)."
        )
    title = f"On {record['held_out_answers']:,} held-out answers ({record['held_out']})"
    rows = [_score_row(*each) for each in scores.items()]
    return [*tables, Table("fit", title, rows, 1, notes, warnings=record["warnings"])]


def _score_row(name: str, score: dict[str, Any]) -> dict[str, str]:
    auc = "" if score["auc"] is None else f"{score['auc']:.3f}"
    return {"model": name, "AUC": auc, "log loss": f"{score['log_loss']:.4f}"}


def stored_scores(summary: pd.DataFrame) -> Table:
    """Show summary.csv alone, for a folder whose comparison cannot be made again."""
    metrics = [name for name in summary.columns if f"{name}_diff" in summary][::-1]
    rows = [
        {"teacher": Code(row["teacher"])}
        | {metric_name(metric): interval(row, metric, ".3f") for metric in metrics}
        for _, row in summary.sort_values(metrics[0], ascending=False).iterrows()
    ]
    return Table("stored-scores", "The scores in summary.csv", rows)


def refits_table(refits: pd.DataFrame, baseline: str | None = None) -> Table:
    """Show how each teacher's lead varies over the refits of a course."""
    by_teacher = refits.groupby("teacher", sort=False)["diff"]
    if baseline is None:  # It is the teacher whose differences are all 0.
        baseline = str(by_teacher.agg(lambda diffs: diffs.abs().max()).idxmin())
    rows = [
        {
            "teacher": Code(teacher),
            f"mean minus {baseline}": f"{diffs.mean():+.4f}",
            "lowest": f"{diffs.min():+.4f}",
            "highest": f"{diffs.max():+.4f}",
            "ahead in": f"{(diffs > 0).sum()} of {len(diffs)}",
        }
        for teacher, diffs in sorted(by_teacher, key=lambda pair: -pair[1].mean())
    ]
    return Table("refits", "Over the bootstrap refits", rows)


def _comparison(results: "Results") -> Table:
    """Show a row for each teacher, best first, with the findings and warnings."""
    scenario = results.scenario
    ranked = _ranked(results)
    baseline = _baseline(results)
    objective = scenario.objective
    tuned = set(results.tuning["teacher"])
    has_headroom = _has_headroom(results)
    has_relative_scores = _has_relative_scores(results)
    rows = []
    others = [metric for metric in scenario.calendar.readings if metric != objective]
    for teacher, row in ranked.iterrows():
        wins = row[f"{objective}_wins"]
        losses = row[f"{objective}_losses"]
        cells = {
            "teacher": Code(f"{teacher} ({row['settings']})" if teacher in tuned else teacher),
            metric_name(objective): interval(row, objective, ".3f"),
            f"minus {baseline}": _lead(row, objective, teacher == baseline),
            "wins": "" if teacher == baseline else f"{wins:,}",
            "losses": "" if teacher == baseline else f"{losses:,}",
            "p": findings.p_value(row[f"{objective}_p_holm"]),
            "knows": row["knowledge"],
            "picks": row["actions"],
            **{metric_name(metric): interval(row, metric, ".3f") for metric in others},
        }
        if has_relative_scores:
            cells["relative"] = number(row[f"relative_{objective}"], "+.3f")
        if has_headroom:
            cells["headroom"] = interval(row, "share_of_room", ".0%")
        if ranked["infeasible"].any():
            cells["infeasible"] = f"{row['infeasible']:,}"
        rows.append(cells)
    return Table(
        "comparison",
        f"{scenario.name} scenario: {_sample_text(results)}",
        rows,
        notes=list(_comparison_notes(results)),
        findings=list(findings.findings(results)),
        warnings=[
            *results_warnings(results),
            *findings.disagreements(results, ranked),
            *findings.missing_rivals(results, ranked),
        ],
    )


def _has_headroom(results: "Results") -> bool:
    """Say whether the planner's lead is clear of 0. A share of any other could be of any size."""
    if not results.record["room"]:
        return False
    floor, ceiling = results.record["room"]
    row = results.summary(floor).loc[ceiling]
    lead = f"{results.scenario.objective}_diff"
    return bool(row[lead] > row[f"{lead}_ci"])


def _has_relative_scores(results: "Results") -> bool:
    """Say whether they mean anything. Older results may have divided by a recall near 0."""
    relative = results.runs.groupby("teacher")[f"relative_{results.scenario.objective}"].mean()
    return bool((relative.abs() < _LARGEST_RELATIVE).all())


def _ranked(results: "Results") -> pd.DataFrame:
    return results.summary().sort_values(results.scenario.objective, ascending=False, kind="stable")


def _lead(row: pd.Series, objective: str, is_baseline: bool) -> str:
    return "baseline" if is_baseline else interval(row, f"{objective}_diff")


def _comparison_notes(results: "Results") -> Iterator[str]:
    """Explain each column that needs it."""
    record = results.record
    yield _interval_note(results)
    yield (
        f"wins, losses: the runs in which {metric_name(results.scenario.objective)} is above and "
        f"below that of {_baseline(results)}, on the same students. p: their sign test, "
        "Holm-corrected over all pairs."
    )
    if not _has_relative_scores(results):
        yield "Relative scores are left out, as random's recall is too near 0 to divide by."
    elif record.get("ratio_of_means"):
        yield (
            "relative: gain over random, as a share of random's mean score. The paper's equation "
            "16 divides by each student's recall on each day, which here is at times near 0."
        )
    else:
        yield "relative: gain over random, as a share of random's score (the paper's equation 16)."
    if len(results.tuning):
        yield f"Settings in brackets were chosen on {record['tuning_runs']:,} other runs."
    for teacher, tried in results.tuning.groupby("teacher", sort=False):
        if len(tried) > 2 and tried["chosen"].iloc[-1]:
            yield f"{teacher} did best with the last setting tried, so one beyond it may do better."
    if record["room"]:
        floor, ceiling = record["room"]
        if _has_headroom(results):
            yield (
                f"headroom: share of the way from {floor} to {ceiling}, which is the best plan "
                "found and not a proven bound."
            )
        else:
            yield f"No share of the headroom is given, as {ceiling} is not clearly above {floor}."


def _seeds(seeds: pd.DataFrame, baseline: str) -> Table:
    rows = [
        {
            "teacher": Code(group),
            "seeds": f"{row['seeds']:.0f}",
            f"mean minus {baseline}": interval(row, "diff"),
            "sd over seeds": number(row["seed_sd"], ".4f"),
            "worst seed": f"{row['seed_min']:+.4f}",
            "best seed": f"{row['seed_max']:+.4f}",
        }
        for group, row in seeds.sort_values("diff", ascending=False).iterrows()
    ]
    note = "± is a 95% interval that covers the seeds and the runs. One seed leaves only the runs."
    return Table("training-seeds", "Over training seeds", rows, notes=[note])


def _baseline(results: "Results") -> str:
    return str(results.record["baseline"])


def _interval_note(results: "Results") -> str:
    """Say what the intervals cover."""
    if results.record["runs"] == 1:
        return "One run gives no interval."
    note = "± is a 95% interval over runs."
    if trained_teachers(results):
        note += f" {ONE_SEED}"
    if several_seeds(results.runs):
        note += " The interval for a whole folder covers its seeds too."
    return note
