"""Fit a student model to a log of answers, and write it as a scenario."""

import argparse
import dataclasses

import teachenv
from teachenv.cli import log_options
from teachenv.cli.options import Parser, quoted, read_class
from teachenv.support.assignments import parse_value
from teachenv.support.errors import InputError
from teachenv.support.storage import owned_unused
from teachenv.support.terminal import printable


def add_arguments(parser: Parser) -> None:
    log_options.add_log(parser)
    add = parser.option
    add("--out DIR", "a new folder, which --scenario then accepts", required=True)
    models = (
        "auto for the best on held-out learners; spaced, das3h, hlr, fsrs, act-r or retrieval; or "
        "FILE.py:CLASS (default: das3h; for a log with no skills hlr, or retrieval if that "
        "clearly predicts better)"
    )
    add("--model NAME", models)
    add("--unconstrained", "let idle time raise recall, and practice lower it")
    add("--windows DAYS", "DAS3H's (default: 1/24,1,7,30,inf)", type=parse_value)
    text = "give the course a term, from this date to the exam's (default: the log's calendar)"
    parser.add_argument("--term", nargs=2, metavar=("START", "EXAM"), help=text)
    add("--per-day N", "the reviews on each day of the term (default: 10)")
    add("--refits N", "also fit N bootstrap samples, for evaluate --refits", 0)
    add("--seed N", "fixes the folds and samples", 0)
    add("--quiet", "show no progress")


def run(options: argparse.Namespace) -> None:
    from teachenv.fitting.fit import fit_contents
    from teachenv.report.console import print_tables
    from teachenv.report.fit_charts import fit_charts
    from teachenv.report.summaries import fit_tables

    term = _term(options)
    with owned_unused(options.out) as out:
        log = log_options.read_log(options)
        print(*map(printable, log.describe().splitlines()), sep="\n")
        windows = options.windows
        if windows is not None and not isinstance(windows, list):
            windows = [windows]
        fit = teachenv.fit(
            log,
            options.model and read_class(options.model),
            constrained=not options.unconstrained,
            windows=windows,
            refits=options.refits,
            seed=options.seed,
            progress=not options.quiet,
        )
        if term:
            fit = dataclasses.replace(fit, scenario=fit.scenario.for_term(*term))
        pictures = {f"{chart.name}.png": chart.render()["png"] for chart in fit_charts(fit)}
        fit_contents(fit).with_files(pictures).save(out)
    print()
    print_tables(fit_tables(fit))
    next_step = "Try" if term else "Its calendar is a guess (see --term). Edit it, then try"
    print(f"Saved in {printable(out)}. {next_step}:")
    scenario = f"--scenario {quoted(out)}"
    if ":" in (options.model or ""):  # A file never names code, so the command must.
        scenario += f" --set student={quoted(options.model)}"
    print(f"  teachenv audit {scenario}")
    print(f"  teachenv evaluate {scenario} --runs 20 --students 2")


def _term(options: argparse.Namespace) -> tuple[str, str, int] | None:
    """Return the arguments of `for_term`, if any. They are checked now, since a fit takes long."""
    from teachenv.scenarios.term import USUAL_PER_DAY, checked_term

    if options.term is None:
        if options.per_day is not None:
            raise InputError("--per-day is the number of reviews in a term. Give --term too.")
        return None
    start, exam = options.term
    per_day = USUAL_PER_DAY if options.per_day is None else options.per_day
    checked_term(start, exam, per_day)
    return start, exam, per_day
