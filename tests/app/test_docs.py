"""The manual's code runs, and its reference pages match the program."""

import re
from pathlib import Path

import pytest

import pctl
from pctl.language.parser import parse_rules
from pctl.simulate.plant import RULES, plant
from pctl.store.schema import COLUMNS
from tests.app import cli_reference

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page: Path, language: str) -> list[str]:
    """Fenced blocks, padded so that an error's line number is the page's."""
    text = page.read_text(encoding="utf-8")
    found = re.finditer(rf"^```{language}\n(.*?)^```", text, re.M | re.S)
    return ["\n" * text.count("\n", 0, each.start(1)) + each[1] for each in found]


def pages_with(language: str):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def plant_csv() -> str:
    return plant().data.to_csv(index=False)


@pages_with("python")
def test_python_blocks_run_in_order(page, plant_csv, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("plant.csv").write_text(plant_csv)
    Path("plant.pctl").write_text(RULES)
    names = {"__name__": "__docs__"}
    for block in blocks(page, "python"):
        exec(compile(block, page, "exec"), names)


@pages_with("pctl")
def test_rules_blocks_parse(page):
    for block in blocks(page, "pctl"):
        assert parse_rules(block, page.name).statements


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_command_reference_is_current():
    page = cli_reference.PAGE.read_text(encoding="utf-8")
    assert page == cli_reference.reference(), "run: python -m tests.app.cli_reference"


@pytest.mark.parametrize("name", cli_reference.COMMANDS)
def test_every_command_and_option_has_help(name):
    command = cli_reference.COMMANDS[name]
    assert command.help
    assert [parameter.name for parameter in command.params if not parameter.help] == []


@pytest.mark.parametrize("table", COLUMNS)
def test_every_stored_column_is_documented(table):
    page = (ROOT / "docs" / "database.md").read_text(encoding="utf-8")
    section = page.split(f"### {table}\n")[1].split("\n#")[0]
    assert set(COLUMNS[table]) <= set(re.findall(r"`(\w+)`", section))


def test_every_public_name_exists_and_is_documented():
    page = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    for name in pctl.__all__:
        assert getattr(pctl, name).__doc__
        assert f"pctl.{name}" in page
    assert [n for n in vars(pctl.Analysis) if n[0] != "_" and f"`.{n}" not in page] == []
