"""A shipped model may declare here how it differs from the usual, so that no code asks its name."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from teachenv.support.randomness import Purpose


class Quirks(NamedTuple):
    """This is what is special about one model, which declares it as its class's `_quirks`."""

    #: The name of a level for each student and skill, which exists only if a scenario gives it.
    #: Fits always do. Observations leave it out, so they have one size with it and without.
    optional_level: str | None = None
    #: The random numbers of parameters whose draws the v0 environments fix.
    purposes: Mapping[str, Purpose] = {}
    #: Whether the scenario key `card_types` can deal out its weights.
    has_card_types: bool = False
    #: Whether its logit is linear in all that is fitted, so that a fit needs the slopes only once.
    is_linear: bool = False
    #: Whether `fit` looks for the scenario key `level_drift`.
    fits_level_drift: bool = False
    #: Whether it takes a learner's past from a log's row, where rows state it as Duolingo's do.
    reads_stated_pasts: bool = False
    #: The constructor's arguments with which it ignores time, for a log that has only an order.
    timeless_options: Mapping[str, Any] = {}


def quirks_of(kind: type) -> Quirks:
    """Return a model's quirks. A subclass may change the equations, so it inherits none."""
    quirks: Quirks = vars(kind).get("_quirks", Quirks())
    return quirks
