"""`evaluate_refits` repeats an evaluation on each bootstrap refit of a course."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from teachenv.evaluation.comparison import evaluate
from teachenv.scenarios.scenario import Scenario, ScenarioLike
from teachenv.support.errors import InputError


def evaluate_refits(
    teachers: Any, scenario: ScenarioLike, refits: Sequence[Mapping[str, Any]], **options: Any
) -> pd.DataFrame:
    """Return a row for each refit and teacher, with its `score` and its paired `diff`.

    Args:
        teachers, scenario, options: as for `evaluate`.
        refits: changes to the scenario, as in `Fit.refits`.
    """
    if not refits:
        raise InputError("There are no refits. Fit the log again with --refits 20.")
    scenario = Scenario.load(scenario)
    objective = scenario.objective
    names = {objective: "score", f"{objective}_diff": "diff", f"{objective}_diff_ci": "diff_ci"}
    tables = {}
    for index, refit in enumerate(refits):
        results = evaluate(teachers, scenario.replace(**refit), **options)
        tables[index] = results.summary()[list(names)]
    return pd.concat(tables, names=["refit"]).rename(columns=names).reset_index()
