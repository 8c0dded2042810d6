"""For each set of skills, these loops total the feasible items that hold it and their difficulty.

The mask of skill and subset actions is made of those totals, which grow as items become feasible.
A total is a complex number, so that one addition both counts an item (the real part) and adds its
difficulty (the imaginary part). Sets of items are bit sets, as item_sets.py describes.
"""

from itertools import combinations
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from teachenv.simulation.item_sets import WORD_BITS, bit_count
from teachenv.simulation.items import ItemBank
from teachenv.support.arrays import Array, Bits, Counts, Features, Flags, Floats, frozen
from teachenv.support.compiled import inlined, leaf

#: The most cells that the table of held sets may have.
_MOST_IN_TABLE = 2**21
_TOTALS_IN_CACHE_LINE = 4
_ONE = np.uint64(1)


class SkillSets:
    """The sets of skills that are a scenario's actions, and the way to total their items.

    If every possible item fits in a table, the table gives the sets that a new item holds. That
    serves the paper's curricula, and is several times faster than the general way, which is to
    search the new items for each set.

    Args:
        sets: each action's skills, in rows padded with -1.
        skills: the number of skills in the course.
        item_width: the most skills that an item holds.
    """

    def __init__(self, sets: Counts, skills: int, item_width: int) -> None:
        # Sets are sorted by their newest skill, so that a sitting works on the list's start alone.
        #: The action of each set in that order.
        self._actions = frozen(np.argsort(sets.max(axis=1), kind="stable").astype(np.uint32))
        self._sets = frozen(sets[self._actions])
        self._held_sets = None
        base = skills + 1
        table_cells = base**item_width * 2**item_width
        if table_cells <= _MOST_IN_TABLE:
            # A tuple's length is known when a kernel is compiled, so its loops are unrolled.
            self._place_values = tuple(base**place for place in range(item_width))
            self._held_sets = frozen(_table_of_held_sets(self._sets, base, item_width))

    def new_totals(self, rows: int) -> Array:
        """Return totals of zero for that many curricula, with the table's spare columns."""
        spare = 0 if self._held_sets is None else self._held_sets.shape[1]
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
        """Add the items that have become feasible to the totals, and update the mask from them.

        Args:
            bank, difficulty: the items, and their difficulties as an array of (rows or 1, items).
            before, now: the items that are already in the totals, and those that are feasible.
            totals: an array from `new_totals`, which is added to.
            mask, means: arrays of (rows, actions). They receive whether each action has a feasible
                item, and the mean difficulty of its items.
        """
        if self._held_sets is None:
            new_items = now ^ before
            _add_by_set(
                bank.items_of, self._sets, self._actions, difficulty, new_items, totals, mask, means
            )
        else:
            _add_by_item(
                bank.item_skills,
                self._place_values,
                self._held_sets,
                self._actions,
                difficulty,
                before,
                now,
                totals,
                mask,
                means,
            )


