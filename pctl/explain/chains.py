"""Follow explanations back, from cause to cause, to the ones that nothing explains."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pctl.data import bits
from pctl.explain.explainer import Explainer
from pctl.explain.rows import Kind
from pctl.explain.table import with_times

DEEPEST = 8
LIKELY = 0.25
"""The share from which a second cause gets a branch of its own."""


@dataclass(frozen=True)
class Link:
    """One row of an explanation, and the links that in turn explain its cause.

    `row` also has the columns that `tabulate` adds. A link with no `causes` is a root, unless the
    chain was `cut` there for its length.
    """

    row: dict[str, Any]
    causes: tuple["Link", ...] = ()
    cut: bool = False

    def roots(self) -> Iterator["Link"]:
        for cause in self.causes:
            yield from cause.roots()
        if not self.causes:
            yield self


def follow(explainer: Explainer, rows: pd.DataFrame, depth: int = 1) -> tuple[Link, ...]:
    """The tree under the rows of one event: its first cause, and other likely ones."""
    rows = _likely(rows)
    links = []
    for row in with_times(rows, explainer.traces.axis.clock.times).to_dict("records"):
        position = np.array([row["cause_position"]])
        earlier = [explainer.explain(name, position, 3) for name in _effects_at(explainer, row)]
        if depth == DEEPEST:
            explained = any(len(_likely(found)) for found in earlier)
            links.append(Link(row, cut=explained))
        else:
            causes = (link for found in earlier for link in follow(explainer, found, depth + 1))
            links.append(Link(row, tuple(causes)))
    return tuple(links)


def _likely(rows: pd.DataFrame) -> pd.DataFrame:
    """An event that was probably spontaneous is a root, whatever came before it."""
    leading = (rows["rank"] == 1) & (rows["background"] <= 0.5)
    named = rows["kind"] != Kind.UNEXPLAINED
    return rows[named & (leading | (rows["share"] >= LIKELY))].drop_duplicates("cause")


def _effects_at(explainer: Explainer, row: dict[str, Any]) -> Iterator[str]:
    """The effects of the run that the cause is an event of: itself, or the parts of `a & b`."""
    whole = explainer.effects.of_event(row["cause"])
    parts = (explainer.effects.of_event(part.strip("`")) for part in row["cause"].split(" & "))
    for effect in [whole] if whole else filter(None, parts):
        planes = explainer.traces.propositions[effect.event].planes
        if bits.at(planes.value, np.array([row["cause_position"]]))[0]:
            yield effect.name
