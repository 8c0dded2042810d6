"""Keeping what can be shown of a folder, with a warning for each part that cannot."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from teachenv.evaluation.results import Results
from teachenv.report.charts import Chart
from teachenv.report.tables import Table
from teachenv.scenarios.files import FILE_NAME, read_settings
from teachenv.scenarios.scenario import Scenario
from teachenv.support.errors import InputError
from teachenv.support.folders import damaged

Part = Table | Chart
#: What a file leads to that can be parsed, but does not hold what it should.
_SYMPTOMS = (AttributeError, LookupError, TypeError, ValueError)


@dataclass
class Salvage:
    parts: list[Part] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @contextmanager
    def attempt(self, source: object) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self._leave_out(error)
        except _SYMPTOMS as error:
            self._leave_out(f"Cannot use {source}, which may be damaged ({error!r}).")

    def add(self, *parts: Part) -> None:
        """A chart is drawn now, so that a fault costs only that chart."""
        for part in parts:
            with self.attempt(f"the data of '{part.title}'"):
                if isinstance(part, Table) or part.files:
                    self.parts.append(part)

    def results(self, folder: Path) -> Results:
        whole_scenario(folder)
        return Results.load(folder, self._leave_out)

    def member(self, folder: Path) -> Results | None:
        """An experiment's cell or a kind of student, which is of no use without its runs."""
        with self.attempt(folder):
            if len((results := self.results(folder)).runs):
                results.summary()
                return results
        self.warnings.append(f"The tables and figures here do not count {folder.name}.")
        return None

    def _leave_out(self, reason: object) -> None:
        if (text := f"{reason} What needs it is left out.") not in self.warnings:
            self.warnings.append(text)


def whole_scenario(folder: Path) -> Scenario:
    """A stored scenario names every setting. Cut short, it would load with defaults instead."""
    scenario = Scenario.load(folder)
    file = folder / FILE_NAME
    missing = scenario.defining_settings.keys() - read_settings(file).keys()
    if missing or not file.read_bytes().endswith(b"\n"):
        raise damaged(file)
    return scenario
