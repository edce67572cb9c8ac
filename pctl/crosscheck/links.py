"""The few links that tigramite has to consider in order to judge one case."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pctl.crosscheck.independence import CAUSE, EFFECT, Node, Oracle
from pctl.crosscheck.protocol import Case, Evidence, Series
from pctl.crosscheck.regression import over_window

_OWN_LAGS = 3


@dataclass(frozen=True, eq=False)
class Links:
    variables: list[Series]
    """The cause, the effect, then the others."""
    into: dict[int, list[Node]]
    """For each variable, its possible parents."""
    tested: list[Node]

    @property
    def deepest(self) -> int:
        return max(-lag for parents in self.into.values() for _, lag in parents)

    @property
    def nodes(self) -> set[Node]:
        present = {(index, 0) for index, parents in self.into.items() if parents}
        return present.union(*self.into.values())

    def assumptions(self, lagged: str = "-?>") -> dict[int, dict[Node, str]]:
        return {
            index: {node: lagged if node[1] else "o?o" for node in parents}
            for index, parents in self.into.items()
        }

    def algorithm(self, kind: type, oracle: Oracle) -> Any:
        """A tigramite algorithm. It takes only the number of variables from its data frame."""
        from tigramite.data_processing import DataFrame

        return kind(DataFrame(np.zeros((len(self.variables) + 1, len(self.variables)))), oracle)

    def evidence(self, result: dict[str, Any]) -> Evidence:
        """The strongest of the tested lags in a tigramite result, corrected for their number."""
        lags = [-lag for _, lag in self.tested]
        p_values, values = (result[key][CAUSE, EFFECT, lags] for key in ("p_matrix", "val_matrix"))
        best = np.lexsort((-np.abs(values), p_values))[0]
        detail, slopes = f"strongest at lag {lags[best]}", dict(zip(lags, values, strict=True))
        return Evidence(values[best], over_window(p_values), detail, slopes=slopes)


def links_of(case: Case, *, same_step: int = 0) -> Links:
    """Links into the effect and the cause, and same-step links among the first few variables."""
    variables = [case.cause, case.effect, *case.others]
    tested = [(CAUSE, -lag) for lag in case.cause.lags]
    into: dict[int, list[Node]] = {index: [] for index in range(len(variables))}
    into[EFFECT] = tested + [(CAUSE, -lag) for lag in case.earlier]
    for index, series in enumerate(variables[1:], 1):
        into[EFFECT] += [(index, -lag) for lag in series.lags]
    depth = min(_OWN_LAGS, max(-lag for _, lag in into[EFFECT]))
    recent = [-lag for lag in range(1, depth + 1)]
    # Overlapping block means of the cause would explain nearly all of each other.
    into[CAUSE] = [(CAUSE, lag * case.cause.block) for lag in recent]
    into[CAUSE] += [(EFFECT, lag) for lag in recent if case.cause.block == 1]
    together = range(min(same_step, len(variables)))
    for index in together:
        if index > EFFECT:
            into[index] = [(index, lag) for lag in recent]
        into[index] += [(other, 0) for other in together if other != index]
    return Links(variables, into, tested)
