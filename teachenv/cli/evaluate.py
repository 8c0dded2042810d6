"""Compare teachers on the same simulated students. With no options: the paper's protocol."""

import argparse
from pathlib import Path
from typing import Any

import teachenv
from teachenv.cli import options as shared
from teachenv.support.errors import InputError
from teachenv.support.storage import dated_folder, owned_unused
from teachenv.support.terminal import printable


def add_arguments(parser: shared.Parser) -> None:
    shared.add_scenario(parser)
    shared.add_teachers(parser, "the heuristics and the scenario's shipped teachers")
    parser.option(
        "--baseline SPEC",
        "the teacher that differences are taken from (default: greedy-multi, or greedy for a deck, "
        "or else the first)",
    )
    parser.option(
        "--refits", "repeat the comparison on each bootstrap refit in the scenario's folder"
    )
    shared.add_sample(parser, runs=100, students=500, tuning_runs=None)


def run(options: argparse.Namespace) -> None:
    from teachenv.report.console import print_tables
    from teachenv.report.summaries import refits_table, results_tables
    from teachenv.support.tables import write_csv

    scenario = shared.read_scenario(options)
    with owned_unused(options.out or dated_folder("results", scenario.name)) as out:
        refits = _read_refits(options.scenario) if options.refits else []
        settings = {"baseline": options.baseline} | shared.read_sample(options)
        results = teachenv.evaluate(options.teachers, scenario, **settings)
        results.save(out)  # First, so that no fault in showing the results can lose them.
        print_tables(results_tables(results))
        if refits:
            table = teachenv.evaluate_refits(options.teachers, scenario, refits, **settings)
            write_csv(out / "refits.csv", table)
            print_tables([refits_table(table)])
    print(f"Saved in {printable(out)}")


def _read_refits(scenario: str | None) -> list[dict[str, Any]]:
    if scenario is None or not (Path(scenario) / "refits").is_dir():
        raise InputError("--refits needs a --scenario folder from `teachenv fit --refits N`.")
    return teachenv.Fit.load(scenario).refits
