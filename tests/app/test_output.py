import csv
import io
import json
import sys

import numpy as np
import pandas as pd

from pctl_cli import output
from pctl_cli.output import Format


def test_csv_keeps_formulas_as_text_and_numbers_as_numbers(capsys):
    names = ["=1+1", "+x", "-x", "@SUM(A1)", "\t=1", "plain", "a\r=1"]
    output.rows(pd.DataFrame({"=name": names, "size": -1.5, "count": -2}), Format.CSV)
    header, *rows = csv.reader(io.StringIO(capsys.readouterr().out, newline=""))
    assert header == ["'=name", "size", "count"]
    assert [row[0] for row in rows] == [*(f"'{name}" for name in names[:5]), "plain", "a\\r=1"]
    assert {tuple(row[1:]) for row in rows} == {("-1.5", "-2")}


def test_json_is_strict_and_keeps_lists(capsys):
    frame = pd.DataFrame(
        {
            "x": [np.nan, np.inf],
            "n": pd.array([1, None], "Int64"),
            "names": [("a", "b"), [np.float32(0.5), np.nan]],
            "time": pd.to_datetime(["2024-03-01 14:07", None]),
            "text": ["é", None],
        }
    )
    output.rows(frame, Format.JSON)
    assert json.loads(capsys.readouterr().out) == [
        {"x": None, "n": 1, "names": ["a", "b"], "time": "2024-03-01T14:07:00", "text": "é"},
        {"x": None, "n": None, "names": [0.5, None], "time": None, "text": None},
    ]


def test_no_rows_are_an_empty_array_or_a_header(capsys):
    for format, expected in ((Format.JSON, "[]\n"), (Format.CSV, "a,b\n")):
        output.rows(pd.DataFrame(columns=["a", "b"]), format)
        assert capsys.readouterr().out == expected


def test_a_table_shows_markup_and_escape_codes_as_text(capsys):
    output.rows([{"name": "[bold]x[/] \x1b[2J", "holds": True}], Format.TABLE)
    assert capsys.readouterr().out.splitlines()[1] == "[bold]x[/] \\x1b[2J  yes"


def test_progress_is_drawn_on_a_terminal_and_only_on_standard_error(capsys, monkeypatch):
    monkeypatch.setattr(output, "_SECONDS_BEFORE_BAR", -1)
    monkeypatch.setenv("TERM", "xterm")
    for is_terminal in (False, True):
        monkeypatch.setattr(sys.stderr, "isatty", lambda answer=is_terminal: answer)
        with output.progress() as progress:
            progress("Reading [/x].csv", 1, 2)
        printed = capsys.readouterr()
        assert printed.out == ""
        assert ("Reading [/x].csv" in printed.err) == is_terminal
