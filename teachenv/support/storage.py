"""This module writes folders and files so that none is overwritten, shared or half written."""

import json
import os
import platform
import re
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from importlib import metadata
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout

from teachenv.support.errors import InputError

PathLike = str | os.PathLike[str]
#: These lie inside a folder where they cannot lie beside it. It still counts as empty.
_INNER_LOCK = ".teachenv.lock"
_INNER_PARTIAL = ".teachenv.partial"
#: These libraries decide the numbers of a simulation, and of a training.
_SIMULATING = ("teachenv", "gymnasium", "numba", "numpy", "pandas", "scipy")
_TRAINING = ("torch", "stable-baselines3", "sb3-contrib")


def dated_folder(parent: str, name: str) -> Path:
    """Name a new folder by the time. Its last letters tell apart commands of the same second."""
    return Path(parent) / f"{name}-{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"


def file_name(text: str) -> str:
    """Turn text into a name that is safe on every system, and in LaTeX.

    A long name keeps its end, which tells it apart.
    """
    return re.sub(r"[^A-Za-z0-9_]+", "-", text)[-100:].strip("-")


def require_unused(folder: PathLike, fix: str = "Choose another folder") -> Path:
    """Check, before the work starts, that `folder` can take its results."""
    path = _writable(Path(folder).expanduser())
    names = {entry.name for entry in path.iterdir()} if path.is_dir() else set()
    if names - {_INNER_LOCK, _INNER_PARTIAL}:
        raise InputError(f"{path} already holds files, and nothing is overwritten. {fix}.")
    return path


def _writable(folder: Path) -> Path:
    """Return `folder`, if it could be written or made. The nearest part that exists decides."""
    nearest = next(parent for parent in (folder, *folder.absolute().parents) if parent.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, not a folder. Choose another folder.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"Cannot write in {nearest}. Choose another folder.")
    return folder


@contextmanager
def owned(place: PathLike) -> Iterator[Path]:
    """Keep other commands from writing a folder or file. The system frees it if we are killed.

    The lock lies beside the place, so that a folder need not exist before it is whole.
    """
    path = Path(place).expanduser()
    real = path.resolve()
    lock_file = real.parent / f".{real.name}.lock"
    if real.is_dir() and not os.access(real.parent, os.W_OK):
        lock_file = real / _INNER_LOCK
    _writable(lock_file.parent)
    new_parents = [parent for parent in lock_file.parents if not parent.exists()]
    lock = FileLock(lock_file, is_singleton=True)  # One thread may take it again.
    try:
        lock.acquire(timeout=2)
    except Timeout:
        raise InputError(
            f"Another command is at work in {path}. Wait for it, or write somewhere else."
        ) from None
    try:
        yield path
    finally:
        if lock.lock_counter == 1 and os.name == "posix":  # On Windows, releasing removes it.
            lock_file.unlink(missing_ok=True)
        lock.release()
        with suppress(OSError):  # Work that failed leaves no empty folder behind.
            for parent in new_parents:
                parent.rmdir()


@contextmanager
def owned_unused(folder: PathLike, fix: str = "Choose another folder") -> Iterator[Path]:
    """Hold a new or empty folder from before the work starts until its results are stored."""
    with owned(folder):
        yield require_unused(folder, fix)


@contextmanager
def new_folder(folder: PathLike) -> Iterator[Path]:
    """Give a hidden folder to fill, which then becomes `folder`: whole, or not at all."""
    with owned_unused(folder) as path:
        real = path.resolve()
        is_kept = real.exists() and not _is_replaceable(real)
        partial = real / _INNER_PARTIAL if is_kept else real.with_name(f".{real.name}.partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        try:
            if real.exists():
                shutil.copymode(real, partial)
            yield partial
            if is_kept:
                _move_contents(partial, real)
            else:
                _rename_folder(partial, real)
        finally:
            shutil.rmtree(partial, ignore_errors=True)


def _is_replaceable(folder: Path) -> bool:
    """Say whether an empty folder can give way to another of its name, with no one the worse."""
    if os.name != "posix" or folder == Path.cwd() or folder.is_mount() or any(folder.iterdir()):
        return False
    own = folder.stat()
    is_ours = own.st_uid == os.geteuid() and own.st_gid == os.getegid()
    return is_ours and os.access(folder.parent, os.W_OK)


def _rename_folder(source: Path, target: Path) -> None:
    """Rename a folder, over an empty one if need be."""
    try:
        source.rename(target)
    except OSError:
        if not target.is_dir():
            raise
        # It is a mount that `is_mount` cannot see, or a file has turned up in it.
        _move_contents(source, require_unused(target))


def _move_contents(source: Path, target: Path) -> None:
    """Move finished files one by one. A record comes last, as it is what marks a folder whole."""
    for entry in sorted(source.iterdir(), key=lambda entry: entry.suffix == ".json"):
        shutil.move(entry, target / entry.name)


def write_atomically(path: Path, content: bytes | str) -> None:
    with atomic_file(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """Give a hidden file to write, which takes the place of `path` only once it is whole."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}.partial")
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def check_version(path: Path | str, version: object, newest: int) -> None:
    """Refuse a format version that is not a number from 1 to `newest`."""
    if str(version) not in map(str, range(1, newest + 1)):
        raise InputError(
            f"{path} has format_version {version!r}, and this teachenv reads up to {newest}. "
            "Correct the number, or upgrade teachenv."
        )


def write_record(path: Path, version: int, record: Mapping[str, Any]) -> None:
    """Write a record as JSON, with its format version first."""
    write_atomically(path, json.dumps({"format_version": version, **record}, indent=2) + "\n")


def read_record(path: Path, newest: int) -> dict[str, Any]:
    return read_versioned_record(path, newest)[1]


def read_versioned_record(path: Path, newest: int) -> tuple[int, dict[str, Any]]:
    """Return the format version of a JSON record, and the rest of it."""
    try:
        record = dict(json.loads(path.read_bytes()))
    except (OSError, TypeError, ValueError) as error:
        raise InputError(f"Cannot read {path} ({error}). Restore it, or write it again.") from None
    version = record.pop("format_version", None)
    check_version(path, version, newest)
    return int(version), record


def versions() -> dict[str, str]:
    """Return the versions that a reader needs in order to repeat a result."""
    libraries = {name: metadata.version(name) for name in (*_SIMULATING, *_TRAINING)}
    return {"python": platform.python_version()} | libraries
