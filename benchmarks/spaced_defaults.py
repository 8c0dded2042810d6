"""Fit the defaults of the `spaced` student to Cepeda et al. (2008).

Give the folder of cepeda_spacing_recall.csv and cepeda2008_forgetting.csv (by default
../shared/people). Each session is one practice. Five numbers are fitted: the mean easiness, the
spacing rate, and three that make the logarithms of the trace weights a parabola. Two sessions say
little about saturation, so it is held at the value in spaced.py, as are the spreads.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from common import SHARED
from scipy.optimize import least_squares
from scipy.special import expit

from teachenv import Scenario
from teachenv.reproduction.experiments_on_people import cepeda_cells
from teachenv.students.spaced import TIME_SCALES, Spaced

#: The cells of the forgetting curve count for less than those of the spacing experiment.
CURVE_WEIGHT = 0.5
DRAWN = Scenario.load("spaced").population.parameters
SPREAD = sum(DRAWN[name].variance for name in ("ability", "level", "easiness")) ** 0.5


def model_of(point: np.ndarray) -> Spaced:
    places = (np.arange(len(TIME_SCALES)) - 6) / 3
    return Spaced(np.exp(np.polyval(point[:3], places)), spacing=point[3])


def recall(point: np.ndarray, cells: pd.DataFrame) -> np.ndarray:
    """The mean over students, on an item of mean difficulty."""
    model = model_of(point)
    ones = np.ones(len(cells))
    parameters = {"easiness": point[4] * ones, "level": 0 * ones, "learnability": ones}
    gap = cells["gap"].to_numpy()
    delay = cells["delay"].to_numpy()
    once = model.practise(np.zeros((len(cells), model.state_size)), np.inf * ones, ones > 0, {})
    twice = model.practise(once, gap, ones > 0, {})
    logit = np.where(
        np.isnan(delay), model.logit(once, gap, parameters), model.logit(twice, delay, parameters)
    )
    nodes, weights = np.polynomial.hermite_e.hermegauss(30)
    return np.average(expit(logit[:, None] + SPREAD * nodes), axis=1, weights=weights)


def fitted(cells: pd.DataFrame) -> np.ndarray:
    weights = np.where(cells["delay"].isna(), CURVE_WEIGHT, 1)
    return least_squares(
        lambda point: weights * (recall(point, cells) - cells["recall"].to_numpy()),
        [-0.5, 0, 0, 0.2, -3],
        bounds=([-9, -9, -9, 0, -9], 9),
    ).x


def error(point: np.ndarray, cells: pd.DataFrame) -> float:
    return float(np.sqrt(np.mean((recall(point, cells) - cells["recall"].to_numpy()) ** 2)))


if __name__ == "__main__":
    cells = cepeda_cells(Path(sys.argv[1]) if sys.argv[1:] else SHARED / "people")
    cells = cells[cells["panel"] == "d"]
    point = fitted(cells)
    tested = cells.dropna()
    print("trace_weights", model_of(point).weights.round(3).tolist())
    print(f"spacing {point[3]:.3f}, easiness {point[4]:.2f}")
    print(f"error on the {len(tested)} test cells {error(point, tested):.3f}")
    for delay, left_out in tested.groupby("delay"):
        without = fitted(cells[cells["delay"] != delay])
        print(
            f"  on those after {delay:g} days, fitted without them {error(without, left_out):.3f}"
        )
