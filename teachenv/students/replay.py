"""A student model's equations, run along many histories of practice at once."""

from typing import NamedTuple

import numpy as np

from teachenv.students.equations import reads_answers, state_after, terms_of, widened
from teachenv.students.model import Parameters, StudentModel
from teachenv.students.practices import Practices
from teachenv.support.arrays import Floats, Ints


class Memories(NamedTuple):
    """Where some histories stand, for each of the V variants of a learner that are followed."""

    state: Floats  # (histories, V, the model's width), as of the last practice
    last_practised: Floats  # (histories,) and -inf before the first

    def take(self, rows: Ints) -> "Memories":
        """Return a copy of some rows."""
        return Memories(self.state.take(rows, axis=0), self.last_practised.take(rows))

    def with_rows(self, rows: Ints, new: "Memories") -> "Memories":
        """Return these memories with some rows replaced. Their arrays may be overwritten."""
        state = widened(self.state, new.state.shape[2])
        state[rows] = new.state
        self.last_practised[rows] = new.last_practised
        return Memories(state, self.last_practised)


def replay(
    model: StudentModel,
    practices: Practices,
    parameters: Parameters,
    before: Memories | None = None,
    reads_terms: bool = True,
) -> tuple[Floats, Memories | None]:
    """Return each pair's term just before its practice, as an array of (pairs, variants).

    Args:
        parameters: each is (histories, variants, ...).
        before: the memories that the histories continue. If they are given, the memories after
            the last practices are returned too. Otherwise there is one variant, which starts empty.
        reads_terms: if False, only the memories are worked out, and the terms are left as zeros.
    """
    firsts = practices.firsts
    elapsed = practices.elapsed
    if before is None:
        state = np.zeros((len(firsts), 1, model.state_size))
    else:
        state = before.state
        elapsed = elapsed.copy()
        elapsed[firsts] = practices.day[practices.row[firsts]] - before.last_practised
    variants = state.shape[1]

    # The n-th practices of all histories are taken together. With the longest histories first,
    # those that still go on are always the first rows.
    lengths = np.bincount(practices.history)
    order = (-lengths).argsort(kind="stable")
    going_on = (len(order) - np.bincount(lengths).cumsum()).tolist()
    first_pairs = firsts[order].repeat(variants)
    parameters = {name: _as_rows(values[order]) for name, values in parameters.items()}
    state = _as_rows(state[order])
    needs_record = reads_answers(type(model))
    correct = practices.correct[practices.row]
    terms = np.zeros((len(elapsed), variants))
    ended = []
    for place, count in enumerate(going_on[:-1]):
        rows = count * variants
        pairs = first_pairs[:rows] + place
        state = state[:rows]
        parameters = {name: values[:rows] for name, values in parameters.items()}
        if reads_terms:
            found = terms_of(model, state.copy(), elapsed[pairs], parameters)
            terms[pairs[::variants]] = found.reshape(count, variants)
        answer = practices.answer.take(pairs) if needs_record else correct[pairs]
        state = model._shortened(state_after(model, state, elapsed[pairs], answer, parameters))
        if before is not None and going_on[place + 1] < count:
            ended.append(state[going_on[place + 1] * variants :].copy())
    if before is None:
        return terms, None

    width = state.shape[1]
    final = np.empty((len(order), variants, width))
    longest_first = np.concatenate([widened(part, width) for part in reversed(ended)])
    final[order] = longest_first.reshape(final.shape)
    last_days = practices.day[practices.row[firsts + lengths - 1]]
    return terms, Memories(final, last_days)


def _as_rows(values: Floats) -> Floats:
    """Merge the axes of histories and variants, since a model takes one row for each memory."""
    return values.reshape(-1, *values.shape[2:])
