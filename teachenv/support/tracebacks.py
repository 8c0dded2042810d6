"""Errors that pass through a user's own code, for which one line is not enough."""

import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from teachenv.support.errors import InputError

_NOTE = "Your own code was at"
_ROOT = Path(__file__).parents[2]
_NOT_THE_USERS: list[Path | str] = [
    *(_ROOT / name for name in ("teachenv", "agents", "baselines")),
    *(path for name, path in sysconfig.get_paths().items() if name.endswith("lib")),
]


@contextmanager
def noting_users_code() -> Iterator[None]:
    """A note survives the way back from a worker, where the code has lost its file's name."""
    try:
        yield
    except Exception as error:
        for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
            file = frame.f_globals.get("__file__")
            function = frame.f_code.co_name
            is_refusal = isinstance(error, InputError) and function in ("__init__", "check")
            if file and not is_refusal and not _is_library(Path(file)):
                error.add_note(f"{_NOTE} {file}, line {line}, in {function}.")
                break
        raise


def is_from_users_code(error: Exception) -> bool:
    return any(note.startswith(_NOTE) for note in getattr(error, "__notes__", ()))


def _is_library(file: Path) -> bool:
    return "site-packages" in file.parts or any(file.is_relative_to(p) for p in _NOT_THE_USERS)
