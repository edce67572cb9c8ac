"""A stored run's propositions, evaluated on new data with its own bin edges and statistics."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from pctl.api.opened import Opened
from pctl.errors import PctlError
from pctl.language.parser import parse_formula, parse_rules
from pctl.logic.evaluate import Evaluator
from pctl.logic.study import Proposition, Traces


def fresh_traces(run: Opened, data: Any) -> Traces:
    """Propositions are evaluated when used, so the data needs only the columns that matter."""
    dataset = run.dataset(data)
    evaluator = Evaluator(parse_rules(run.stored.rules), dataset, run.stored.learned)
    return Traces(dataset.axis, _Evaluated(run.stored.traces().propositions, evaluator))


class _Evaluated(Mapping[str, Proposition]):
    def __init__(self, stored: Mapping[str, Proposition], evaluator: Evaluator) -> None:
        self._stored, self._evaluator = stored, evaluator
        self._done: dict[str, Proposition] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(self._stored)

    def __len__(self) -> int:
        return len(self._stored)

    def __getitem__(self, name: str) -> Proposition:
        if name not in self._done:
            stored = self._stored[name]
            try:
                planes = self._evaluator.planes(parse_formula(stored.formula))
            except PctlError as error:
                message = f"The run needs {name}, which the new data cannot give. {error.message}"
                raise PctlError(message, hint=error.hint) from error
            self._done[name] = replace(stored, planes=planes)
        return self._done[name]
