"""The manual's examples run, and its links lead somewhere."""

import re
import shlex

import pytest
from support import ROOT

import teachenv
from teachenv.cli import main
from teachenv.simulation.layout import EVENT_FEATURES

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(python|toml|sh)\n(.*?)^```", re.MULTILINE | re.DOTALL)
OPTION = re.compile(r"--[a-z][a-z-]+")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text())], ids=lambda p: p.name
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in BLOCK.findall(page.read_text()):
        if language == "python":
            if named := re.match(r"# (\w+\.py)\n", code):
                (tmp_path / named[1]).write_text(code)
            exec(code, names)
        elif language == "toml":
            name = code.splitlines()[0].removeprefix("# ")
            assert re.search(rf"^teachenv .* {name} ", page.read_text(), re.MULTILINE)
            (tmp_path / name).write_text(code)
        else:
            for line in code.replace("\\\n", " ").splitlines():
                assert main(shlex.split(line, comments=True)[1:]) == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert not [page for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme]


def test_the_observations_page_defines_every_name():
    page = (ROOT / "docs" / "environments" / "review.md").read_text()
    names = set(EVENT_FEATURES)
    for knowledge in ("full", "history"):
        env = teachenv.MultiSkillReviewEnv(actions="item", knowledge=knowledge, observations="dict")
        names |= {re.sub(r"\d+$", "0", name) for name in env.observation_space}
    assert not [name for name in names if f"`{name}`" not in page]


def test_the_commands_page_has_every_command_and_option(capsys):
    def help_of(*command):
        with pytest.raises(SystemExit):
            main([*command, "--help"])
        return capsys.readouterr().out

    page = (ROOT / "docs" / "commands.md").read_text()
    _, shared, *sections = page.split("\n## ")
    by_command = dict(section.split("\n", 1) for section in sections)
    assert set(by_command) == set(re.findall(r"^ {4}(\w+)", help_of(), re.MULTILINE))
    of_logs = (ROOT / "docs" / "real-courses" / "logs.md").read_text()
    for command, section in by_command.items():
        text = help_of(command)
        real = set(OPTION.findall(text.partition("\n\n")[0]))
        elsewhere = shared + of_logs if "reading the log:" in text else shared
        assert set(OPTION.findall(section)) <= real, command
        assert real <= set(OPTION.findall(section + elsewhere)), command


def test_the_citation_names_this_version():
    assert f"\nversion: {teachenv.__version__}\n" in (ROOT / "CITATION.cff").read_text()


def test_the_api_page_names_everything_public():
    page = (ROOT / "docs" / "api.md").read_text()
    for name in teachenv.__all__:
        assert name == "TASKS" or getattr(teachenv, name).__name__ == name
        assert f"`{name}" in page or f"## {name}" in page
