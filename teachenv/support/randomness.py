"""Keyed random numbers: each is a hash of where it is used, so none depends on the batch.

A key descends from a seed through a stream, a run and a student. The hash is SplitMix64's
finaliser. Changing anything here changes every result and needs new environment ids.
"""

import math
from enum import IntEnum

import numpy as np
from scipy.special import ndtri

from teachenv.support.arrays import Bits, Floats
from teachenv.support.compiled import inlined, kernel, leaf

MAX_SEED = 2**63 - 1


class Stream(IntEnum):
    """Disjoint populations of runs, even under one seed."""

    EVALUATION = 0
    TUNING = 1
    VALIDATION = 2
    ENVIRONMENT = 3
    TRAINING = 4
    BENCHMARK = 5


class Purpose(IntEnum):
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


@inlined
def _child(key: np.uint64, label: int) -> np.uint64:
    z = key + (np.uint64(label) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@kernel
def _children(keys: Bits, group: int, first: int, count: int) -> Bits:
    children = np.empty(len(keys) * count, np.uint64)
    for i in range(len(keys)):
        parent = _child(keys[i], group)
        for j in range(count):
            children[i * count + j] = _child(parent, first + j)
    return children


@inlined
def _uniform(key: np.uint64, label: int) -> float:
    """(n + 1/2) / 2 ** 52 for the hash's top 52 bits, set into a number between 1 and 2."""
    bits = np.uint64(_child(key, label) >> np.uint64(12) | np.uint64(0x3FF0000000000000))
    return float(bits.view(np.float64) - (1 - 2.0**-53))


@leaf
def _fill_uniform(
    keys: Bits, purpose: int, step: int, low: float, width: float, out: Floats
) -> None:
    for i in range(len(keys)):
        key = _child(_child(keys[i], purpose), step)
        for j in range(out.shape[1]):
            out[i, j] = low + width * _uniform(key, j)


def _normal_knots() -> Floats:
    """The normal quantile and its slope, at 256 chances in each octave from 2 ** -53 to 1/2."""
    middles = (np.arange(_FIRST_KNOT, _FIRST_KNOT + 52 * 256 + 1) << 44) + (1 << 43)
    quantiles = ndtri(middles.view(np.float64))
    return np.column_stack([quantiles, np.sqrt(2 * np.pi) * np.exp(quantiles**2 / 2)])


_FIRST_KNOT = (1023 - 53) << 8
_KNOTS = _normal_knots()


@kernel
def _fill_normal(
    keys: Bits, purpose: int, mean: float, sd: float, knots: Floats, draws: Floats
) -> None:
    """By Taylor's series from the nearest knot: as exact as ndtri. A wide batch gains 10%."""
    count = draws.shape[1]
    quantiles = np.empty(count)
    _fill_uniform(keys, purpose, 0, 0.0, 1.0, draws)
    for i in range(len(keys)):
        for j in range(count):
            side = math.copysign(1, 0.5 - draws[i, j])
            tail = 0.5 - abs(draws[i, j] - 0.5)
            knot = np.float64(tail).view(np.int64) >> 44
            row = np.uint64(knot - _FIRST_KNOT)
            quantiles[j] = side * knots[row, 0]
            offset = tail - np.int64((knot << 44) + (1 << 43)).view(np.float64)
            draws[i, j] = side * offset * knots[row, 1]
        for j in range(count):
            x = quantiles[j]
            t = draws[i, j]
            square = x * x
            series = x * (7 / 24 + square / 4) + t * (7 / 120 + square * (23 / 60 + square * 0.2))
            series = 1 + t * (x / 2 + t * (1 / 6 + square * (1 / 3) + t * series))
            draws[i, j] = mean + sd * (x + t * series)


def seed_keys(seeds: list[int]) -> Bits:
    hashed = [np.random.SeedSequence(seed).generate_state(1, np.uint64)[0] for seed in seeds]
    return np.array(hashed, np.uint64)


def run_keys(seeds: Bits, stream: Stream, runs: range) -> Bits:
    """One key for each seed and run, with the runs of a seed together."""
    return _children(seeds, int(stream), runs.start, len(runs))


def first_evaluation_run(seed: int) -> Bits:
    """Simulated logs and advice share it, so that a numbered learner has the same luck in both."""
    return run_keys(seed_keys([seed]), Stream.EVALUATION, range(1))


def student_keys(runs: Bits, students: range) -> Bits:
    """One key for each run and student, with the students of a run together."""
    return _children(runs, int(Purpose.STUDENT), students.start, len(students))


def subkeys(keys: Bits, number: int) -> Bits:
    """Keys for one of a student model's parameters."""
    return _children(keys, int(Purpose.MODEL), number, 1)


def uniforms(
    keys: Bits, purpose: Purpose, count: int, step: int = 0, low: float = 0.0, high: float = 1.0
) -> Floats:
    """(keys, count) numbers strictly between `low` and `high`."""
    draws = np.empty((len(keys), count))
    _fill_uniform(keys, int(purpose), step, low, high - low, draws)
    return draws


def normals(keys: Bits, purpose: Purpose, count: int, mean: float, sd: float) -> Floats:
    """(keys, count) the normal quantiles of what `uniforms` gives."""
    draws = np.empty((len(keys), count))
    _fill_normal(keys, int(purpose), mean, sd, _KNOTS, draws)
    return draws
