"""This module scores a fit on held-out answers, and words the warnings that the scores call for."""

import math
from typing import Any

from teachenv.fitting import validation
from teachenv.fitting.numbered_log import NumberedLog
from teachenv.logs.log import Log
from teachenv.scenarios.student_kinds import model_class
from teachenv.students.quirks import quirks_of
from teachenv.support.arrays import Flags, Floats

NOT_CONVERGED = (
    "The fit did not converge: the solver stopped while better parameters were still to be found. "
    "Treat these as rough. Try --model auto or, for a model of your own, narrower fit_bounds."
)


def verdict(
    log: Log, numbered: NumberedLog, name: str, judged: Flags, chances: list[Floats]
) -> dict[str, Any]:
    """Return the scores and warnings of a fit's record.

    Args:
        name: the kind of student that was fitted.
        judged: which of the answers were held out.
        chances: for those answers, the predictions of the model, of the same without time, of
            the same without memory, and of a constant.
    """
    correct = numbered.correct[judged]
    learner = numbered.learner[judged]
    predicted = dict(zip(("model", "no_time", "no_memory", "constant"), chances, strict=True))
    losses = {}
    scores = {}
    for key, chance in predicted.items():
        losses[key] = validation.log_losses(numbered.score[judged], chance)
        auc = None if key == "constant" else validation.auc(correct, chance)
        scores[key] = {"auc": auc, "log_loss": float(losses[key].mean())}
    own = scores.pop("model")

    def clearly_beats(winner: str, loser: str) -> bool:
        return validation.is_clearly_positive(losses[loser] - losses[winner], learner)

    warnings = list(log.warnings)
    own_loss = losses["model"].mean()
    constant_loss = losses["constant"].mean()
    if own_loss > constant_loss:
        warnings.append(
            f"The model is worse than a constant: its held-out log loss is {own_loss:.4f}, "
            f"against {constant_loss:.4f}. Do not rely on its predictions or its advice, "
            "and try --model auto."
        )
    warnings += validation.thinness(numbered)
    if numbered.pasts is not None and not quirks_of(model_class(name)).reads_stated_pasts:
        warnings.append(
            f"The log holds only part of each learner's history, and {name} counts only that "
            "part. Fit hlr, which uses the past that each row states."
        )
    if own["auc"] is None:
        warnings.append("The held-out answers are all right or all wrong, so there is no AUC.")
    if not log.is_order_only and not clearly_beats("model", "no_time"):
        warnings.append(
            "The data shows no forgetting that this model captures: it does not clearly beat the "
            "same model without time. Its advice on when to review has little support."
        )
    if clearly_beats("no_memory", "model"):
        warnings.append("The model is worse than the baseline with no memory.")
    elif not clearly_beats("model", "no_memory"):
        warnings.append("The model does not clearly beat the baseline with no memory.")
    return {"held_out_answers": len(correct), **own, "baselines": scores, "warnings": warnings}


def shows_memory(record: dict[str, Any]) -> bool:
    """Say whether a fit beat both a constant and the baseline with no memory."""
    constant = record.get("baselines", {}).get("constant", {}).get("log_loss", math.inf)
    is_doubted = any("baseline with no memory" in text for text in record.get("warnings", []))
    return not is_doubted and record.get("log_loss", 0) < constant
