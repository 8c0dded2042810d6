"""Tables with a row for each attempt and a column for each question, as a row for each answer."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from teachenv.logs import attempts, columns, gradebooks, limits, marks, outcomes
from teachenv.logs.cells import bad_cell, has_no_value
from teachenv.logs.headers import key
from teachenv.logs.quiz_platforms import Question, platform_questions
from teachenv.logs.rows import Rows
from teachenv.support.arrays import Flags, Floats
from teachenv.support.terminal import counted

GRADEBOOK = "gradebook"
#: What a row may be in place of an attempt, by the text at its start, as `key` writes it.
_ROW_LABELS = {
    **dict.fromkeys(marks.FULL_MARK_NAMES, "full marks"),
    **dict.fromkeys(("points", "marks"), "full marks"),
    **dict.fromkeys(("date", "dates"), "time"),
    **dict.fromkeys(("skill", "skills", "topic", "topics"), "skills"),
}
_NAMES_OR_LABELS = ("max", "marks")
_SUMMARY = (
    r"(?:overall|class|group|question|item|grand)?(?:average|avg|mean|median|totals?|sum|count|"
    r"minimum|lowest|highest|sd|stdev|stddev|standarddeviation|facility|difficulty|"
    r"(?:percent|number|n|total)?correct)(?:score|mark|grade)?"
)
_NOT_A_MARK = (
    "which is not a mark",
    "Give each question's marks, not its responses. Leave the cell empty if there is no answer.",
)
_OVER_THE_FULL_MARK = (
    "which is more than the full mark (1, unless the table says otherwise)",
    "Put each question's full mark in its heading, as in 'Q1 /4', or in a row 'Out of'. "
    "If each row is one answer, give --item-column and --correct-column.",
)


def is_header(names: list[str]) -> bool:
    """Say whether a row is the header of a quiz export or a gradebook."""
    return platform_questions(names) is not None or gradebooks.is_header(names)


def read_quiz(table: pd.DataFrame, named: Mapping[str, str]) -> tuple[str, Rows] | None:
    """Return the table's format, and a row for each attempt and question. None for other tables.

    The rows' index has two levels: the position of the attempt, and that of the question.

    Args:
        named: the columns that the user gave for the learner and the time.
    """
    given = {role: columns.named(table, name, role) for role, name in named.items()}
    labels = _row_labels(table)
    attempt_rows = table[labels == ""]
    labelled = {label: table[labels == label].iloc[0] for label in set(labels) - {""}}
    platform, questions = platform_questions(list(table.columns)) or (GRADEBOOK, [])
    unused: list[str] = []
    if platform == GRADEBOOK:
        taken = [str(column.name) for column in given.values()]
        questions, unused = gradebooks.questions(attempt_rows, labelled.get("full marks"), taken)
    if not questions:
        return None
    limits.check(rows=len(table) * len(questions))

    remarks: list[str] = []
    cells = {
        "item": [pd.Series(item, table.index, "str") for item in _items(questions)],
        "correct": _outcomes(attempt_rows, questions, platform, remarks),
        "text": [pd.Series(question.text, table.index, "str") for question in questions],
    }
    details = _details(attempt_rows, questions, cells["correct"])
    learner = given["learner"] if "learner" in given else _learners(details, platform, remarks)
    time = given["time"] if "time" in given else _times(details)
    cells["learner"] = [learner] * len(questions)
    cells["time"] = [time] * len(questions)
    for role in labelled.keys() & {"time", "skills"} - given.keys():
        row = labelled[role].iloc[[question.mark_column for question in questions]]
        cells[role] = [pd.Series(cell, table.index, "str", name=role) for cell in row]
    quiz = columns.find(details, attempts.QUIZ_NAMES)
    if quiz is not None and quiz.nunique() > 1:  # The Q1 of one quiz is not that of another.
        cells["item"] = [quiz + " / " + item for item in cells["item"]]

    stacked = {role: _stacked(parts, table.index) for role, parts in cells.items()}
    rows = Rows(stacked.pop("text").to_frame("text"), stacked)
    rows.drop("not a learner's row", _stacked([labels] * len(questions), table.index) != "")
    rows.drop("not answered or not marked", rows.left["correct"] == "")
    rows.notes.append(
        f"Each of the table's {counted(len(table), 'row')} counts once for each of its "
        f"{counted(len(questions), 'question')}. Learners: {learner.name!r}."
    )
    if "full marks" in labelled:
        label = next(cell for cell in labelled["full marks"] if cell)
        rows.notes.append(f"The row {label!r} is taken for the full marks.")
    unused = [name for name in unused if name not in (learner.name, time.name)]
    if unused:
        remarks.append(
            f"Not taken for questions: {columns.listing(unused)}. To use such a column, put its "
            "full mark in its heading, as in 'Essay /5'."
        )
    rows.remarks += remarks
    return platform, rows


def _row_labels(table: pd.DataFrame) -> pd.Series:
    """Return what each row is, such as "summary" or "full marks", or "" for an attempt."""
    first_cells = pd.Series("", table.index, "str")
    for _, column in table.iloc[:, :3].items():
        first_cells = first_cells.mask(first_cells == "", column)
    keys = first_cells.map(key).astype("str")
    labels = keys.map(_ROW_LABELS).fillna("").astype("str")
    labels = labels.mask(keys.str.fullmatch(_SUMMARY), "summary")
    time = attempts.named_times(table)
    if time is not None:  # A row with a time is an attempt, by someone called Marks or Sum.
        labels = labels.where(has_no_value(time) | (first_cells == time), "")
    else:
        for row in keys.index[keys.isin(_NAMES_OR_LABELS) & (labels != "")][:10]:
            if not _is_unbeaten(table.loc[row], table[labels == ""]):
                labels[row] = ""
        if (labels == "full marks").any():
            labels = labels.mask(keys == "min", "summary")
    is_header_again = (table == list(table.columns)).mean(axis=1) > 0.9
    return labels.mask(is_header_again, "header")


def _is_unbeaten(row: pd.Series, others: pd.DataFrame) -> bool:
    """Say whether a row could be the full marks: none of it is 0, and no other row has more."""
    top = marks.decimals(row).to_numpy()
    values = others.apply(marks.decimals).to_numpy(float)
    return not (top <= 0).any() and not (values > top).any()


def _items(questions: list[Question]) -> list[str]:
    """Return the questions' names, numbering those that repeat."""
    seen: Counter[str] = Counter()
    items = []
    for question in questions:
        seen[question.item] += 1
        count = seen[question.item]
        items.append(question.item if count == 1 else f"{question.item} ({count})")
    return items


