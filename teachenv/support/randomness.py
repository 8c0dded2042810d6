"""Keyed random numbers: each is a hash of where it is used, so none depends on the batch.

A key descends from a seed through a stream, a run and a student. The hash is SplitMix64's
finaliser. Changing anything here changes every result and needs new environment ids.
"""

from enum import IntEnum

import numpy as np

from teachenv.support.arrays import Bits, Floats, Ints
from teachenv.support.compiled import inlined, kernel

MAX_SEED = 2**63 - 1


class Stream(IntEnum):
    """Disjoint populations of runs, even under one seed."""

    EVALUATION = 0
    TUNING = 1
    VALIDATION = 2
    ENVIRONMENT = 3
    TRAINING = 4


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
def _children(keys: Bits, group: int, labels: Ints) -> Bits:
    children = np.empty(len(keys) * len(labels), np.uint64)
    for i in range(len(keys)):
        parent = _child(keys[i], group)
        for j in range(len(labels)):
            children[i * len(labels) + j] = _child(parent, labels[j])
    return children


@kernel
def _uniforms(keys: Bits, purpose: int, step: int, count: int) -> Floats:
    draws = np.empty((len(keys), count))
    for i in range(len(keys)):
        key = _child(_child(keys[i], purpose), step)
        for j in range(count):
            draws[i, j] = (np.int64(_child(key, j) >> np.uint64(12)) + 0.5) * 2.0**-52
    return draws


def seed_keys(seeds: list[int]) -> Bits:
    hashed = [np.random.SeedSequence(seed).generate_state(1, np.uint64)[0] for seed in seeds]
    return np.array(hashed, np.uint64)


def run_keys(seeds: Bits, stream: Stream, runs: range) -> Bits:
    """One key for each seed and run, with the runs of a seed together."""
    return _children(seeds, int(stream), np.arange(runs.start, runs.stop))


def first_evaluation_run(seed: int) -> Bits:
    """Simulated logs and advice share it, so that a numbered learner has the same luck in both."""
    return run_keys(seed_keys([seed]), Stream.EVALUATION, range(1))


def student_keys(runs: Bits, students: range) -> Bits:
    """One key for each run and student, with the students of a run together."""
    return _children(runs, int(Purpose.STUDENT), np.arange(students.start, students.stop))


def subkeys(keys: Bits, number: int) -> Bits:
    """Keys for one of a student model's parameters."""
    return _children(keys, int(Purpose.MODEL), np.array([number]))


def uniforms(keys: Bits, purpose: Purpose, count: int, step: int = 0) -> Floats:
    """(keys, count) numbers strictly between 0 and 1."""
    return _uniforms(keys, int(purpose), step, count)
