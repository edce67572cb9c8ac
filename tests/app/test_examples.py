"""Every script in examples/ runs to its end and prints something.

A script that needs public data reads PCTL_DATA, or names its files in its docstring's usage line,
as in `python examples/study.py path/to/hour.csv`.
"""

import re
import runpy
import sys
from pathlib import Path

import pytest

SCRIPTS = sorted((Path(__file__).parents[2] / "examples").glob("*.py"))


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda script: script.name)
def test_the_script_runs(script, request, tmp_path, monkeypatch, capsys):
    text = script.read_text(encoding="utf-8")
    usage = re.search(r"python examples/.*", text)
    names = re.findall(r"path/to/(\S+)", usage[0] if usage else "")
    arguments = []
    if names or "PCTL_DATA" in text:
        folder = request.getfixturevalue("shared_data")
        monkeypatch.setenv("PCTL_DATA", str(folder))
        arguments = [str(next(folder.rglob(name))) for name in names]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [str(script), *arguments])
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out
