"""The kinds of student that are fitted: the baselines, and the comparison behind `auto`."""

import inspect
from dataclasses import replace
from typing import Any

import numpy as np

from teachenv.fitting import validation
from teachenv.fitting.design import Design
from teachenv.fitting.held_out import held_out
from teachenv.fitting.numbered_log import NumberedLog, number
from teachenv.logs.log import Log
from teachenv.scenarios.student_kinds import model_class
from teachenv.students.das3h import Das3h
from teachenv.students.model import Parameters, StudentModel
from teachenv.students.quirks import quirks_of
from teachenv.support.arrays import Flags, Floats
from teachenv.support.errors import InputError
from teachenv.support.terminal import progress_bar

KINDS = ("spaced", "das3h", "hlr", "fsrs", "act-r")
#: What is fitted when no kind is named, and what `auto` means for a log that has only an order.
DEFAULT_FOR_COURSES = "das3h"
DEFAULT_FOR_DECKS = "hlr"
DEFAULT_WITHOUT_TIMES = "das3h"
_LEAST_SCORED = 10
#: `auto` samples learners down to so many practices, and holds out folds until it has scored some.
_MOST_COMPARED = 60_000
_ENOUGH_SCORED = 5_000


class NoMemory(StudentModel):
    """Abilities, levels and difficulties, which practice does not change."""

    name = "no memory"
    combines = "logits"
    skill_parameters = {"easiness": 0.0}
    student_skill_parameters = {"level": 0.0}

    def logit(self, state: Floats, elapsed: Floats, parameters: Parameters) -> Floats:
        return parameters["easiness"] + parameters["level"]

    def practise(
        self, state: Floats, elapsed: Floats, correct: Flags, parameters: Parameters
    ) -> Floats:
        return state


def takes_option(name: str, option: str) -> bool:
    """Return whether a kind's constructor has this argument."""
    return option in inspect.signature(model_class(name)).parameters


def design_of(
    name: str, answers: NumberedLog, constrained: bool, options: dict[str, Any]
) -> Design:
    """Lay out the fit of a kind, with those of the `options` that its constructor takes."""
    kind = model_class(name)
    own_options = {key: value for key, value in options.items() if takes_option(name, key)}
    design = Design(kind, answers, constrained, **own_options)
    if (scored := design.scored.sum()) < _LEAST_SCORED:
        raise InputError(
            f"The data is too thin to fit: {name} can predict {scored} of its answers. "
            "Bring a log in which learners return to the same skills."
        )
    return design


def baselines(full: Design) -> tuple[Design, Design]:
    """One that counts practice but knows no time, and one with no memory."""
    answers = full.answers
    if full.kind.combines == "logits":
        no_time = Design(Das3h, answers, **quirks_of(Das3h).timeless_options)
        return no_time, Design(NoMemory, answers)
    pasts = None if answers.pasts is None else np.insert(answers.pasts[:, 1:], 0, 1, axis=1)
    daily = replace(answers, pasts=pasts)
    vars(daily)["elapsed"] = np.where(answers.starts_history, np.inf, 1.0)
    return Design(full.kind, daily), Design(NoMemory, answers)


def compare_kinds(
    log: Log, constrained: bool, options: dict[str, Any], seed: int, progress: bool
) -> dict[str, Any]:
    """Each kind's scores on the same held-out answers, the best log loss first.

    They are the answers that every kind can predict, so a first answer on a skill is left out.
    """
    table = log.practice()
    sizes = (
        table["skills"]
        .map(len)
        .groupby(table["learner"])
        .sum()
        .sample(frac=1, random_state=seed % 2**32)
    )
    count = max(validation.FOLDS, int((sizes.cumsum() <= _MOST_COMPARED).sum()))
    answers = number(log, table[table["learner"].isin(sizes.index[:count])])
    designs = {}
    for name in KINDS:
        try:
            designs[name] = design_of(name, answers, constrained, options)
        except InputError:
            if model_class(name).combines == "logits":
                raise
    common = np.logical_and.reduce([each.scored for each in designs.values()])
    fold, _ = validation.split(answers, common, seed)
    enough = np.bincount(fold[common & (fold >= 0)]).cumsum().searchsorted(_ENOUGH_SCORED)
    fold = np.where(fold > enough, -1, fold)
    judged = common & (fold >= 0)
    scores = []
    with progress_bar("Comparing", len(designs) * (fold.max() + 1), progress) as advance:
        for name, design in designs.items():
            chance = held_out(design, fold, advance)[0][judged]
            loss = float(validation.log_losses(answers.score[judged], chance).mean())
            auc = validation.auc(answers.correct[judged], chance)
            scores.append({"model": name, "auc": auc, "log_loss": loss})
    return {"answers": int(judged.sum()), "scores": sorted(scores, key=lambda s: s["log_loss"])}
