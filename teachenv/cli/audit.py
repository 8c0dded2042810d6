"""Say whether a kind of student, or a fit, shows the classic effects of human memory."""

import argparse
import sys

from teachenv.cli.options import Parser, add_changes, read_scenario, warn_of_fit
from teachenv.support.errors import whole_number
from teachenv.support.storage import dated_folder, new_folder, owned_unused, write_atomically
from teachenv.support.terminal import printable


def add_arguments(parser: Parser) -> None:
    either = parser.add_mutually_exclusive_group().add_argument
    either("--student", metavar="KIND", help="a name, or FILE.py:CLASS (default: das3h)")
    either("--scenario", metavar="NAME|PATH", help="a preset, a TOML file, or a folder from fit")
    add_changes(parser, "change the student, as in --set spacing=0")
    parser.option("--seed N", "fixes the learners", 0)
    parser.option("--out DIR", "a new folder (default: one under results/)")


def run(options: argparse.Namespace) -> None:
    import pandas as pd

    from teachenv.audit import audit
    from teachenv.report.audit_parts import audit_chart, audit_table
    from teachenv.report.console import print_tables
    from teachenv.support.randomness import MAX_SEED
    from teachenv.support.tables import write_csv

    scenario = read_scenario(options)
    seed = whole_number("seed", options.seed, 0, MAX_SEED)
    name = options.student or options.scenario or scenario.student
    with owned_unused(options.out or dated_folder("results", "audit")) as out:
        effects = audit(scenario, seed)
        table = audit_table(effects, printable(name))
        print_tables([table])
        warn_of_fit(scenario, sys.stdout)
        picture = audit_chart(effects, printable(name)).render()["png"]
        with new_folder(out) as folder:
            write_atomically(folder / "audit.png", picture)
            write_csv(folder / "audit.csv", pd.DataFrame(table.rows))
    print(f"The plots are in {printable(out / 'audit.png')}")
