"""This module writes advice as a table, as CSV or TSV, as a workbook, or as JSON."""

import json

import pandas as pd

from teachenv.report.charts import label
from teachenv.report.console import aligned
from teachenv.report.tables import Table
from teachenv.support.tables import csv_text
from teachenv.support.terminal import printable

FORMAT_VERSION = 1
FILE_FORMATS = ("csv", "tsv", "xlsx", "json")


def advice_file(advice: pd.DataFrame, style: str) -> bytes:
    """Return the contents of a file of advice, as a "table" or in one of the `FILE_FORMATS`."""
    if style != "xlsx":
        return format_advice(advice, style).encode()
    from teachenv.support.spreadsheets import workbook_bytes  # It is slow to import.

    flat = _with_joined_skills(advice)
    if "time" in flat and flat["time"].dtype.kind == "M":
        flat["time"] = flat["time"].dt.tz_localize(None)  # A sheet has no time zones.
    notes = pd.DataFrame({"note": [dated(advice), *advice.attrs["notes"]]})
    return workbook_bytes({"advice": flat, "notes": notes})


def format_advice(advice: pd.DataFrame, style: str) -> str:
    """Return a list of next items, or a plan, as the text of a table, CSV, TSV or JSON."""
    if "time" in advice and advice["time"].dtype.kind == "M":
        advice = advice.assign(time=advice["time"].dt.strftime("%Y-%m-%d %H:%M:%S"))
    if style == "json":
        document = {
            "format_version": FORMAT_VERSION,
            **advice.attrs,
            "recommendations": _without_nan(advice).to_dict("records"),
        }
        return json.dumps(document, indent=2) + "\n"
    flat = _with_joined_skills(advice)
    if style == "csv":
        return csv_text(flat)
    if style == "tsv":
        return csv_text(flat, separator="\t")
    table = "This teacher recommends no review.\n" if advice.empty else _aligned(flat)
    forecasts = "".join(
        f"{printable(learner)}: the exam's forecast is {planned:.1%} with this plan, and "
        f"{idle:.1%} with no review.\n"
        for learner, (planned, idle) in advice.attrs.get("forecasts", {}).items()
    )
    return f"{table}\n{forecasts}{dated(advice)}\n"


def _with_joined_skills(advice: pd.DataFrame) -> pd.DataFrame:
    return advice.assign(skills=advice["skills"].map("; ".join).astype(str))


def _without_nan(advice: pd.DataFrame) -> pd.DataFrame:
    """Put None in the place of a chance that is not shown, since JSON has no NaN."""
    return advice.astype(object).where(advice.notna(), None)


def _aligned(flat: pd.DataFrame) -> str:
    """Lay out advice for a terminal, without the columns that would only repeat others."""
    flat = flat.drop(columns=["forecast", "no_review", "expected_gain"], errors="ignore")
    if (flat["skills"] == flat["item"]).all():  # Cards.
        flat = flat.drop(columns="skills")
    for column, form in (("recall", "{:.0%}"), ("gain_points", "{:+.1f}")):
        if column in flat:
            flat[column] = flat[column].map(form.format, na_action="ignore").fillna("-")
    if "reason" in flat:  # It is the longest by far.
        flat["reason"] = flat.pop("reason")
    if "text" in flat:
        after_item = list(flat).index("item") + 1
        flat.insert(after_item, "text", flat.pop("text").map(label))
    rows = [dict(zip(flat.columns, row, strict=True)) for row in flat.to_numpy()]
    return aligned(Table("advice", "", rows, text_columns=flat.shape[1]))


def dated(advice: pd.DataFrame) -> str:
    return f"This advice is for {advice.attrs['at']} (see --at)."
