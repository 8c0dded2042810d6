"""`run_experiment` trains and evaluates whatever is missing, then puts the results together."""

import sys
from contextlib import chdir
from pathlib import Path
from typing import Any

from teachenv.evaluation.comparison import Comparison, compare
from teachenv.experiments.cells import Cell, make_cells
from teachenv.experiments.definition import read_definition
from teachenv.experiments.experiment import Experiment, claimed, is_current, publish, retire
from teachenv.experiments.pieces import Pieces, assemble, store
from teachenv.scenarios.scenario import Scenario
from teachenv.support.errors import InputError
from teachenv.support.plugins import load_plugin
from teachenv.support.storage import PathLike, file_name
from teachenv.support.terminal import progress_bar
from teachenv.support.workers import Workers, open_workers
from teachenv.training import checked_settings, run_trainings

#: Tuning is stored only with its piece, so pieces are started a few at a time.
_PIECES_PER_WORKER = 4
#: The folder of each trained teacher, by its name and then by its seed.
SeedFolders = dict[str, dict[int, Path]]


def run_experiment(
    file: PathLike,
    out: PathLike,
    *,
    jobs: int = 1,
    cluster: Any = None,
    allow_code: bool = False,
    progress: bool = False,
) -> Experiment:
    """Run a grid of comparisons and trainings, doing only what has not been done.

    Args:
        file, out: the TOML file that describes the grid, and a new folder or an earlier run's.
        allow_code: let the file name teachers and student models in Python files.
        jobs, cluster, progress: as for `evaluate`.
    """
    path = Path(file).expanduser()
    definition = read_definition(path)
    home = path.absolute().parent  # The paths in the file are taken from here.
    folder = Path(out).expanduser().absolute()
    pieces = Pieces(folder)
    with open_workers(jobs, cluster) as workers:
        with chdir(home):
            cells = make_cells(definition, allow_code)
        with claimed(folder):
            with chdir(home):
                trained, trainings = _plan_trainings(cells, pieces, workers)
            unfinished = [training for training in trainings if not training.is_finished]
            if unfinished:
                retire(folder)
                _announce(len(unfinished), len(trainings), "trainings", progress)
                run_trainings(unfinished, workers, progress)
            with chdir(home):
                comparisons = list(map(Cell.comparison, cells, trained))
                folders = [
                    pieces.evaluations(comparison, cell.code)
                    for comparison, cell in zip(comparisons, cells, strict=True)
                ]
            records = _records(cells, comparisons, folders, trained, folder)
            if is_current(folder, records):
                return Experiment.load(folder)
            retire(folder)
            _evaluate_missing(comparisons, folders, workers, progress)
            return publish(folder, records, map(assemble, comparisons, folders))


def _plan_trainings(
    cells: list[Cell], pieces: Pieces, workers: Workers
) -> tuple[list[SeedFolders], list[Any]]:
    """Return each cell's folders by teacher and seed, and the trainings that fill them."""
    folders: list[SeedFolders] = [{} for _ in cells]
    trainings: dict[Path, list[Any]] = {}
    for name, trained in cells[0].definition.train.items():
        try:
            asked = checked_settings(**trained.model_dump(exclude={"seeds", "scenario"}))
            fixed = None if trained.scenario is None else Scenario.load(trained.scenario)
            for cell, own in zip(cells, folders, strict=True):
                scenario = fixed or cell.scenario
                code = None if fixed else cell.code
                parent = pieces.training(name, scenario, code, asked)
                own[name] = {seed: parent / f"seed-{seed}" for seed in trained.seeds}
                if parent not in trainings:
                    seeds = {folder: seed for seed, folder in own[name].items()}
                    plan = load_plugin("agents", "plan")
                    trainings[parent] = plan(seeds, scenario, asked, "cpu", workers.is_local)
        except InputError as error:
            raise InputError(f"In [train.{name}]: {error}") from None
    return folders, [training for each in trainings.values() for training in each]


def _evaluate_missing(
    comparisons: list[Comparison], folders: list[list[Path]], workers: Workers, progress: bool
) -> None:
    """Run and store each piece whose folder does not exist yet."""
    wanted = {
        piece: comparison.only(arm)
        for comparison, own in zip(comparisons, folders, strict=True)
        for arm, piece in zip(comparison.arms, own, strict=True)
    }
    missing = [piece for piece in wanted if not piece.exists()]
    _announce(len(missing), len(wanted), "evaluations", progress)
    at_once = _PIECES_PER_WORKER * workers.width
    with progress_bar("Evaluating", len(missing), progress and bool(missing)) as advance:
        for first in range(0, len(missing), at_once):
            group = missing[first : first + at_once]
            finished = compare([wanted[piece] for piece in group], workers)
            for piece, results in zip(group, finished, strict=True):
                store(results, piece)
                advance(1)


def _records(
    cells: list[Cell],
    comparisons: list[Comparison],
    pieces: list[list[Path]],
    trained: list[SeedFolders],
    folder: Path,
) -> list[dict[str, Any]]:
    """Describe each cell for the experiment's record, by which a later run sees what changed."""
    digits = len(str(len(cells)))
    return [
        {
            "name": cell.name,
            "values": cell.values,
            "folder": f"{place + 1:0{digits}}-{file_name(cell.name)}",
            "arguments": comparisons[place].arguments,
            "pieces": [piece.name for piece in pieces[place]],
            "trained": {
                name: [path.relative_to(folder).as_posix() for path in seeds.values()]
                for name, seeds in trained[place].items()
            },
        }
        for place, cell in enumerate(cells)
    ]


def _announce(missing: int, total: int, what: str, progress: bool) -> None:
    if progress:
        print(f"{missing:,} of {total:,} {what} to do.", file=sys.stderr)
