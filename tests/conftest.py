"""Fixtures that every area's tests share."""

import os
from collections.abc import Callable
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from typer.testing import CliRunner, Result

settings.register_profile(
    "pctl", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("pctl")


@pytest.fixture(scope="session")
def shared_data() -> Path:
    """The folder of public data sets."""
    if not os.environ.get("PCTL_DATA"):
        pytest.skip("set PCTL_DATA to the folder of public data sets")
    return Path(os.environ["PCTL_DATA"]).resolve()


@pytest.fixture
def cli(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Callable[..., Result]:
    """`cli("causes", "--all")` runs a command in `tmp_path`.

    The result has `exit_code`, `stdout` and `stderr`. What would be a traceback is raised.
    """
    from pctl_cli.main import app

    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
