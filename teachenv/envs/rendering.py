"""A student's true recall of each skill, as text or as a picture."""

from typing import Any, NamedTuple

import numpy as np

from teachenv.scenarios.calendar import days_after_review
from teachenv.simulation.belief import Predictions
from teachenv.simulation.history import ATTEMPTS, WINS
from teachenv.simulation.simulation import Simulation
from teachenv.support.arrays import Array, Floats
from teachenv.support.errors import one_of

METADATA: dict[str, Any] = {"render_modes": ["ansi", "rgb_array"], "render_fps": 4}

_WIDTH = 640
_HEIGHT = 400
_MARGIN = 44
_INK = "#222222"
_RULE = "#dddddd"
_RECALL = "#9ecae1"
_RETENTION = "#08519c"
_RIGHT = "#1b9e77"
_WRONG = "#d95f02"


class _Frame(NamedTuple):
    unit: str
    title: str
    last_answer: str
    last_skills: list[int]
    last_correct: bool
    recall: Floats
    retention: Floats


def checked_mode(mode: str | None) -> str | None:
    return mode if mode is None else one_of("render mode", mode, METADATA["render_modes"])


def render(simulation: Simulation, row: int, mode: str | None) -> str | Array | None:
    if mode is None:
        return None
    frame = _frame(simulation, row)
    return _text(frame, simulation, row) if mode == "ansi" else _picture(frame)


def _frame(simulation: Simulation, row: int) -> _Frame:
    truth = Predictions(simulation.truth)
    history = simulation.history
    title = f"Day {history.day:g}, {history.step} of {len(history.review_days)} reviews"
    if history.done:
        for name, values in simulation.metrics().items():
            title += f", {name} {values[row]:.3f}"
    protocol = simulation.scenario.protocol
    skills: list[int] = []
    said = "No answer yet"
    correct = False
    if reviews := history.reviews_of(row):
        _, item, skills, correct = reviews[-1]
        shown = f"Card {item}" if protocol.items_are_skills else f"Item {item}, skills {skills}"
        said = f"{shown}: {'right' if correct else 'wrong'}"
        said = said if skills else "The last review was spent on nothing"
    tests = history.objective_days
    coming = max(len(days_after_review(tests, history.day, history.reads_first)), 1) / len(tests)
    recall = truth.recall()[row]
    retention = truth.retention()[row] / coming
    return _Frame(protocol.unit, title, said, skills, correct, recall, retention)


def _text(frame: _Frame, simulation: Simulation, row: int) -> str:
    totals = simulation.history.counts()[0][row]
    lines = [frame.title, frame.last_answer, f"{frame.unit:>5}  wins/attempts  retention  recall"]
    for skill, (recall, retention) in enumerate(zip(frame.recall, frame.retention, strict=True)):
        counts = f"{totals[skill, WINS]}/{totals[skill, ATTEMPTS]}"
        bar = "#" * round(20 * recall)
        lines.append(f"{skill:5}  {counts:>13}  {retention:9.2f}  {recall:6.2f} {bar}".rstrip())
    return "\n".join(lines) + "\n"


def _picture(frame: _Frame) -> Array:
    from PIL import Image, ImageDraw

    image = Image.new("RGB", (_WIDTH, _HEIGHT), "white")
    draw = ImageDraw.Draw(image)
    top = 2 * _MARGIN
    bottom = _HEIGHT - _MARGIN

    def write(x: float, y: float, text: str, colour: str = _INK, anchor: str = "lm") -> None:
        draw.text((x, y), text, fill=colour, anchor=anchor, font_size=14)

    def height(chance: float) -> float:
        return bottom - chance * (bottom - top)

    outcome = (_RIGHT if frame.last_correct else _WRONG) if frame.last_skills else _INK
    write(_MARGIN, 20, frame.title)
    write(_MARGIN, 42, frame.last_answer, outcome)
    write(_MARGIN, 64, "Bars: recall now. Lines: retention with no further review.", _RETENTION)
    write(_WIDTH / 2, _HEIGHT - 12, frame.unit, anchor="mm")
    for chance in (0, 0.5, 1):
        draw.line((_MARGIN, height(chance), _WIDTH - _MARGIN, height(chance)), _RULE)
        write(_MARGIN - 6, height(chance), f"{chance:g}", anchor="rm")
    slot = (_WIDTH - 2 * _MARGIN) / len(frame.recall)
    for skill, (recall, retention) in enumerate(zip(frame.recall, frame.retention, strict=True)):
        left = _MARGIN + (skill + 0.1) * slot
        right = _MARGIN + (skill + 0.9) * slot
        colour = outcome if skill in frame.last_skills else _RECALL
        draw.rectangle((left, height(recall), right, bottom), colour)
        draw.line((left, height(retention), right, height(retention)), _RETENTION, width=3)
        if skill % int(np.ceil(30 / slot)) == 0:
            write((left + right) / 2, bottom + 12, str(skill), anchor="mm")
    return np.array(image)
