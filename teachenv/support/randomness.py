"""Every random number is a hash of where it is used, so none depends on the rest of its batch.

A *key* is a 64-bit number that stands for a seed, a run or a student. Hashing a key with a label
gives a child key, so keys form a tree:

    seed -> stream, run -> student -> purpose, step -> the n-th number

There is no generator with a state. The hash is SplitMix64's finaliser. Changing anything here
changes every result and needs new environment ids.
"""

import math
from enum import IntEnum

import numpy as np
from scipy.special import ndtri

from teachenv.support.arrays import Bits, Floats
from teachenv.support.compiled import inlined, kernel, leaf

MAX_SEED = 2**63 - 1

# A float64 is a sign, an exponent to which 1023 has been added, and 52 bits of fraction.
_EXPONENT_BIAS = 1023
_FRACTION_BITS = 52
_BITS_OF_ONE = _EXPONENT_BIAS << _FRACTION_BITS

# Normal quantiles are expanded around the nearest of some tabulated chances, called knots. There
# are 2 ** 8 knots in each octave from 2 ** -53 to 1/2, so that a chance's exponent and first 8 bits
# of fraction are the number of its knot. The knot lies in the middle of the chances that share it.
_KNOT_BITS = 8
_KNOT_SHIFT = _FRACTION_BITS - _KNOT_BITS
_KNOT_MIDDLE = 1 << (_KNOT_SHIFT - 1)
_FIRST_KNOT = (_EXPONENT_BIAS - 53) << _KNOT_BITS
_LAST_KNOT = (_EXPONENT_BIAS - 1) << _KNOT_BITS


class Stream(IntEnum):
    """Each use of runs has its own stream, so that no two share students even under one seed."""

    EVALUATION = 0
    TUNING = 1
    VALIDATION = 2
    ENVIRONMENT = 3
    TRAINING = 4
    BENCHMARK = 5


class Purpose(IntEnum):
    """Each use of a key's random numbers has its own label, so that they are independent."""

    STUDENT = 0
    Q_MATRIX = 1
    DIFFICULTY = 2
    ABILITY = 3
    EASINESS = 4
    WIN_WEIGHTS = 5
    ATTEMPT_WEIGHTS = 6
    ITEM_CHOICE = 7
    ANSWER = 8
    TEACHER = 9
    MODEL = 10
    CARD_ORDER = 11
    ABSENCE = 12
    SPILLOVER = 13
    TIES = 14
    SLOWNESS = 15
    TRIAL = 16


