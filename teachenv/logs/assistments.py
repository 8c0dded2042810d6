"""ASSISTments counts a problem as right only if the first action on it is a right answer."""

from teachenv.logs.cells import has_no_value
from teachenv.logs.rows import Rows
from teachenv.support.terminal import counted


def problems(rows: Rows) -> None:
    """Apply the rules of the 2009 and 2012 releases, which have a row for a problem's skill."""
    kind = rows.other("answertype", "problemtype").str.lower()
    kind = kind.str.replace(r"[\W_]", "", regex=True)
    rows.drop("open response, always marked correct", kind == "openresponse")
    if "skills" in rows.names:
        skills = rows.left["skills"]
        rows.left["skills"] = skills.mask(has_no_value(skills) | (skills == "noskill"), "")
    scaffolds = int((rows.number("original") == 0).sum())
    if scaffolds:
        rows.remarks.append(
            f"Scaffolding questions count as items of their own ({counted(scaffolds, 'row')})."
        )


def actions(rows: Rows) -> None:
    """Keep the first action on each problem. The 2017 release has every attempt and hint."""
    is_hint = rows.number("hint") == 1
    rows.left["correct"] = rows.left["correct"].mask(is_hint, "0")
    hints = rows.number("hintcount")  # A hint's own row counts it.
    follows_hint = hints.mask(is_hint, hints - 1) > 0
    rows.drop("not a first attempt", (rows.number("attemptcount") > 1) | follows_hint)
    problems(rows)
