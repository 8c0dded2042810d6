"""An error that passed through a user's own code is marked, so that a command can show where."""

import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from teachenv.support.errors import InputError

_NOTE = "Your own code was at"
_ROOT = Path(__file__).parents[2]
_LIBRARY_FOLDERS: list[Path | str] = [
    *(_ROOT / name for name in ("teachenv", "agents", "baselines")),
    *(path for name, path in sysconfig.get_paths().items() if name.endswith("lib")),
]


@contextmanager
def noting_users_code() -> Iterator[None]:
    """Add a note to any error that names the last line of the user's code that it passed through.

    A note survives the way back from a worker, where the code has lost its file's name.
    """
    try:
        yield
    except Exception as error:
        innermost_first = reversed(list(traceback.walk_tb(error.__traceback__)))
        for frame, line in innermost_first:
            file = frame.f_globals.get("__file__")
            function = frame.f_code.co_name
            # A teacher that refuses its settings or the scenario has said all that is needed.
            is_refusal = isinstance(error, InputError) and function in ("__init__", "check")
            if file and not is_refusal and not _is_library(Path(file)):
                error.add_note(f"{_NOTE} {file}, line {line}, in {function}.")
                break
        raise


def is_from_users_code(error: Exception) -> bool:
    """Return whether `noting_users_code` has marked an error."""
    return any(note.startswith(_NOTE) for note in getattr(error, "__notes__", ()))


def _is_library(file: Path) -> bool:
    """Return whether a file belongs to teachenv, to Python or to an installed package."""
    if "site-packages" in file.parts:
        return True
    return any(file.is_relative_to(folder) for folder in _LIBRARY_FOLDERS)
