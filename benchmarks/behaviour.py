"""What teachers review, when, and with what chance of success: docs/what-teachers-learn.md."""

import gymnasium as gym
import numpy as np
from common import FIGURES, interval, print_markdown
from matplotlib.figure import Figure

import teachenv

STUDENTS, WEEKS, REVIEWS = 2000, np.arange(1, 10), 3
TEACHERS = {
    "standard": ["greedy-multi", "ppo", "dqn"],
    "atypical": ["greedy-multi", "ppo-atypical", "ppo-item-atypical"],
}


def assume_a_win(view: teachenv.View) -> np.ndarray:
    return view.model.gain(correct=True)


assume_a_win.knowledge = "full"


def watch(teacher: str, scenario: str) -> tuple[np.ndarray, np.ndarray]:
    """(step, student, skill) whether it was reviewed, and (step, student) the chance of success."""
    envs = gym.make_vec("MultiSkillReview-v0", STUDENTS, scenario=scenario, actions="item")
    policy = teachenv.Policy(teacher, envs)
    envs.reset(seed=0)
    infos = [envs.step(policy())[-1] for _ in range(len(WEEKS) * REVIEWS)]
    item_skills = envs.episodes.simulation.cohort.bank.item_skills
    skills = np.array([item_skills[np.arange(STUDENTS), info["item"]] for info in infos])
    reviewed = (skills[..., None] == np.arange(len(WEEKS))).any(axis=2)
    return reviewed, np.array([info["p_correct"] for info in infos])


def draw(scenario: str) -> None:
    figure = Figure((11, 6.4), layout="constrained")
    top, bottom = figure.subplots(2, 3)
    rows = []
    for axes, teacher in zip(top, TEACHERS[scenario], strict=True):
        reviewed, chance = watch(teacher, scenario)
        by_week = reviewed.mean(axis=1).reshape(len(WEEKS), REVIEWS, -1).sum(axis=1)
        image = axes.imshow(
            by_week.T,
            origin="lower",
            extent=(0.5, 9.5, -0.5, 8.5),
            aspect="auto",
            cmap="Blues",
            vmin=0,
            vmax=3,
        )
        axes.set(title=teacher, xlabel="week", ylabel="skill", xticks=WEEKS)
        sizes = reviewed.sum(axis=2)
        for line, series in zip(bottom, (sizes, chance), strict=False):
            line.plot(WEEKS, series.reshape(len(WEEKS), -1).mean(axis=1), marker="o", label=teacher)
        bottom[2].plot(reviewed.sum(axis=0).mean(axis=0), marker="o")
        rows.append(
            {
                "teacher": f"`{teacher}`",
                "skills on an item": f"{sizes.mean():.2f}",
                "mean chance of success": f"{chance.mean():.2f}",
                "answers wrong": f"{(chance <= 0.5).mean():.0%}",
                "reviews of skill 0": f"{reviewed[..., 0].sum(axis=0).mean():.1f}",
                "reviews of skill 8": f"{reviewed[..., 8].sum(axis=0).mean():.1f}",
            }
        )
    figure.colorbar(image, ax=top, label="reviews of the skill in the week")
    bottom[0].set(xlabel="week", ylabel="skills on the item", xticks=WEEKS)
    bottom[1].set(xlabel="week", ylabel="chance of success", ylim=(0, 1.02), xticks=WEEKS)
    bottom[2].set(xlabel="skill", ylabel="reviews in the whole course", ylim=0)
    bottom[0].legend()
    figure.savefig(FIGURES / f"behaviour-{scenario}.png", dpi=90)
    print_markdown(scenario, rows)


if __name__ == "__main__":
    rule = []
    for name in TEACHERS:
        draw(name)
        summary = teachenv.evaluate(
            ["greedy-multi", assume_a_win], name, runs=2000, students=2
        ).summary()
        rule.append({"scenario": name, "lead": interval(summary.loc["assume_a_win"], "acp_r_diff")})
    print_markdown("Ranking by the gain after a win", rule)