def _table_of_held_sets(sets: Counts, base: int, width: int) -> Array:
    """Return a table of the `sets` that each possible item holds.

    An item's row is its code: the number, in that `base`, whose digits are its skills plus one.
    There is a column for each way to choose some of the item's `width` places, and it holds the
    number of the set that those skills make. If they make none, it holds a spare number past the
    last set, so that the kernel can add to a total without a branch. The final column is one more
    than the highest set in the row.
    """
    place_values = base ** np.arange(width)
    codes = np.arange(base**width)
    digits = codes[:, None] // place_values % base
    set_codes = (sets + 1) @ place_values[: sets.shape[1]]
    set_with_code = np.full(len(codes), -1)
    set_with_code[set_codes] = np.arange(len(sets))

    columns = []
    for size in range(1, width + 1):
        for places in combinations(range(width), size):
            chosen_digits = digits[:, places]
            has_no_padding = chosen_digits.all(axis=1)
            set_numbers = set_with_code[chosen_digits @ place_values[:size]]
            columns.append(np.where(has_no_padding, set_numbers, -1))
    held = np.column_stack(columns)

    spare = len(sets) + np.arange(len(columns))
    sets_reached = held.max(axis=1) + 1
    return np.column_stack([np.where(held >= 0, held, spare), sets_reached]).astype(np.uint32)


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(typing_context: Any, array: Any, place: Any) -> Any:
    """Start loading `array.flat[place]`, harmlessly if it is outside. A wide batch gains 9%."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        flags = [ir.IntType(32)(flag) for flag in (0, 3, 1)]  # For reading, to keep, as data.
        operands = [address, *flags]
        function_type = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], function_type)
        builder.call(function, operands)

    return numba.void(array, numba.int64), generate


@inlined
def _lowest_item(word: int, bits: np.uint64) -> np.uint64:
    """Return the lowest item in `bits`, which is the word numbered `word` of a set of items."""
    trailing_zeros = bit_count(~bits & (bits - _ONE))
    return np.uint64(WORD_BITS * word + trailing_zeros)


@inlined
def _write_mask(
    totals: Array, row: int, actions: Array, set_count: int, mask: Flags, means: Features
) -> None:
    """Write the first `set_count` totals of a row to their actions in `mask` and `means`."""
    for number in range(set_count):
        items = totals[row, number].real
        action = actions[number]
        mask[row, action] = items > 0
        means[row, action] = totals[row, number].imag / max(items, 1.0)


@leaf
def _add_by_item(
    item_skills: Counts,
    place_values: tuple[int, ...],
    held_sets: Array,
    actions: Array,
    difficulty: Floats,
    before: Bits,
    now: Bits,
    totals: Array,
    mask: Flags,
    means: Features,
) -> None:
    """Add each new item to the totals of the sets that the table `held_sets` lists for it."""
    width = len(place_values)
    last_column = (1 << width) - 1
    for row in range(len(totals)):
        curriculum = np.uint64(min(row, len(now) - 1))
        difficulty_row = np.uint64(min(row, len(difficulty) - 1))
        sets_reached = 0
        for word in range(now.shape[1]):
            new_items = now[curriculum, word] ^ before[curriculum, word]
            while new_items:
                item = _lowest_item(word, new_items)
                code = 0
                for place in range(width):
                    code += (item_skills[curriculum, item, place] + 1) * place_values[place]
                # The next curriculum's new items are likely to be in the same places.
                in_next_row = (row + 1) * difficulty.shape[1] + np.int64(item)
                _prefetch(item_skills, in_next_row * width)
                _prefetch(difficulty, in_next_row)
                one_more = complex(1, difficulty[difficulty_row, item])
                for column in range(last_column):
                    totals[row, held_sets[np.uint64(code), column]] += one_more
                sets_reached = max(sets_reached, int(held_sets[np.uint64(code), last_column]))
                new_items &= new_items - _ONE  # Clear the lowest bit.
        # The next row will probably reach the same sets, and the spare totals at its end.
        for number in range(0, sets_reached, _TOTALS_IN_CACHE_LINE):
            _prefetch(totals, (row + 1) * totals.shape[1] + number)
            _prefetch(means, (row + 1) * means.shape[1] + actions[number])
        _prefetch(totals, (row + 2) * totals.shape[1] - _TOTALS_IN_CACHE_LINE)
        _write_mask(totals, row, actions, sets_reached, mask, means)


@leaf
def _add_by_set(
    items_of: Bits,
    sets: Counts,
    actions: Array,
    difficulty: Floats,
    new_items: Bits,
    totals: Array,
    mask: Flags,
    means: Features,
) -> None:
    """Search the new items for those that hold each set, and add them to its total."""
    for row in range(len(totals)):
        curriculum = min(row, len(new_items) - 1)
        difficulty_row = min(row, len(difficulty) - 1)
        for word in range(new_items.shape[1]):
            if not new_items[curriculum, word]:
                continue
            for number in range(len(sets)):
                holders = new_items[curriculum, word]
                for place in range(sets.shape[1]):
                    holders &= items_of[curriculum, word, np.uint64(sets[number, place] + 1)]
                while holders:
                    item = _lowest_item(word, holders)
                    totals[row, number] += complex(1, difficulty[difficulty_row, item])
                    holders &= holders - _ONE  # Clear the lowest bit.
        _write_mask(totals, row, actions, len(sets), mask, means)
