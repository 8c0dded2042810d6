"""This module says in words what a comparison shows: who leads, by how much and how surely."""

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from teachenv.evaluation.results import trained_teachers
from teachenv.evaluation.seeds import scores_by_seed, several_seeds
from teachenv.evaluation.statistics import lead_over_seeds
from teachenv.report.tables import interval, metric_name, plus_minus
from teachenv.scenarios.protocols import COURSE, DECK
from teachenv.scenarios.rivals import strongest_rivals
from teachenv.support.arrays import Floats
from teachenv.support.terminal import counted

if TYPE_CHECKING:
    from teachenv import Results, Robustness

_LEVEL = 0.05
_MEANINGS = {
    "acp_r": "ACP_R (average correctness probability, retention) is the chance of a right answer "
    "on the test days after the course, averaged over skills, days and students.",
    "acp_l": "ACP_L (average correctness probability, learning) is the chance of a right answer "
    "during the course, averaged over skills, days and students.",
    "mean_recall": "mean_recall is the chance of recalling a card, averaged over cards, steps "
    "and students.",
    "final_recall": "final_recall is the chance of recalling a card at the end, averaged over "
    "cards and students.",
    "log_recall": "log_recall is the logarithm of the chance of a right answer at the test, scaled "
    "from 0 to 1 and averaged. It gives weak skills more weight than mean recall does.",
}
_KNOWING = {"full": "know the student", "history": "see only the history"}
_HEURISTICS = {
    *COURSE.heuristics,
    *COURSE.rivals(most_skills_on_item=1),
    *DECK.heuristics,
    "greedy-rested",
    "paced",
    "steady",
}


def findings(results: "Results") -> Iterator[str]:
    """Say what the objective means, and who leads. A folder of seeds counts as one teacher."""
    objective = results.scenario.objective
    yield f"{meaning(objective)} Higher is better."
    groups = several_seeds(results.runs)
    scores = scores_by_seed(results.runs, objective, groups)
    ranking = sorted(scores, key=lambda name: -scores[name].mean())
    best = ranking[0]
    score = plus_minus(*lead_over_seeds(scores[best]), ".3f")
    if len(ranking) == 1:
        yield f"{best}, the only teacher, scores {score}."
        return
    openings = {(best, ranking[1]): f"{best} scores highest, at {score}. It"}
    for pair, opening in _further_pairs(results, ranking, groups):
        openings.setdefault(pair, opening)
    single_seeds = set(trained_teachers(results))
    for (teacher, other), opening in openings.items():
        if teacher in groups or other in groups:
            text = seeds_lead(scores[teacher], scores[other], other)
        else:
            text = lead(results.summary(other).loc[teacher], objective, other)
        yield f"{opening} {text}{seed_caveat([teacher, other], single_seeds)}"


def _further_pairs(
    results: "Results", ranking: list[str], groups: dict[str, list[str]]
) -> Iterator[tuple[tuple[str, str], str]]:
    """Give the other pairs of teachers that deserve a sentence, each with its opening words."""
    knowledge = results.runs.groupby("teacher")["knowledge"].first()
    by_level: dict[str, list[str]] = {}
    for name in ranking:
        first_seed = groups.get(name, [name])[0]
        by_level.setdefault(knowledge[first_seed], []).append(name)
    for level, (first, *others) in by_level.items():
        heuristics = list(filter(_is_heuristic, others))
        if heuristics and not _is_heuristic(first):
            opening = f"Against the best listed heuristic of those that {_KNOWING[level]}, {first}"
            yield (first, heuristics[0]), opening
        elif others:
            yield (first, others[0]), f"Among teachers that {_KNOWING[level]}, {first} is first. It"
    baseline = results.record["baseline"]
    if baseline in ranking[1:]:
        yield (ranking[0], baseline), f"Against the baseline, {ranking[0]}"


def _is_heuristic(label: str) -> bool:
    return label.partition(":")[0] in _HEURISTICS


def seeds_lead(own: Floats, others: Floats, other: str) -> str:
    """Word a lead in which either teacher has several seeds, which no sign test would cover."""
    mean, spread = lead_over_seeds(own, others)
    if pd.isna(spread):
        verdict = "One run cannot say how sure that is."
    elif mean > spread:
        verdict = "The 95% interval supports that lead."
    else:
        verdict = "That lead could be chance."
    return f"leads {other} by {plus_minus(mean, spread)}, over training seeds and runs. {verdict}"


def seed_caveat(teachers: Sequence[str], single_seeds: Collection[str]) -> str:
    """Return a sentence to add if any of the teachers is a single training, or else nothing."""
    named = [teacher for teacher in teachers if teacher in single_seeds]
    if not named:
        return ""
    return f" That is for one training of {' and of '.join(named)}, and another seed may differ."


