"""Every command and API call, on the demo plant and on fifty times as much of it."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pctl
from benchmarks.harness import PCTL, Comparison, Work, command, measure, python, scaled, scratch
from pctl.api.reading import read_data
from pctl.language.parser import parse_rules
from pctl.logic.label import label
from pctl.simulate import catalog, plant

FORMULA = "door_open ~>[3,5]>=0.3 overheat"
COMMANDS = (
    ["inspect", "plant.csv"],
    ["discover", "plant.csv", "--max-lag", "10", "--db", "discovered.db"],
    ["run", "plant.pctl", "plant.csv"],
    ["causes"],
    ["runs"],
    ["graph"],
    ["score", "plant.truth.csv"],
    ["check", FORMULA, "plant.csv"],
    ["explain", "overheat"],
    ["crosscheck", "--method", "granger"],
    ["report", "-o", "report.html"],
)


def _calls(folder: Path) -> dict[str, Work]:
    path, db, rules = folder / "plant.csv", folder / "api.db", parse_rules(plant.RULES)
    dataset, analysis = read_data(rules, path, {}), pctl.run(plant.RULES, path)
    return {
        "read": lambda: dict(read_data(rules, path, {}).columns),
        "label": partial(label, rules, dataset),
        "pctl.run": partial(pctl.run, plant.RULES, path),
        "pctl.discover": partial(pctl.discover, path, max_lag=10),
        "pctl.check": partial(pctl.check, FORMULA, path),
        "Analysis.causes": analysis.causes,
        "Analysis.graph": analysis.graph,
        "Analysis.explain": analysis.explain,
        "Analysis.crosscheck": partial(analysis.crosscheck, "granger"),
        "Analysis.report": partial(analysis.report, folder / "api.html"),
        "Analysis.save": partial(analysis.save, db),
        "pctl.load": lambda: pctl.load(db).causes(),
    }


def cases() -> Iterator[Comparison]:
    start_up = measure(python("import pandas"), repeats=3), "import pandas"
    for steps in (scaled(40_000, 10_000), scaled(2_000_000, 20_000)):
        with scratch() as folder:
            catalog.write(plant.plant(steps), folder / "plant.csv")
            (folder / "plant.pctl").write_text(plant.RULES)
            for words in (["simulate", "plant", "--steps", steps], *COMMANDS):
                work = command(PCTL, *words, cwd=folder)
                yield Comparison(f"pctl {words[0]}, {steps:,} rows", work, *start_up, repeats=1)
            for name, work in _calls(folder).items():
                yield Comparison(f"{name}, {steps:,} rows", work, repeats=1)
    with scratch() as folder:
        yield Comparison("pctl demo", command(PCTL, "demo", cwd=folder), *start_up, repeats=1)
