import base64
import re
import shutil

import numpy as np
import pytest
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from matplotlib.figure import Figure
from scipy.special import expit
from support import ROOT, SMALL, SMALL_DECK, files_in

from teachenv import Scenario, evaluate
from teachenv.cli import main
from teachenv.evaluation import first_run
from teachenv.report import comparison_charts, sweep_charts
from teachenv.report.latex import latex
from teachenv.report.schedule_chart import one_schedule
from teachenv.report.tables import Code, Table

SAMPLES = ROOT / "tests" / "samples"
HOSTILE = ["<script>x</script>", "_a|b `c` *d*", r"$\frac$ 5% & #1 \input{x}", "[x](y)", "../up"]


@pytest.fixture(scope="module")
def results():
    teachers = ["random", "mu-back", "threshold:theta=0.6,0.2", "greedy-multi", "ppo"]
    return evaluate(teachers, SMALL, runs=6, students=2, tuning_runs=5)


def report(folder, *options):
    assert main(["report", str(folder), *options]) == 0
    return BeautifulSoup((folder / "report" / "index.html").read_bytes(), "html.parser")


def drawn(chart):
    chart.draw(figure := Figure())
    return figure.axes


def test_one_page_holds_every_figure_and_needs_no_other_file(results, tmp_path):
    results.save(tmp_path)
    page = report(tmp_path)
    files = files_in(tmp_path / "report")
    figures = ["paired-differences", "acp", "relative-acp", "by-skill"]
    for teacher in ("mu-back", "threshold-theta-0-6-0-2"):
        figures += [f"sweep-{teacher}", f"sweep-{teacher}-by-skill"]
    figures += ["training-curves", "schedule", "forgetting-curves", "q-matrix"]
    for name, image in zip(figures, page("img"), strict=True):
        embedded = base64.b64decode(image["src"].removeprefix("data:image/png;base64,"))
        assert embedded == files[f"figures/{name}.png"]
        assert files[f"figures/{name}.pdf"].startswith(b"%PDF")
        assert b"/Type3" not in files[f"figures/{name}.pdf"]
    assert {link["href"] for link in page("a")} == files.keys() - {"index.html", ".teachenv-report"}
    assert not page("script")
    assert "://" not in str(page)
    score = f"{results.runs['acp_r'][-6:].mean():.3f}"
    for text in (
        page.table.text,
        *(files[f"tables/comparison.{e}"].decode() for e in ("md", "tex")),
    ):
        assert score in text


def test_the_figures_plot_the_stored_numbers(results):
    summary = results.summary()
    axes = drawn(comparison_charts.paired_differences(results))[0]
    names = [tick.get_text() for tick in axes.get_yticklabels()]
    bars = [bar for each in axes.collections for bar in each.get_segments()]
    assert len(bars) == 4
    for (low, row), (high, _) in bars:
        mean, spread = summary.loc[names[int(row)], ["acp_r_diff", "acp_r_diff_ci"]]
        assert (low, high) == pytest.approx((mean - spread, mean + spread))
    for line in drawn(comparison_charts.over_time(results, "relative_acp"))[0].lines:
        expected = summary.loc[line.get_label().strip(), "relative_acp_r"]
        assert np.mean(line.get_ydata()[-6:]) == pytest.approx(expected)
    curve = drawn(list(sweep_charts.tuning_sweeps(results))[2])[0].lines[0]
    assert list(curve.get_xdata()) == [0.2, 0.6]
    assert list(curve.get_ydata()) == results.tuning["relative_acp_r"].tolist()[:-3:-1]
    marks = [
        tuple(xy) for line in drawn(one_schedule(results))[0].lines for xy in line.get_xydata()
    ]
    reviews = results.schedule.query("teacher == 'greedy-multi'")
    assert sorted(marks) == [
        (step, int(skill))
        for step, skills in enumerate(reviews["skills"])
        for skill in skills.split()
    ]


@pytest.mark.parametrize("correct", [False, True])
def test_forgetting_curves_and_the_q_matrix_follow_the_scenario(correct):
    wins = [0.1, 0.2, 0.3, 0.4, 0.5]
    attempts = [0.9, 0.1, 0.7, 0.3, 0.2]
    items = [[0], [1], [0, 1]]
    scenario = Scenario.from_das3h(items, [1, 1, 1], [-1, 0.5], wins, attempts, ability=0.3)
    curves = first_run.forgetting(scenario, 0, 2, np.array([0.01, 0.5, 3, 10, 50]), correct)
    gains = np.log(2) * (np.array(attempts) + correct * np.array(wins))[::-1].cumsum()[::-1]
    assert curves == pytest.approx(expit(0.3 - 1 + np.array([-1, 0.5]) + gains[:, None]))
    assert first_run.q_matrix(scenario, 0, 3).tolist() == [[1, 0, 1], [0, 1, 1]]


def test_every_kind_of_folder_is_found_and_a_damaged_one_is_named(tmp_path, capsys):
    for version in SAMPLES.glob("v*/"):
        shutil.copytree(version, tmp_path / version.name, ignore=shutil.ignore_patterns("pieces"))
    evaluate("greedy", SMALL_DECK, runs=1, students=1).save(tmp_path / "deck")
    (tmp_path / "v2" / "results" / "runs.csv").unlink()
    titles = [heading.text for heading in report(tmp_path)("h2")]
    kinds = {"Flashcards", "Fit", "Comparison", "Robustness", "Experiment", "Trained teachers"}
    kinds |= {"Teaching by demonstration", "Web study", "Benchmark"}
    assert {title.partition(":")[0] for title in titles} == kinds
    assert "runs.csv" in capsys.readouterr().err
    assert any(tmp_path.glob("report/figures/*-standard-against-reviews_per_week.pdf"))


def test_names_stay_text_and_a_second_report_replaces_only_the_first(tmp_path):
    scenario = Scenario(skills=5, reviews_per_week=1, skill_names=HOSTILE)
    evaluate(dict.fromkeys(HOSTILE, "greedy"), scenario, runs=2, students=1).save(tmp_path / "a")
    page = report(tmp_path)
    assert [row.td.text for row in page.tbody("tr")] == HOSTILE
    assert not page("script")
    (tmp_path / "report" / "figures" / "mine.png").write_text("precious")
    shutil.rmtree(tmp_path / "a")
    shutil.copytree(SAMPLES / "v1" / "teacher", tmp_path / "b")
    report(tmp_path)
    assert files_in(tmp_path / "report" / "figures").keys() == {
        "mine.png",
        "training-curves.png",
        "training-curves.pdf",
    }


@pytest.mark.parametrize("kind", [str, Code])
def test_cells_stay_text_in_markdown_and_latex(kind):
    table = Table("t", "two\nlines", [{"ACP_R": kind(text), "n": "-1 ± 2"} for text in HOSTILE])
    html = BeautifulSoup(MarkdownIt().enable("table").render(table.markdown()), "html.parser")
    assert [row.td.text for row in html.tbody("tr")] == HOSTILE
    assert {tag.name for cell in html("td") for tag in cell()} <= {"code"}
    commands = set(re.findall(r"\\([a-z]+)", latex(table).split("\\midrule")[1]))
    assert all(name.startswith("text") for name in commands - {"pm", "bottomrule", "end"})
    assert r"5\% \& \#1" in latex(table)
    assert r"& $-$1 $\pm$ 2 \\" in latex(table)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent", "not a folder"),
        ("empty", "holds no results"),
        ("results --out results", "nothing is overwritten"),
    ],
)
def test_bad_folders_get_a_message(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    shutil.copytree(SAMPLES / "v1" / "results", "results")
    assert main(["report", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
