"""A fit's held-out scores, and the warnings that they call for."""

import math
from typing import Any

from teachenv.fitting import validation
from teachenv.fitting.answers import Answers
from teachenv.logs.log import Log
from teachenv.support.arrays import Flags, Floats


def verdict(
    log: Log, answers: Answers, name: str, judged: Flags, chances: list[Floats]
) -> dict[str, Any]:
    """`chances` are those of the model, the two of `baselines`, and a constant."""
    correct = answers.correct[judged]
    learner = answers.learner[judged]
    losses = [validation.log_losses(answers.score[judged], chance) for chance in chances]
    own, timeless, memoryless, constant = (
        {"auc": validation.auc(correct, chance), "log_loss": float(loss.mean())}
        for chance, loss in zip(chances, losses, strict=True)
    )
    warnings = list(log.warnings)
    if losses[0].mean() > losses[3].mean():
        warnings.append(
            f"The model is worse than a constant: its held-out log loss is {losses[0].mean():.4f}, "
            f"against {losses[3].mean():.4f}. Do not rely on its predictions or its advice, "
            "and try --model auto."
        )
    warnings += validation.thinness(answers)
    if answers.pasts is not None and name != "hlr":
        warnings.append(
            f"The log holds only part of each learner's history, and {name} counts only that "
            "part. Fit hlr, which uses the past that each row states."
        )
    if own["auc"] is None:
        warnings.append("The held-out answers are all right or all wrong, so there is no AUC.")
    if not (log.is_order_only or validation.is_clearly_positive(losses[1] - losses[0], learner)):
        warnings.append(
            "The data shows no forgetting that this model captures: it does not clearly beat the "
            "same model without time. Its advice on when to review has little support."
        )
    if validation.is_clearly_positive(losses[0] - losses[2], learner):
        warnings.append("The model is worse than the baseline with no memory.")
    elif not validation.is_clearly_positive(losses[2] - losses[0], learner):
        warnings.append("The model does not clearly beat the baseline with no memory.")
    baselines = {"no_time": timeless, "no_memory": memoryless, "constant": constant | {"auc": None}}
    return {"held_out_answers": len(correct), **own, "baselines": baselines, "warnings": warnings}


def shows_memory(record: dict[str, Any]) -> bool:
    """Whether a fit beat both a constant and the baseline with no memory."""
    constant = record.get("baselines", {}).get("constant", {}).get("log_loss", math.inf)
    is_doubted = any("baseline with no memory" in text for text in record.get("warnings", []))
    return not is_doubted and record.get("log_loss", 0) < constant
