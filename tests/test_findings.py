"""A comparison says who leads, over whom and how surely, in every form."""

import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from support import ROOT, SMALL

from teachenv import Fit, Scenario, evaluate, robustness
from teachenv.cli import main
from teachenv.evaluation.comparison import HEURISTICS, default_teachers
from teachenv.report import comparison_charts, summaries, sweep_charts
from teachenv.report.console import print_tables
from teachenv.report.latex import latex
from teachenv.report.page import Section, write_report
from teachenv.report.tables import Code, Table
from teachenv.scenarios.tasks import BY_ID, task_id

TEACHERS = ["random", "mu-back", "greedy-multi", "ppo"]
#: One large gain outweighs 39 small losses.
LUCKY = np.array([0.8] + [-0.01] * 39)


@pytest.fixture(scope="module")
def results():
    return evaluate(TEACHERS, SMALL, runs=40, students=1, tuning_runs=3)


def with_gaps(results, gaps):
    """ppo scores greedy-multi's 0.5 plus the gaps."""
    scores = np.concatenate([np.repeat([0.1, 0.2, 0.5], 40), 0.5 + gaps])
    return replace(results, runs=results.runs.assign(acp_r=scores))


def table_of(results):
    return next(summaries.results_tables(results))


def drawn(chart):
    chart.draw(figure := Figure())
    return figure.axes


def test_the_shipped_teachers_meet_the_strongest_heuristics_by_default():
    strongest = {
        f"greedy-per-cost{own}" for own in ("", ":exact=true", ":model=prior", ":model=dash")
    }
    for name in ("standard", "atypical"):
        assert strongest <= set(default_teachers(Scenario.load(name)))
    assert len(HEURISTICS) == 10
    assert "greedy-per-cost:exact=true $(DEMO)" in (ROOT / "Makefile").read_text()


@pytest.mark.parametrize("task", ["Timing", "Diagnosis", "Pacing", "LargeCourse", "Term"])
def test_a_tasks_shipped_teacher_meets_its_heuristic_by_default(task):
    task = BY_ID[task_id(task)]
    teachers = default_teachers(Scenario.load(task.scenario))
    assert {task.teacher, task.heuristics[task.knowledge]} <= set(teachers)


def test_a_teacher_on_single_skills_is_warned_of_quota():
    scenario = BY_ID[task_id("Pacing")].scenario
    results = evaluate(["greedy-per-cost:exact=true", "ppo-pacing"], scenario, runs=2, students=1)
    assert table_of(results).warnings[-1].startswith("quota, a heuristic to beat")


@pytest.mark.parametrize("task", ["Standard", "Atypical", "Flashcards"])
def test_a_teacher_on_a_tasks_scenario_is_warned_of_its_tuned_heuristic(task):
    task = BY_ID[task_id(task)]
    for teachers, is_warned in [([], True), ([task.heuristics["full"]], False)]:
        results = evaluate([task.teacher, *teachers], task.scenario, runs=2, students=1)
        warned_of = [text.split(", a heuristic")[0] for text in table_of(results).warnings]
        assert (task.heuristics["full"] in warned_of) == is_warned


def test_robustness_has_the_strongest_heuristic_and_names_its_baselines():
    result = robustness(None, SMALL, kinds=["hlr"], runs=2, tuning_runs=1)
    assert "greedy-per-cost" in result.worst_cases().index
    assert f"{result.matrix()['best'][0]} for hlr" in summaries.robustness_table(result).notes[0]


def test_a_trained_teacher_without_the_strongest_heuristic_is_warned_of(results):
    strongest = "greedy-per-cost:exact=true"
    assert table_of(results).warnings[-1].startswith(f"{strongest}, a heuristic to beat")
    fair = evaluate([strongest, "ppo"], SMALL, runs=2, students=1)
    assert not any("to beat" in text for text in table_of(fair).warnings)


def test_rows_are_ranked_and_count_wins_and_losses(results):
    lucky = with_gaps(results, LUCKY)
    headings, *rows = table_of(lucky).lines
    assert headings[:6] == ["teacher", "ACP_R", "minus greedy-multi", "wins", "losses", "p"]
    assert [row[0].split()[0] for row in rows] == TEACHERS[::-1]
    assert rows[0][3:6] == ["1", "39", "<0.001"]
    assert lucky.summary("ppo").loc["greedy-multi", "acp_r_wins"] == 39


@pytest.mark.parametrize(
    ("gaps", "words"),
    [
        (np.linspace(0.01, 0.03, 40), r"by \+0.0200 ± 0.0019 \(wins 40 runs and loses 0.*both"),
        (np.tile([0.11, -0.1], 20), r"by \+0.0050 .*wins 20 runs and loses 20.*could be chance"),
        (LUCKY, "wins 1 run and loses 39.*disagree: it loses more runs than it wins"),
        (np.zeros(40), "ties with ppo in every run"),
    ],
)
def test_the_opening_says_who_leads_and_how_surely(results, gaps, words):
    meaning, verdict, *_ = table_of(with_gaps(results, gaps)).findings
    assert meaning.startswith("ACP_R (average correctness probability")
    assert re.search(words, verdict)


