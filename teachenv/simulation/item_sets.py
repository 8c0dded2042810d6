"""These compiled loops search an ItemBank's items, 64 at a time.

A set of items is a row of 64-bit words, in which item j is bit j % 64 of word j // 64. So the items
that hold several skills are the bitwise AND of each skill's set. The loops share these arguments:

- `items_of` is an array of (curricula, words, skills + 1). Column k + 1 is the set of the items
  that hold skill k. Column 0 is the set of all allowed items, so that the -1 that pads a list of
  skills selects a set that rules nothing out.
- `feasible` is an array of (curricula, words): the items that can be reviewed today.
- `row` gives each student's curriculum.
- `candidates` is scratch space for one set. Words beyond its length are not searched.

Indices are cast to unsigned integers, which spares numba's check for negative ones.
"""

from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

from teachenv.support.arrays import Bits, Counts, Flags, Floats, Ints
from teachenv.support.compiled import inlined, kernel, leaf

WORD_BITS = 64
_NO_BITS = np.uint64(0)
_ALL_BITS = ~_NO_BITS
_ONE = np.uint64(1)


@intrinsic  # type: ignore[untyped-decorator]
def bit_count(typing_context: Any, word: Any) -> Any:
    """Count the 1s in a word, with a processor instruction that numba has no name for."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.uint64), generate


@inlined
def _nth_bit(word: np.uint64, n: int) -> int:
    """Return the place of the 1 that has `n` other 1s below it, by a bisection without branches."""
    place = 0
    for width in (32, 16, 8, 4, 2, 1):
        lower_half = (word >> np.uint64(place)) & ((_ONE << np.uint64(width)) - _ONE)
        ones_in_lower_half = bit_count(lower_half)
        is_in_upper_half = n >= ones_in_lower_half
        place += width * is_in_upper_half
        n -= ones_in_lower_half * is_in_upper_half
    return place


@leaf
def index(item_skills: Counts, items_of: Bits) -> None:
    """Fill `items_of`, which starts as zeros, from the q-matrices in `item_skills`."""
    curricula, items, width = item_skills.shape
    for curriculum in range(curricula):
        for word in range(items_of.shape[1]):
            first_item = WORD_BITS * word
            items_in_word = min(WORD_BITS, items - first_item)
            columns = items_of[curriculum, word]
            skills = item_skills[curriculum, first_item : first_item + items_in_word]
            for place in range(width):
                for bit in range(items_in_word):
                    columns[np.uint64(skills[bit, place] + 1)] |= _ONE << np.uint64(bit)
            columns[0] = _ALL_BITS >> np.uint64(WORD_BITS - items_in_word)


@leaf
def mark_feasible(
    items_of: Bits, introduction_days: Floats, day: float, feasible: Bits, feasible_skills: Flags
) -> int:
    """Fill `feasible` with the allowed items whose skills were all introduced before `day`.

    `feasible_skills`, an array of (curricula, skills), gets the skills that those items hold.
    The result is the number of words up to the last feasible item, so that searches can stop there.
    """
    skills = len(introduction_days)
    words_in_use = 1
    for curriculum in range(len(items_of)):
        for skill in range(skills):
            feasible_skills[curriculum, skill] = False
        for word in range(feasible.shape[1]):
            bits = items_of[curriculum, word, 0]
            for skill in range(skills):
                if introduction_days[skill] >= day:
                    bits &= ~items_of[curriculum, word, skill + 1]
            feasible[curriculum, word] = bits
            if bits:
                words_in_use = max(words_in_use, word + 1)
                for skill in range(skills):
                    holders = items_of[curriculum, word, skill + 1] & bits
                    feasible_skills[curriculum, skill] |= holders != 0
    return words_in_use


@leaf
def draw_containing(
    items_of: Bits,
    feasible: Bits,
    row: Ints,
    sets: Counts,
    chosen: Ints,
    draws: Floats,
    candidates: Bits,
    items: Ints,
) -> None:
    """Fill `items` with each student's draw among the feasible items that hold their chosen skills.

    Student b has chosen the skills `sets[chosen[b]]`, and has the uniform number `draws[b]`. The
    item is -1 if no item fits, or if the set of skills is empty.
    """
    for student in range(len(row)):
        curriculum = np.uint64(row[student])
        choice = chosen[student]
        total = 0
        for word in range(len(candidates)):
            bits = feasible[curriculum, word]
            if bits:
                for place in range(sets.shape[1]):
                    bits &= items_of[curriculum, word, np.uint64(sets[choice, place] + 1)]
            candidates[word] = bits
            total += bit_count(bits)
        # Find the word that holds the candidate of this rank. A branch here would be mispredicted.
        rank = int(draws[student] * total)
        rank_in_word = rank
        found_word = 0
        seen = 0
        for word in range(len(candidates) - 1):
            count = bit_count(candidates[word])
            seen += count
            is_in_later_word = seen <= rank
            found_word += is_in_later_word
            rank_in_word -= count * is_in_later_word
        item = WORD_BITS * found_word + _nth_bit(candidates[np.uint64(found_word)], rank_in_word)
        has_item = (total > 0) & (sets[choice, 0] >= 0)
        items[student] = item if has_item else -1


@kernel
def select_skills(
    items_of: Bits,
    feasible: Bits,
    row: Ints,
    feasible_skills: Flags,
    priority: Floats,
    width: int,
    candidates: Bits,
) -> Counts:
    """Take each student's skills by falling priority, while some feasible item holds them all.

    `feasible_skills` and `priority` are arrays of (students, skills). Of equal priorities, the
    lowest skill is taken. The result is an array of (students, width), padded with -1.
    """
    words = len(candidates)
    skills = priority.shape[1]
    chosen = np.full((len(row), width), -1, np.int32)
    is_ruled_out = np.empty(skills, np.bool_)
    for student in range(len(row)):
        curriculum = np.uint64(row[student])
        for word in range(words):
            candidates[word] = feasible[curriculum, word]
        for skill in range(skills):
            is_ruled_out[skill] = not feasible_skills[student, skill]
        for place in range(width):
            best = -1
            for skill in range(skills):
                if is_ruled_out[skill]:
                    continue
                if best >= 0 and priority[student, skill] <= priority[student, best]:
                    continue
                # The first skill needs no search, because every feasible skill has an item.
                holders = _NO_BITS
                if place > 0:
                    for word in range(words):
                        holders |= candidates[word] & items_of[curriculum, word, skill + 1]
                if place == 0 or holders:
                    best = skill
                else:
                    is_ruled_out[skill] = True
            if best < 0:
                break
            chosen[student, place] = best
            is_ruled_out[best] = True
            for word in range(words):
                candidates[word] &= items_of[curriculum, word, best + 1]
    return chosen
