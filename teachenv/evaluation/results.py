"""`Results` holds the tables of a comparison, works out their statistics, and stores them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from teachenv.evaluation import session_counts, statistics
from teachenv.evaluation.caveats import scenario_warnings
from teachenv.evaluation.seeds import ONE_SEED, scores_by_seed, seed_groups
from teachenv.evaluation.tabulation import TRAINING_COLUMNS
from teachenv.scenarios.files import FILE_NAME, format_settings
from teachenv.scenarios.scenario import Scenario
from teachenv.support.errors import InputError, one_of
from teachenv.support.folders import Contents, FolderFormat, OpenFolder, damaged
from teachenv.support.storage import PathLike

FORMAT = FolderFormat(
    "results.json",
    version=2,
    required={
        "teachers": list[str],
        "runs": int,
        "students": int,
        "seed": int,
        "tuning_runs": int,
        "baseline": str,
        "versions": dict[str, str],
        "room": list[str] | None,
        "rows": dict[str, int] | None,
        "warnings": list[str] | None,
        "trained": list[str] | None,
    },
)
#: Each stored table, and the format version that brought it.
TABLES = {
    "runs": 1,
    "curves": 1,
    "tuning": 1,
    "skills": 2,
    "tuning_skills": 2,
    "schedule": 2,
    "training": 2,
}


@dataclass(frozen=True, eq=False)
class Results:
    """This is what `evaluate` found.

    A column that ends in `_ci` is the half-width of a 95% interval over runs.

    Args:
        scenario, record: what was run, with the arguments and library versions.
        runs, curves: a row for each teacher and run, and for each teacher and reading day.
        tuning: a row for each setting tried on the tuning runs.
        skills, tuning_skills: the objective on each skill, for each teacher and each setting tried.
        schedule: each teacher's reviews for the first student of the first run.
        training: the validation curve of each trained teacher.
    """

    scenario: Scenario
    record: dict[str, Any]
    runs: pd.DataFrame
    curves: pd.DataFrame
    tuning: pd.DataFrame
    skills: pd.DataFrame
    tuning_skills: pd.DataFrame
    schedule: pd.DataFrame
    training: pd.DataFrame

    def summary(self, baseline: str | None = None) -> pd.DataFrame:
        """Return a row for each teacher, with means and paired differences from `baseline`.

        `_wins` and `_losses` count the runs above and below it, which `_p_holm` tests.
        """
        teachers = self.runs.groupby("teacher", sort=False)
        table = teachers[["knowledge", "actions", "settings"]].first()
        baseline = one_of("baseline", baseline or self.record["baseline"], list(table.index))

        def add_mean(name: str, by_run: pd.DataFrame) -> None:
            table[name] = by_run.mean()
            table[f"{name}_ci"] = statistics.half_width(by_run.to_numpy())

        scores = {metric: self._by_run(metric) for metric in self._metrics}
        for metric, by_run in scores.items():
            add_mean(metric, by_run)
        for column in self._counts:
            add_mean(column, self._by_run(column))
        for metric in scores:
            add_mean(f"relative_{metric}", self._by_run(f"relative_{metric}"))
        for metric, by_run in scores.items():
            add_mean(f"{metric}_diff", _gaps(by_run, baseline))
            table[f"{metric}_p_holm"] = statistics.p_values_against(by_run, baseline)
        if self.record["room"]:
            floor, ceiling = self.record["room"]
            gaps = _gaps(scores[self.scenario.objective], floor)
            share, spread = statistics.share_of_headroom(gaps.to_numpy(), gaps[ceiling].to_numpy())
            table["share_of_room"] = share
            table["share_of_room_ci"] = spread
        table["infeasible"] = teachers["infeasible"].sum()
        for metric, by_run in scores.items():
            gaps = _gaps(by_run, baseline)
            table[f"{metric}_wins"] = (gaps > 0).sum()
            table[f"{metric}_losses"] = (gaps < 0).sum()
        return table

    def sign_tests(self) -> pd.DataFrame:
        """Test every pair of teachers, with Holm's correction over the pairs of each metric."""
        tests = [
            statistics.sign_tests(self._by_run(metric)).assign(metric=metric)
            for metric in self._metrics
        ]
        return pd.concat(tests, ignore_index=True)

    def training_seeds(self, baseline: str | None = None) -> pd.DataFrame:
        """Return a row for each folder of several training seeds, on the objective.

        `diff` is the mean paired difference from `baseline`, and `diff_ci` covers both the seeds
        and the runs. `seed_sd`, `seed_min` and `seed_max` describe that difference across the
        seeds. The baseline may itself be a folder of seeds.
        """
        groups = seed_groups(self.runs)
        objective = self.scenario.objective
        scores = scores_by_seed(self.runs, objective, {})
        scores |= scores_by_seed(self.runs, objective, groups)
        baseline = one_of("baseline", baseline or self.record["baseline"], scores)
        rows = {}
        for group in groups:
            lead = statistics.lead_over_seeds(scores[group], scores[baseline])
            if group == baseline:
                lead = (0.0, 0.0)
            by_seed = pd.Series(scores[group].mean(axis=1) - scores[baseline].mean())
            rows[group] = (len(by_seed), *lead, by_seed.std(), by_seed.min(), by_seed.max())
        columns = ["seeds", "diff", "diff_ci", "seed_sd", "seed_min", "seed_max"]
        return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("group")

    def save(self, folder: PathLike) -> None:
        """Write CSV files, the scenario and the record into a new or empty `folder`."""
        results_contents(self).save(folder)

    @classmethod
    def load(
        cls, folder: PathLike, on_damage: Callable[[InputError], object] | None = None
    ) -> "Results":
        """Open stored results. Tables that an earlier format version lacks are empty.

        Args:
            folder: what `save` wrote.
            on_damage: gets the error of a cut or damaged table, which is then left empty.
        """
        stored = FORMAT.open(folder)
        record = stored.record
        scenario = Scenario.load(stored.path)
        rows = record.pop("rows", None) or _implied_rows(stored, scenario)
        columns = _columns(scenario)
        tables = {name: pd.DataFrame(columns=["teacher"]) for name in TABLES}
        for name, since in TABLES.items():
            file = f"{name}.csv"
            if since > stored.version:
                continue
            if since > 1 and _is_placeholder(stored.path / file):
                continue
            try:
                table = stored.table(file, rows.get(name), ["teacher", *columns[name]])
                _check_teachers(table, record, stored.path / file)
                tables[name] = table
            except InputError as error:
                if on_damage is None:
                    raise
                on_damage(error)
        return cls(scenario, record, **tables)

    def __repr__(self) -> str:
        objective = self.scenario.objective
        columns = ["knowledge", "settings", *self._metrics, f"{objective}_ci"]
        columns += [f"{objective}_diff", f"{objective}_diff_ci", *self._counts]
        tables = [self.summary()[columns]]
        seeds = self.training_seeds()
        if len(seeds):
            tables.append(seeds)
        paragraphs = [table.to_string(float_format="{:.4f}".format) for table in tables]
        if trained_teachers(self):
            paragraphs.append(ONE_SEED)
        paragraphs += [f"Warning: {text}" for text in results_warnings(self)]
        return "\n\n".join(paragraphs)

    @property
    def _metrics(self) -> list[str]:
        return list(self.scenario.calendar.readings)

    @property
    def _counts(self) -> tuple[str, ...]:
        return session_counts.COLUMNS if self.scenario.sessions else ()

    def _by_run(self, column: str) -> pd.DataFrame:
        """Return one column of `runs`, with a row for each run and a column for each teacher."""
        wide = self.runs.pivot(index="run", columns="teacher", values=column)
        return wide.reindex(columns=self.runs["teacher"].unique())


