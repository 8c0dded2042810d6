"""Train a teacher with reinforcement learning."""

import argparse
import sys
import warnings

import teachenv
from teachenv.cli import options as shared
from teachenv.support.assignments import parse_assignments
from teachenv.support.errors import InputError
from teachenv.support.storage import dated_folder
from teachenv.support.terminal import printable


def add_arguments(parser: shared.Parser) -> None:
    shared.add_scenario(parser)
    add = parser.option
    add("--task TASK", "in place of a scenario, one of the benchmark's, such as Timing")
    add("--algo NAME", "ppo (the default) or dqn", type=str.lower)
    add(
        "--actions NAME",
        "subset (the default), skill (the default for a deck), priority or item",
        type=str.lower,
    )
    add(
        "--knowledge NAME",
        "full (the default), or history for only what a tutor sees",
        type=str.lower,
    )
    add(
        "--observations NAME",
        "flat (the default), or outlook to add what each skill's further reviews are worth",
        type=str.lower,
    )
    add(
        "--reward NAME",
        "dense, or believed (the default for the outlook with history knowledge)",
        type=str.lower,
    )
    add(
        "--network NAME",
        "shared (the default; runs on any number of skills), mlp (SB3's stock), or FILE.py:CLASS "
        "for your own",
    )
    add("--steps N", "reviews to train on (default: 2e6 for PPO, 4e5 for DQN)")
    add("--seed N", "several go to DIR/seed-N (default: 0)", nargs="+")
    text = "also train on the scenario with these changes; repeat for a larger mixture"
    add("--mix KEY=VALUE", text, nargs="+", action="append")
    add("--hyper KEY=VALUE", "such as entropy=0.01", nargs="+", action="extend")
    add("--validation-runs N", "curricula on which the best checkpoint is chosen (default: 2000)")
    add("--out DIR", "a new folder (default: one under runs/)")
    add("--resume", "continue the training in --out")
    add("--device DEVICE", "a torch device", "cpu")
    shared.add_workers(parser)


def run(options: argparse.Namespace) -> None:
    if options.resume and not options.out:
        raise InputError("--resume needs --out, the folder of the interrupted training.")
    out = options.out or dated_folder("runs", options.algo or "ppo")
    quoted = shared.quoted(out)
    scenario = None
    if options.scenario is not None or options.set:
        scenario = shared.read_scenario(options)
        if not options.quiet:  # Also before the work, which the user may then spare themselves.
            shared.warn_of_fit(scenario, sys.stderr)
        warnings.filterwarnings("ignore", ".* skills open after the exam")  # It is printed here.
    try:
        folder = teachenv.train(
            out,
            scenario,
            task=options.task,
            algo=options.algo,
            actions=options.actions,
            knowledge=options.knowledge,
            observations=options.observations,
            reward=options.reward,
            network=options.network and shared.read_class(options.network),
            steps=options.steps,
            seed=options.seed,
            mix=options.mix and [parse_assignments(changes) for changes in options.mix],
            hyper=options.hyper and parse_assignments(options.hyper),
            validation_runs=options.validation_runs,
            resume=options.resume,
            device=options.device,
            **shared.read_workers(options),
        )
    except KeyboardInterrupt:
        print(f"To continue, run the same command with --out {quoted} --resume", file=sys.stderr)
        raise
    member = min(folder.glob("seed-*/"), default=folder)
    scenario = teachenv.Scenario.load(member)
    shared.warn_of_fit(scenario, sys.stdout)
    if options.task:
        print(f"Saved in {printable(out)}. To score it:")
        task = shared.quoted(options.task)
        print(f"  teachenv benchmark --tasks {task} --teachers {quoted}{_own_network(options)}")
        return
    print(f"Saved in {printable(out)}. To compare it with the strongest heuristics:")
    sample = f"--scenario {shared.quoted(member)} --runs 1000 --students 2{_own_network(options)}"
    print(f"  teachenv evaluate {sample} --teachers {_rivals(scenario)} {quoted}")


def _rivals(scenario: "teachenv.Scenario") -> str:
    """Return the baseline and the heuristics to beat, as they are typed in a command."""
    from teachenv.scenarios.rivals import strongest_rivals  # Imported late, to keep --help quick.

    return " ".join(dict.fromkeys([scenario.protocol.baseline, *strongest_rivals(scenario)]))


def _own_network(options: argparse.Namespace) -> str:
    """Return the option that a later command needs if the network is the user's own code."""
    is_own = ":" in (options.network or "")
    return f" --network {shared.quoted(options.network)}" if is_own else ""
