"""Where the quiz exports of Canvas, Moodle, Google Forms and Microsoft Forms keep their marks.

Each has a row for each attempt at a quiz, and one or more columns for each question.
"""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from teachenv.logs import marks
from teachenv.logs.headers import key

#: Canvas ends its header with `n correct`, `n incorrect` and `score`.
_CANVAS_TOTALS = 3


class Question(NamedTuple):
    """A question's columns, by their positions, and what the header says of it."""

    item: str
    mark_column: int
    full_mark: float | None = None
    #: The column of what the learner chose or typed.
    response_column: int | None = None
    text: str = ""
    #: The column of its full mark, where that is not in the header.
    full_mark_column: int | None = None


def platform_questions(names: list[str]) -> tuple[str, list[Question]] | None:
    """Return the platform that writes such a header, and its questions. None if there is none."""
    for platform, find_questions in _PLATFORMS:
        questions = list(find_questions(names))
        if questions:
            return platform, questions
    return None


def _canvas_classic(names: list[str]) -> Iterator[Question]:
    """Find responses under `ID: TEXT`. The marks follow, under the question's full mark."""
    titles = [re.fullmatch(r"(\d+):(?:\s+(.*))?", name, re.DOTALL) for name in names]
    if not any(titles):
        return
    full_marks = [_full_mark(name, names[:place]) for place, name in enumerate(names)]
    pairs = list(zip(titles, full_marks[1:], strict=False))
    if not any(title and full_mark is not None for title, full_mark in pairs):
        return
    # Either heading of a question is enough, in case someone has edited the other.
    for place, (title, full_mark) in enumerate(pairs):
        is_before_totals = place + 1 < len(names) - _CANVAS_TOTALS
        if title and (full_mark is not None or (is_before_totals and not titles[place + 1])):
            yield Question(title[1], place + 1, full_mark, place, title[2] or "")
        elif full_mark is not None and full_marks[place] is None:
            yield Question(names[place], place + 1, full_mark, place)


def _canvas_new(names: list[str]) -> Iterator[Question]:
    """Find runs of ItemID, ItemType, the question's text and EarnedPoints."""
    keys = [key(name).rstrip("0123456789") for name in names]
    for place in range(len(names) - 3):
        if keys[place] == "itemid" and keys[place + 3] == "earnedpoints":
            yield Question(names[place + 2], place + 3, response_column=place + 2)


def _moodle(names: list[str]) -> Iterator[Question]:
    """Find marks under `Q. 1 /4.00`, beside the attempt's total under `Grade/10.00`."""
    if not any(re.fullmatch(rf"[^\W\d]+/{marks.NUMBER}", name) for name in names):
        return
    for place, name in enumerate(names):
        # Other languages have other letters for Q.
        if re.fullmatch(rf"[^\W\d]{{1,3}}\.? \d+ ?/ ?{marks.NUMBER}", name):
            item, full_mark = marks.split_heading(name)
            yield Question(item, place, full_mark)


def _google_forms(names: list[str]) -> Iterator[Question]:
    """Find responses under `TEXT`, followed by cells like `1.00 / 2` under `TEXT [Score]`."""
    return _form_questions(names, r"(?P<text>.+) \[(?P<word>\w+)\](?:\.\d+)?", "Score")


def _microsoft_forms(names: list[str]) -> Iterator[Question]:
    """Find responses under `TEXT`, followed by marks under `Points - TEXT`."""
    return _form_questions(names, r"(?P<word>\w+) [-\u2013] (?P<text>.+)", "Points")


def _form_questions(names: list[str], pattern: str, word: str) -> Iterator[Question]:
    """Find the headings that join a question's text to the word for its marks.

    In other languages the word is not known, but the marks still lie between the question's
    responses and its feedback.
    """
    matches = [re.fullmatch(pattern, name, re.DOTALL) for name in names]
    for place, (heading, following) in enumerate(pairwise([*matches, None])):
        if heading is None or place == 0:
            continue
        text = heading["text"]
        has_responses = matches[place - 1] is None and names[place - 1].startswith(text)
        has_feedback = following is not None and following["text"] == text
        if heading["word"] == word or (has_responses and has_feedback):
            yield Question(text, place, response_column=place - 1 if has_responses else None)


def _full_mark(name: str, earlier: list[str]) -> float | None:
    """Return a heading as a number, if it is one."""
    if not re.fullmatch(r"[\d.,]+", name):
        return None
    number = _before_pandas(name, earlier)
    return float(number.replace(",", ".")) if re.fullmatch(marks.NUMBER, number) else None


def _before_pandas(name: str, earlier: list[str]) -> str:
    """Undo pandas' renaming of a repeated heading: its second `1.0` is `1.0.1`."""
    stem, _, count = name.rpartition(".")
    is_numbered_copy = stem in earlier and re.fullmatch(r"[1-9]\d*", count)
    if not is_numbered_copy:
        return name
    # A full mark of 2.5 beside one of 2 is no copy, as pandas would have begun at 2.1.
    is_next_copy = count == "1" or f"{stem}.{int(count) - 1}" in earlier
    return stem if is_next_copy else name


_PLATFORMS: list[tuple[str, Callable[[list[str]], Iterator[Question]]]] = [
    ("canvas", _canvas_classic),
    ("canvas", _canvas_new),
    ("moodle", _moodle),
    ("google-forms", _google_forms),
    ("microsoft-forms", _microsoft_forms),
]
