"""A cluster's worker cannot see our files, so it trains on a copy and sends that back.

Only the command writes in the teacher's folder, so a worker that outlives it does no harm.
"""

import tempfile
from collections.abc import Callable
from pathlib import Path

from teachenv.support.storage import write_atomically

from .folders import CHECKPOINT_FILE, RECORD_FILE

#: A worker trains for this long at a time, which is the most work that is lost if it dies.
SECONDS = 600.0
#: The contents of a folder's files, by their paths within it.
Files = dict[str, bytes]


def pack(folder: Path) -> Files:
    """Read every file in a folder and below it, other than hidden ones."""
    files = (path for path in folder.rglob("[!.]*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def unpack(files: Files, folder: Path) -> None:
    """Write files into a folder. The record comes last, as it says whether training has ended."""
    for name in sorted(files, key=lambda name: name == RECORD_FILE):
        write_atomically(folder / name, files[name])
    if CHECKPOINT_FILE not in files:
        (folder / CHECKPOINT_FILE).unlink(missing_ok=True)


def on_a_copy(work: Callable[[Path], None], files: Files) -> Files:
    """Do some `work` in a temporary folder that holds these files, and return its files after."""
    with tempfile.TemporaryDirectory(prefix="teachenv-") as folder:
        unpack(files, Path(folder))
        work(Path(folder))
        return pack(Path(folder))
