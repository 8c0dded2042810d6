"""Reading a log of any format, with every row accounted for."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from teachenv.logs import anki, datashop, duolingo, ednet, outcomes, slips
from teachenv.logs.anki_cards import card_fronts
from teachenv.logs.cells import LIST_SEPARATOR, CellError, has_no_value, ids, refuse_rounded
from teachenv.logs.columns import ROLES, TEXT_NAMES
from teachenv.logs.dates import DATE_ORDERS
from teachenv.logs.decoding import Decoder
from teachenv.logs.formats import CHOICE, Format, format_of, is_log_header, pick_columns
from teachenv.logs.grades import read_grades
from teachenv.logs.headers import key
from teachenv.logs.log import OPTIONAL_COLUMNS, STUDIED, Log
from teachenv.logs.merging import merge_rows
from teachenv.logs.q_matrices import QMatrix, item_skills, load_q_matrix
from teachenv.logs.response_times import read_response_times
from teachenv.logs.rows import Rows
from teachenv.logs.skills import read_skills
from teachenv.logs.slips import ANSWER
from teachenv.logs.tables import Source, read_table
from teachenv.logs.times import TIME_UNITS, TimeScale, read_times, unit_name
from teachenv.logs.zones import in_utc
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
    named = {one_of("role", r, ROLES): str(name) for r, name in (columns or {}).items()}
    if time_unit is not None:
        time_unit = unit_name(str(time_unit)) or one_of("time unit", time_unit, TIME_UNITS)
    if date_order is not None:
        one_of("date order", date_order, DATE_ORDERS)

    decoder = Decoder(encoding)
    form, rows = _select(source, named, kc_model, decoder)
    matrix = None if q_matrix is None else load_q_matrix(q_matrix, decoder)
    _drop_incomplete(rows)
    _grade(rows, form, matrix)
    clock = _read_times(rows, time_unit, date_order)
    optional_notes = _read_optional_columns(rows, form, named)
    kept = ANSWER + [name for name in OPTIONAL_COLUMNS if name in rows.left]
    text = rows.left.pop("text")
    texts = dict(
        rows.left[["item"]].assign(text=text)[(text != "") & (text != rows.left["item"])].to_numpy()
    )
    short_items = {}
    if "short_item" in rows.left:
        short_items = dict(zip(rows.left["item"], rows.left["short_item"], strict=True))
    merged, skills_source = _read_skills(rows, form, matrix, skill_separator, short_items)
    if require_skills:
        reason = "no skill" if matrix is None else "item has no skill in the q-matrix"
        rows.drop(reason, ~rows.left["skills"].astype(bool))
    rows.drop("copy of another row", slips.copies(rows.left))
    studied = None
    if rows.left["is_study"].any():
        studied = rows.left.loc[rows.left["is_study"], kept]
        rows.drop(STUDIED, rows.left["is_study"])
    if rows.left.empty and (rows.count or not allow_empty):
        raise _no_answers(rows, form)

    answers = rows.left.sort_values(["learner", "time"], kind="stable")
    source_rows = answers.index.to_numpy()
    answers = answers.reset_index(drop=True)
    items_are_skills = "skills" not in rows.names and matrix is None
    notes = [] if "learner" in rows.names else ["One learner (see --learner-column)."]
    notes += [f"Times: {rows.names['time']!r}, as {clock.reading}.", f"Skills: {skills_source}."]
    notes += optional_notes
    remarks = (*decoder.remarks.values(), *rows.remarks)
    log = Log(
        answers=answers[kept],
        rows=rows.count,
        dropped=rows.dropped,
        merged=merged,
        format=form.name,
        has_dates=clock.has_dates,
        items_are_skills=items_are_skills,
        seconds_per_unit=clock.seconds_per_unit,
        time_origin=clock.origin,
        notes=(*notes, *remarks),
        remarks=remarks,
        is_order_only=clock.is_order,
        studied=studied,
        pasts=answers[duolingo.PAST] if items_are_skills and "elapsed" in answers else None,
        short_items=short_items,
        source_rows=source_rows,
        texts=texts,
    )
    if form.name == "anki" and (path := anki.path_of(source)):
        log = _with_collection(log, path)
    return dataclasses.replace(log, warnings=tuple(slips.warnings(log, rows.left)))


def _with_collection(log: Log, path: Path) -> Log:
    """Add what an Anki collection knows beyond its reviews."""
    cards = set(log.answers["item"])
    with anki.opened(path) as database:
        texts = card_fronts(database, cards)
        active = anki.active_cards(database)
        hour = anki.rollover_hour(database)
    retired = set() if active is None else cards - active
    return dataclasses.replace(log, texts=texts, rollover_hour=hour, retired=frozenset(retired))


def _select(
    source: Source, named: Mapping[str, str], kc_model: str | None, decoder: Decoder
) -> tuple[Format, Rows]:
    table = read_table(source, lambda names: is_log_header(names, named), decoder)
    form = format_of(list(table.columns))
    rows = Rows(table, pick_columns(table, form, named, kc_model))
    if "learner" not in rows.names:
        rows.left["learner"] = pd.Series("learner", index=table.index, dtype="str")
    rows.left["answer_id"] = rows.other("orderid", "problemlogid", "transactionid")
    rows.left["text"] = rows.other(*TEXT_NAMES)
    rows.drop("repeated header", rows.left["correct"].str.lstrip("\ufeff") == rows.names["correct"])
    # Such a row shows the learner the answer, and asks for none.
    rows.left["is_study"] = rows.left["correct"].str.lower() == "study"
    rows.left["correct"] = rows.left["correct"].mask(rows.left["is_study"], "0")
    form.rules(rows)
    if len(models := datashop.kc_models(table)) > 1 and not kc_model and "skills" not in named:
        rows.remarks.append(
            f"Of the KC models {', '.join(models)}, {rows.names['skills']!r} is used "
            "(see --kc-model)."
        )
    del rows.table  # Most of a large log's memory.
    return form, rows


def _drop_incomplete(rows: Rows) -> None:
    for role in ("learner", "item"):
        if role in rows.names:
            refuse_rounded(rows.cells(role))
            rows.left[role] = ids(rows.left[role])
        rows.drop(f"no {role}", rows.left[role] == "")
    rows.drop("no time", has_no_value(rows.left["time"]))
    rows.drop("no outcome", has_no_value(rows.left["correct"]))


def _grade(rows: Rows, form: Format, matrix: Any) -> None:
    name = key(rows.names["correct"])
    if name == CHOICE and form.name == "ednet":
        ednet.mark(rows, matrix)
    else:
        grade = form.grade if name == form.own_names.get("correct") else outcomes.from_scores
        if rows.names["correct"] == rows.names.get("grade"):
            grade = outcomes.from_ratings
            rows.left["correct"] = rows.left["correct"].mask(rows.left["is_study"], "1")
        rows.left["correct"] = grade(rows.cells("correct"))
        rows.drop(form.ungraded, rows.left["correct"].isna())
    rows.left["correct"] = rows.left["correct"].astype(bool)


def _read_optional_columns(rows: Rows, form: Format, named: Mapping[str, str]) -> list[str]:
    """Read the grades and the response times, and return notes on how they were read.

    A column that was found by its name alone is left out if it holds something else.
    """
    notes = []
    for role, read in (("grade", _read_grades), ("seconds", _read_response_times)):
        if role not in rows.names:
            continue
        try:
            note = read(rows, form)
        except CellError as error:
            if role in named:
                raise
            del rows.left[role]
            notes.append(
                f"{rows.names[role]!r} is not used: it has a cell {error.problem} "
                f"(see --{role}-column)."
            )
            continue
        if rows.left[role].notna().any() or role in named:
            notes.append(note)
        else:
            del rows.left[role]
    return notes


def _read_grades(rows: Rows, form: Format) -> str:
    cells = rows.cells("grade").mask(rows.left["is_study"], "")
    rows.left["grade"] = read_grades(cells, rows.left["correct"])
    return f"Grades: {cells.name!r}."


def _read_response_times(rows: Rows, form: Format) -> str:
    cells = rows.cells("seconds")
    is_own = key(cells.name) == form.own_names.get("seconds")
    rows.left["seconds"], unit = read_response_times(cells, form.response_unit if is_own else None)
    return f"Response times: {cells.name!r}, as {unit}."


def _read_times(rows: Rows, unit: str | None, date_order: str | None) -> TimeScale:
    cells = rows.cells("time")
    seconds, clock = read_times(cells, unit, date_order)
    if clock.is_local and "zone" in rows.left:
        seconds, strange = in_utc(seconds, cells, rows.left["zone"])
        if strange:
            rows.remarks.append(
                f"Times in the unknown zone {', '.join(map(repr, strange[:5]))} are taken as UTC. "
                "Write it as a name such as America/New_York."
            )
    rows.left["time"] = seconds
    return clock


def _read_skills(
    rows: Rows, form: Format, matrix: Any, separator: str | None, short_items: dict[str, str]
) -> tuple[int, str]:
    """The number of rows merged into another's answer, and where the skills came from."""
    before = len(rows.left)
    if "skills" in rows.names:
        # Beside a q-matrix, the column only shows which rows are one answer.
        usual = "none" if matrix is not None else LIST_SEPARATOR if form.is_tutor else None
        rows.left["skills"], remarks = read_skills(rows.cells("skills"), separator or usual)
        rows.remarks += remarks
        rows.left = merge_rows(rows.left)
        if matrix is None:
            return before - len(rows.left), repr(rows.names["skills"])
    codes, items = pd.factorize(rows.left["item"])
    groups: list[tuple[str, ...]] = [(item,) for item in items.tolist()]
    if matrix is not None:
        known = item_skills(matrix, separator)
        groups = [known.get(item) or known.get(short_items.get(item), ()) for (item,) in groups]
    rows.left["skills"] = pd.Series(groups, dtype=object).to_numpy()[codes]
    return before - len(rows.left), "each item is its own" if matrix is None else "the q-matrix"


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
