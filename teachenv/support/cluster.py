"""This runs jobs on an existing dask.distributed cluster. No other module imports Dask."""

import asyncio
import logging
import pickle
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from importlib import metadata
from typing import Any, TypeVar

import cloudpickle
from distributed import Client, Future, KilledWorker, Security
from distributed.comm import core

from teachenv.support.errors import InputError
from teachenv.support.tracebacks import noting_users_code

Result = TypeVar("Result")
CONNECT_SECONDS = 4
#: A cluster is taken to have at least this many workers, as more may be waiting in a queue.
_LEAST_WIDTH = 8
#: How many jobs are submitted for each worker before a result is awaited.
_JOBS_AHEAD = 4
#: Training seeds torch's global generator, so the threads of a worker must take turns.
_ONE_AT_A_TIME = threading.Lock()


@contextmanager
def connect(cluster: Any) -> Iterator["Cluster"]:
    """Connect to a scheduler's address or a Dask cluster, or use a Client, which is left open."""
    if isinstance(cluster, Client):
        yield Cluster(cluster)
        return
    try:
        if isinstance(cluster, str):
            with ThreadPoolExecutor(1) as thread:  # A notebook's own thread already runs a loop.
                thread.submit(asyncio.run, _greet(cluster)).result()
        client = Client(cluster, set_as_default=False)
    except (OSError, TypeError, ValueError, AssertionError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {cluster!r} ({str(error) or 'no answer'}). Check "
            "that it is running, and give the address that it printed, such as tcp://127.0.0.1:8786."
        ) from None
    try:
        yield Cluster(client)
    finally:
        client.close()


async def _greet(address: str) -> None:
    """Check that a scheduler answers at `address`, within CONNECT_SECONDS.

    A Client would wait for ever on a port that is open but no scheduler's, such as the dashboard.
    """
    async with asyncio.timeout(CONNECT_SECONDS):
        connection = await core.connect(address, **Security().get_connection_args("client"))
        await connection.close()


class Cluster:
    """The `Workers` of a Dask cluster, all of which must have this version of teachenv."""

    is_local = False

    def __init__(self, client: Client) -> None:
        self._client = client
        self._version = metadata.version("teachenv")
        found: Any = client.get_versions(packages=["teachenv"])
        parts = {"scheduler": found["scheduler"], **found["workers"]}
        for name, installed in parts.items():
            _check_version(name, installed["packages"]["teachenv"], self._version)
        if not found["workers"]:
            logging.getLogger("teachenv").warning("The cluster has no workers yet. Waiting.")

    @property
    def width(self) -> int:
        return max(len(self._client.nthreads()), _LEAST_WIDTH)

    def run(self, jobs: Iterable[Callable[[], Result]]) -> Iterator[Result]:
        """Yield each job's result in order, keeping a few jobs waiting for each worker."""
        pending: deque[Future[Result]] = deque()
        try:
            ahead = _JOBS_AHEAD * self.width
            for job in jobs:
                pending.append(self._submit(job))
                if len(pending) >= ahead:
                    yield pending.popleft().result()
                    ahead = _JOBS_AHEAD * self.width  # Workers may have joined or left.
            while pending:
                yield pending.popleft().result()
        except KilledWorker:
            raise InputError(
                "Several workers died on the same job, perhaps for lack of memory. See their logs."
            ) from None
        except (CancelledError, core.CommClosedError):
            raise InputError("Lost the Dask scheduler. Restart it, and run this again.") from None
        finally:
            for future in pending:
                future.release()

    def _submit(self, job: Callable[[], Result]) -> "Future[Result]":
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")  # A training's checkpoint.
            # As bytes, so that no two jobs share a teacher, which has state.
            future: Future[Result] = self._client.submit(
                _run_job, cloudpickle.dumps(job), self._version, pure=False
            )
        return future


def _run_job(job: bytes, version: str) -> Any:
    """Run a pickled job on a worker."""
    _check_version("worker", metadata.version("teachenv"), version)  # It may have joined late.
    with _ONE_AT_A_TIME, noting_users_code():
        return pickle.loads(job)()


def _check_version(part: str, found: str | None, ours: str) -> None:
    if found != ours:
        installed = f"teachenv {found}" if found else "no teachenv"
        raise InputError(
            f"The cluster's {part} has {installed}, and "
            f"this is {ours}. Start the cluster from the same environment as this command."
        )
