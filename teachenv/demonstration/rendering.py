"""This shows the first student's roads, and where it would drive, as text or as a picture."""

from typing import Any, NamedTuple

import numpy as np

from teachenv.demonstration.roads import FEATURES, KINDS, LANES, OF_EACH_KIND, ROADS, ROWS
from teachenv.demonstration.simulation import STEPS, RoadSimulation
from teachenv.support.arrays import Array, Floats


class _Look(NamedTuple):
    """A cell is shown as a letter in the text, and as a colour in the picture."""

    letter: str
    colour: str


#: How each feature is drawn. In a cell that has several, the last of them shows.
_LOOKS = {
    "grass": _Look("g", "#a6d96a"),
    "HOV lane": _Look("H", "#fee08b"),
    "stone": _Look("s", "#a0a0a0"),
    "police": _Look("!", "#c2a5cf"),
    "car": _Look("C", "#d55e00"),
    "pedestrian": _Look("P", "#000000"),
}
_EMPTY = _Look(".", "#eeeeee")
_INK = "#222222"
_STUDENT = "#0072b2"
_CHOSEN = "#cc0066"
#: The roads stand side by side in two bands.
_BANDS = 2
_ROADS_IN_BAND = ROADS // _BANDS

# The picture's sizes are in pixels.
_CELL = 16
_MARGIN = 24
_HEADER_HEIGHT = 96
_LEGEND_ENTRY_WIDTH = 110
_ROAD_WIDTH = LANES * _CELL + 12
_ROAD_HEIGHT = ROWS * _CELL + 48


def text(simulation: RoadSimulation, last_road: int | None) -> str:
    """Write out the roads with a letter for each cell, and their starts at the bottom."""
    roads = simulation.taught.roads[0]
    lines = [_title(simulation, last_road)]
    for first in range(0, ROADS, _ROADS_IN_BAND):
        numbers = range(first, first + _ROADS_IN_BAND)
        lines += ["", "  ".join(f"{number:2}" for number in numbers)]
        for row in reversed(range(ROWS)):
            lines.append("  ".join(_letters(roads[number, row]) for number in numbers))
    legend = ", ".join(f"{look.letter} {name}" for name, look in _LOOKS.items())
    return "\n".join([*lines, "", legend, ""])


def picture(simulation: RoadSimulation, last_road: int | None) -> Array:
    """Draw the roads, each with the student's mean path, and return the picture's pixels."""
    from PIL import Image, ImageDraw

    size = (2 * _MARGIN + _ROADS_IN_BAND * _ROAD_WIDTH, _HEADER_HEIGHT + _BANDS * _ROAD_HEIGHT)
    image = Image.new("RGB", size, "white")
    draw = ImageDraw.Draw(image)
    _draw_header(draw, _title(simulation, last_road))
    taught = simulation.taught
    for number in range(ROADS):
        road = taught.roads[0, number]
        _draw_road(draw, number, road, taught.visits[0, number], is_chosen=number == last_road)
    return np.array(image)


def _draw_header(draw: Any, title: str) -> None:
    guide = (
        "The student drives upwards. The line is its mean path, and the frame marks the last road."
    )
    _write(draw, _MARGIN, 18, title)
    _write(draw, _MARGIN, 40, guide, _STUDENT)
    for place, (name, look) in enumerate(_LOOKS.items()):
        left = _MARGIN + _LEGEND_ENTRY_WIDTH * place
        _fill_cell(draw, left, 55, look.colour)
        _write(draw, left + _CELL + 4, 62, name)


def _draw_road(draw: Any, number: int, road: Floats, visits: Floats, is_chosen: bool) -> None:
    """Draw one road in its place, with its number below and, if it is a kind's first, the kind."""
    band, place = divmod(number, _ROADS_IN_BAND)
    left = _MARGIN + place * _ROAD_WIDTH
    top = _HEADER_HEIGHT + band * _ROAD_HEIGHT + 8
    bottom = top + ROWS * _CELL
    row_tops = top + _CELL * np.arange(ROWS)[::-1]
    for row, lane in np.ndindex(ROWS, LANES):
        _fill_cell(draw, left + _CELL * lane, int(row_tops[row]), _look(road[row, lane]).colour)

    chance_of_right_lane = visits[:, 1]
    corners = np.column_stack([left + _CELL * chance_of_right_lane, row_tops])
    path = corners + _CELL / 2 - 1
    draw.line(path.ravel().tolist(), _STUDENT, width=2, joint="curve")

    _write(draw, left + _CELL, bottom + 12, str(number), anchor="mm")
    kind, place_in_kind = divmod(number, OF_EACH_KIND)
    if place_in_kind == 0:
        _write(draw, left, top - 14, list(KINDS)[kind])
    if is_chosen:
        frame = (left - 4, top - 4, left + LANES * _CELL + 2, bottom + 2)
        draw.rectangle(frame, outline=_CHOSEN, width=3)


def _write(
    draw: Any, x: float, y: float, words: str, colour: str = _INK, anchor: str = "lm"
) -> None:
    draw.text((x, y), words, fill=colour, anchor=anchor, font_size=14)


def _fill_cell(draw: Any, left: float, top: float, colour: str) -> None:
    draw.rectangle((left, top, left + _CELL - 2, top + _CELL - 2), colour)


def _title(simulation: RoadSimulation, last_road: int | None) -> str:
    title = f"Step {simulation.steps_done} of {STEPS}, progress {simulation.progress()[0]:.3f}"
    return title if last_road is None else f"{title}, last road {last_road}"


def _letters(cells: Floats) -> str:
    return "".join(_look(cell).letter for cell in cells)


def _look(cell: Floats) -> _Look:
    """Return how a cell is drawn, given a 0 or 1 for each feature."""
    has = dict(zip(FEATURES, cell, strict=True))
    for name, look in reversed(_LOOKS.items()):
        if has[name]:
            return look
    return _EMPTY
