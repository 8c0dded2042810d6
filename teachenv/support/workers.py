"""Workers run jobs: in this process, in several, or on a cluster.

A job is a function without arguments. It may be run twice, if a worker dies with it.
"""

import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import tee
from pathlib import Path
from typing import Any, Protocol, TypeVar

from joblib import Parallel, cpu_count, delayed
from joblib.externals.loky.process_executor import BrokenProcessPool

from teachenv.support.errors import InputError, whole_number
from teachenv.support.tracebacks import noting_users_code

Result = TypeVar("Result")
MAX_JOBS = 1024
#: How often in a row the workers may die without a result, before the work is given up.
_ATTEMPTS = 3
_SECONDS_BETWEEN_CHECKS = 0.2


class Workers(Protocol):
    """This is what local processes and a cluster have in common."""

    #: Whether a job sees the files of this machine.
    is_local: bool

    @property
    def width(self) -> int:
        """About how many jobs run at once."""

    def run(self, jobs: Iterable[Callable[[], Result]]) -> Iterator[Result]:
        """Yield each job's result in order. Jobs are taken only a little ahead of their results."""


@contextmanager
def open_workers(jobs: int, cluster: Any) -> Iterator[Workers]:
    """Yield that many local processes (-1 for every core) or, if one is given, a Dask cluster."""
    if cluster is None:
        yield Processes(jobs)
        return
    if jobs != 1:
        raise InputError("Give either jobs or a cluster, which uses all of its workers.")
    try:
        from teachenv.support.cluster import connect
    except ModuleNotFoundError as error:
        raise InputError(
            f'A cluster needs Dask ({error}). In a clone of teachenv: pip install ".[cluster]"'
        ) from None
    with connect(cluster) as workers:
        yield workers


class Processes:
    """The `Workers` of this machine. With one job, it is the calling process itself."""

    is_local = True

    def __init__(self, jobs: int = 1) -> None:
        jobs = cpu_count() if jobs == -1 else jobs
        self.width = whole_number("jobs (-1 for every core)", jobs, 1, MAX_JOBS)

    def run(self, jobs: Iterable[Callable[[], Result]]) -> Iterator[Result]:
        """Yield each job's result in order. If a worker dies, run the unfinished jobs again."""
        if self.width == 1:
            yield from (job() for job in jobs)
            return
        folder = Path.cwd()
        unfinished = iter(jobs)
        deaths_in_a_row = 0
        while deaths_in_a_row < _ATTEMPTS:
            # The pool reads ahead in its own copy. A job leaves `unfinished` only with its result.
            to_start, unfinished = tee(unfinished)
            try:
                pool = self._new_pool()
                for result in pool(delayed(_run_in)(folder, job) for job in to_start):
                    next(unfinished)
                    deaths_in_a_row = 0
                    yield result
                return
            except BrokenProcessPool as error:
                deaths_in_a_row += 1
                cause = error
        raise InputError(
            f"A worker process died {_ATTEMPTS} times in a row, perhaps for lack of memory. "
            "Try fewer jobs; a single job shows any error in full."
        ) from cause

    def _new_pool(self) -> Any:
        return Parallel(
            self.width,
            return_as="generator",
            batch_size=1,
            max_nbytes=None,
            initializer=_end_with,
            initargs=(os.getpid(),),
        )


def _run_in(folder: Path, job: Callable[[], Result]) -> Result:
    os.chdir(folder)  # Workers are reused, and the caller may have moved since they started.
    with noting_users_code():
        return job()


def _end_with(parent: int) -> None:
    """Make this worker exit when the process `parent` has gone.

    Otherwise the worker of a killed command would go on writing beside its successor.
    """

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_SECONDS_BETWEEN_CHECKS)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
