import json
import os
from pathlib import Path

import pytest

# The tests already fill every core, so further threads would only wait for each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")

SAMPLES = Path(__file__).parent / "samples"
#: They start first, so that no core is left with one of them at the end.
SLOW = {"test_fitting.py", "test_read_only.py", "test_training.py", "test_workers.py"}


def pytest_addoption(parser):
    parser.addoption("--record", metavar="NAME", help="add new episodes to recorded_NAME.json")
    parser.addoption("--killed-answers", type=int, default=600, help="how many a kill test writes")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.name not in SLOW)


@pytest.fixture
def recorded(request):
    def compare(name, values):
        files = {path: json.loads(path.read_text()) for path in SAMPLES.glob("recorded_*.json")}
        recordings = {key: row for rows in files.values() for key, row in rows.items()}
        if name not in recordings and (file := request.config.getoption("--record")):
            path = SAMPLES / f"recorded_{file}.json"
            recordings[name] = [round(float(value), 6) for value in values]
            rows = files.get(path, {}) | {name: recordings[name]}
            lines = (f"{json.dumps(key)}: {json.dumps(row)}" for key, row in rows.items())
            path.write_text("{\n" + ",\n".join(lines) + "\n}\n")
        assert values == pytest.approx(recordings[name], abs=2e-5)

    return compare
