"""How a log's or another store's account of a learner joins what a store has already."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from teachenv.support.errors import InputError
from teachenv.tutoring.store.schema import (
    STUDIED,
    UNNAMED_ITEM,
    Catalogue,
    Profile,
    StoredRow,
    Summary,
)
from teachenv.tutoring.store.store import Store


class Arrival(NamedTuple):
    """All that one source says of a learner."""

    rows: list[StoredRow]
    profile: Profile
    #: Whether the rows' attempts only count their repeats, since a log has none of its own.
    is_log: bool = False
    #: Whether an item with a row here is in use, unless this profile retires it.
    revives: bool = False
    #: Whether the rows tell of all that came before them on their items, as Duolingo's do.
    states_pasts: bool = False


def merge_learner(store: Store, name: str, arm: str | None, arrival: Arrival) -> None:
    """Add an arrival to a learner, who may be new. Call this within `store.changing`."""
    learner = store.enrol(name, arm)
    old = store.profile(learner)
    new = arrival.profile
    kept = store.rows(learner)
    if arrival.is_log and any(row.attempt for row in kept):
        arrival = arrival._replace(rows=list(_renumbered(arrival.rows, kept)))
    rows = {row.fingerprint: row for row in kept + arrival.rows}
    for row in list(_superseded(list(rows.values()), arrival)):
        rows.pop(row.fingerprint, None)
    had = {row.fingerprint for row in kept}
    store.remove_rows(learner, [row for row in kept if row.fingerprint not in rows])
    store.add(name, arm, [row for fingerprint, row in rows.items() if fingerprint not in had])

    in_use = {row.item for row in arrival.rows} if arrival.revives else set()
    profile = Profile(
        rollover_hour=old.rollover_hour if new.rollover_hour is None else new.rollover_hour,
        retired=sorted((set(old.retired) - in_use).union(new.retired)),
        summary=_still_needed(old.summary or new.summary, list(rows.values()), name),
    )
    store.set_profile(learner, profile)


def merge_store(source: Store, target: Store) -> None:
    """Add all of one store to another, except for the settings that a Tutor saved there."""
    with target.changing() as catalogue, source.reading():
        merge_catalogue(source.catalogue(), catalogue, target)
        for learner in source.learners():
            arrival = Arrival(source.rows(learner), source.profile(learner))
            merge_learner(target, learner.name, learner.arm, arrival)


def merge_catalogue(new: Catalogue, catalogue: Catalogue, store: Store) -> None:
    """Add a course's items and arms to a store's `catalogue`, unless they are another course's."""
    subject = f"The store {store.database.place.name}"
    if new.has_dates != catalogue.has_dates:
        raise InputError(
            f"{subject} has dates, and the scenario has no start_date. Add one."
            if catalogue.has_dates
            else f"{subject} has times without dates, and the scenario has a start_date. Remove it."
        )
    if catalogue.items and catalogue.items.keys().isdisjoint(new.items):
        raise InputError(
            f"{subject} is of another course: it has none of this scenario's items. Give each "
            "course its own."
        )
    if new.arms and catalogue.arms and set(new.arms) != set(catalogue.arms):
        raise InputError(
            f"{subject} has the arms {', '.join(catalogue.arms)}, and learners keep their arm for "
            "good. Give a teacher for each of those names, and no other."
        )
    catalogue.arms = catalogue.arms or new.arms
    catalogue.items |= new.items
    catalogue.texts |= new.texts
    catalogue.has_times &= new.has_times


def _renumbered(logged: list[StoredRow], kept: list[StoredRow]) -> Iterator[StoredRow]:
    """Yield a log's rows with the attempts of the kept rows that are otherwise the same."""
    attempts = defaultdict(list)
    for row in kept:
        attempts[row._replace(attempt=0).fingerprint].append(row.attempt)
    for row in logged:
        alike = attempts[row._replace(attempt=0).fingerprint]
        if row.attempt >= len(alike):  # The log has it more often.
            alike.append(max(alike, default=-1) + 1)
        yield row._replace(attempt=alike[min(row.attempt, len(alike) - 1)])


def _superseded(rows: list[StoredRow], arrival: Arrival) -> Iterator[StoredRow]:
    """Yield those of a learner's rows, old and new, that others tell of in another form."""
    unnamed = [row for row in rows if row.item == UNNAMED_ITEM]
    if unnamed:  # Their log has come again, with the items' names.
        # Such a row was a study, or else had skills of its own.
        named = {
            (row.microseconds, row.outcome)
            for row in rows
            if row.item != UNNAMED_ITEM and (row.skills or row.outcome == STUDIED)
        }
        yield from (row for row in unnamed if (row.microseconds, row.outcome) in named)
    if arrival.states_pasts:
        arrived = {row.fingerprint for row in arrival.rows}
        last_times = {row.item: row.time for row in sorted(arrival.rows, key=lambda row: row.time)}
        for row in rows:
            is_told_of = row.item in last_times and row.time <= last_times[row.item]
            if is_told_of and row.fingerprint not in arrived:
                yield row


def _still_needed(summary: Summary | None, rows: list[StoredRow], name: str) -> Summary | None:
    """Return a learner's summary, or None if their rows now include all that it sums up."""
    if summary is None:
        return None
    older = sum(summary.covers(row.time) for row in rows)
    if 0 < older < summary.practices:
        raise InputError(
            f"This has only {older:,} of the {summary.practices:,} older answers of {name!r}, "
            "which an earlier release summed up. Give their whole history, or only newer answers."
        )
    return None if older else summary
