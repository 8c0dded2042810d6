"""`run_experiment`: train and evaluate whatever is missing, then put the results together."""

import sys
from contextlib import chdir
from itertools import islice
from pathlib import Path
from typing import Any

from teachenv.evaluation.comparison import Comparison, compare
from teachenv.evaluation.results import loadable_contents
from teachenv.experiments.cells import Cell, make_cells
from teachenv.experiments.definition import read_definition
from teachenv.experiments.experiment import Experiment, claimed, is_current, publish, retire
from teachenv.experiments.pieces import Pieces, assemble
from teachenv.scenarios.scenario import Scenario
from teachenv.support.errors import InputError
from teachenv.support.plugins import load_plugin
from teachenv.support.storage import PathLike, file_name
from teachenv.support.terminal import progress_bar
from teachenv.support.workers import Workers, open_workers
from teachenv.training import checked_settings, run_trainings

#: Tuning is stored only with its piece, so pieces are started a few at a time.
_PIECES_PER_WORKER = 4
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
    definition = read_definition(path := Path(file).expanduser())
    home = path.absolute().parent
    folder = Path(out).expanduser().absolute()
    pieces = Pieces(folder)
    with open_workers(jobs, cluster) as workers:
        with chdir(home):
            cells = make_cells(definition, allow_code)
        with claimed(folder):
            with chdir(home):
                trained, trainings = _plan_trainings(cells, pieces, workers)
            if unfinished := [each for each in trainings if not each.is_finished]:
                retire(folder)
                _announce(len(unfinished), len(trainings), "trainings", progress)
                run_trainings(unfinished, workers, progress)
            with chdir(home):
                comparisons = list(map(Cell.comparison, cells, trained))
                folders = list(map(pieces.evaluations, comparisons, (c.code for c in cells)))
            records = _records(cells, comparisons, folders, trained, folder)
            if is_current(folder, records):
                return Experiment.load(folder)
            retire(folder)
            _evaluate_missing(comparisons, folders, workers, progress)
            return publish(folder, records, map(assemble, comparisons, folders))


def _plan_trainings(
    cells: list[Cell], pieces: Pieces, workers: Workers
) -> tuple[list[SeedFolders], list[Any]]:
    """Each cell's folders by teacher and seed, and the trainings that fill them."""
    folders: list[SeedFolders] = [{} for _ in cells]
    trainings: dict[Path, list[Any]] = {}
    for name, trained in cells[0].definition.train.items():
        try:
            asked = checked_settings(**trained.model_dump(exclude={"seeds", "scenario"}))
            fixed = None if trained.scenario is None else Scenario.load(trained.scenario)
            for cell, own in zip(cells, folders, strict=True):
                scenario, code = (fixed, None) if fixed else (cell.scenario, cell.code)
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
    wanted = {
        piece: comparison.only(arm)
        for comparison, own in zip(comparisons, folders, strict=True)
        for arm, piece in zip(comparison.arms, own, strict=True)
    }
    missing = [piece for piece in wanted if not piece.exists()]
    _announce(len(missing), len(wanted), "evaluations", progress)
    queue = iter(missing)
    with progress_bar("Evaluating", len(missing), progress and bool(missing)) as advance:
        while group := list(islice(queue, _PIECES_PER_WORKER * workers.width)):
            finished = compare([wanted[piece] for piece in group], workers)
            for piece, results in zip(group, finished, strict=True):
                loadable_contents(results).save(piece)
                advance(1)


def _records(
    cells: list[Cell],
    comparisons: list[Comparison],
    pieces: list[list[Path]],
    trained: list[SeedFolders],
    folder: Path,
) -> list[dict[str, Any]]:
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
