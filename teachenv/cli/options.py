"""Options that several commands share."""

import argparse
from decimal import Decimal, InvalidOperation

import teachenv
from teachenv.support.assignments import parse_assignments


def count(text: str) -> int:
    """A whole number, also when typed as 1e6, 1_000_000 or 1,000,000."""
    first, *groups = text.split(",")
    try:
        number = Decimal(first + "".join(groups))
        is_whole = number == number.to_integral_value() and abs(number) < 10**30
    except (InvalidOperation, ArithmeticError):
        is_whole = False
    if not is_whole or any(len(group) != 3 for group in groups):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(number)


def add_scenario(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--scenario", metavar="NAME|PATH", help="standard (the default), atypical, or a TOML file"
    )
    parser.add_argument(
        "--set",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="change the scenario, as in --set skills=20 answers=drawn",
    )


def add_quiet(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--quiet", action="store_true", help="show no progress")


def read_scenario(options: argparse.Namespace) -> "teachenv.Scenario":
    source = "standard" if options.scenario is None else options.scenario
    return teachenv.Scenario.load(source, **parse_assignments(options.set))
