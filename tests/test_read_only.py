"""The product runs where neither its package nor the home folder can be written."""

import os
import shutil
import subprocess
import sys

import pytest
from support import ROOT

SCRIPT = """
import os, sys
import gymnasium, teachenv
from teachenv.cli import main

for folder in (os.path.dirname(teachenv.__file__), os.path.expanduser("~")):
    try:
        open(os.path.join(folder, "probe"), "w")
        sys.exit(f"{folder} can be written")
    except PermissionError:
        pass
env = gymnasium.make("MultiSkillReview-v0")
env.reset(seed=0)
env.step(0)
for command in (
    "train --steps 200 --hyper round_steps=108 --validation-runs 4 --out out/teacher",
    "evaluate --teachers greedy-multi out/teacher --runs 3 --students 1 --out out/results",
    "report out/teacher",
):
    assert main(command.split()) == 0
"""


def test_with_package_and_home_read_only(tmp_path):
    prefix = []
    if os.geteuid() == 0:  # Root writes anywhere, until it gives up that capability.
        prefix = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
        if not shutil.which("setpriv") or subprocess.run([*prefix, "true"]).returncode:
            pytest.skip("root cannot give up its right to write here")
    locked = tmp_path / "locked"
    no_caches = shutil.ignore_patterns("__pycache__")
    for folder in ("teachenv", "agents", "baselines"):
        name = folder if folder == "teachenv" else f"teachenv_{folder}"
        shutil.copytree(ROOT / folder, locked / name, ignore=no_caches)
    (locked / "home").mkdir()
    folders = [locked, *locked.rglob("*/")]
    for folder in folders:
        folder.chmod(0o555)
    environment = {"PATH": os.environ["PATH"], "HOME": locked / "home", "PYTHONPATH": locked}
    environment["NUMBA_OPT"] = "0"  # Every kernel is compiled anew, and their speed is no matter.
    try:
        command = [*prefix, sys.executable, "-c", SCRIPT]
        subprocess.run(command, cwd=tmp_path, env=environment, check=True)
    finally:
        for folder in folders:
            folder.chmod(0o755)
    assert (tmp_path / "out" / "results" / "runs.csv").exists()
    assert (tmp_path / "out" / "teacher" / "report" / "index.html").exists()
