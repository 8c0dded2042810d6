"""Study a deck in the terminal: a quiz, cards chosen by a teacher, and the quiz again."""

import argparse
import secrets
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from teachenv.cli.log_options import ENCODING
from teachenv.cli.options import Parser, add_changes
from teachenv.support.assignments import parse_assignments
from teachenv.support.errors import InputError, whole_number
from teachenv.support.terminal import printable

if TYPE_CHECKING:
    from teachenv.study import Card, Study


def add_arguments(parser: Parser) -> None:
    add = parser.option
    add("deck DECK", "a table of cards (front, back), or an Anki export", type=Path)
    add("--encoding NAME", ENCODING)
    add("--header", "the first row names the columns, in words of its own")
    add("--teacher SPEC", "any flashcard teacher", "greedy")
    add("--cards N", "drawn from the deck", 15)
    add("--steps N", "cards shown between the quizzes", 40)
    add_changes(parser, "the teacher's model, as in card_types=10,5")
    add("--learner NAME", "as written in the log", "me")
    add("--log FILE", "gains each answer", Path("study-log.csv"), type=Path)
    add("--seed N", "fixes the cards and their order (default: random)")


def run(options: argparse.Namespace) -> None:
    """Take the person at the terminal through the study, and print their gain."""
    from teachenv.study import AnswerLog, read_deck

    deck = read_deck(options.deck, options.header, options.encoding)
    study = _prepare(deck, options)
    log = AnswerLog(options.log, options.learner)
    log_name = printable(options.log)

    def ask(card: "Card", phase: str) -> bool:
        try:
            typed = input(f"{printable(card.front)}: ")
        except EOFError:
            raise InputError(f"The input ended. Your answers so far are in {log_name}.") from None
        correct = card.accepts(typed)
        log.add(deck.names[card], correct, phase)
        if phase == "study":
            print("  Right." if correct else f"  No: {printable(card.back)}")
        return correct

    for remark in deck.remarks:
        print(printable(remark))
    print(f"The deck has {len(deck)} cards, from '{printable(deck[0].front)}' on.")
    print(
        f"First quiz: {len(study.cards)} cards, with no feedback. Press Enter if you do not know."
    )
    before = study.quiz(partial(ask, phase="first quiz"))
    print(f"\nStudy: {study.scenario.steps} cards, each followed by its answer.")
    study.teach(partial(ask, phase="study"))
    print("\nSecond quiz.")
    after = study.quiz(partial(ask, phase="second quiz"))
    points = 100 * (after - before)
    print(f"\nBefore: {before:.0%}. After: {after:.0%}. Gain: {points:+.0f} points.")
    print(f"Your answers are in {log_name}, which `teachenv fit` reads.")


def _prepare(deck: list["Card"], options: argparse.Namespace) -> "Study":
    """Return the study that the options describe, with no more cards than the deck has."""
    from teachenv.study import Study
    from teachenv.support.randomness import MAX_SEED

    settings = {"cards": options.cards, "steps": options.steps} | parse_assignments(options.set)
    wanted = whole_number("cards", settings["cards"], 1, 100_000)
    settings["cards"] = min(wanted, len(deck))
    seed = secrets.randbits(32) if options.seed is None else options.seed
    return Study(deck, options.teacher, settings, whole_number("seed", seed, 0, MAX_SEED))
