"""Recommendations as a table, CSV or JSON."""

import json

import pandas as pd

from teachenv.report.console import table_text
from teachenv.support.tables import csv_text

FORMAT_VERSION = 1


def format_advice(advice: pd.DataFrame, style: str) -> str:
    if style == "json":
        document = {"format_version": FORMAT_VERSION, "recommendations": advice.to_dict("records")}
        return json.dumps(document, indent=2) + "\n"
    flat = advice.assign(skills=advice["skills"].map("; ".join).astype(str))
    if style == "csv":
        return csv_text(flat)
    if advice.empty:
        return "This teacher recommends no review.\n"
    flat["recall"] = flat["recall"].map("{:.0%}".format)
    flat["expected_gain"] = flat["expected_gain"].map("{:+.4f}".format)
    return table_text(flat)