def disagreements(results: "Results", ranked: pd.DataFrame) -> Iterator[str]:
    """Warn of each teacher whose mean and sign test point opposite ways. `ranked` is a summary."""
    objective = results.scenario.objective
    baseline = results.record["baseline"]
    for teacher, row in ranked.iterrows():
        if _disagree(row, objective):
            side = "above" if row[f"{objective}_diff"] > 0 else "below"
            yield (
                f"The mean and the sign test disagree about {teacher}. Its mean is {side} that of "
                f"{baseline}, but {_sign_test(row, objective)} ({_tally(row, objective)})."
            )


def missing_rivals(results: "Results", ranked: pd.DataFrame) -> Iterator[str]:
    """Warn of each strong heuristic that a trained teacher ought to have met, and did not."""
    trained = ranked.index.isin(trained_teachers(results))
    if not trained.any():
        return
    protocol = results.scenario.protocol
    covered = set(ranked.index)
    covered |= {weaker for better, weaker in protocol.supersedes.items() if better in covered}
    for rival, knowledge in strongest_rivals(results.scenario).items():
        if knowledge in set(ranked.loc[trained, "knowledge"]) and rival not in covered:
            yield (
                f"{rival}, a heuristic to beat for teachers that {_KNOWING[knowledge]}, is not "
                "listed. A trained teacher's lead over it may be much smaller, or absent."
            )


def robustness_findings(robustness: "Robustness") -> Iterator[str]:
    """Name the two history-only teachers with the best worst cases."""
    yield meaning(next(iter(robustness.results.values())).scenario.objective)
    worst = robustness.worst_cases()
    leaders = worst[worst["knowledge"] == "history"].iterrows()
    trained = {name for each in robustness.results.values() for name in trained_teachers(each)}
    for place, (teacher, row) in zip(("best", "next best"), leaders, strict=False):
        yield (
            f"Among teachers that see only the history, {teacher} has the {place} worst case: "
            f"{interval(row, 'gap', '+.3f')} against the best of them on {row['student']} students."
            f"{seed_caveat([str(teacher)], trained)}"
        )


def meaning(objective: str) -> str:
    """Return a sentence that explains the objective."""
    return _MEANINGS.get(objective, f"The objective is {metric_name(objective)}.")


def p_value(p: float) -> str:
    if pd.isna(p):
        return ""
    return "<0.001" if p < 0.001 else f"{p:.3f}"


def lead(row: Any, objective: str, other: str) -> str:
    """Word a lead and how sure it is, from a row of a summary whose baseline is `other`."""
    mean = row[f"{objective}_diff"]
    spread = row[f"{objective}_diff_ci"]
    if row[f"{objective}_wins"] == row[f"{objective}_losses"] == 0:
        return f"ties with {other} in every run."
    interval_agrees = mean > spread
    test_agrees = row[f"{objective}_p_holm"] < _LEVEL
    if pd.isna(spread):
        verdict = "One run cannot say how sure that is."
    elif _disagree(row, objective):
        verdict = f"The mean and the sign test disagree: {_sign_test(row, objective)}."
    elif interval_agrees and test_agrees:
        verdict = "The 95% interval and the sign test both support that lead."
    elif interval_agrees or test_agrees:
        only = "95% interval" if interval_agrees else "sign test"
        verdict = f"Only the {only} supports that lead, so it is not settled."
    else:
        verdict = "That lead could be chance."
    gap = interval(row, f"{objective}_diff", "+.4f" if mean >= 5e-5 else "+.1e")
    return f"leads {other} by {gap} ({_tally(row, objective)}). {verdict}"


def _disagree(row: Any, objective: str) -> bool:
    """Say whether the mean and the count of runs point opposite ways, and one is beyond chance."""
    mean = row[f"{objective}_diff"]
    balance = row[f"{objective}_wins"] - row[f"{objective}_losses"]
    is_clear = row[f"{objective}_p_holm"] < _LEVEL or abs(mean) > row[f"{objective}_diff_ci"]
    return bool(mean * balance < 0 and is_clear)


def _sign_test(row: Any, objective: str) -> str:
    """Word what the sign test says of a row."""
    if row[f"{objective}_p_holm"] >= _LEVEL:
        return "the count of runs shows no winner"
    if row[f"{objective}_wins"] > row[f"{objective}_losses"]:
        return "it wins more runs than it loses"
    return "it loses more runs than it wins"


def _tally(row: Any, objective: str) -> str:
    """Word a row's wins and losses, with their p value."""
    wins = row[f"{objective}_wins"]
    losses = row[f"{objective}_losses"]
    p = p_value(row[f"{objective}_p_holm"])
    p = f"< {p[1:]}" if p.startswith("<") else f"= {p}"
    return f"wins {counted(wins, 'run')} and loses {losses:,}, p {p}"
