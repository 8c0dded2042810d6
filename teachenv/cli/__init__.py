"""The command line only parses and prints. Each command imports its work when it runs."""

import argparse
import importlib
import io
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path

import teachenv
from teachenv.cli.options import Parser
from teachenv.support.errors import InputError
from teachenv.support.file_names import promised_format
from teachenv.support.terminal import printable
from teachenv.support.tracebacks import is_from_users_code, noting_users_code

#: Each is a module here, with `add_arguments` and `run`. Its docstring is the command's help.
COMMANDS = (
    "evaluate",
    "train",
    "benchmark",
    "experiment",
    "robustness",
    "report",
    "reproduce",
    "fit",
    "audit",
    "mastery",
    "recommend",
    "study",
    "serve",
    "demonstrate",
)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status. Bad input gets one line, not a traceback."""
    options = _make_parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A terminal may lack ± or a name's letters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _warn_of_a_folder_named_as_a_file(options)
        with noting_users_code():
            options.run(options)
    except (InputError, OSError) as error:
        if is_from_users_code(error):
            traceback.print_exception(error)
        print(f"teachenv: error: {printable(error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("teachenv: interrupted.", file=sys.stderr)
        return 130
    return 0


def _make_parser() -> Parser:
    parser = Parser(
        prog="teachenv", description="Decide what a forgetful student should review next."
    )
    parser.add_argument("--version", action="version", version=teachenv.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in COMMANDS:
        command = importlib.import_module(f"teachenv.cli.{name}")
        summary = str(command.__doc__)
        subparser = commands.add_parser(name, help=summary, description=summary)
        command.add_arguments(subparser)
        subparser.set_defaults(run=command.run, command=name)
    return parser


def _warn_of_a_folder_named_as_a_file(options: argparse.Namespace) -> None:
    out = getattr(options, "out", None)
    is_folder = out is not None and options.command != "recommend"
    if is_folder and promised_format(Path(str(out))):
        print(f"Warning: {printable(out)} will be a folder, despite its name.", file=sys.stderr)
