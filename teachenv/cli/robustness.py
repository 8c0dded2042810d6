"""Test teachers on kinds of student that they were not made for."""

import argparse

import teachenv
from teachenv.cli import options as shared
from teachenv.support.storage import dated_folder, owned_unused, write_atomically
from teachenv.support.terminal import printable


def add_arguments(parser: shared.Parser) -> None:
    shared.add_scenario(parser)
    shared.add_teachers(parser, "the history-only teachers, with each model as their belief")
    parser.option(
        "--kinds KIND",
        "the true students, by name or as FILE.py:CLASS "
        "(default: das3h atypical dash hlr fsrs act-r spaced)",
        nargs="+",
    )
    parser.option(
        "--held-out KIND",
        "also give worst cases without these kinds (default with the default teachers: act-r and "
        "spaced, which ppo-robust never met)",
        nargs="*",
    )
    shared.add_sample(parser, runs=500, students=1, tuning_runs=100)


def run(options: argparse.Namespace) -> None:
    from teachenv.evaluation.robustness import KINDS
    from teachenv.report.console import print_tables
    from teachenv.report.heat_map import heat_map
    from teachenv.report.summaries import robustness_table

    scenario = shared.read_scenario(options)
    with owned_unused(options.out or dated_folder("results", "robustness")) as out:
        robustness = teachenv.robustness(
            options.teachers,
            scenario,
            kinds=[shared.read_class(kind) for kind in options.kinds or KINDS],
            held_out=options.held_out,
            **shared.read_sample(options),
        )
        robustness.save(out)  # First, so that no fault in showing the results can lose them.
        print_tables([robustness_table(robustness)])
        write_atomically(out / "heat_map.png", heat_map(robustness).render()["png"])
    print(f"Saved in {printable(out)}")
