"""docs/results/flashcard-results.md"""

from collections.abc import Iterator
from dataclasses import replace

from teachenv.evaluation.comparison import default_teachers
from teachenv.report.sweep_charts import scenario_sweep
from teachenv.report.tables import Code, Table, interval
from teachenv.reproduction.bench import Bench, Part
from teachenv.scenarios.scenario import Scenario
from teachenv.scenarios.tuned import PACED

PUBLISHED = ["greedy", "least-recall", "round-robin", "random"]
#: Tuned for each deck, threshold can be stronger than any of the slides' teachers.
SWEPT = ["ppo-flashcards", "threshold", *PUBLISHED]
SWEEPS = {"steps": ([40, 50, 60, 70, 80], "20 cards"), "cards": ([10, 15, 20, 25, 30], "60 steps")}
HARD = [[3.0, 1.5]]
MIXED = [[10.0, 5.0, 1.0], [3.0, 1.5, 2.0]]
SMALL_DECKS = [("2 hard", 2, HARD, 15), ("3 hard", 3, HARD, 10), ("3 hard", 3, HARD, 15)]
SMALL_DECKS += [("easy, hard, hard", 3, MIXED, 12), ("4 hard", 4, HARD, 10)]


def parts(bench: Bench) -> Iterator[Part]:
    yield _default_deck(bench)
    yield from _sweeps(bench)
    yield _against_optimal(bench)


def _default_deck(bench: Bench) -> Table:
    teachers = {name: name for name in default_teachers(Scenario.load("flashcards"))}
    teachers |= {f"paced, tuned ({level})": spec for level, spec in PACED["Flashcards"].items()}
    (results,) = bench.run(bench.plan(teachers, "flashcards", 2000))
    tuned = set(results.tuning["teacher"])
    rows = [
        {
            "teacher": Code(f"{name}:{row['settings']}" if name in tuned else name),
            "knows": row["knowledge"],
            "mean_recall": interval(row, "mean_recall", ".4f"),
            "final_recall": interval(row, "final_recall", ".4f"),
            "mean_recall minus greedy's": interval(row, "mean_recall_diff"),
        }
        for name, row in results.summary().sort_values("mean_recall", ascending=False).iterrows()
    ]
    return Table("default-deck", "The default deck", rows, 2)


def _sweeps(bench: Bench) -> Iterator[Part]:
    rows = []
    for key, (values, fixed) in SWEEPS.items():
        decks = [Scenario.load("flashcards", **{key: value}) for value in values]
        compared = bench.run(*(bench.plan(SWEPT, deck, 500, tuning_runs=100) for deck in decks))
        yield replace(scenario_sweep(key, values, compared, fixed), name=f"flashcard-{key}")
        for deck, results in zip(decks, compared, strict=True):
            scores = results.summary()["mean_recall"]
            rows.append(
                {"n": deck.skills, "T": deck.steps}
                | {Code(name): f"{score:.3f}" for name, score in scores.items()}
            )
    yield Table("deck-sweeps", "mean_recall for n cards and T steps", rows, 2)


def _against_optimal(bench: Bench) -> Table:
    rows = []
    for name, cards, card_types, steps in SMALL_DECKS[: bench.size(len(SMALL_DECKS))]:
        deck = Scenario(cards=cards, card_types=card_types, steps=steps)
        (results,) = bench.run(bench.plan(["optimal", *PUBLISHED], deck, 200, 100))
        summary = results.summary("optimal")
        best = summary["mean_recall"].iloc[0]
        shares = summary[["mean_recall", "mean_recall_diff_ci"]].iloc[1:] / best
        ratios = {Code(t): f"{share:.3f} ± {ci:.3f}" for t, share, ci in shares.itertuples()}
        rows.append({"cards": name, "T": steps, Code("optimal"): f"{best:.3f}"} | ratios)
    return Table("optimum", "mean_recall as a share of that of optimal", rows, 2)
