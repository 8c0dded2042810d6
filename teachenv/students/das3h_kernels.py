"""The compiled loops of Das3hMemory.

A cell is one student's memory of one skill, numbered b * K + k. Its parameters are in row
r * K + k, its `source`, where r is the student's run. `totals` (D + 1, cells, 2) holds the wins
and attempts before each practice day, and in row `used` those of now.

Loops run over cells innermost and avoid branching on a student's data, so that the processor
neither guesses wrong nor works on one number at a time.
"""

import math

import numpy as np

from teachenv.students.das3h import AGE_TOLERANCE
from teachenv.support.arrays import Array, Counts, Flags, Floats, Ints
from teachenv.support.compiled import inlined, kernel, leaf

WIN = 0
ATTEMPT = 1
_CELL = 0
_SOURCE = 1
_STUDENT = 2
_Place = np.unsignedinteger  # Unsigned, an index needs no check for counting from the end.

# `forecast` takes cells a chunk at a time. Its workspace has three numbers for each (the logit,
# and what a win and an attempt would add) in each of three parts.
_CHUNK = 256
_LASTING = 0
_CURRENT = 3 * _CHUNK
_SUMS = 6 * _CHUNK
WORKSPACE = 9 * _CHUNK

_LOG2_E = 1 / math.log(2)
_LN2_HIGH = 0.6931471803691238
_LN2_LOW = 1.9082149292705877e-10
_ROUNDER = 1.5 * 2.0**52  # Adding it leaves the nearest whole number in the lowest bits.
_LARGEST_LOGIT = 700.0


@inlined
def _sigmoid(logit: float) -> float:
    """Return the logistic function of a logit, exact to within rounding.

    math.exp would not vectorise, and cost a wide batch 18% of its speed. Instead,
    exp(-logit) = 2 ** n * exp(r), and exp(r) is its [6/6] Pade approximant for |r| <= ln 2 / 2.
    """
    x = -logit if logit < _LARGEST_LOGIT else -_LARGEST_LOGIT
    rounded = x * _LOG2_E + _ROUNDER
    n = rounded - _ROUNDER
    r = x - n * _LN2_HIGH - n * _LN2_LOW
    square = r * r
    even = 1 + square * (5 / 44 + square * (1 / 792 + square * (1 / 665280)))
    odd = r * (1 / 2 + square * (1 / 66 + square * (1 / 15840)))
    power = np.int64((np.float64(rounded).view(np.int64) + 1023) << 52).view(np.float64)
    chance = (even - odd) / (even - odd + power * (even + odd))
    return chance if x < _LARGEST_LOGIT else 0.0


@inlined
def _to_chances(logits: Floats) -> None:
    for i in range(len(logits)):
        logits[i] = _sigmoid(logits[i])


@leaf
def to_chances(logits: Floats) -> None:
    """Turn logits into chances in place, for callers outside this file."""
    _to_chances(logits)


@inlined
def _window_start(window: float, days: Floats, used: int, day: float) -> int:
    """Return the first practice day that a window still holds on `day`."""
    low = 0
    high = used
    while low < high:
        middle = (low + high) >> 1
        if day - days[middle] < window - AGE_TOLERANCE:
            high = middle
        else:
            low = middle + 1
    return low


@inlined
def _count(totals: Counts, used: int, start: int, cell: _Place, kind: int) -> np.uint32:
    now = totals[np.uint64(used), cell, kind]
    then = totals[np.uint64(start), cell, kind]
    return np.uint32(now - then)


@inlined
def _trace(
    weights: Floats,
    totals: Counts,
    used: int,
    log1p: Floats,
    start: int,
    w: int,
    cell: _Place,
    source: _Place,
) -> float:
    """Return what window w adds to a cell's strength (a term of the paper's h)."""
    by_wins = weights[source, w, WIN] * log1p[_count(totals, used, start, cell, WIN)]
    by_attempts = weights[source, w, ATTEMPT] * log1p[_count(totals, used, start, cell, ATTEMPT)]
    return by_wins + by_attempts  # type: ignore[no-any-return]


