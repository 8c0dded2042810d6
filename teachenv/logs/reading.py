"""Reading a log of any format, with every row accounted for."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from teachenv.logs import (
    anki,
    anki_cards,
    datashop,
    duolingo,
    phases,
    picking,
    quizzes,
    roles,
    slips,
)
from teachenv.logs.columns import ROLES, TEXT_NAMES
from teachenv.logs.dates import DATE_ORDERS
from teachenv.logs.decoding import Decoder
from teachenv.logs.formats import Format, format_of
from teachenv.logs.log import ANSWER_COLUMNS, OPTIONAL_COLUMNS, STUDIED, Log
from teachenv.logs.q_matrices import QMatrix, load_q_matrix
from teachenv.logs.rows import Rows
from teachenv.logs.tables import Source, read_table
from teachenv.logs.times import TIME_UNITS, TimeScale, unit_name
from teachenv.support.errors import InputError, one_of


def read_log(
    source: Source | Log,
    *,
    columns: Mapping[str, str] | None = None,
    q_matrix: QMatrix | None = None,
    kc_model: str | None = None,
    time_unit: str | None = None,
    date_order: str | None = None,
    skill_separator: str | None = None,
    encoding: str | None = None,
    allow_empty: bool = False,
    require_skills: bool = True,
) -> Log:
    """Read a log into one row for each answer. See docs/real-courses/logs.md.

    Args:
        source: a file or a DataFrame.
        columns: the column for any of learner, item, time, correct, skills, grade and seconds.
        q_matrix, kc_model: each item's skills, or the KC model to take from a DataShop export.
        time_unit, date_order: what numeric times count, and an order such as "day-first".
        skill_separator, encoding: what separates the skills in a cell, and how text is encoded.
        allow_empty, require_skills: accept a log of no rows, and drop answers that have no skill.
    """
    if isinstance(source, Log):
        return source
    named = {one_of("role", role, ROLES): str(name) for role, name in (columns or {}).items()}
    if time_unit is not None:
        time_unit = unit_name(str(time_unit)) or one_of("time unit", time_unit, TIME_UNITS)
    if date_order is not None:
        one_of("date order", date_order, DATE_ORDERS)

    decoder = Decoder(encoding)
    form, rows = _source_rows(source, named, kc_model, decoder)
    matrix = None if q_matrix is None else load_q_matrix(q_matrix, decoder)
    rows.remarks[:0] = decoder.remarks.values()

    roles.convert_ids(rows)
    roles.convert_outcomes(rows, form, matrix)
    scale = roles.convert_times(rows, form, time_unit, date_order)
    roles.convert_optional_roles(rows, form, named)
    texts = _pop_by_item(rows, "text")
    short_items = _pop_by_item(rows, "short_item")
    roles.convert_skills(rows, form, matrix, skill_separator, short_items)
    if require_skills:
        reason = "no skill" if matrix is None else "item has no skill in the q-matrix"
        rows.drop(reason, ~rows.left["skills"].astype(bool))
    rows.drop("copy of another row", slips.copies(rows.left))

    items_are_skills = "skills" not in rows.names and matrix is None
    log = _as_log(rows, form, scale, items_are_skills)
    if log.answers.empty and (rows.count or not allow_empty):
        raise _no_answers(rows, form)
    warnings = tuple(slips.warnings(log, rows.left))
    texts = {item: text for item, text in texts.items() if text != item}
    log = dataclasses.replace(log, texts=texts, short_items=short_items, warnings=warnings)
    collection = anki.path_of(source) if form.name == "anki" else None
    return log if collection is None else _with_collection(log, collection)


def _source_rows(
    source: Source, named: Mapping[str, str], kc_model: str | None, decoder: Decoder
) -> tuple[Format, Rows]:
    """Return the source's format, and its rows that the platform counts as answers, as text."""

    def is_header(names: list[str]) -> bool:
        return picking.is_log_header(names, named) or quizzes.is_header(names)

    form, rows = _pick(read_table(source, is_header, decoder), named, kc_model)
    if "learner" not in rows.names:
        rows.left["learner"] = pd.Series("learner", index=rows.left.index, dtype="str")
        rows.notes.append("One learner (see --learner-column).")
    rows.left["answer_id"] = rows.other("orderid", "problemlogid", "transactionid")
    rows.left["text"] = rows.other(*TEXT_NAMES)
    rows.drop("repeated header", rows.left["correct"].str.lstrip("\ufeff") == rows.names["correct"])
    phases.mark_studies(rows)
    form.rules(rows)
    models = datashop.kc_models(rows.table)
    if len(models) > 1 and not kc_model and "skills" not in named:
        rows.remarks.append(
            f"Of the KC models {', '.join(models)}, {rows.names['skills']!r} is used "
            "(see --kc-model)."
        )
    del rows.table  # Most of a large log's memory.
    return form, rows


