"""For each set of skills, the number and mean difficulty of the feasible items that hold it."""

from itertools import combinations
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from teachenv.simulation.item_sets import bit_count
from teachenv.simulation.items import ItemBank
from teachenv.support.arrays import Array, Bits, Counts, Features, Flags, Floats, frozen
from teachenv.support.compiled import inlined, leaf

_MOST_IN_TABLE = 2**21
_ONE = np.uint64(1)


class SkillSets:
    """A list of sets (A, M), padded with -1.

    Where all possible items fit in a table, it gives the sets that each holds. That is several
    times faster than searching the items of each set, and serves the paper's curricula.
    """

    def __init__(self, sets: Counts, skills: int, item_width: int) -> None:
        # By newest skill, so that a sitting works on the start of the list alone.
        self._order = frozen(np.argsort(sets.max(axis=1), kind="stable").astype(np.uint32))
        self._sets = frozen(sets[self._order])
        self._held_by = None
        if (2 * skills + 2) ** item_width <= _MOST_IN_TABLE:
            # A tuple's length is known when a kernel is compiled, so its loops are unrolled.
            self._place_values = tuple((skills + 1) ** place for place in range(item_width))
            self._held_by = frozen(_table_of_held_sets(self._sets, skills + 1, item_width))

    def new_totals(self, rows: int) -> Array:
        """Complex, so that one addition counts an item (real) and adds its difficulty."""
        spare = 0 if self._held_by is None else self._held_by.shape[1]
        return np.zeros((rows, len(self._sets) + spare), np.complex128)

    def add_items(
        self,
        bank: ItemBank,
        difficulty: Floats,
        before: Bits,
        now: Bits,
        totals: Array,
        mask: Flags,
        means: Features,
    ) -> None:
        """Take in the items that are `now` feasible, and update `mask` and `means` (.., A)."""
        if self._held_by is None:
            _add_by_set(
                bank.items_of,
                self._sets,
                self._order,
                difficulty,
                now ^ before,
                totals,
                mask,
                means,
            )
        else:
            _add_by_item(
                bank.item_skills,
                self._place_values,
                self._held_by,
                self._order,
                difficulty,
                before,
                now,
                totals,
                mask,
                means,
            )


def _table_of_held_sets(sets: Counts, base: int, width: int) -> Array:
    """A row for each item, coded as the number whose digits are its skills plus one.

    It has a set for each choice of the item's places, or else a spare place past the last set.
    The final column is one more than the highest set in the row.
    """
    place_values = base ** np.arange(width)
    digits = np.arange(base**width)[:, None] // place_values % base
    set_with_code = np.full(len(digits), -1)
    set_with_code[(sets + 1) @ place_values[: sets.shape[1]]] = np.arange(len(sets))
    held = np.column_stack(
        [
            np.where(part.all(axis=1), set_with_code[part @ place_values[:size]], -1)
            for size in range(1, width + 1)
            for part in (digits[:, places] for places in combinations(range(width), size))
        ]
    )
    padded = np.where(held >= 0, held, len(sets) + np.arange(held.shape[1]))
    return np.column_stack([padded, held.max(axis=1) + 1]).astype(np.uint32)


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(typing_context: Any, array: Any, place: Any) -> Any:
    """Start loading `array.flat[place]`, harmlessly if it is outside. A wide batch gains 9%."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        flags = [ir.IntType(32)(flag) for flag in (0, 3, 1)]  # For reading, to keep, as data.
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in (address, *flags)])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, *flags])

    return numba.void(array, numba.int64), generate


@inlined
def _lowest_item(word: int, bits: np.uint64) -> np.uint64:
    return np.uint64(64 * word + bit_count(~bits & (bits - _ONE)))


@inlined
def _publish(
    totals: Array, row: int, order: Array, count: int, mask: Flags, means: Features
) -> None:
    for place in range(count):
        items = totals[row, place].real
        a = order[place]
        mask[row, a] = items > 0
        means[row, a] = totals[row, place].imag / max(items, 1.0)


@leaf
def _add_by_item(
    item_skills: Counts,
    place_values: tuple[int, ...],
    held_by: Array,
    order: Array,
    difficulty: Floats,
    before: Bits,
    now: Bits,
    totals: Array,
    mask: Flags,
    means: Features,
) -> None:
    for row in range(len(totals)):
        c = np.uint64(min(row, len(now) - 1))
        own = np.uint64(min(row, len(difficulty) - 1))
        reach = 0
        columns = (1 << len(place_values)) - 1
        for word in range(now.shape[1]):
            bits = now[c, word] ^ before[c, word]
            while bits:
                item = _lowest_item(word, bits)
                code = 0
                for m in range(len(place_values)):
                    code += (item_skills[c, item, m] + 1) * place_values[m]
                # The next curriculum's new items are likely to be in the same places.
                following = (row + 1) * difficulty.shape[1] + np.int64(item)
                _prefetch(item_skills, following * len(place_values))
                _prefetch(difficulty, following)
                one_more = complex(1, difficulty[own, item])
                for column in range(columns):
                    totals[row, held_by[np.uint64(code), column]] += one_more
                reach = max(reach, int(held_by[np.uint64(code), columns]))
                bits &= bits - _ONE
        for place in range(0, reach, 4):
            _prefetch(totals, (row + 1) * totals.shape[1] + place)
            _prefetch(means, (row + 1) * means.shape[1] + order[place])
        _prefetch(totals, (row + 2) * totals.shape[1] - 4)
        _publish(totals, row, order, reach, mask, means)


@leaf
def _add_by_set(
    items_of: Bits,
    sets: Counts,
    order: Array,
    difficulty: Floats,
    new: Bits,
    totals: Array,
    mask: Flags,
    means: Features,
) -> None:
    for row in range(len(totals)):
        c = min(row, len(new) - 1)
        own = min(row, len(difficulty) - 1)
        for word in range(new.shape[1]):
            for a in range(len(sets) if new[c, word] else 0):
                bits = new[c, word]
                for m in range(sets.shape[1]):
                    bits &= items_of[c, word, np.uint64(sets[a, m] + 1)]
                while bits:
                    totals[row, a] += complex(1, difficulty[own, _lowest_item(word, bits)])
                    bits &= bits - _ONE
        _publish(totals, row, order, len(sets), mask, means)
