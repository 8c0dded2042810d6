"""Regenerate the tables and figures of results in the docs."""

import argparse
import importlib
import sys
from pathlib import Path
from types import ModuleType

from teachenv.cli.options import Parser, add_workers
from teachenv.support.errors import InputError, one_of
from teachenv.support.terminal import printable

#: Each is a module of teachenv.reproduction.
TOPICS = {
    "tasks": "The benchmark",
    "paper": "The paper's results",
    "learned": "Learned teachers",
    "behaviour": "What the learned teachers do",
    "flashcards": "Flashcards",
    "guarantee": "Greedy's guarantee",
    "demonstration": "Teaching by demonstration",
    "robustness": "Robustness",
    "people": "Students against people",
    "trials": "Students against randomised trials",
    "spacing": "Teaching a student with a spacing effect",
    "plans": "Plans and advice",
    "recovery": "Recovering a known truth",
    "real-logs": "Real logs",
    "pictures": "Pictures",
}
#: The topics that need data which teachenv may not ship, and the option that names its folder.
_OUTSIDE_DATA = {"real-logs": "logs", "people": "people", "trials": "people"}


def add_arguments(parser: Parser) -> None:
    add = parser.add_argument
    add("topics", nargs="*", type=str.lower, metavar="TOPIC", help=f"of {', '.join(TOPICS)}")
    add("--out", metavar="DIR", type=Path, help="for the report (default: one under results/)")
    add("--logs", metavar="DIR", type=Path, help="the logs that docs/results/real-data.md lists")
    add("--people", metavar="DIR", type=Path, help="the data that docs/results/real-data.md lists")
    exclusive = parser.add_mutually_exclusive_group().add_argument
    exclusive("--update", metavar="CLONE", type=Path, help="also rewrite them in this clone's docs")
    exclusive("--quick", action="store_true", help="tiny samples, only to see that it all runs")
    add_workers(parser)


def run(options: argparse.Namespace) -> None:
    from teachenv.report.console import print_tables, print_warnings
    from teachenv.report.page import Section, report_folder, write_report
    from teachenv.report.tables import Table
    from teachenv.reproduction.bench import Bench
    from teachenv.reproduction.manual import pages_of, update_manual
    from teachenv.support.storage import dated_folder
    from teachenv.support.workers import open_workers

    topics = _topics(options)
    if options.update:
        pages_of(options.update)  # This refuses a wrong folder before the work.
    sections = []
    warnings = ["From tiny samples: do not quote these numbers."] if options.quick else []
    with (
        report_folder(options.out or dated_folder("results", "reproduction")) as out,
        open_workers(options.jobs, options.cluster) as workers,
    ):
        bench = Bench(workers, not options.quiet, options.quick, options.logs, options.people)
        for topic in topics:
            parts = list(_module(topic).parts(bench))
            print_tables(part for part in parts if isinstance(part, Table))
            sections.append(Section(TOPICS[topic], "", parts, warnings=warnings))
            if options.update:
                update_manual(options.update, parts)
        page = write_report("teachenv: results", sections, out)
    print_warnings(warnings, sys.stdout)
    print(f"Open {printable(page)}")


def _topics(options: argparse.Namespace) -> list[str]:
    """Return the topics to run, and check that those which need outside data have it."""
    asked = [one_of("topic", topic.replace("_", "-"), TOPICS) for topic in options.topics]
    topics = list(dict.fromkeys(asked or TOPICS))
    for topic, option in _OUTSIDE_DATA.items():
        folder = getattr(options, option)
        if topic not in topics:
            continue
        if folder:
            for name in _module(topic).FILES:
                if not (folder / name).is_file():
                    raise InputError(f"{folder} has no {name}. See docs/results/real-data.md.")
        elif topic in asked:
            raise InputError(f"{topic} needs --{option} DIR, as teachenv may not ship the data.")
        else:
            print(f"Leaving out {topic}, which needs --{option} DIR.", file=sys.stderr)
            topics.remove(topic)
    return topics


def _module(topic: str) -> ModuleType:
    return importlib.import_module(f"teachenv.reproduction.{topic.replace('-', '_')}")