@inlined
def _child(key: np.uint64, label: int) -> np.uint64:
    """Hash a key with a label, as SplitMix64 makes output number `label` from the seed `key`."""
    z = key + (np.uint64(label) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@kernel
def _children(keys: Bits, group: int, first: int, count: int) -> Bits:
    """Return `count` grandchildren of each key under the label `group`, numbered from `first`."""
    children = np.empty(len(keys) * count, np.uint64)
    for i in range(len(keys)):
        parent = _child(keys[i], group)
        for j in range(count):
            children[i * count + j] = _child(parent, first + j)
    return children


@inlined
def _uniform(key: np.uint64, label: int) -> float:
    """Return (n + 1/2) / 2 ** 52 for the hash's top 52 bits n, which is never 0 or 1."""
    fraction = _child(key, label) >> np.uint64(64 - _FRACTION_BITS)
    between_1_and_2 = np.uint64(fraction | np.uint64(_BITS_OF_ONE)).view(np.float64)
    return float(between_1_and_2 - (1 - 2.0**-53))


@leaf
def _fill_uniform(
    keys: Bits, purpose: int, step: int, low: float, width: float, out: Floats
) -> None:
    for i in range(len(keys)):
        key = _child(_child(keys[i], purpose), step)
        for j in range(out.shape[1]):
            out[i, j] = low + width * _uniform(key, j)


def _normal_knots() -> Floats:
    """Return a row for each knot, with the standard normal's quantile there and its slope."""
    numbers = np.arange(_FIRST_KNOT, _LAST_KNOT + 1)
    chances = ((numbers << _KNOT_SHIFT) + _KNOT_MIDDLE).view(np.float64)
    quantiles = ndtri(chances)
    slopes = np.sqrt(2 * np.pi) * np.exp(quantiles**2 / 2)
    return np.column_stack([quantiles, slopes])


_KNOTS = _normal_knots()


@kernel
def _fill_normal(
    keys: Bits, purpose: int, mean: float, sd: float, knots: Floats, draws: Floats
) -> None:
    """Fill `draws` with the normal quantiles of uniform numbers.

    Taylor's series from the nearest knot is as exact as scipy's ndtri, and a wide batch gains 10%.
    """
    count = draws.shape[1]
    quantiles = np.empty(count)
    _fill_uniform(keys, purpose, 0, 0.0, 1.0, draws)
    for i in range(len(keys)):
        # Find each number's knot in the lower tail, and the series' first-order step from there.
        for j in range(count):
            side = math.copysign(1, 0.5 - draws[i, j])
            tail = 0.5 - abs(draws[i, j] - 0.5)
            knot = np.float64(tail).view(np.int64) >> _KNOT_SHIFT
            row = np.uint64(knot - _FIRST_KNOT)
            quantiles[j] = side * knots[row, 0]
            knot_chance = np.int64((knot << _KNOT_SHIFT) + _KNOT_MIDDLE).view(np.float64)
            draws[i, j] = side * (tail - knot_chance) * knots[row, 1]
        # Sum the series around the quantile x, to the fifth power of that step t.
        for j in range(count):
            x = quantiles[j]
            t = draws[i, j]
            square = x * x
            series = x * (7 / 24 + square / 4) + t * (7 / 120 + square * (23 / 60 + square * 0.2))
            series = 1 + t * (x / 2 + t * (1 / 6 + square * (1 / 3) + t * series))
            draws[i, j] = mean + sd * (x + t * series)


def seed_keys(seeds: list[int]) -> Bits:
    """Return the key of each seed, from which all its random numbers descend."""
    hashed = [np.random.SeedSequence(seed).generate_state(1, np.uint64)[0] for seed in seeds]
    return np.array(hashed, np.uint64)


def run_keys(seeds: Bits, stream: Stream, runs: range) -> Bits:
    """Return a key for each seed and run, with the runs of a seed together."""
    return _children(seeds, int(stream), runs.start, len(runs))


def first_evaluation_run(seed: int) -> Bits:
    """Return the key of the first run that an evaluation with this seed makes.

    Simulated logs and advice share it, so that a numbered learner has the same luck in both.
    """
    return run_keys(seed_keys([seed]), Stream.EVALUATION, range(1))


def student_keys(runs: Bits, students: range) -> Bits:
    """Return a key for each run and student, with the students of a run together."""
    return _children(runs, int(Purpose.STUDENT), students.start, len(students))


def subkeys(keys: Bits, number: int) -> Bits:
    """Return a child of each key for the student model's parameter with that `number`."""
    return _children(keys, int(Purpose.MODEL), number, 1)


def uniforms(
    keys: Bits, purpose: Purpose, count: int, step: int = 0, low: float = 0.0, high: float = 1.0
) -> Floats:
    """Return uniform numbers strictly between `low` and `high`, as an array of (keys, count).

    The same key, `purpose` and `step` always give the same numbers.
    """
    draws = np.empty((len(keys), count))
    _fill_uniform(keys, int(purpose), step, low, high - low, draws)
    return draws


def normals(keys: Bits, purpose: Purpose, count: int, mean: float, sd: float) -> Floats:
    """Return normal numbers as an array of (keys, count): the quantiles of `uniforms`' numbers."""
    draws = np.empty((len(keys), count))
    _fill_normal(keys, int(purpose), mean, sd, _KNOTS, draws)
    return draws
