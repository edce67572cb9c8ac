"""Hand a structure to stormpy."""

from pathlib import Path
from tempfile import TemporaryDirectory

import stormpy

from pctl.logic.kripke.files import write_model
from pctl.logic.kripke.structure import Kripke


def storm_model(model: Kripke):
    with TemporaryDirectory() as folder:
        files = write_model(model, Path(folder, "model.tra"), storm=True)
        return stormpy.build_model_from_explicit(*map(str, files))


def storm_check(built, formula: str):
    return stormpy.model_checking(built, stormpy.parse_properties(formula)[0])
