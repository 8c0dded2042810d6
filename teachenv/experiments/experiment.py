"""`Experiment` holds a finished experiment, and this module looks after its folder."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import BaseModel

from teachenv.evaluation.results import Results, results_contents
from teachenv.support.errors import InputError
from teachenv.support.folders import Contents, FolderFormat
from teachenv.support.storage import PathLike, owned, require_unused


class _CellRecord(BaseModel):
    """Opening an experiment needs these keys of each cell's record."""

    name: str
    folder: str
    values: dict[str, Any]


FORMAT = FolderFormat("experiment.json", version=1, required={"cells": list[_CellRecord]})
#: All that belongs to the present settings. It is moved as a whole when they change.
CURRENT = "current"
_MARK_FILE = ".teachenv-experiment"


@dataclass(frozen=True, eq=False)
class Experiment:
    """This is what `run_experiment` found.

    Args:
        results: the comparison in each cell of the grid, by the cell's name.
        grid: a row for each cell, by name, and a column for `scenario` and each key of the grid.
    """

    results: dict[str, Results]
    grid: pd.DataFrame

    def summary(self) -> pd.DataFrame:
        """Return a row for each cell and teacher, with the grid's columns and the summary's."""
        summaries = {name: results.summary() for name, results in self.results.items()}
        table = pd.concat(summaries, names=["cell"]).reset_index()
        return self.grid.reset_index().merge(table, on="cell")

    @classmethod
    def load(
        cls, folder: PathLike, read: Callable[[Path], Results | None] = Results.load
    ) -> "Experiment":
        """Open the experiment in `folder`, less any cell for which `read` gives None."""
        path = Path(folder).expanduser()
        if is_experiment(path):
            path /= CURRENT
            if not path.exists():
                raise InputError(f"The experiment in {folder} is not finished. Run it again.")
        cells = FORMAT.open(path).record["cells"]
        kept_cells = []
        kept_results = []
        for cell in cells:
            results = read(path / cell["folder"])
            if results is not None:
                kept_cells.append(cell)
                kept_results.append(results)
        return cls._of(kept_cells, kept_results)

    @classmethod
    def _of(cls, cells: list[dict[str, Any]], results: Iterable[Results]) -> "Experiment":
        names = pd.Index([cell["name"] for cell in cells], name="cell")
        grid = pd.DataFrame([cell["values"] for cell in cells], index=names)
        return cls(dict(zip(names, results, strict=True)), grid)


def is_experiment(folder: Path) -> bool:
    """Say whether an experiment was started in the folder. A copy may lack its hidden mark."""
    return (folder / _MARK_FILE).exists() or (folder / CURRENT / FORMAT.record_file).exists()


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Hold a new folder, or that of an earlier run, and mark it as an experiment's."""
    with owned(folder):
        if not is_experiment(folder):
            require_unused(folder, "Choose a new folder, or one of an experiment")
        folder.mkdir(parents=True, exist_ok=True)
        (folder / _MARK_FILE).touch()
        yield


def is_current(folder: Path, cells: list[dict[str, Any]]) -> bool:
    """Say whether the folder's finished results are those of exactly these cells."""
    if not (folder / CURRENT / FORMAT.record_file).exists():
        return False
    return bool(FORMAT.open(folder / CURRENT).record["cells"] == cells)


def retire(folder: Path) -> None:
    """Move the results of other settings aside, and any report of them."""
    if (folder / CURRENT).exists():
        places = (folder / "earlier" / str(number) for number in count(1))
        place = next(place for place in places if not place.exists())
        place.parent.mkdir(exist_ok=True)
        (folder / CURRENT).rename(place)
        if (folder / "report").exists() and not (place / "report").exists():
            (folder / "report").rename(place / "report")


def publish(folder: Path, cells: list[dict[str, Any]], results: Iterable[Results]) -> Experiment:
    """Store the cells' results as the folder's current ones."""
    experiment = Experiment._of(cells, results)
    members = {cell["folder"]: results_contents(experiment.results[cell["name"]]) for cell in cells}
    contents = Contents(FORMAT, {"cells": cells}, members)
    contents.with_files({"summary.csv": experiment.summary()}).save(folder / CURRENT)
    return experiment
