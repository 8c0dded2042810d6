"""Say how well each learner in a log knows each skill."""

import argparse
import sys

from teachenv.cli.options import Parser
from teachenv.cli.recommend import add_class, class_tutor
from teachenv.support.storage import dated_folder, new_folder, owned_unused, write_atomically
from teachenv.support.terminal import printable


def add_arguments(parser: Parser) -> None:
    add_class(parser)
    parser.option("--out DIR", "a new folder (default: one under results/)")


def run(options: argparse.Namespace) -> None:
    from teachenv.report.console import print_tables
    from teachenv.report.mastery import class_map, class_tables
    from teachenv.support.tables import write_csv

    with owned_unused(options.out or dated_folder("results", "mastery")) as out:
        group = class_tutor(options)
        mastery = group.mastery_table(options.learners)
        for note in mastery.attrs["notes"]:
            print(printable(note), file=sys.stderr)
        print_tables(class_tables(mastery))
        with new_folder(out) as folder:
            write_csv(folder / "mastery.csv", mastery)
            write_atomically(folder / "mastery.png", class_map(mastery).render()["png"])
    print(f"This is for {mastery.attrs['at']} (see --at).")
    print(f"Every learner and skill is in {printable(out)}, as mastery.csv and mastery.png.")
