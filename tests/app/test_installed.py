"""pctl as users get it: from a wheel, outside the checkout, with no extras, and quick to start."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.build import build_wheel

from tests.store.sample import sample_run

ROOT = Path(__file__).parents[2]
EXTRAS = "python_calamine statsmodels tigramite joblib sklearn kedm causallearn dask distributed"


def pctl_without(modules: str, *words: str, cwd: Path, package: Path | None = None) -> str:
    """Run a command in a new process in which some modules cannot be imported."""
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({modules.split()}));"
        "import pctl_cli.main as cli; print(cli.__file__, cli.pctl.__file__); cli.main()"
    )
    environment = os.environ | ({"PYTHONPATH": str(package)} if package else {})
    command = [sys.executable, "-c", script, *words]
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def package(tmp_path_factory) -> Path:
    folder = tmp_path_factory.mktemp("wheel")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(ROOT)
        wheel = folder / build_wheel(str(folder))
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "site")
    return folder / "site"


def test_the_demo_runs_from_a_wheel_without_extras(package, tmp_path):
    assert {path.name for path in package.iterdir() if not path.suffix} == {"pctl", "pctl_cli"}
    printed = pctl_without(EXTRAS, "demo", cwd=tmp_path, package=package)
    assert printed.splitlines()[0].count(str(package)) == 2
    assert "door_open raises overheat 3 to 5 min later" in printed
    assert (tmp_path / "pctl-demo" / "report.html").stat().st_size > 10_000


def test_help_loads_no_numerical_library(tmp_path):
    assert "discover" in pctl_without("numpy pandas sqlite_utils lark", "--help", cwd=tmp_path)


def test_a_query_loads_no_compiler_parser_or_plotting_library(tmp_path):
    sample_run().save(tmp_path / "pctl.db")
    printed = pctl_without("numba scipy lark matplotlib networkx jinja2", "causes", cwd=tmp_path)
    assert "door_open raises overheat" in printed
