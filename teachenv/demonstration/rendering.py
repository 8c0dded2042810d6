"""The first student's roads, and where it would drive on them, as text or as a picture."""

import numpy as np

from teachenv.demonstration.roads import FEATURES, KINDS, OF_EACH_KIND, ROADS, ROWS
from teachenv.demonstration.simulation import STEPS, RoadSimulation
from teachenv.support.arrays import Array, Floats

#: A letter and a colour for each feature that is drawn. In a cell with several, the last shows.
_LOOKS = {
    "grass": ("g", "#a6d96a"),
    "HOV lane": ("H", "#fee08b"),
    "stone": ("s", "#a0a0a0"),
    "police": ("!", "#c2a5cf"),
    "car": ("C", "#d55e00"),
    "pedestrian": ("P", "#000000"),
}
_EMPTY = (".", "#eeeeee")
_INK = "#222222"
_STUDENT = "#0072b2"
_CHOSEN = "#cc0066"
_CELL = 16
_MARGIN = 24
_TOP = 96
_ACROSS = ROADS // 2
_ROAD_WIDTH = 2 * _CELL + 12
_ROAD_HEIGHT = ROWS * _CELL + 48


def text(simulation: RoadSimulation, last_road: int | None) -> str:
    roads = simulation.taught.roads[0]
    lines = [_title(simulation, last_road)]
    for first in range(0, ROADS, _ACROSS):
        numbers = range(first, first + _ACROSS)
        lines += ["", "  ".join(f"{number:2}" for number in numbers)]
        for row in reversed(range(ROWS)):
            lines.append("  ".join("".join(_look(c)[0] for c in roads[n, row]) for n in numbers))
    key = ", ".join(f"{letter} {name}" for name, (letter, _) in _LOOKS.items())
    return "\n".join([*lines, "", key, ""])


def picture(simulation: RoadSimulation, last_road: int | None) -> Array:
    from PIL import Image, ImageDraw

    size = (2 * _MARGIN + _ACROSS * _ROAD_WIDTH, _TOP + 2 * _ROAD_HEIGHT)
    draw = ImageDraw.Draw(image := Image.new("RGB", size, "white"))

    def write(x: float, y: float, words: str, colour: str = _INK, anchor: str = "lm") -> None:
        draw.text((x, y), words, fill=colour, anchor=anchor, font_size=14)

    def fill(x: float, y: float, colour: str) -> None:
        draw.rectangle((x, y, x + _CELL - 2, y + _CELL - 2), colour)

    write(_MARGIN, 18, _title(simulation, last_road))
    guide = (
        "The student drives upwards. The line is its mean path, and the frame marks the last road."
    )
    write(_MARGIN, 40, guide, _STUDENT)
    for place, (name, (_, colour)) in enumerate(_LOOKS.items()):
        fill(_MARGIN + 110 * place, 55, colour)
        write(_MARGIN + 110 * place + _CELL + 4, 62, name)
    for number, road in enumerate(simulation.taught.roads[0]):
        left = _MARGIN + number % _ACROSS * _ROAD_WIDTH
        top = _TOP + number // _ACROSS * _ROAD_HEIGHT + 8
        tops = top + _CELL * np.arange(ROWS)[::-1]
        for row, lane in np.ndindex(ROWS, 2):
            fill(left + _CELL * lane, int(tops[row]), _look(road[row, lane])[1])
        across = left + _CELL * simulation.taught.visits[0, number, :, 1]
        draw.line((np.c_[across, tops] + _CELL / 2 - 1).ravel().tolist(), _STUDENT, 2, "curve")
        write(left + _CELL, tops[0] + _CELL + 12, str(number), anchor="mm")
        if number % OF_EACH_KIND == 0:
            write(left, top - 14, list(KINDS)[number // OF_EACH_KIND])
        if number == last_road:
            frame = (left - 4, top - 4, left + 2 * _CELL + 2, tops[0] + _CELL + 2)
            draw.rectangle(frame, outline=_CHOSEN, width=3)
    return np.array(image)


def _title(simulation: RoadSimulation, last_road: int | None) -> str:
    title = f"Step {simulation.steps_done} of {STEPS}, progress {simulation.progress()[0]:.3f}"
    return title if last_road is None else f"{title}, last road {last_road}"


def _look(cell: Floats) -> tuple[str, str]:
    has = dict(zip(FEATURES, cell, strict=True))
    return next((look for name, look in reversed(_LOOKS.items()) if has[name]), _EMPTY)
