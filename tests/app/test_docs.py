"""The manual's code runs, and its reference pages match the program."""

import re
import shlex
import shutil
from itertools import pairwise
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


def transcript(block: str) -> list[tuple[list[str], list[str]]]:
    """The arguments of each `pctl` command in a console block, and the findings shown under it."""
    return [
        (
            shlex.split(command.split(" > ")[0], comments=True),
            re.findall(r"^ *(\S+ (?:raises|lowers) .* later)", shown, re.M),
        )
        for command, shown in re.findall(r"^\$ pctl (.*)\n((?:(?!\$ ).*\n)*)", block, re.M)
    ]


def needs_more(words: list[str]) -> bool:
    """Whether a command needs a cluster, or reads a file that only the reader has."""
    read = [word for before, word in pairwise(words) if before not in ("-o", "--save-rules")]
    paths = [
        word for word in read if re.fullmatch(r"\S*(/\S*|\.(csv|pctl|tra|parquet|xlsx|db))", word)
    ]
    return "--cluster" in words or not all(Path(path).exists() for path in paths)


@pytest.fixture(scope="module")
def demo_folder(tmp_path_factory) -> Path:
    folder = tmp_path_factory.mktemp("demo")
    plant().data.to_csv(folder / "plant.csv", index=False)
    (folder / "plant.pctl").write_text(RULES)
    pctl.run(RULES, folder / "plant.csv", db=folder / "pctl.db")
    return folder


@pytest.fixture
def after_the_demo(demo_folder, tmp_path, monkeypatch):
    """Where the pages' examples start: beside the demo's files and its run."""
    shutil.copytree(demo_folder, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pages_with("python")
def test_python_blocks_run_in_order(page, after_the_demo):
    names = {"__name__": "__docs__"}
    for block in blocks(page, "python"):
        exec(compile(block, page, "exec"), names)


@pages_with("pctl")
def test_rules_blocks_parse_and_those_for_the_demo_or_the_bikes_run(page, demo_folder, request):
    for block in blocks(page, "pctl"):
        assert parse_rules(block, page.name).statements
    for block in blocks(page, "pctl"):
        if "\ntime time\n" in block and "overheat" in block:
            assert pctl.run(block, demo_folder / "plant.csv").stored.hypotheses
        elif "\ntime dteday" in block and re.search("^(find|test) ", block, re.M):
            bikes = request.getfixturevalue("shared_data") / "bike" / "hour.csv"
            assert pctl.run(block, bikes).stored.hypotheses


@pages_with("console")
def test_commands_run_and_find_what_the_page_shows(page, after_the_demo, cli):
    """Once a block leaves the demo's files, its commands only have their options checked."""
    for block in blocks(page, "console"):
        runnable = True
        for words, findings in transcript(block):
            runnable = runnable and not needs_more(words)
            result = cli(*words) if runnable else cli(*words, "--help")
            assert result.exit_code == 0, (words, result.stderr)
            assert not runnable or [each for each in findings if each not in result.stdout] == []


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
