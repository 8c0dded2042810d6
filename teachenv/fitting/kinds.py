"""This module chooses the kinds of student to fit: the defaults, the baselines and `auto`'s."""

import inspect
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
from teachenv.support.arrays import Flags, Floats, Ints
from teachenv.support.errors import InputError
from teachenv.support.terminal import progress_bar

#: The kinds that `auto` tries.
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
    """This baseline has abilities, levels and difficulties, which practice does not change."""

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


def design_of(name: str, log: NumberedLog, constrained: bool, options: dict[str, Any]) -> Design:
    """Lay out the fit of a kind, with those of the `options` that its constructor takes."""
    own_options = {key: value for key, value in options.items() if takes_option(name, key)}
    design = Design(model_class(name), log, constrained, **own_options)
    scored = design.scored.sum()
    if scored < _LEAST_SCORED:
        raise InputError(
            f"The data is too thin to fit: {name} can predict {scored} of its answers. "
            "Bring a log in which learners return to the same skills."
        )
    return design


def baselines(design: Design) -> tuple[Design, Design]:
    """Return a fit's two baselines: one that counts practice but not time, and one with no memory.

    Where logits add, the first is DAS3H with one endless window. Where chances multiply, it is the
    model itself, on a log whose gaps are all the same.
    """
    log = design.log
    if design.adds_logits:
        no_time = Design(Das3h, log, **quirks_of(Das3h).timeless_options)
    else:
        no_time = Design(design.kind, log.with_daily_gaps())
    return no_time, Design(NoMemory, log)


def compare_kinds(
    log: Log, constrained: bool, options: dict[str, Any], seed: int, progress: bool
) -> dict[str, Any]:
    """Return each kind's scores on the same held-out answers, the best log loss first.

    They are the answers that every kind can predict, so a first answer on a skill is left out.
    """
    sample = _sample_of_learners(log, seed)
    designs = {}
    for name in KINDS:
        try:
            designs[name] = design_of(name, sample, constrained, options)
        except InputError:
            # A kind whose chances multiply is passed over if too few learners return to a skill.
            if model_class(name).combines == "logits":
                raise
    scored_by_all = np.logical_and.reduce([design.scored for design in designs.values()])
    fold = _enough_folds(sample, scored_by_all, seed)
    judged = scored_by_all & (fold >= 0)

    scores: list[dict[str, Any]] = []
    with progress_bar("Comparing", len(designs) * (fold.max() + 1), progress) as advance:
        for name, design in designs.items():
            chances, _ = held_out(design, fold, advance)
            loss = float(validation.log_losses(sample.score[judged], chances[judged]).mean())
            auc = validation.auc(sample.correct[judged], chances[judged])
            scores.append({"model": name, "auc": auc, "log_loss": loss})
    best_first = sorted(scores, key=lambda score: score["log_loss"])
    return {"answers": int(judged.sum()), "scores": best_first}


def _sample_of_learners(log: Log, seed: int) -> NumberedLog:
    """Return as many random learners as `auto` has time for, and at least one for each fold."""
    table = log.practice()
    practices = table["skills"].map(len).groupby(table["learner"]).sum()
    shuffled = practices.sample(frac=1, random_state=seed % 2**32)
    count = max(validation.FOLDS, int((shuffled.cumsum() <= _MOST_COMPARED).sum()))
    return number(log, table[table["learner"].isin(shuffled.index[:count])])


def _enough_folds(log: NumberedLog, scored: Flags, seed: int) -> Ints:
    """Return each row's fold, or -1 in the folds that are not needed to score enough answers."""
    fold, _ = validation.split(log, scored, seed)
    sizes = np.bincount(fold[scored & (fold >= 0)])
    last_needed = sizes.cumsum().searchsorted(_ENOUGH_SCORED)
    return np.where(fold > last_needed, -1, fold)
