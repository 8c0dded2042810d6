"""The benchmark scripts share these helpers for measuring and printing."""

import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from teachenv.report.tables import Table

SHARED = Path(__file__).parent.parent.parent / "shared"


def data_folder(name: str) -> Path:
    """Return the folder given as the script's argument, or else the shared one of that name."""
    return Path(sys.argv[1]) if len(sys.argv) > 1 else SHARED / name


def print_markdown(title: str, rows: list[dict[str, object]]) -> None:
    """Print a table in the form in which the docs hold it."""
    print(f"\n{title}\n\n{Table('', title, rows).markdown()}", end="", flush=True)


def keep_to_one_core() -> None:
    """Pin this process to one core, where the operating system allows that."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def peak_megabytes() -> float:
    """Return the most memory that this process has held so far."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def in_a_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a function in a fresh process, so that the peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def command_seconds(arguments: str, **environment: str) -> float:
    """Time a teachenv command in an empty folder, with these extra environment variables."""
    command = [sys.executable, "-m", "teachenv", *arguments.split()]
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        subprocess.run(
            command, check=True, capture_output=True, cwd=folder, env=os.environ | environment
        )
        return time.perf_counter() - start
