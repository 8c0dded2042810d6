"""A report keeps what can be shown of a folder, with a warning for each part that cannot."""

import traceback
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


@dataclass
class Salvage:
    """This gathers the parts of one section, and the warnings about those that are left out."""

    parts: list[Part] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @contextmanager
    def attempt(self, source: object) -> Iterator[None]:
        """Turn a failure on `source` into a warning, so that the rest is still shown.

        The readers check every file, and raise InputError for damage. Any other error is ours.
        """
        try:
            yield
        except InputError as error:
            self._leave_out(error)
        except OSError:
            raise
        except Exception as error:
            traceback.print_exception(error)
            self._leave_out(f"A fault in teachenv stopped it from showing {source} ({error!r}).")

    def add(self, *parts: Part) -> None:
        """Keep these parts. A chart is drawn now, so that a fault costs only that chart."""
        for part in parts:
            with self.attempt(f"'{part.title}'"):
                if isinstance(part, Chart):
                    _ = part.files
                self.parts.append(part)

    def results(self, folder: Path) -> Results:
        """Open stored results, with a warning for each table that is damaged."""
        whole_scenario(folder)
        return Results.load(folder, self._leave_out)

    def member(self, folder: Path) -> Results | None:
        """Open an experiment's cell or a kind of student, or give None if it has lost its runs."""
        with self.attempt(folder):
            results = self.results(folder)
            if len(results.runs):
                results.summary()
                return results
        self.warnings.append(f"The tables and figures here do not count {folder.name}.")
        return None

    def _leave_out(self, reason: object) -> None:
        text = f"{reason} What needs it is left out."
        if text not in self.warnings:
            self.warnings.append(text)


def whole_scenario(folder: Path) -> Scenario:
    """Load a scenario that teachenv stored, and refuse it if it was cut.

    A file of version 1 has no end marker. But it named every setting, so none may be missing.
    """
    scenario = Scenario.load(folder)
    file = folder / FILE_NAME
    missing = scenario.defining_settings.keys() - read_settings(file).keys()
    if missing or not file.read_bytes().endswith(b"\n"):
        raise damaged(file)
    return scenario
