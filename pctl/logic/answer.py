"""What a check returns, and how a bound is judged, on data and on structures alike."""

import operator
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

from pctl.language import nodes as n
from pctl.language.definitions import Definitions

if TYPE_CHECKING:
    import pandas as pd

EXAMPLES = 5
_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True)
class CheckResult:
    """The answer to one formula."""

    formula: str
    probability: float | None
    """None where there is nothing to count, or no single probability."""
    holds: bool | None
    """None for a question without a bound, such as `P=? [ ]`, or with nothing to count."""
    support: int | None = None
    """The number of steps that `probability` is a share of. None on a structure."""
    low: float | None = None
    high: float | None = None
    """On data a 95% interval. On a structure the range over several initial states."""
    failures: tuple[dict[str, Any], ...] = ()
    """The first few places that count against the formula: `entity` and `time`, or `state`."""
    note: str = ""
    states: "pd.DataFrame | None" = field(default=None, compare=False, repr=False)
    """On a structure, `probability` and `holds` for every state."""

    def row(self) -> dict[str, Any]:
        """The fields but `states` as plain values, for JSON and SQLite."""
        row = {part.name: getattr(self, part.name) for part in fields(self) if part.compare}
        return row | {"failures": list(self.failures)}


def meets(probability: Any, bound: n.Bound) -> Any:
    return _COMPARISONS[bound.operator](probability, bound.probability)


def is_upper(bound: n.Bound | None) -> bool:
    return bound is not None and bound.operator.startswith("<")


def unfolded(node: n.Node, definitions: Definitions) -> n.Node:
    """The formula that a `let` name stands for, and any other formula as it is."""
    while isinstance(node, n.Name) and node.name in definitions.lets:
        node = definitions.lets[node.name].value
    return node