@pytest.mark.parametrize(
    ("sign", "words"), [(1, "above .* loses more"), (-1, "below .* wins more")]
)
def test_a_disagreement_stands_out_in_every_form(results, tmp_path, capsys, sign, words):
    table = table_of(with_gaps(results, sign * LUCKY))
    print_tables([table])
    page = write_report("", [Section("", "", [table])], tmp_path)
    markdown = MarkdownIt().render((tmp_path / "tables" / "comparison.md").read_text())
    forms = [
        capsys.readouterr().out.split("\n\nWarning: ")[1],
        BeautifulSoup(page.read_text(), "html.parser").select_one(".warning").text,
        BeautifulSoup(markdown, "html.parser").blockquote.text,
        (tmp_path / "tables" / "comparison.tex").read_text().split("\n\\textbf{Warning: ")[1],
    ]
    for text in forms:
        assert re.search(f"disagree about ppo. Its mean is {words}", text)
    assert "95% interval over runs" in markdown


@pytest.mark.parametrize(
    ("gaps", "is_shown"), [(np.linspace(0.01, 0.03, 40), True), (LUCKY, False)]
)
def test_no_share_is_taken_of_a_headroom_that_could_be_chance(results, gaps, is_shown):
    record = results.record | {"room": ["greedy-multi", "ppo"]}
    table = table_of(replace(with_gaps(results, gaps), record=record))
    assert ("headroom" in table.lines[0]) == is_shown
    assert ("not clearly above" in table.notes[-1]) != is_shown


def test_a_setting_at_the_end_of_its_range_is_pointed_out(results):
    for place, is_said in ((0, False), (len(results.tuning) - 1, True)):
        tuning = results.tuning.assign(chosen=results.tuning.index == place)
        notes = table_of(replace(results, tuning=tuning)).notes
        assert any("mu-back did best with the last" in note for note in notes) == is_said


def test_a_fit_says_why_it_scores_fewer_answers_than_the_log_has():
    fit = Fit.load(ROOT / "tests" / "samples" / "v1" / "fit")
    assert "The log has" not in summaries.fit_tables(fit)[0].markdown()
    fewer = replace(fit, record=fit.record | {"held_out_answers": 90})
    assert "The log has 120 answers" in summaries.fit_tables(fewer)[0].markdown()


def test_a_fits_warning_is_in_its_exports():
    (table,) = summaries.fit_tables(Fit.load(ROOT / "tests" / "samples" / "v1" / "fit"))
    assert "> **Warning:** The data is too thin" in table.markdown()
    assert "\n\\textbf{Warning: The data is too thin" in latex(table)


@pytest.mark.parametrize("name", ["# a", "1. a", "- a", "    a", "<b>a</b>", "[a](b)", "a\n# b"])
def test_a_name_in_a_sentence_stays_text(name):
    table = Table("t", "", [{"a": 1}], notes=[name], findings=[name], warnings=[name])
    html = BeautifulSoup(MarkdownIt().render(table.markdown()), "html.parser")
    assert {tag.name for tag in html()} == {"p", "blockquote", "strong"}


def test_a_teacher_has_one_colour_in_every_figure(results):
    charts = [
        comparison_charts.over_time(results, "acp"),
        comparison_charts.over_time(results, "acp", ["ppo", "mu-back"]),
        comparison_charts.by_skill(results),
        comparison_charts.training_curves(results.training),
        next(sweep_charts.tuning_sweeps(results)),
        sweep_charts.scenario_sweep("skills", [4], [results], ""),
    ]
    lines = [line for chart in charts for axes in drawn(chart) for line in axes.lines]
    pairs = {(line.get_label().strip(), to_hex(line.get_color())) for line in lines}
    axes = drawn(comparison_charts.paired_differences(results))[0]
    names = [tick.get_text() for tick in axes.get_yticklabels()]
    for point, *_ in axes.containers:
        pairs |= {(names[int(y)], to_hex(point.get_color())) for y in point.get_ydata()}
    pairs = [pair for pair in pairs if pair[0] in TEACHERS]
    assert len(pairs) == len({colour for _, colour in pairs}) == len(TEACHERS)


def test_axes_name_their_baseline(results):
    curve = drawn(comparison_charts.training_curves(results.training))[0]
    sweep = drawn(sweep_charts.scenario_sweep("skills", [4], [results], ""))[-1]
    assert curve.get_ylabel().endswith("greedy-multi")
    assert sweep.get_ylabel().endswith("greedy-multi")


def test_the_page_puts_each_score_beside_its_name(tmp_path, monkeypatch):
    monkeypatch.setattr("teachenv.report.charts.Chart.render", lambda chart: {"png": b"png"})
    experiment = ROOT / "tests" / "samples" / "v2" / "experiment"
    assert main(["report", str(experiment), "--out", str(tmp_path)]) == 0
    page = BeautifulSoup((tmp_path / "index.html").read_text(), "html.parser")
    firsts = {tuple(cell.text for cell in head("th")[:2]) for head in page("thead")}
    assert firsts == {("teacher", "score"), ("teacher", "ACP_R")}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_tables_fit_an_article(results, tmp_path):
    names = [
        "W" * 90,
        "runs/" + "my_ppo/" * 20,
        r"[a] $\frac$ 5% & #1 \input{x} --b !`",
        "m m " * 30,
    ]
    rows = [
        {"teacher": kind(name)} | {f"{name} {n}": "-0.1234 ± 0.0001" for n in range(2)}
        for name in names
        for kind in (str, Code)
    ]
    tables = [table_of(results), Table("a", "a", rows, notes=names)]
    tables += [Table("b", "b", [{"n": n} for n in range(200)], 0, names)]
    body = "\n".join(latex(table) for table in tables)
    start = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "a.tex").write_text(f"{start}\n{body}\\end{{document}}")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "a.tex"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert "Overfull" not in log
