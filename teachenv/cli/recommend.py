"""Say what each learner in a log should review next, or on each day until an exam."""

import argparse
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from teachenv.cli import log_options
from teachenv.cli.options import Parser, add_changes, add_network, meet_networks, read_scenario
from teachenv.support.errors import InputError
from teachenv.support.file_names import promised_format, require_format
from teachenv.support.terminal import printable

if TYPE_CHECKING:
    import pandas as pd

    from teachenv.recommending import ClassTutor

FORMATS = ("table", "csv", "json")


def add_arguments(parser: Parser) -> None:
    add_class(parser)
    add_network(parser)
    add = parser.option
    add("--teacher SPEC", "default: steady")
    add("--objective NAME", "log_recall (the default without --teacher), or mean_recall")
    add("--exam TIME", "when the learners are tested (default: the scenario's test days)")
    add("--count N", "items for each learner (default: a usual sitting)")
    add("--plan", "give every day's reviews up to --exam, and a forecast")
    add("--per-day N", "the most reviews in a day of the plan (default: as --count)")
    add("--among ITEM", "choose only from these", nargs="+", action="extend")
    add("--exclude ITEM", "leave these out", nargs="+", action="extend")
    add("--repeats", "allow an item more than once in a day")
    add("--seed N", "picks among equally good items", 0)
    text = "default: by the name of --out, or else a table"
    parser.add_argument("--format", type=str.lower, choices=FORMATS, help=text)
    add("--out FILE", "a new .csv, .tsv, .xlsx, .json or .txt file", type=Path)


def add_class(parser: Parser) -> None:
    """Declare the log, the scenario, the time and the learners, which `mastery` takes too."""
    log_options.add_log(parser)
    add = parser.option
    add("--scenario DIR", "a folder from fit, or a scenario file with fixed items", required=True)
    add_changes(parser, "change the scenario")
    add("--at TIME", "a date or log time; later answers are not used (default: the last answer)")
    add("--learners NAME", "only these, who may be new (default: all in the log)", nargs="+")


def class_tutor(options: argparse.Namespace, **settings: Any) -> "ClassTutor":
    """Read the log and the scenario into a tutor for the whole class."""
    import pandas as pd

    from teachenv.fitting.fit import Fit, stored_record
    from teachenv.recommending import ClassTutor

    log = log_options.read_log(options, allow_empty=True, require_skills=False)
    course = Fit(read_scenario(options), stored_record(options.scenario), pd.DataFrame(), [])
    return ClassTutor(log, course, at=options.at, **settings)


def run(options: argparse.Namespace) -> None:
    from teachenv.report.advice import advice_file, format_advice
    from teachenv.support.storage import owned, write_atomically

    meet_networks(options)
    if options.plan and options.exam is None:
        raise InputError("A plan needs the time of the exam. Give --exam.")
    if options.per_day is not None and not options.plan:
        raise InputError("--per-day is the limit of a plan. Give --plan too, or use --count.")
    if options.out is None:
        print(format_advice(_advice(options), options.format or "table"), end="")
        return
    style = _file_style(options.out, options.format)
    with owned(options.out) as out:
        if out.exists():
            raise InputError(f"{out} exists, and nothing is overwritten. Choose another name.")
        write_atomically(out, advice_file(_advice(options), style))
    print(f"Saved in {printable(out)}")


def _file_style(file: Path, asked: str | None) -> str:
    """Return the format to write, which must be the one that the file's name promises."""
    from teachenv.report.advice import FILE_FORMATS

    require_format(file, FILE_FORMATS)
    promised = promised_format(file)
    if promised and asked and promised != asked:
        raise InputError(f"--format {asked} contradicts the name {file}. Change one of them.")
    default = "table" if file.suffix.lower() == ".txt" else "csv"
    return promised or asked or default


def _advice(options: argparse.Namespace) -> "pd.DataFrame":
    """Work out the advice. Its notes go to standard error, where they spoil no CSV or JSON."""
    from teachenv.report.advice import dated

    group = class_tutor(
        options,
        teacher=options.teacher,
        exam=options.exam,
        objective=options.objective,
        seed=options.seed,
    )
    limits = {"among": options.among, "exclude": options.exclude, "repeats": options.repeats}
    if options.plan:
        per_day = options.count if options.per_day is None else options.per_day
        ask = partial(group.plan, at=group.now, per_day=per_day, **limits)
    else:
        ask = partial(group.next, at=group.now, count=options.count, **limits)
    advice = group.table(ask, options.learners)
    for note in advice.attrs["notes"]:
        print(printable(note), file=sys.stderr)
    if options.out or options.format not in (None, "table"):  # A table says it itself.
        print(dated(advice), file=sys.stderr)
    return advice
