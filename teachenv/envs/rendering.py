"""An environment renders a student's true recall of each skill, as text or as a picture."""

from typing import Any, NamedTuple

import numpy as np

from teachenv.scenarios.calendar import days_after_review
from teachenv.simulation.forecasts import Predictions
from teachenv.simulation.simulation import Simulation
from teachenv.simulation.tally import ATTEMPTS, WINS
from teachenv.support.arrays import Array, Counts, Floats
from teachenv.support.errors import one_of

METADATA: dict[str, Any] = {"render_modes": ["ansi", "rgb_array"], "render_fps": 4}

#: The length of the text's bar for a recall of 1, in characters.
_BAR_LENGTH = 20

# The picture's sizes are in pixels.
_WIDTH = 640
_HEIGHT = 400
_MARGIN = 44
_PLOT_TOP = 2 * _MARGIN
_PLOT_BOTTOM = _HEIGHT - _MARGIN
_LEAST_LABEL_SPACING = 30
_INK = "#222222"
_RULE = "#dddddd"
_RECALL = "#9ecae1"
_RETENTION = "#08519c"
_RIGHT = "#1b9e77"
_WRONG = "#d95f02"


class _Frame(NamedTuple):
    """All that is shown of one student at one step. The arrays have a value for each skill."""

    unit: str  # "skill" or "card"
    title: str
    last_answer: str
    last_skills: list[int]
    last_correct: bool
    wins: Counts
    attempts: Counts
    recall: Floats
    #: The mean recall on the test days still to come, if nothing more is reviewed.
    retention: Floats


def checked_mode(mode: str | None) -> str | None:
    """Return a user's `render_mode`, and refuse one that does not exist."""
    return mode if mode is None else one_of("render mode", mode, METADATA["render_modes"])


def render(simulation: Simulation, student: int, mode: str | None) -> str | Array | None:
    """Show one student of a simulation: as text for "ansi", and as pixels for "rgb_array"."""
    if mode is None:
        return None
    frame = _frame(simulation, student)
    return _text(frame) if mode == "ansi" else _picture(frame)


def _frame(simulation: Simulation, student: int) -> _Frame:
    """Gather what is shown of one student from the simulation."""
    history = simulation.history
    reviews = history.reviews_of(student)
    last_answer = "No answer yet"
    skills: list[int] = []
    correct = False
    if reviews:
        _, item, skills, correct = reviews[-1]
        last_answer = _describe_answer(simulation, item, skills, correct)
    counts = history.tally().counts[student]
    truth = Predictions(simulation.truth)
    # Retention is a sum over the test days to come, divided by the number of all test days.
    test_days = history.objective_days
    days_to_come = days_after_review(test_days, history.day, history.reads_first)
    share_to_come = max(len(days_to_come), 1) / len(test_days)
    return _Frame(
        unit=simulation.scenario.protocol.unit,
        title=_title(simulation, student),
        last_answer=last_answer,
        last_skills=skills,
        last_correct=correct,
        wins=counts[:, WINS],
        attempts=counts[:, ATTEMPTS],
        recall=truth.recall()[student],
        retention=truth.retention()[student] / share_to_come,
    )


def _title(simulation: Simulation, student: int) -> str:
    """Say how far the course has got and, at its end, how the student scored."""
    history = simulation.history
    title = f"Day {history.day:g}, {history.step} of {len(history.review_days)} reviews"
    if history.seconds_left is not None:
        trials = len(history.reviews_of(student))
        title = f"{trials} trials, {history.seconds_left[student]:.0f} s of the session left"
    if history.done:
        for name, values in simulation.metrics().items():
            title += f", {name} {values[student]:.3f}"
    return title


def _describe_answer(simulation: Simulation, item: int, skills: list[int], correct: bool) -> str:
    if not skills:
        return "The last review was spent on nothing"
    outcome = "right" if correct else "wrong"
    if simulation.scenario.protocol.items_are_skills:
        return f"Card {item}: {outcome}"
    return f"Item {item}, skills {skills}: {outcome}"


def _text(frame: _Frame) -> str:
    lines = [frame.title, frame.last_answer, f"{frame.unit:>5}  wins/attempts  retention  recall"]
    for skill, (recall, retention) in enumerate(zip(frame.recall, frame.retention, strict=True)):
        counts = f"{frame.wins[skill]}/{frame.attempts[skill]}"
        bar = "#" * round(_BAR_LENGTH * recall)
        lines.append(f"{skill:5}  {counts:>13}  {retention:9.2f}  {recall:6.2f} {bar}".rstrip())
    return "\n".join(lines) + "\n"


def _picture(frame: _Frame) -> Array:
    """Draw a bar chart of recall, in which the last answer's skills have its outcome's colour."""
    from PIL import Image, ImageDraw

    image = Image.new("RGB", (_WIDTH, _HEIGHT), "white")
    draw = ImageDraw.Draw(image)

    def write(x: float, y: float, text: str, colour: str = _INK, anchor: str = "lm") -> None:
        draw.text((x, y), text, fill=colour, anchor=anchor, font_size=14)

    outcome_colour = _RIGHT if frame.last_correct else _WRONG
    write(_MARGIN, 20, frame.title)
    write(_MARGIN, 42, frame.last_answer, outcome_colour if frame.last_skills else _INK)
    write(_MARGIN, 64, "Bars: recall now. Lines: retention with no further review.", _RETENTION)
    write(_WIDTH / 2, _HEIGHT - 12, frame.unit, anchor="mm")

    for chance in (0, 0.5, 1):
        draw.line((_MARGIN, _y_of(chance), _WIDTH - _MARGIN, _y_of(chance)), _RULE)
        write(_MARGIN - 6, _y_of(chance), f"{chance:g}", anchor="rm")

    skill_width = (_WIDTH - 2 * _MARGIN) / len(frame.recall)
    label_every = int(np.ceil(_LEAST_LABEL_SPACING / skill_width))
    for skill, (recall, retention) in enumerate(zip(frame.recall, frame.retention, strict=True)):
        left = _MARGIN + (skill + 0.1) * skill_width
        right = _MARGIN + (skill + 0.9) * skill_width
        colour = outcome_colour if skill in frame.last_skills else _RECALL
        draw.rectangle((left, _y_of(recall), right, _PLOT_BOTTOM), colour)
        draw.line((left, _y_of(retention), right, _y_of(retention)), _RETENTION, width=3)
        if skill % label_every == 0:
            write((left + right) / 2, _PLOT_BOTTOM + 12, str(skill), anchor="mm")
    return np.array(image)


def _y_of(chance: float) -> float:
    return _PLOT_BOTTOM - chance * (_PLOT_BOTTOM - _PLOT_TOP)