@inlined
def _list_cells(run: Ints, skill_count: int, skills: Counts, cells: Array) -> int:
    """Fill a row of `cells` for each listed skill, and count the rows."""
    count = np.uint64(0)
    for b in range(len(run)):
        for m in range(skills.shape[1]):
            k = skills[b, m]
            cells[count, _CELL] = b * skill_count + k
            cells[count, _SOURCE] = run[b] * skill_count + k
            cells[count, _STUDENT] = b
            count += np.uint64(k >= 0)
    return np.int64(count)  # type: ignore[return-value]


@kernel
def counts_before(starts_history: Flags, days: Floats, correct: Flags, windows: Floats) -> Counts:
    """Return the wins and attempts in each window before each of E logged answers: (E, W, 2).

    The answers are in order of time within each learner's history of a skill.
    """
    counts = np.empty((len(days), len(windows), 2), np.int32)
    wins = np.zeros(len(days) + 1, np.int32)
    first = 0
    for e in range(len(days)):
        first = e if starts_history[e] else first
        for w in range(len(windows)):
            start = first + _window_start(windows[w], days[first:], e - first, days[e])
            counts[e, w, WIN] = wins[e] - wins[start]
            counts[e, w, ATTEMPT] = e - start
        wins[e + 1] = wins[e] + correct[e]
    return counts


@leaf
def strength_on(
    run: Ints,
    easiness: Floats,
    weights: Floats,
    windows: Floats,
    totals: Counts,
    days: Floats,
    used: int,
    log1p: Floats,
    day: float,
    starts: Ints,
    strength: Floats,
) -> None:
    """Fill `strength` (B, K), and `starts` (W,) with the first practice day in each window."""
    students, skills = strength.shape
    begun = 0  # Skills from this one on have had no practice.
    for b in range(students):
        for k in range(skills):
            strength[b, k] = easiness[np.uint64(run[b] * skills + k)]
        for k in range(begun, skills):
            if totals[np.uint64(used), np.uint64(b * skills + k), ATTEMPT]:
                begun = k + 1
    for w in range(len(windows)):
        start = starts[w] = _window_start(windows[w], days, used, day)
        if start < used:
            for b in range(students):
                first_source = run[b] * skills
                for k in range(begun):
                    cell = np.uint64(b * skills + k)
                    source = np.uint64(first_source + k)
                    strength[b, k] += _trace(weights, totals, used, log1p, start, w, cell, source)


@leaf
def open_day(
    run: Ints,
    easiness: Floats,
    weights: Floats,
    windows: Floats,
    totals: Counts,
    days: Floats,
    used: int,
    log1p: Floats,
    day: float,
    starts: Ints,
    strength: Floats,
    is_stale: bool,
) -> None:
    """Add a practice day."""
    if is_stale:
        strength_on(
            run, easiness, weights, windows, totals, days, used, log1p, day, starts, strength
        )
    days[used] = day
    before = totals[used].reshape(-1)
    now = totals[used + 1].reshape(-1)
    for i in range(len(now)):
        now[i] = before[i]


@leaf
def practise(
    run: Ints,
    easiness: Floats,
    weights: Floats,
    totals: Counts,
    used: int,
    log1p: Floats,
    starts: Ints,
    cells: Array,
    strength: Floats,
    skills: Counts,
    correct: Flags,
) -> None:
    """Count each student's answer, and work out the strength of its skills again."""
    by_cell = strength.reshape(-1)
    for i in range(_list_cells(run, strength.shape[1], skills, cells)):
        cell = cells[i, _CELL]
        source = cells[i, _SOURCE]
        totals[used, cell, WIN] += correct[cells[i, _STUDENT]]
        totals[used, cell, ATTEMPT] += 1
        total = easiness[source]
        for w in range(len(starts)):
            total += _trace(weights, totals, used, log1p, starts[w], w, cell, source)
        by_cell[cell] = total


