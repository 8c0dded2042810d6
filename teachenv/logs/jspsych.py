"""jsPsych's data have a row for each trial, timed in milliseconds from the experiment's start."""

from teachenv.logs.rows import Rows


def trials(rows: Rows) -> None:
    """Remark on a learner who ran the experiment twice, since each run's clock starts at 0."""
    if rows.names["time"].lower() != "time_elapsed":
        return
    numbered = rows.left[["learner"]].assign(trial=rows.number("trialindex")).dropna()
    if numbered.duplicated().any():
        rows.remarks.append(
            "A learner has several runs, and time_elapsed starts again in each, so their trials "
            "are mixed up. Give a column of dates with --time-column, or one of runs with "
            "--learner-column."
        )
