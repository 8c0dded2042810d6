"""Score teachers on the benchmark's tasks."""

import argparse
import warnings

import teachenv
from teachenv.cli.options import Parser, add_teachers, meet_networks
from teachenv.scenarios.tasks import BY_ID
from teachenv.support.storage import dated_folder, owned_unused
from teachenv.support.terminal import printable


def add_arguments(parser: Parser) -> None:
    add_teachers(parser, "each task's shipped PPO")
    parser.option("--tasks TASK", "such as Timing (default: all)", nargs="+", action="extend")
    parser.option("--out DIR", "a new folder (default: one under results/)")
    parser.option("--jobs N", "processes, or -1 for every core; changes no number", 1)
    parser.option("--quiet", "show no progress")


def run(options: argparse.Namespace) -> None:
    from teachenv.report.benchmark import benchmark_sections, benchmark_tables
    from teachenv.report.console import print_tables
    from teachenv.report.page import write_report

    meet_networks(options)
    shipped = {id: task.teacher for id, task in BY_ID.items()}
    teachers = options.teachers or {"shipped": shipped}
    with owned_unused(options.out or dated_folder("results", "benchmark")) as out:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".* is left out of ")  # The table says so.
            results = teachenv.benchmark(
                teachers, options.tasks, jobs=options.jobs, progress=not options.quiet
            )
        results.save(out)
        print_tables(benchmark_tables(results)[::-1])
        page = write_report("teachenv benchmark", benchmark_sections(out, ""), out / "report")
    print(f"Open {printable(page)}")
