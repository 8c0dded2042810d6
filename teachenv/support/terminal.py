"""These helpers show progress bars, and make text safe to print."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn


def printable(text: object) -> str:
    """Spell out any control characters, so that a name cannot steer the terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in str(text))


def counted(count: int, noun: str) -> str:
    """Write a count with its noun, as in "1 card" or "2,000 cards"."""
    ending = "" if count == 1 else "s"
    return f"{count:,} {noun}{ending}"


@contextmanager
def progress_bar(
    title: str, total: int, shown: bool, completed: int = 0
) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances a bar on standard error, or does nothing if not `shown`."""
    if not shown:
        yield lambda amount: None
        return
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True),
        refresh_per_second=2,
    ) as progress:
        task = progress.add_task(printable(title), total=total, completed=completed)
        yield lambda amount: progress.advance(task, amount)
