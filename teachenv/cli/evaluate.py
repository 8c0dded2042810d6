"""Compare teachers on the same simulated students. With no options: the paper's protocol."""

import argparse

import teachenv
from teachenv.cli import options as shared
from teachenv.support.storage import dated_folder, require_unused
from teachenv.support.terminal import printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_scenario(parser)
    shared.add_teachers(parser, "the heuristics and the scenario's shipped teachers")
    parser.add_argument(
        "--baseline",
        metavar="SPEC",
        help="the teacher that differences are taken from (default: greedy-multi, or greedy for "
        "a deck, or else the first)",
    )
    shared.add_sample(parser, runs=100, students=500, tuning_runs=1000)


def run(options: argparse.Namespace) -> None:
    from teachenv.report.console import print_results

    scenario = shared.read_scenario(options)
    out = require_unused(options.out or dated_folder("results", scenario.name))
    results = teachenv.evaluate(
        options.teachers, scenario, baseline=options.baseline, **shared.read_sample(options)
    )
    print_results(results)
    results.save(out)
    print(f"Saved in {printable(out)}")