@leaf
def p_correct(
    ability: Floats, difficulty: Floats, strength: Floats, skills: Counts, out: Floats
) -> None:
    for b in range(len(ability)):
        logit = ability[b] - difficulty[b]
        for m in range(skills.shape[1]):
            logit += strength[b, np.uint64(max(skills[b, m], 0))] * (skills[b, m] >= 0)
        out[b] = logit
    _to_chances(out)


@leaf
def answer(
    run: Ints,
    easiness: Floats,
    weights: Floats,
    totals: Counts,
    used: int,
    log1p: Floats,
    starts: Ints,
    cells: Array,
    strength: Floats,
    skills: Counts,
    correct: Flags,
    asked: Counts,
    ability: Floats,
    difficulty: Floats,
    thresholds: Floats,
    chance: Floats,
) -> None:
    p_correct(ability, difficulty, strength, asked, chance)
    for b in range(len(run)):
        correct[b] = chance[b] > thresholds[b]
    practise(run, easiness, weights, totals, used, log1p, starts, cells, strength, skills, correct)


@leaf
def recall_now(ability: Floats, difficulty: Floats, strength: Floats, out: Floats) -> None:
    for b in range(len(ability)):
        offset = ability[b] - difficulty[b]
        for k in range(strength.shape[1]):
            out[b, k] = offset + strength[b, k]
    _to_chances(out.reshape(-1))


@leaf
def recall(
    ability: Floats,
    run: Ints,
    easiness: Floats,
    weights: Floats,
    windows: Floats,
    totals: Counts,
    days: Floats,
    used: int,
    log1p: Floats,
    when: Floats,
    difficulty: Floats,
    starts: Ints,
    out: Floats,
) -> None:
    for t in range(len(when)):
        strength_on(
            run, easiness, weights, windows, totals, days, used, log1p, when[t], starts, out[t]
        )
        recall_now(ability, difficulty, out[t], out[t])


@inlined
def _distinct_days(
    windows: Floats, days: Floats, used: int, now: float, when: Floats, starts: Ints
) -> int:
    """Group the days on which every window holds the same events, and count the groups.

    Each gets a row of `starts`: its window starts (-1 where the window has lost even an answer
    given now), then its number of days.
    """
    groups = 0
    for t in range(len(when)):
        starts[groups, len(windows)] = 0
        differs = groups == 0
        for w in range(len(windows)):
            holds_now = when[t] - now < windows[w] - AGE_TOLERANCE
            starts[groups, w] = _window_start(windows[w], days, used, when[t]) if holds_now else -1
            differs = differs or starts[groups, w] != starts[groups - 1, w]
        groups += differs
        starts[groups - 1, len(windows)] += 1
    return groups


@inlined
def _add_window(
    weights: Floats,
    totals: Counts,
    used: int,
    log1p: Floats,
    start: int,
    w: int,
    cells: Array,
    work: Floats,
    part: int,
) -> None:
    """Add window w's term, and what a win and an attempt would add to it, to a part of `work`."""
    for i in range(len(cells)):
        cell = cells[i, _CELL]
        source = cells[i, _SOURCE]
        wins = _count(totals, used, start, cell, WIN)
        tries = _count(totals, used, start, cell, ATTEMPT)
        win_weight = weights[source, w, WIN]
        try_weight = weights[source, w, ATTEMPT]
        log_wins = log1p[wins]
        log_tries = log1p[tries]
        by_win = win_weight * (log1p[wins + np.uint64(1)] - log_wins)
        by_attempt = try_weight * (log1p[tries + np.uint64(1)] - log_tries)
        work[np.uint64(part + i)] += win_weight * log_wins + try_weight * log_tries
        work[np.uint64(part + _CHUNK + i)] += by_win
        work[np.uint64(part + 2 * _CHUNK + i)] += by_attempt


