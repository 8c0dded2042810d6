"""Fit a student model to a log of answers, and write it as a scenario."""

import argparse

import teachenv
from teachenv.cli import log_options
from teachenv.cli.options import Parser, quoted, read_class
from teachenv.support.assignments import parse_value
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
    add("--refits N", "also fit N bootstrap samples, for evaluate --refits", 0)
    add("--seed N", "fixes the folds and samples", 0)
    add("--quiet", "show no progress")


def run(options: argparse.Namespace) -> None:
    from teachenv.fitting.fit import fit_contents
    from teachenv.report.console import print_tables
    from teachenv.report.fit_charts import fit_charts
    from teachenv.report.summaries import fit_tables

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
        pictures = {f"{chart.name}.png": chart.render()["png"] for chart in fit_charts(fit)}
        fit_contents(fit).with_files(pictures).save(out)
    print()
    print_tables(fit_tables(fit))
    print(f"Saved in {printable(out)}. Edit the calendar in its scenario.toml, then try:")
    scenario = f"--scenario {quoted(out)}"
    if ":" in (options.model or ""):  # A file never names code, so the command must.
        scenario += f" --set student={quoted(options.model)}"
    print(f"  teachenv audit {scenario}")
    print(f"  teachenv evaluate {scenario} --runs 20 --students 2")
