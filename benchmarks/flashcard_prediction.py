"""Compare the default fit of a deck with FSRS-6 and simpler predictors, on one learner's reviews.

Give a CSV file with the columns card_id, review_rating and review_time, and review_duration if it
has one (by default ../shared/logs/fsrs_review_logs.csv). FSRS is fitted by its own optimiser, so
run `pip install fsrs-rs-python` first.

Each predictor is fitted to the first 80% of the reviews, and then predicts each of the others from
all that came before it. A *repeat* is any review but a card's first. It is on a *later day* if the
card's last review was on an earlier one, where a day begins at the log's quietest hour. FSRS is
meant only for those.
"""

import sys
from pathlib import Path

import fsrs_rs_python as fsrs
import numpy as np
import pandas as pd
from common import SHARED, keep_to_one_core, print_markdown
from run_calibration import LONGEST_RUN, runs_before

from teachenv import fit, predict, read_log
from teachenv.fitting.numbered_log import number
from teachenv.fitting.validation import auc, log_losses

FITTED_SHARE = 0.8
#: In reviews. The moving average takes whichever of these predicts the fitted part best.
HALF_LIVES = (10, 30, 100, 300, 1000)


def read_reviews(path: Path) -> pd.DataFrame:
    """Return a file's reviews in order of time, and without those that teachenv's reader drops."""
    table = pd.read_csv(path)
    log = read_log(table)
    return table.iloc[log.source_rows[log.answers["time"].argsort(kind="stable")]].reset_index(
        drop=True
    )


def describe(table: pd.DataFrame) -> pd.DataFrame:
    """Return each review's card, grade, outcome, and whole days since the card's last review."""
    log = number(read_log(table))
    reviews = pd.DataFrame({"card": log.item, "grade": log.grade, "correct": log.correct})
    day = pd.Series(np.floor(log.day - log.rollover_hour / 24))
    reviews["days"] = day.groupby(reviews["card"]).diff()
    reviews["is_repeat"] = reviews["days"].notna()
    reviews["is_later"] = reviews["days"] > 0
    reviews["is_fitted"] = reviews.index < FITTED_SHARE * len(reviews)
    return reviews


def fsrs_chances(reviews: pd.DataFrame) -> pd.Series:
    """Return the recall that a fitted FSRS-6 gives to each review on a later day."""
    histories = {}
    for _, of_card in reviews.fillna({"days": 0}).groupby("card"):
        history = []
        for review in of_card.itertuples():
            history = [*history, fsrs.FSRSReview(int(review.grade), int(review.days))]
            histories[review.Index] = history

    later = reviews[reviews["is_later"]]
    fitted = [fsrs.FSRSItem(histories[row]) for row in later.index[later["is_fitted"]]]
    weights = fsrs.FSRS(fsrs.DEFAULT_PARAMETERS).compute_parameters(fitted)
    pasts = [fsrs.FSRSItem(histories[row][:-1]) for row in later.index]
    stability = [state.stability for state in fsrs.FSRS(weights).memory_state_batch(pasts)]
    decay = weights[20]
    recall = (1 + (0.9 ** (-1 / decay) - 1) * later["days"] / stability) ** -decay
    return recall.reindex(reviews.index)


def moving_average(reviews: pd.DataFrame) -> pd.Series:
    """Return for each repeat a fading mean of the outcomes of earlier repeats, on any card."""
    repeats = reviews[reviews["is_repeat"]]
    outcomes = repeats["correct"].astype(float)

    def fitted_loss(chances: pd.Series) -> float:
        return log_losses(outcomes, chances)[repeats["is_fitted"]].mean()

    averages = [
        outcomes.ewm(halflife=half_life).mean().shift(fill_value=0.5).clip(0.01, 0.99)
        for half_life in HALF_LIVES
    ]
    return min(averages, key=fitted_loss).reindex(reviews.index)


def scores(name: str, chances: pd.Series, reviews: pd.DataFrame) -> dict[str, object]:
    """Return a predictor's row of the table, with no score where it leaves reviews out."""
    row: dict[str, object] = {"predictor": name}
    for label, column in (("later days", "is_later"), ("all repeats", "is_repeat")):
        judged = reviews[column] & ~reviews["is_fitted"]
        correct = reviews["correct"][judged].to_numpy()
        chance = chances[judged].to_numpy()
        score = f"{log_losses(correct, chance).mean():.4f} ({auc(correct, chance):.3f})"
        row[f"{label}, {judged.sum():,}"] = "" if np.isnan(chance).any() else score
    return row


def calibration(chances: dict[str, pd.Series], reviews: pd.DataFrame) -> list[dict[str, object]]:
    """Return the observed and predicted rates after each run of misses or successes on a card."""
    correct = reviews["correct"]
    run_before = runs_before(reviews["card"], correct)
    table = pd.DataFrame({"observed": correct, **chances})[~reviews["is_fitted"]]
    rows = []
    for run, after_run in table.groupby(run_before):
        count = f"{abs(run):.0f}" + (" or more" if abs(run) == LONGEST_RUN else "")
        row = {"after": f"{count} {'right' if run > 0 else 'wrong'}", "reviews": len(after_run)}
        rows.append(row | {name: f"{rate:.2f}" for name, rate in after_run.mean().items()})
    return rows


def main() -> None:
    keep_to_one_core()
    path = Path(sys.argv[1]) if len(sys.argv) > 1 else SHARED / "logs" / "fsrs_review_logs.csv"
    table = read_reviews(path)
    reviews = describe(table)
    ours = {}
    for model in (None, "spaced", "hlr"):
        fitted = fit(table[reviews["is_fitted"]], model)
        name = model or f"default ({fitted.record['model']})"
        ours[name] = predict(table, fitted.scenario)["p_correct"]
    others = {"FSRS-6": fsrs_chances(reviews), "moving average": moving_average(reviews)}
    rows = [scores(name, chances, reviews) for name, chances in (ours | others).items()]
    print_markdown("Log loss on the last 20% of the reviews, with AUC in brackets", rows)
    print_markdown("The share of right answers after a run", calibration(ours, reviews))


if __name__ == "__main__":
    main()