def results_warnings(results: Results) -> list[str]:
    """Return the reasons to distrust the results that come from their scenario and teachers."""
    return [*scenario_warnings(results.scenario), *(results.record.get("warnings") or ())]


def trained_teachers(results: Results) -> list[str]:
    """Return the labels of the teachers that came from a training. Each is one seed's result."""
    older = results.training["teacher"].unique()  # Older records do not list them.
    return list(results.record.get("trained") or older)


def loadable_contents(results: Results) -> Contents:
    """Return all that `load` reads, without the statistics that follow from it."""
    tables = {f"{name}.csv": getattr(results, name) for name in TABLES}
    rows = {name: len(getattr(results, name)) for name in TABLES}
    scenario = format_settings(results.scenario.settings)
    return Contents(FORMAT, results.record | {"rows": rows}, {FILE_NAME: scenario} | tables)


def results_contents(results: Results) -> Contents:
    """Return all that a folder of results holds."""
    tables = {
        "summary.csv": results.summary().reset_index(),
        "sign_tests.csv": results.sign_tests(),
    }
    seeds = results.training_seeds()
    if len(seeds):
        tables["training_seeds.csv"] = seeds.reset_index()
    return loadable_contents(results).with_files(tables)


def _columns(scenario: Scenario) -> dict[str, list[str]]:
    """Return the columns, besides the teacher's, that each table has in every format version."""
    metrics = list(scenario.calendar.readings)
    relative = [f"relative_{metric}" for metric in metrics]
    about = ["infeasible", "knowledge", "actions", "settings", "group"]
    objective = [scenario.objective, f"{scenario.objective}_ci"]
    return {
        "runs": ["run", *metrics, *relative, *about],
        "curves": ["day", "acp", "acp_ci", "relative_acp", "relative_acp_ci"],
        "tuning": ["settings", "chosen", *objective],
        "skills": ["skill", *objective],
        "tuning_skills": ["settings", "skill", *objective],
        "schedule": ["step", "day", "item", "skills", "correct"],
        "training": TRAINING_COLUMNS,
    }


def _check_teachers(table: pd.DataFrame, record: dict[str, Any], file: Path) -> None:
    strangers = set(table["teacher"].unique()) - set(record["teachers"])
    if strangers:
        raise damaged(file, f"{FORMAT.record_file} lists no teacher {min(strangers)!r}")


def _is_placeholder(file: Path) -> bool:
    """Say whether a file only stands in for a table that the results' first format lacked."""
    return file.is_file() and file.stat().st_size < 10 and file.read_bytes() == b"teacher\r\n"


def _implied_rows(stored: OpenFolder, scenario: Scenario) -> dict[str, int]:
    """Work out how many rows each table must have, for an older record that does not say.

    Nothing implies the rows of `training`.
    """
    teachers = len(stored.record["teachers"])
    rows = {
        "runs": teachers * stored.record["runs"],
        "curves": teachers * len(scenario.calendar.reading_days),
        "skills": teachers * scenario.skills,
        "schedule": teachers * scenario.steps,
    }
    with suppress(InputError):  # The longer of these two tells how many settings were tried.
        tuning = len(stored.table("tuning.csv", None, ()))
        by_skill = len(stored.table("tuning_skills.csv", None, ()))
        tried = max(tuning, by_skill // scenario.skills)
        rows |= {"tuning": tried, "tuning_skills": tried * scenario.skills}
    return rows


def _gaps(by_run: pd.DataFrame, baseline: str) -> pd.DataFrame:
    """Subtract the baseline's score in each run from every teacher's."""
    return by_run.sub(by_run[one_of("baseline", baseline, list(by_run.columns))], axis=0)