def _pick(
    table: pd.DataFrame, named: Mapping[str, str], kc_model: str | None
) -> tuple[Format, Rows]:
    """Return a table's format, and its cells by role, whether it is a quiz export or not."""
    names = list(table.columns)
    if not picking.has_a_row_for_each_answer(names, named):
        quiz = quizzes.read_quiz(table, named)
        if quiz is not None:
            platform, rows = quiz
            return Format(platform, telltales=set()), rows
    form = format_of(names)
    return form, Rows(table, picking.pick_columns(table, form, named, kc_model))


def _pop_by_item(rows: Rows, column: str) -> dict[str, str]:
    """Remove a column that describes items, and return its filled cells by item."""
    if column not in rows.left:
        return {}
    cells = rows.left.pop(column)
    is_filled = cells != ""
    return dict(zip(rows.left["item"][is_filled], cells[is_filled], strict=True))


def _as_log(rows: Rows, form: Format, scale: TimeScale, items_are_skills: bool) -> Log:
    """Set aside the rows that are study, and return the others in order as a log."""
    kept = ANSWER_COLUMNS + [name for name in OPTIONAL_COLUMNS if name in rows.left]
    is_study = rows.left["is_study"]
    studied = rows.left.loc[is_study, kept] if is_study.any() else None
    rows.drop(STUDIED, is_study)
    answers = rows.left.sort_values(["learner", "time"], kind="stable")
    source_rows = answers.index.get_level_values(0).to_numpy()
    answers = answers.reset_index(drop=True)
    has_pasts = items_are_skills and "elapsed" in answers
    return Log(
        answers=answers[kept],
        rows=rows.count,
        dropped=rows.dropped,
        merged=rows.merged,
        format=form.name,
        has_dates=scale.has_dates,
        items_are_skills=items_are_skills,
        seconds_per_unit=scale.seconds_per_unit,
        time_origin=scale.origin,
        notes=(*rows.notes, *rows.remarks),
        remarks=tuple(rows.remarks),
        is_order_only=scale.is_order,
        studied=studied,
        pasts=answers[duolingo.PAST] if has_pasts else None,
        source_rows=source_rows,
    )


def _with_collection(log: Log, path: Path) -> Log:
    """Add what an Anki collection knows beyond its reviews."""
    cards = set(log.answers["item"])
    with anki.opened(path) as database:
        texts = anki_cards.card_fronts(database, cards)
        active = anki.active_cards(database)
        hour = anki.rollover_hour(database)
    retired = set() if active is None else cards - active
    return dataclasses.replace(log, texts=texts, rollover_hour=hour, retired=frozenset(retired))


def _no_answers(rows: Rows, form: Format) -> InputError:
    if not rows.count and form.name == "anki":
        return InputError(
            "The log has no rows of reviews. In Anki, export with 'Include scheduling information'."
        )
    if not rows.count:
        return InputError("The log has a header and no rows. Add one row for each answer.")
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in rows.dropped.items())
    return InputError(
        f"Every row of the log was dropped ({reasons}). Fill in those cells, or choose others "
        "with the --*-column flags, --kc-model or --q-matrix."
    )
