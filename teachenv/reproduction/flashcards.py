"""This topic compares teachers on decks of flashcards, as the slides do."""

from collections.abc import Iterator
from dataclasses import replace

from teachenv.evaluation.comparison import default_teachers
from teachenv.report.sweep_charts import scenario_sweep
from teachenv.report.tables import Code, Table, interval
from teachenv.reproduction.bench import Bench, Part
from teachenv.scenarios.scenario import Scenario
from teachenv.scenarios.tuned import PACED, PACED_BY_BIDS

#: The teachers that the slides compare.
PUBLISHED = ["greedy", "least-recall", "round-robin", "random"]
#: Tuned for each deck, threshold can be stronger than any of the slides' teachers.
SWEPT = ["ppo-flashcards", "threshold", *PUBLISHED]
#: Each key that is swept, with its values and a description of what stays fixed.
SWEEPS = {"steps": ([40, 50, 60, 70, 80], "20 cards"), "cards": ([10, 15, 20, 25, 30], "60 steps")}
#: These are values of `card_types`.
HARD = [[3.0, 1.5]]
MIXED = [[10.0, 5.0, 1.0], [3.0, 1.5, 2.0]]
#: The description, cards, card types and steps of decks whose optimum can be worked out.
SMALL_DECKS = [
    ("2 hard", 2, HARD, 15),
    ("3 hard", 3, HARD, 10),
    ("3 hard", 3, HARD, 15),
    ("easy, hard, hard", 3, MIXED, 12),
    ("4 hard", 4, HARD, 10),
]


def parts(bench: Bench) -> Iterator[Part]:
    yield _default_deck(bench)
    yield from _sweeps(bench)
    yield _against_optimal(bench)


def _default_deck(bench: Bench) -> Table:
    """Tabulate every default teacher and the tuned `paced`, best first."""
    teachers = {name: name for name in default_teachers(Scenario.load("flashcards"))}
    teachers |= {f"paced, tuned ({level})": spec for level, spec in PACED["Flashcards"].items()}
    teachers["paced, by bids"] = PACED_BY_BIDS
    (results,) = bench.run(bench.plan(teachers, "flashcards", 2000))
    tuned = set(results.tuning["teacher"])
    summary = results.summary().sort_values("mean_recall", ascending=False)
    rows = [
        {
            "teacher": Code(f"{name}:{row['settings']}" if name in tuned else name),
            "knows": row["knowledge"],
            "mean_recall": interval(row, "mean_recall", ".4f"),
            "final_recall": interval(row, "final_recall", ".4f"),
        }
        for name, row in summary.iterrows()
    ]
    return Table("default-deck", "The default deck", rows, 2)


def _sweeps(bench: Bench) -> Iterator[Part]:
    """Yield a chart for each sweep."""
    for key, (values, fixed) in SWEEPS.items():
        decks = [Scenario.load("flashcards", **{key: value}) for value in values]
        compared = bench.run(*(bench.plan(SWEPT, deck, 500, tuning_runs=100) for deck in decks))
        yield replace(scenario_sweep(key, values, compared, fixed), name=f"flashcard-{key}")


def _against_optimal(bench: Bench) -> Table:
    """Tabulate how near the slides' best teachers come to the exact optimum of small decks."""
    teachers = ["optimal", "greedy", "least-recall"]
    rows = []
    for name, cards, card_types, steps in SMALL_DECKS[: bench.size(len(SMALL_DECKS))]:
        deck = Scenario(cards=cards, card_types=card_types, steps=steps)
        (results,) = bench.run(bench.plan(teachers, deck, 200, students=100))
        summary = results.summary("optimal")
        best = summary["mean_recall"].iloc[0]
        shares = summary[["mean_recall", "mean_recall_diff_ci"]].iloc[1:] / best
        row: dict[str, object] = {"cards": name, "T": steps, Code("optimal"): f"{best:.3f}"}
        for teacher, share, half_width in shares.itertuples():
            row[Code(teacher)] = f"{share:.3f} ± {half_width:.3f}"
        rows.append(row)
    return Table("optimum", "mean_recall as a share of that of optimal", rows, 2)
