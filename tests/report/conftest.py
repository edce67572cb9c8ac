import pytest

import pctl
from pctl.simulate.plant import RULES, plant


@pytest.fixture(scope="session")
def line():
    return plant()


@pytest.fixture(scope="session")
def demo(line, tmp_path_factory):
    """The demo's run, in a database."""
    return pctl.run(RULES, line.data, db=tmp_path_factory.mktemp("demo") / "pctl.db")
