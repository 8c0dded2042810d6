"""A teacher has the same colour, dashes and marker in every figure."""

from functools import cache
from itertools import count
from typing import Any

#: A deck's heuristics take colours that are free on a deck.
_COLOURS = {
    "ppo": "#0072b2", "ppo-atypical": "#1f4e9c", "ppo-flashcards": "#1e88e5",
    "dqn": "#56b4e9", "dqn-atypical": "#7fd4d4", "dqn-flashcards": "#90caf9",
    "ppo-history": "#332288", "ppo-item-atypical": "#7b3fe4", "ppo-robust": "#00494f",
    "planner": "#000000", "optimal": "#000000",
    "greedy-multi": "#d55e00", "greedy-multi:model=prior": "#f4a582",
    "greedy-per-cost": "#009e73", "greedy-per-cost:model=prior": "#8fd175",
    "greedy-per-cost:exact=true": "#00563f", "greedy-per-cost:model=dash": "#5fb8a8",
    "greedy": "#e69f00", "greedy:model=prior": "#d9cb3c",
    "threshold": "#cc79a7", "threshold-multi": "#882255", "least-recall": "#882255",
    "mu-back": "#8c564b", "leitner": "#8c564b",
    "least-practised": "#999933", "round-robin": "#999933",
    "least-practised-multi": "#3d5c1f", "sm2": "#3d5c1f", "pimsleur": "#332288",
    "random": "#777777", "no-review": "#bbbbbb",
    "agnostic": "#777777", "omniscient": "#d55e00", "black-box": "#e69f00", "steepest": "#009e73",
}  # fmt: skip
_OTHER_COLOURS = ["#e6194b", "#17becf", "#f032e6", "#4363d8", "#2ca02c", "#800000", "#b39ddb"]
_DASHES = ["-", "--", ":", "-."]
_MARKERS = "os^Dv<>P"
_arrivals = count()


@cache
def line_style(teacher: str) -> dict[str, Any]:
    """Return the style of a teacher's line. A user's teacher takes the next free one.

    Lines differ in more than colour, so that they can be told apart in print.
    """
    if teacher in _COLOURS:
        place = list(_COLOURS).index(teacher)
        colour = _COLOURS[teacher]
        dashes = "--" if ":model=" in teacher else "-"
    else:
        place = next(_arrivals)
        lap, turn = divmod(place, len(_OTHER_COLOURS))
        colour = _OTHER_COLOURS[turn]
        dashes = _DASHES[lap % len(_DASHES)]
    return {"color": colour, "linestyle": dashes, "marker": _MARKERS[place % len(_MARKERS)]}
