"""Compare teachers on people through a web page, or plan such a study on simulated students."""

import argparse
import signal
import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from teachenv.cli.options import Parser, add_changes, quoted, read_class
from teachenv.support.assignments import parse_assignments
from teachenv.support.errors import InputError, whole_number
from teachenv.support.terminal import counted, printable, progress_bar

if TYPE_CHECKING:
    from teachenv.web.design import StudyDesign

_UNENCRYPTED = "This server does not encrypt. On the internet, put it behind HTTPS."
_LOOPBACK = ("127.0.0.1", "::1", "localhost")
_WEB_EXTRA = ("flask", "limits", "waitress")


def add_arguments(parser: Parser) -> None:
    add = parser.option
    about_file = "see docs/real-courses/web-study.md (default: a small example)"
    add("file STUDY.toml", about_file, nargs="?", type=Path)
    add("--host ADDRESS", "to listen on", "127.0.0.1")
    add("--port N", "0 takes any that is free", 8000)
    add("--out DIR", "new, or of this study (default: results/STUDY's name)", type=Path)
    add("--allow-code", "run the teachers that the file names as FILE.py:CLASS")
    add("--plan", "serve nothing, and print the expected gains and the participants needed")
    add("--scenario DIR", "with --plan, students from a fit (default: the teachers' own model)")
    add_changes(parser, "with --plan, change the students, as in --set ceiling=0.9")


def run(options: argparse.Namespace) -> None:
    """Read the study's file, and serve or plan the study."""
    from teachenv.web.definition import EXAMPLE
    from teachenv.web.design import StudyDesign

    if not options.plan and (options.scenario or options.set):
        raise InputError("--scenario and --set need --plan. A study's settings go in its file.")
    if not options.plan and not all(map(find_spec, _WEB_EXTRA)):
        raise InputError('serve needs the web extra. In teachenv\'s folder: pip install ".[web]"')
    file = (options.file or EXAMPLE).expanduser()
    design = StudyDesign(file, options.allow_code)
    _describe_deck(design)
    if options.plan:
        _plan(design, options)
    else:
        out = options.out or Path("results") / file.stem
        _serve(design, out.expanduser(), options)


def _describe_deck(design: "StudyDesign") -> None:
    """Print how the deck was read, so that the researcher can see a mistake before anyone comes."""
    cards = design.deck.cards
    for remark in design.deck.remarks:
        print(printable(remark))
    print(f"The deck has {counted(len(cards), 'card')}, from {printable(cards[0].name)!r} on.")
    if len(design.counts) > 1:
        counts = ", ".join(f"{count} {name}" for name, count in design.counts.items())
        print(f"By type, each participant gets {printable(counts)}.")


def _serve(design: "StudyDesign", out: Path, options: argparse.Namespace) -> None:
    """Print the study's links, and serve it until the process is told to stop."""
    from teachenv.report.console import print_warnings
    from teachenv.report.web_study import researcher_files
    from teachenv.web.server import listening

    port = whole_number("port", options.port, 0, 65_535)
    with listening(design, out, options.host, port, partial(researcher_files, out)) as served:
        print_warnings(served.warnings, sys.stderr)
        if options.host not in _LOOPBACK:
            print_warnings([_UNENCRYPTED], sys.stderr)
        parameter = design.settings.required_id_parameter
        query = f"?{parameter}=ID" if parameter else ""
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # Stop as for Ctrl-C.
        print(f"For participants: {served.link}{query}")
        print(f"For you alone:    {served.researcher_link}")
        print(f"Answers are saved in {printable(out)}. Ctrl-C stops the server.", flush=True)
        served.run()
    print_warnings(served.warnings, sys.stderr)
    print("\nStopped. The same command goes on with the study. For its results:")
    print(f"  teachenv report {quoted(out)}")


def _plan(design: "StudyDesign", options: argparse.Namespace) -> None:
    """Print what the study gives on simulated students."""
    from teachenv.fitting.fit import fitted_scenario
    from teachenv.report.console import print_tables, print_warnings
    from teachenv.report.study_plan import plan_tables
    from teachenv.web.planning import DRAWS, plan

    changes = parse_assignments(options.set)
    if "student" in changes:
        changes["student"] = read_class(str(changes["student"]))
    fitted = None
    warnings: list[str] = []
    if options.scenario:
        fitted, warnings = fitted_scenario(options.scenario)
    with progress_bar("Simulating", DRAWS, sys.stderr.isatty()) as advance:
        planned = plan(design, fitted, changes, advance=advance)
    print()
    print_warnings(warnings, sys.stderr)
    print_tables(plan_tables(planned, len(design.deck.cards)))
