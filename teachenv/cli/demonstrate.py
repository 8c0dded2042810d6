"""Compare teachers that choose the roads on which a learning agent is taught to drive."""

import argparse

from teachenv.cli.options import Parser
from teachenv.support.errors import one_of, whole_number
from teachenv.support.plugins import load_plugin
from teachenv.support.storage import dated_folder, owned_unused
from teachenv.support.terminal import printable

#: Stable-Baselines3 takes no larger seed.
_MAX_SEED = 2**32 - 1
_MAX_TRAINING = 10**9


def add_arguments(parser: Parser) -> None:
    add = parser.option
    add("--student NAME", "learns from demonstrations or rewards", "demonstrations", type=str.lower)
    add(
        "--teachers SPEC",
        "agnostic, omniscient, black-box, steepest, ppo (the default: all these), a file from "
        "--train, or FILE.py:FUNCTION",
        nargs="+",
        action="extend",
    )
    add("--train N", "first train a PPO teacher for N steps, and compare it too, as 'trained'")
    add("--runs N", "students, each with roads of its own", 1000)
    add("--seed N", "fixes the roads, the drives and the training", 0)
    add("--out DIR", "a new folder (default: one under results/)")
    add("--quiet", "show no progress")


def run(options: argparse.Namespace) -> None:
    from teachenv.demonstration.comparison import MAX_RUNS, compare
    from teachenv.demonstration.simulation import STUDENTS
    from teachenv.demonstration.teachers import NAMES, WEIGHTS_ENDING, road_teacher
    from teachenv.report.console import print_tables
    from teachenv.report.demonstration import road_table

    student = one_of("student", options.student, STUDENTS)
    progress = not options.quiet
    runs = whole_number("runs", options.runs, 1, MAX_RUNS)
    seed = whole_number("seed", options.seed, 0, _MAX_SEED)
    if options.train is not None:
        whole_number("train", options.train, 1, _MAX_TRAINING)
    teachers = {spec: road_teacher(spec, student) for spec in options.teachers or NAMES}
    with owned_unused(options.out or dated_folder("results", "demonstration")) as out:
        if options.train:
            file = out / f"trained{WEIGHTS_ENDING}"
            load_plugin("agents", "roads").train(file, student, options.train, seed, progress)
            teachers["trained"] = road_teacher(str(file), student)
        results = compare(teachers, student, runs, seed, progress)
        if options.train:  # The weights are there already, so that a later failure spares them.
            results.contents.write(out)
        else:
            results.contents.save(out)
    print_tables([road_table(results)])
    print(f"Saved in {printable(out)}")
