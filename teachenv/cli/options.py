"""Several commands share these options. Each `add_` function declares what a `read_` reads."""

import argparse
import shlex
from decimal import Decimal, InvalidOperation
from typing import Any, TextIO

import teachenv
from teachenv.support.assignments import parse_assignments
from teachenv.support.terminal import printable


def count(text: str) -> int:
    """Read a whole number, also when typed as 1e6, 1_000_000 or 1,000,000."""
    first, *groups = text.split(",")
    try:
        number = Decimal(first + "".join(groups))
        is_whole = number == number.to_integral_value() and abs(number) < 10**30
    except (InvalidOperation, ArithmeticError):
        is_whole = False
    if not is_whole or any(len(group) != 3 for group in groups):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(number)


class Parser(argparse.ArgumentParser):
    """This parser has a shorter way to declare an option."""

    def option(self, usage: str, text: str, default: Any = None, **more: Any) -> None:
        """Declare an option, whose help shows its default.

        `usage` is "--flag" or "--flag VALUE". A value called N is read as a `count`.
        """
        flag, _, value = usage.partition(" ")
        kind: dict[str, Any] = {"metavar": value} if value else {"action": "store_true"}
        if value == "N":
            kind["type"] = count
        if default is not None:
            kind["default"] = default
            text = f"{text} (default: {default})"
        self.add_argument(flag, help=text, **kind | more)


def quoted(text: object) -> str:
    """Quote text for a command that the user may paste."""
    return printable(shlex.quote(str(text)))


def add_scenario(parser: Parser) -> None:
    parser.option(
        "--scenario NAME|PATH",
        "standard (the default), atypical, spaced, flashcards, a TOML file, or a folder from fit",
    )
    add_changes(parser, "change the scenario, as in --set skills=20 answers=drawn")


def add_changes(parser: Parser, text: str) -> None:
    parser.option("--set KEY=VALUE", text, nargs="+", action="extend")
    parser.set_defaults(set=[])


def add_teachers(parser: Parser, default: str) -> None:
    text = (
        "a name (greedy-multi), a name with settings (threshold:theta=0.4), a folder from "
        f"train, or FILE.py:CLASS (default: {default})"
    )
    parser.option("--teachers SPEC", text, nargs="+", action="extend")
    add_network(parser)


def add_network(parser: Parser) -> None:
    text = "the code of your own network, for a folder that was trained with it"
    parser.option("--network FILE.py:CLASS", text, action="append")


def meet_networks(options: argparse.Namespace) -> None:
    """Load the classes in --network, so that a folder trained with one can find it by name."""
    from teachenv.training import network_name

    for text in options.network or ():
        network_name(read_class(text))


def add_sample(parser: Parser, runs: int, students: int, tuning_runs: int | None) -> None:
    """Declare the sizes of a comparison with these defaults, its folder and its workers."""
    parser.option("--runs N", "curricula", runs)
    parser.option("--students N", "students in each run", students)
    text = "other curricula on which settings such as theta are chosen"
    if tuning_runs is None:
        text += " (default: runs x students, within 25 to 1000)"
    parser.option("--tuning-runs N", text, tuning_runs)
    parser.option("--seed N", "fixes every curriculum and student", 0)
    parser.option("--out DIR", "a new folder (default: one under results/)")
    add_workers(parser)


def read_sample(options: argparse.Namespace) -> dict[str, Any]:
    """Return the sizes and workers as arguments for `evaluate`, and load any networks."""
    meet_networks(options)
    return {
        "runs": options.runs,
        "students": options.students,
        "tuning_runs": options.tuning_runs,
        "seed": options.seed,
        **read_workers(options),
    }


def add_workers(parser: Parser) -> None:
    parser.option("--jobs N", "processes, or -1 for every core; changes no number", 1)
    parser.option("--cluster ADDRESS", "send the jobs to this Dask scheduler instead")
    parser.option("--quiet", "show no progress")


def read_workers(options: argparse.Namespace) -> dict[str, Any]:
    return {"jobs": options.jobs, "cluster": options.cluster, "progress": not options.quiet}


def read_scenario(options: argparse.Namespace) -> "teachenv.Scenario":
    """Load the scenario in --scenario, with the changes in --set and --student."""
    source = "standard" if options.scenario is None else options.scenario
    changes = parse_assignments(options.set)
    if getattr(options, "student", None):
        changes["student"] = options.student
    if "student" in changes:
        changes["student"] = read_class(str(changes["student"]))
    return teachenv.Scenario.load(source, **changes)


def warn_of_fit(scenario: "teachenv.Scenario", file: TextIO) -> None:
    """Print the warnings of the fit that the scenario came from, if there are any."""
    from teachenv.evaluation.caveats import scenario_warnings
    from teachenv.report.console import print_warnings

    print_warnings(scenario_warnings(scenario), file)


def read_class(text: str) -> Any:
    """Return a name in lower case, or the class that FILE.py:CLASS names.

    Only the command line may name code, never a file.
    """
    from teachenv.support.plugins import users_own

    module, _, attribute = text.rpartition(":")
    return users_own(module, attribute)[0] if module else text.lower()
