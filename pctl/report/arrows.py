"""Which arrows the report's graph draws."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd

from pctl.causes.findings import Verdict
from pctl.data.clock import Clock
from pctl.store.stored_run import StoredRun

MOST_BOXES, MOST_ARROWS = 60, 120

Kind = Literal["raises", "lowers", "depends", "tied"]


@dataclass(frozen=True)
class Arrow:
    cause: str
    effect: str
    kind: Kind
    """`depends` where some levels or delays of the cause raise the effect and others lower it."""
    delay: str
    strength: float
    """From 0 to 1: the direct effect beside the largest of those in the same unit."""
    findings: int
    """How many findings it stands for."""


def arrows_of(findings: pd.DataFrame, run: StoredRun) -> list[Arrow]:
    """One arrow for each pair among the strongest findings, as many as stay legible.

    The bins of a column that is itself an effect share its box. Otherwise `x.high` to `y` and
    `y.high` to `z` would not be seen as a chain.
    """
    propositions = run.propositions()
    measured = propositions[propositions["bin_measure"].isin(run.effects)]
    bins = {row.name: row for row in measured.itertuples()}
    units = findings["effect"].where(findings["numeric"].astype(bool), "")
    sizes = findings["direct_effect"].abs()
    findings = findings.assign(strength=(sizes / sizes.groupby(units).transform("max")).fillna(0))

    pairs: dict[tuple[str, str], list[Any]] = defaultdict(list)
    boxes: set[str] = set()
    for row in findings.itertuples():
        pair = bins[row.cause].bin_measure if row.cause in bins else row.cause, row.effect
        if pair in pairs or (len(pairs) < MOST_ARROWS and len(boxes.union(pair)) <= MOST_BOXES):
            pairs[pair].append(row)
            boxes.update(pair)
    return [
        Arrow(*pair, _kind(rows, bins), _delay(rows[0], run.clock), rows[0].strength, len(rows))
        for pair, rows in pairs.items()
    ]


def _delay(relation: Any, clock: Clock) -> str:
    return clock.describe(relation.window_start, relation.window_end)


def _kind(rows: list[Any], bins: dict[str, Any]) -> Kind:
    """What more of the cause does: a low bin that raises the effect means that more lowers it."""
    signs = set()
    for row in rows:
        if row.verdict != Verdict.TIED:
            sign = -1 if row.verdict == Verdict.PREVENTIVE else 1
            if part := bins.get(row.cause):
                sign *= (part.bin_index == part.bin_count - 1) - (part.bin_index == 0)
            signs.add(sign)
    if not signs:
        return "tied"
    signs.discard(0)
    return "raises" if signs == {1} else "lowers" if signs == {-1} else "depends"
