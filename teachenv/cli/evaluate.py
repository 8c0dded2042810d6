"""Compare teachers on the same simulated students. With no options: the paper's protocol."""

import argparse

import teachenv
from teachenv.cli.options import add_quiet, add_scenario, count, read_scenario
from teachenv.support.storage import dated_folder, require_unused
from teachenv.support.terminal import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_scenario(parser)
    parser.add_argument(
        "--teachers",
        nargs="+",
        action="extend",
        metavar="SPEC",
        help="a name (greedy-multi), a name with settings (threshold:theta=0.4), a folder from "
        "train, or FILE.py:CLASS (default: the heuristics and the scenario's shipped teachers)",
    )
    parser.add_argument(
        "--baseline",
        metavar="SPEC",
        help="the teacher that differences are taken from (default: greedy-multi, or the first)",
    )
    for flag, default, text in (
        ("--runs", 100, "curricula"),
        ("--students", 500, "students in each run"),
        ("--tuning-runs", 1000, "other curricula on which theta, mu and listed values are chosen"),
        ("--seed", 0, "fixes every curriculum and student"),
        ("--jobs", 1, "processes, or -1 for every core; changes no number"),
    ):
        parser.add_argument(
            flag, type=count, default=default, metavar="N", help=f"{text} (default: {default})"
        )
    parser.add_argument("--out", metavar="DIR", help="a new folder (default: one under results/)")
    add_quiet(parser)


def run(options: argparse.Namespace) -> None:
    from teachenv.report.console import print_results

    scenario = read_scenario(options)
    out = require_unused(options.out or dated_folder("results", scenario.name))
    results = teachenv.evaluate(
        options.teachers,
        scenario,
        runs=options.runs,
        students=options.students,
        seed=options.seed,
        baseline=options.baseline,
        tuning_runs=options.tuning_runs,
        jobs=options.jobs,
        progress=not options.quiet,
    )
    print_results(results)
    results.save(out)
    print(f"Saved in {printable(out)}")
