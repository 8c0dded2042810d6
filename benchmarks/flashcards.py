"""The figures of docs/flashcard-results.md."""

import gymnasium as gym
from common import FIGURES, interval, print_markdown
from matplotlib.figure import Figure
from PIL import Image

import teachenv
from teachenv import Scenario

SWEPT = ["ppo-flashcards", "greedy", "least-recall", "round-robin", "random"]
SWEEPS = {"steps": (40, 50, 60, 70, 80), "cards": (10, 15, 20, 25, 30)}
HARD, MIXED = [[3, 1.5]], [[10, 5, 1], [3, 1.5, 2]]
SMALL_DECKS = [("2 hard", 2, HARD, 15), ("3 hard", 3, HARD, 10), ("3 hard", 3, HARD, 15)]
SMALL_DECKS += [("easy, hard, hard", 3, MIXED, 12), ("4 hard", 4, HARD, 10)]


def default_deck() -> None:
    summary = teachenv.evaluate(None, "flashcards", runs=2000, students=1).summary()
    rows = [
        {
            "teacher": f"`{name}`" + (f" ({row['settings']})" if "unit" in row["settings"] else ""),
            "knows": row["knowledge"],
            "mean_recall": interval(row, "mean_recall", ".4f"),
            "final_recall": interval(row, "final_recall", ".4f"),
            "mean_recall minus greedy's": interval(row, "mean_recall_diff"),
        }
        for name, row in summary.sort_values("mean_recall", ascending=False).iterrows()
    ]
    print_markdown(f"Default deck, {summary['infeasible'].sum()} infeasible actions", rows)


def sweeps() -> None:
    figure = Figure((9, 6), layout="constrained")
    panels, rows = figure.subplots(2, 2, sharex="col", sharey="row"), []
    for column, (key, values) in zip(panels.T, SWEEPS.items(), strict=True):
        scenarios = [Scenario.load("flashcards", **{key: value}) for value in values]
        summaries = [
            teachenv.evaluate(SWEPT, each, runs=500, students=1).summary() for each in scenarios
        ]
        for axes, metric in zip(column, ("mean_recall", "final_recall"), strict=True):
            for teacher in SWEPT:
                means, spreads = (
                    [s.loc[teacher, name] for s in summaries] for name in (metric, f"{metric}_ci")
                )
                axes.errorbar(values, means, spreads, marker=".", label=teacher)
            axes.set(ylabel=metric, xticks=values)
        column[1].set_xlabel("steps T (20 cards)" if key == "steps" else "cards n (60 steps)")
        for scenario, summary in zip(scenarios, summaries, strict=True):
            scores = {f"`{name}`": f"{score:.3f}" for name, score in summary["mean_recall"].items()}
            rows.append({"n": scenario.skills, "T": scenario.steps} | scores)
    panels[1, 1].legend()
    figure.savefig(FIGURES / "flashcard-sweeps.png", dpi=90)
    print_markdown("Sweeps, mean_recall", rows)


def against_optimal() -> None:
    rows = []
    for name, cards, card_types, steps in SMALL_DECKS:
        scenario = Scenario(cards=cards, card_types=card_types, steps=steps)
        teachers = ["optimal", "greedy", "least-recall", "round-robin", "random"]
        summary = teachenv.evaluate(teachers, scenario, runs=200, students=100).summary("optimal")
        best = summary.loc["optimal", "mean_recall"]
        shares = summary[["mean_recall", "mean_recall_diff_ci"]].iloc[1:] / best
        ratios = {f"`{t}`": f"{mean:.3f} ± {ci:.3f}" for t, mean, ci in shares.itertuples()}
        rows.append({"cards": name, "T": steps, "`optimal`": f"{best:.3f}"} | ratios)
    print_markdown("Ratios to optimal", rows)


def pictures() -> None:
    for name, teacher in (
        ("MultiSkillReview-v0", "greedy-multi"),
        ("FlashcardReview-v0", "greedy"),
    ):
        env = gym.make(name, render_mode="rgb_array")
        policy = teachenv.Policy(teacher, env)
        env.reset(seed=0)
        for _ in range(2 * env.unwrapped.scenario.steps // 3):
            env.step(policy())
        Image.fromarray(env.render()).save(FIGURES / f"{name}.png", optimize=True)


if __name__ == "__main__":
    default_deck()
    sweeps()
    against_optimal()
    pictures()