def _outcomes(
    table: pd.DataFrame, questions: list[Question], platform: str, remarks: list[str]
) -> list[pd.Series]:
    """Return a column for each question, of "1" (right), "0" (wrong) or "" (no answer)."""
    found = []
    has_guessed = False
    cells = table.to_numpy(object)
    all_marks = outcomes.read_marks(cells[:, [question.mark_column for question in questions]])
    for number, question in enumerate(questions):
        earned = all_marks.earned[:, number]
        full = _full_marks(table, question, all_marks.full[:, number])
        _refuse(table, question, all_marks.is_unread[:, number], *_NOT_A_MARK)
        if platform == GRADEBOOK:
            full = np.nan_to_num(full, nan=1)
            _refuse(table, question, earned > full, *_OVER_THE_FULL_MARK)
        elif (np.isnan(full) & ~np.isnan(earned)).any():
            has_guessed = True
            best = np.nanmax(earned)
            full = np.nan_to_num(full, nan=best if best > 0 else 1)
        is_answer = ~np.isnan(earned) & (full > 0)
        if question.response_column is not None:
            is_answer &= ~_is_skipped(cells[:, question.response_column], earned)
        outcome = np.where(earned >= outcomes.PASS_MARK * full, "1", "0")
        found.append(pd.Series(np.where(is_answer, outcome, ""), table.index, "str", name="marks"))
    if has_guessed:
        remarks.append("Where the export has no full mark, the question's best mark is taken.")
    return found


def _full_marks(table: pd.DataFrame, question: Question, in_cells: Floats) -> Floats:
    """Return a question's full mark in each attempt, or NaN where nothing states it."""
    full = in_cells
    if question.full_mark_column is not None:
        in_column = marks.decimals(table.iloc[:, question.full_mark_column]).to_numpy()
        full = np.where(np.isnan(full), in_column, full)
    if question.full_mark is not None:
        full = np.nan_to_num(full, nan=question.full_mark)
    return full


def _refuse(table: pd.DataFrame, question: Question, is_bad: Flags, problem: str, fix: str) -> None:
    """Raise an error about a question's first bad cell, if it has one."""
    if is_bad.any():
        raise bad_cell(table.iloc[:, question.mark_column][is_bad], problem, fix)


def _is_skipped(responses: NDArray[np.object_], earned: Floats) -> Flags:
    """Find the attempts that left a question blank, which platforms mark as 0."""
    is_blank: Flags = responses == ""
    # Options that are pictures have no text, and nor do questions that are marked on paper.
    if np.nan_to_num(earned[is_blank]).any():
        return np.zeros_like(is_blank)
    return is_blank


def _details(
    table: pd.DataFrame, questions: list[Question], found: list[pd.Series]
) -> pd.DataFrame:
    """Return the columns that may say who and when. Forms ask for a name as a question."""
    left_out: set[int | None] = set()
    for question, outcome in zip(questions, found, strict=True):
        left_out |= {question.mark_column, question.full_mark_column}
        if (outcome == "1").any():
            left_out.add(question.response_column)
    return table.iloc[:, [place for place in range(table.shape[1]) if place not in left_out]]


def _learners(details: pd.DataFrame, platform: str, remarks: list[str]) -> pd.Series:
    learner = attempts.learners(details, has_response_ids=platform == "microsoft-forms")
    if learner is not None:
        return learner
    if platform == GRADEBOOK and details.shape[1] and _holds_names(details.iloc[:, 0]):
        return details.iloc[:, 0]
    remarks.append("No column names the learners, so each row is one (see --learner-column).")
    return pd.Series([f"row {row + 1}" for row in details.index], details.index, "str", name="row")


def _holds_names(cells: pd.Series) -> bool:
    is_about_quiz = key(cells.name) in attempts.QUIZ_NAMES or key(cells.name) in attempts.TIME_NAMES
    return not is_about_quiz and bool(cells.str.match(r"[^\d\s]").all()) and cells.nunique() > 1


def _times(details: pd.DataFrame) -> pd.Series:
    """Return the attempts' times. Without any, their numbers or their rows give an order."""
    time = attempts.times(details)
    if time is not None and not has_no_value(time).all():
        return time
    attempt = columns.find(details, ["attempt"])
    if attempt is not None and attempt.str.isdigit().all():
        return attempt
    return pd.Series(details.index + 1, details.index, name="row").astype("str")


def _stacked(parts: list[pd.Series], rows: pd.Index) -> pd.Series:
    """Join a column for each question into one, attempt by attempt."""
    cells = np.column_stack([part.reindex(rows, fill_value="").to_numpy(object) for part in parts])
    index = pd.MultiIndex.from_product([rows, range(len(parts))])
    return pd.Series(cells.ravel(), index, "str", name=parts[0].name)