@inlined
def _add_days(work: Floats, count: int, repeats: float) -> None:
    """Add a group of test days to the sums of recall, and of the gains of a win and a failure."""
    for i in range(count):
        logit = work[_CURRENT + i]
        failed = logit + work[_CURRENT + 2 * _CHUNK + i]
        chance = _sigmoid(logit)
        work[_SUMS + i] += repeats * chance
        work[_SUMS + _CHUNK + i] += repeats * (
            _sigmoid(failed + work[_CURRENT + _CHUNK + i]) - chance
        )
        work[_SUMS + 2 * _CHUNK + i] += repeats * (_sigmoid(failed) - chance)


@leaf
def _add_log_days(work: Floats, count: int, repeats: float) -> None:
    """Do what `_add_days` does, for `log_recall`."""
    for i in range(count):
        logit = work[_CURRENT + i]
        failed = logit + work[_CURRENT + 2 * _CHUNK + i]
        idle = np.log10(1 + 99 * _sigmoid(logit)) / 2
        work[_SUMS + i] += repeats * idle
        for row, after in ((1, failed + work[_CURRENT + _CHUNK + i]), (2, failed)):
            gain = np.log10(1 + 99 * _sigmoid(after)) / 2 - idle
            work[_SUMS + row * _CHUNK + i] += repeats * gain


@leaf
def forecast(
    ability: Floats,
    run: Ints,
    easiness: Floats,
    weights: Floats,
    windows: Floats,
    totals: Counts,
    days: Floats,
    used: int,
    log1p: Floats,
    now: float,
    when: Floats,
    weight: float,
    difficulty: Floats,
    skills: Counts,
    starts: Ints,
    listed: Array,
    work: Floats,
    strength: Floats,
    out: Floats,
    present: Floats,
    is_log_recall: bool,
) -> None:
    """Do what `Memory.forecast` does, for the test days `when`."""
    groups = _distinct_days(windows, days, used, now, when, starts)
    count = _list_cells(run, out.shape[1], skills, listed)
    by_cell = out.reshape(-1)
    strength = strength.reshape(-1)
    present = present.reshape(-1)
    for first in range(0, count, _CHUNK):
        cells = listed[first : min(first + _CHUNK, count)]
        for i in range(len(cells)):
            b = cells[i, _STUDENT]
            work[_LASTING + i] = ability[b] - difficulty[b] + easiness[cells[i, _SOURCE]]
            work[_LASTING + _CHUNK + i] = work[_LASTING + 2 * _CHUNK + i] = 0
            work[_SUMS + i] = work[_SUMS + _CHUNK + i] = work[_SUMS + 2 * _CHUNK + i] = 0
        for w in range(len(windows)):  # Windows that hold the same on every day count once.
            if groups and starts[0, w] == starts[groups - 1, w] >= 0:
                _add_window(weights, totals, used, log1p, starts[0, w], w, cells, work, _LASTING)
        for group in range(groups):
            for i in range(len(cells)):
                for row in range(0, 3 * _CHUNK, _CHUNK):
                    work[_CURRENT + row + i] = work[_LASTING + row + i]
            for w in range(len(windows)):
                start = starts[group, w]
                if start >= 0 and starts[0, w] != starts[groups - 1, w]:
                    _add_window(weights, totals, used, log1p, start, w, cells, work, _CURRENT)
            if is_log_recall:
                _add_log_days(work, len(cells), starts[group, len(windows)])
            else:
                _add_days(work, len(cells), starts[group, len(windows)])
        for i in range(len(cells)):
            for column in range(3):
                place = np.uint64(3 * np.int64(cells[i, _CELL]) + column)
                by_cell[place] = weight * work[_SUMS + column * _CHUNK + i]
            b = cells[i, _STUDENT]
            work[i] = ability[b] - difficulty[b] + strength[cells[i, _CELL]]
        _to_chances(work[: len(cells)])
        for i in range(len(cells)):
            present[cells[i, _CELL]] = work[i]
