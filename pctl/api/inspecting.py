"""How data is read, and what in it would undermine an analysis."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Unpack

import pandas as pd

from pctl.api.generating import Question, generate_rules
from pctl.api.reading import Reading, read_data, read_rules
from pctl.data import bits
from pctl.data.axis import Axis
from pctl.data.dataset import Dataset
from pctl.data.survey import survey_columns, survey_gaps
from pctl.errors import PctlError
from pctl.language.nodes import Rules
from pctl.logic.label import label
from pctl.logic.study import Proposition
from pctl.progress import Progress, quiet

FEW_ONSETS = 10
FEW_STEPS = 200
STRONG_TREND = 0.5


@dataclass(frozen=True)
class Inspection:
    summary: Mapping[str, Any]
    notes: tuple[str, ...]
    """What was decided for the user."""
    columns: pd.DataFrame
    propositions: pd.DataFrame
    """`holds` counts steps, `share` is of the known ones, and `onsets` counts separate spells."""
    gaps: pd.DataFrame
    warnings: tuple[str, ...]


def inspect(
    data: Any,
    *,
    rules: str | os.PathLike[str] | None = None,
    progress: Progress = quiet,
    **reading: Unpack[Reading],
) -> Inspection:
    """Read data as `run` would with these rules, or as `discover` would without any."""
    obstacles = []
    if rules is not None:
        parsed = read_rules(rules)
        dataset = read_data(parsed, data, reading, progress=progress)
    else:
        try:
            parsed, dataset = generate_rules(data, Question(), reading, progress=progress)
        except PctlError as error:
            # Data that cannot be read fails again here. Data with too few variables does not.
            parsed, dataset = Rules(), read_data(Rules(), data, reading, progress=progress)
            obstacles.append(error.message)
    columns = survey_columns(dataset)
    try:
        found: Iterable[Proposition] = label(parsed, dataset)[0].propositions.values()
    except PctlError as error:
        found = ()
        obstacles.append(" ".join(str(error).splitlines()) if not error.span else error.message)
    propositions = pd.DataFrame(
        [_frequency(proposition, dataset.axis) for proposition in found],
        columns=["name", "holds", "share", "onsets"],
    )
    warnings = [
        *columns["problem"].dropna(),
        *obstacles,
        *_warnings(dataset, columns, propositions),
    ]
    return Inspection(
        dataset.summary,
        dataset.notes,
        columns.drop(columns="problem"),
        propositions,
        survey_gaps(dataset),
        tuple(dict.fromkeys(warnings)),
    )


def _frequency(proposition: Proposition, axis: Axis) -> tuple[str, int, float, int]:
    value, known = proposition.planes.value, axis.count(proposition.planes.known)
    holds = axis.count(value)
    onsets = bits.count(bits.onsets(value))
    return proposition.name, holds, holds / known if known else float("nan"), onsets


def _warnings(dataset: Dataset, columns: pd.DataFrame, propositions: pd.DataFrame) -> Iterator[str]:
    steps, absent = dataset.summary["steps"], dataset.summary["absent_steps"]
    if steps - absent < FEW_STEPS:
        yield f"There are only {steps - absent} steps of data, so only strong causes can be found."
    if absent > steps / 4:
        yield f"{absent / steps:.0%} of the steps have no row. A longer --step leaves fewer gaps."
    variables = columns[columns["role"] == "variable"]
    constant = columns["name"][columns["role"] == "constant"]
    rare = propositions[
        (propositions["onsets"] < FEW_ONSETS) & ~propositions["name"].isin(constant)
    ]
    for names, finding in (
        (constant, "Constant, and so neither cause nor effect"),
        (variables["name"][variables["known"] < (1 - absent / steps) / 2], "Mostly empty"),
        (rare["name"], f"Too few events to judge (they begin under {FEW_ONSETS} times)"),
        (
            variables["name"][variables["trend"].astype(float).abs() > STRONG_TREND],
            "A strong trend (slow drift is held fixed, so only faster changes count as evidence)",
        ),
    ):
        if len(names):
            more = f" and {len(names) - 12} more" if len(names) > 12 else ""
            yield f"{finding}: {', '.join(names[:12])}{more}."
