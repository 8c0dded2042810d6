"""This module chooses the kinds of student to fit: the defaults, the baselines and `auto`'s."""

import inspect
from typing import Any

import numpy as np

from teachenv.fitting import validation
from teachenv.fitting.design import Design
from teachenv.fitting.held_out import held_out
from teachenv.fitting.numbered_log import NumberedLog, number
from teachenv.fitting.unknowns import Held
from teachenv.logs.log import Log
from teachenv.scenarios.student_kinds import model_class
from teachenv.students.das3h import Das3h
from teachenv.students.model import Parameters, StudentModel
from teachenv.students.quirks import quirks_of
from teachenv.support.arrays import Flags, Floats, Ints
from teachenv.support.errors import InputError
from teachenv.support.terminal import progress_bar

#: The kinds that `auto` tries.
KINDS = ("spaced", "das3h", "hlr", "fsrs", "act-r", "retrieval")
#: What is fitted when no kind is named, and what `auto` means for a log that has only an order.
DEFAULT_FOR_COURSES = "das3h"
DEFAULT_FOR_DECKS = "hlr"
DEFAULT_WITHOUT_TIMES = "das3h"
#: This takes the place of a deck's default if it predicts better. See `rival_wins`.
RIVAL_FOR_DECKS = "retrieval"
_LEAST_SCORED = 10
#: With fewer returns to a card than this, held-out answers cannot tell two kinds apart.
_LEAST_RETURNS_FOR_RIVAL = 300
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


def design_of(
    name: str,
    log: NumberedLog,
    constrained: bool,
    options: dict[str, Any],
    held: Held | None = None,
) -> Design:
    """Lay out the fit of a kind, with those of the `options` that its constructor takes."""
    own_options = {key: value for key, value in options.items() if takes_option(name, key)}
    design = Design(model_class(name), log, constrained, held, **own_options)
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
    _, judged, chances = _held_out_chances(sample, designs, seed, progress)
    return _ranking(sample, judged, chances)


def rival_wins(log: Log, constrained: bool, seed: int, progress: bool) -> dict[str, Any] | None:
    """Return the scores of a deck's default kind and its rival if the rival wins, and else None.

    It wins if it clearly predicts held-out answers better. Where the default does not clearly beat
    a constant, it need only beat both. The scores are in the form that `compare_kinds` gives.
    """
    if log.pasts is not None:  # Only the default can use the pasts that such a log's rows state.
        return None
    sample = _sample_of_learners(log, seed)
    if (sample.is_return & ~sample.answer.is_study).sum() < _LEAST_RETURNS_FOR_RIVAL:
        return None
    names = DEFAULT_FOR_DECKS, RIVAL_FOR_DECKS
    designs = {name: design_of(name, sample, constrained, {}) for name in names}
    fold, judged, chances = _held_out_chances(sample, designs, seed, progress)

    score = sample.score[judged]
    learner = sample.learner[judged]
    returns = designs[DEFAULT_FOR_DECKS].scored
    constant = validation.constant_predictions(sample.score, returns, fold)
    of_constant = validation.log_losses(score, constant[judged])
    of_default = validation.log_losses(score, chances[DEFAULT_FOR_DECKS])
    of_rival = validation.log_losses(score, chances[RIVAL_FOR_DECKS])
    is_clearly_better = validation.is_clearly_positive(of_default - of_rival, learner)
    is_default_at_chance = not validation.is_clearly_positive(of_constant - of_default, learner)
    beats_both = of_rival.mean() < min(of_default.mean(), of_constant.mean())
    if is_clearly_better or (is_default_at_chance and beats_both):
        return _ranking(sample, judged, chances) | {"instead_of": DEFAULT_FOR_DECKS}
    return None


def _held_out_chances(
    log: NumberedLog, designs: dict[str, Design], seed: int, progress: bool
) -> tuple[Ints, Flags, dict[str, Floats]]:
    """Return each row's fold, which rows are judged, and each kind's chances for those rows."""
    scored_by_all = np.logical_and.reduce([design.scored for design in designs.values()])
    fold = _enough_folds(log, scored_by_all, seed)
    judged = scored_by_all & (fold >= 0)
    chances = {}
    with progress_bar("Comparing", len(designs) * (fold.max() + 1), progress) as advance:
        for name, design in designs.items():
            chances[name] = held_out(design, fold, advance)[0][judged]
    return fold, judged, chances


def _ranking(log: NumberedLog, judged: Flags, chances: dict[str, Floats]) -> dict[str, Any]:
    """Return the number of judged answers and each kind's scores on them, the best first."""
    scores: list[dict[str, Any]] = []
    for name, chance in chances.items():
        loss = float(validation.log_losses(log.score[judged], chance).mean())
        auc = validation.auc(log.correct[judged], chance)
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
