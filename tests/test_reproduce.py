"""What `teachenv reproduce` computes, and that the docs show it."""

import importlib
import math
import re
import shutil

import pytest
from scipy import stats
from support import ROOT, files_in

from teachenv import evaluate
from teachenv.cli import main
from teachenv.report.tables import Table
from teachenv.reproduction import flashcards, learned, tasks
from teachenv.reproduction.bench import Bench
from teachenv.reproduction.manual import MARKED_TABLE, pages_of, update_manual
from teachenv.support.workers import Processes
from teachenv_agents.shipped import seed_folders

#: A table that takes too long for `reproduce` names the script that prints it.
PRINTED_TABLE = re.compile(r"<!-- printed by (benchmarks/\w+\.py) -->\n\n(?:\|.*\n)+")
MEASURED = re.compile(r"^\|.*\d ± \d", re.MULTILINE)
MARKED = {
    found[2]: found[0].partition("\n\n")[2]
    for page in pages_of(ROOT)
    for found in MARKED_TABLE.finditer(page.read_text())
}


def cells(markdown):
    """By the first cell of the row, and by heading."""
    lines = markdown.replace("`", "").splitlines()
    headings, _, *rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in lines)
    return {row[0]: dict(zip(headings, row, strict=True)) for row in rows}


def with_seeds(fixed, trained):
    seeds = {
        f"{name} {seed}": folder
        for name in trained
        for seed, folder in enumerate(seed_folders(name))
    }
    return {name: name for name in fixed} | seeds


def lead(results, teacher, baseline):
    """Over the teacher's three seeds, with t intervals for them and for the runs."""
    scores = results.runs.pivot(index="run", columns="teacher", values="acp_r")
    gaps = scores[[f"{teacher} {seed}" for seed in range(3)]].sub(scores[baseline], axis=0)
    means = [gaps.mean(axis=0), gaps.mean(axis=1)]
    widths = [stats.t.ppf(0.975, len(each) - 1) * stats.sem(each) for each in means]
    return f"{gaps.to_numpy().mean():+.4f} ± {math.hypot(*widths):.4f}"


def test_ppos_leads_over_both_heuristics_are_true():
    results = evaluate(with_seeds(learned.BASELINES, ["ppo"]), runs=2000, students=2)
    row = cells(MARKED["learned"])["PPO, picking sets of skills"]
    for baseline in ("greedy-multi", "greedy-per-cost:exact=true"):
        assert row[f"standard, minus {baseline}"].startswith(lead(results, "ppo", baseline))


def test_the_benchmarks_tables_are_those_of_the_published_runs():
    for part in tasks.parts(Bench(Processes())):
        if isinstance(part, Table):
            assert part.markdown_rows() == MARKED[part.name]


def test_the_readmes_table_is_an_excerpt_of_the_benchmarks():
    whole = cells(MARKED["tasks"])
    for task, row in cells(MARKED["headline"]).items():
        assert row.items() <= whole[task].items()


def test_the_readme_claims_no_win_over_every_rule():
    readme = " ".join((ROOT / "README.md").read_text().split())
    assert "stronger rules may exist" in readme.lower()
    assert "PPO beats the best heuristic" not in readme


def test_the_default_deck_is_that_of_the_docs():
    results = evaluate(["greedy", "least-recall", "random"], "flashcards", runs=2000, students=1)
    for teacher, score in results.runs.groupby("teacher")["mean_recall"].mean().items():
        assert cells(MARKED["default-deck"])[teacher]["mean_recall"].startswith(f"{score:.4f} ±")


def test_the_command_writes_the_numbers_that_evaluate_gives(tmp_path):
    assert main(["reproduce", "paper", "--quick", "--quiet", "--out", str(tmp_path)]) == 0
    table, warning = (tmp_path / "tables" / "paper-atypical.md").read_text().split("\n\n")
    assert warning.startswith("> **Warning:** From tiny samples")
    score = evaluate("greedy", "atypical", runs=50, students=2).runs["acp_r"].mean()
    assert cells(table)["greedy"]["ACP_R"].startswith(f"{score:.3f} ±")


def test_each_lead_is_over_the_heuristic_that_its_column_names(monkeypatch):
    monkeypatch.setattr(learned, "TRANSFERS", [("skills", 5)])
    monkeypatch.setattr(learned, "LEARNED", {"standard": ["ppo"], "atypical": []})
    monkeypatch.setattr(learned, "ROWS", {"PPO": ("ppo", None)})
    parts = learned.parts(Bench(Processes(), is_quick=True))
    made = {part.name: part.markdown() for part in parts if isinstance(part, Table)}
    baselines = ["greedy-multi", "greedy-per-cost:exact=true"]
    results = evaluate(with_seeds(baselines, ["ppo"]), runs=10, students=2)
    for baseline in baselines:
        cell = cells(made["learned"])["PPO"][f"standard, minus {baseline}"]
        assert cell.startswith(lead(results, "ppo", baseline))
    for name, table in made.items():
        assert table.splitlines()[0] == MARKED[name].splitlines()[0]


@pytest.mark.parametrize(
    "topic", ["behaviour", "flashcards", "guarantee", "demonstration", "robustness", "pictures"]
)
def test_the_docs_have_a_place_for_each_table_and_figure(topic, monkeypatch):
    monkeypatch.setattr(flashcards, "SWEEPS", {"cards": ([4], ""), "steps": ([4], "")})
    module = importlib.import_module(f"teachenv.reproduction.{topic}")
    for part in module.parts(Bench(Processes(), is_quick=True)):
        if isinstance(part, Table):
            assert part.markdown_rows().splitlines()[0] == MARKED[part.name].splitlines()[0]
        else:
            assert (ROOT / "docs" / "figures" / f"{part.name}.png").exists()


def test_every_measured_table_of_the_docs_is_regenerated():
    for page in pages_of(ROOT):
        unmarked = MARKED_TABLE.sub("", page.read_text())
        for script in PRINTED_TABLE.findall(unmarked):
            assert (ROOT / script).is_file()
        assert not MEASURED.search(PRINTED_TABLE.sub("", unmarked)), page.name


def test_an_update_changes_only_the_named_table(tmp_path):
    shutil.copy(ROOT / "README.md", tmp_path)
    before = (tmp_path / "README.md").read_text()
    update_manual(tmp_path, [Table("headline", "", [{"a": "\\1", "b": 2}])])
    (old,) = (found[0] for found in MARKED_TABLE.finditer(before) if found[2] == "headline")
    new = "<!-- teachenv reproduce: headline -->\n\n| a | b |\n| --- | --: |\n| \\\\1 | 2 |\n"
    assert files_in(tmp_path) == {"README.md": before.replace(old, new).encode()}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("papers", "Did you mean 'paper'"),
        ("real-logs", "needs --logs"),
        ("--logs .", "has no algebra05.tsv"),
        ("paper --update .", "root of a clone"),
    ],
)
def test_mistakes_are_named_before_any_work(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    assert main(["reproduce", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
    assert not any(tmp_path.iterdir())
