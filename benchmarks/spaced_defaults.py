"""Fit the defaults of the `spaced` student to Cepeda et al. (2008).

Give the folder of cepeda_spacing_recall.csv and cepeda2008_forgetting.csv (by default
../shared/people). Each session is one practice. Five numbers are fitted: the mean easiness, the
spacing rate, and three that make the logarithms of the trace weights a parabola. Two sessions say
little about saturation, so it is held at the value in spaced.py, as are the spreads.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from common import data_folder
from scipy.optimize import least_squares
from scipy.special import expit

from teachenv import Scenario
from teachenv.reproduction.experiments_on_people import PANEL_2008, cepeda_cells
from teachenv.students.spaced import TIME_SCALES, Spaced

#: The cells of the forgetting curve count for less than those of the spacing experiment.
CURVE_WEIGHT = 0.5
DRAWN = Scenario.load("spaced").population.parameters
#: The standard deviation of the logit over students and skills.
SPREAD = sum(DRAWN[name].variance for name in ("ability", "level", "easiness")) ** 0.5


class Point(NamedTuple):
    """The five numbers that are fitted. The first three are the parabola's coefficients."""

    square: float
    slope: float
    constant: float
    spacing: float
    easiness: float


START = Point(square=-0.5, slope=0, constant=0, spacing=0.2, easiness=-3)
LOWEST = Point(square=-9, slope=-9, constant=-9, spacing=0, easiness=-9)
HIGHEST = 9


def model_of(point: Point) -> Spaced:
    # The parabola is over the time scales' numbers, shifted and scaled to lie around 0.
    places = (np.arange(len(TIME_SCALES)) - 6) / 3
    log_weights = np.polyval([point.square, point.slope, point.constant], places)
    return Spaced(np.exp(log_weights), spacing=point.spacing)


def recall(point: Point, cells: pd.DataFrame) -> np.ndarray:
    """Return the mean recall of the students in each cell, on an item of mean difficulty."""
    model = model_of(point)
    count = len(cells)
    parameters = {
        "easiness": np.full(count, point.easiness),
        "level": np.zeros(count),
        "learnability": np.ones(count),
    }
    gap = cells["gap"].to_numpy()
    delay = cells["delay"].to_numpy()
    is_right = np.ones(count, bool)
    untaught = np.zeros((count, model.state_size))
    once = model.practise(untaught, np.full(count, np.inf), is_right, {})
    twice = model.practise(once, gap, is_right, {})
    at_second_session = model.logit(once, gap, parameters)
    at_test = model.logit(twice, delay, parameters)
    logit = np.where(np.isnan(delay), at_second_session, at_test)
    # Average over the students by Gauss-Hermite quadrature.
    nodes, weights = np.polynomial.hermite_e.hermegauss(30)
    return np.average(expit(logit[:, None] + SPREAD * nodes), axis=1, weights=weights)


def residuals(point: Point, cells: pd.DataFrame) -> np.ndarray:
    return recall(point, cells) - cells["recall"].to_numpy()


def fitted(cells: pd.DataFrame) -> Point:
    """Return the point with the least weighted sum of squared errors on these cells."""
    weights = np.where(cells["delay"].isna(), CURVE_WEIGHT, 1)
    solution = least_squares(
        lambda numbers: weights * residuals(Point(*numbers), cells), START, bounds=(LOWEST, HIGHEST)
    )
    return Point(*solution.x)


def error(point: Point, cells: pd.DataFrame) -> float:
    """Return the root mean square error of the recall in these cells."""
    return float(np.sqrt(np.mean(residuals(point, cells) ** 2)))


def main() -> None:
    cells = cepeda_cells(data_folder("people"))
    cells = cells[cells["panel"] == PANEL_2008]
    point = fitted(cells)
    tested = cells.dropna()
    print("trace_weights", model_of(point).weights.round(3).tolist())
    print(f"spacing {point.spacing:.3f}, easiness {point.easiness:.2f}")
    print(f"error on the {len(tested)} test cells {error(point, tested):.3f}")
    for delay, left_out in tested.groupby("delay"):
        without = fitted(cells[cells["delay"] != delay])
        held_out_error = error(without, left_out)
        print(f"  on those after {delay:g} days, fitted without them {held_out_error:.3f}")


if __name__ == "__main__":
    main()
