"""Rules and data to a study: what to read, how far to look, and which hypotheses to try."""

from collections.abc import Iterator
from itertools import product
from typing import Any

from pctl.data.clock import Clock
from pctl.data.dataset import Dataset, Layout, Margins
from pctl.errors import PctlError
from pctl.language import nodes as n
from pctl.language.definitions import Definitions
from pctl.logic.catalogue import Catalogue
from pctl.logic.evaluate import Evaluator, Learned
from pctl.logic.study import Query, Study, horizon
from pctl.logic.windows import in_steps, reach_of


def layout_of(rules: n.Rules) -> Layout:
    parts: dict[str, Any] = {}
    for statement in rules.statements:
        match statement:
            case n.Time(expression):
                parts["time"] = expression
            case n.Step(duration):
                parts["step"] = duration
            case n.Role(role, columns):
                names = tuple(column.name for column in columns)
                parts[role] = names if role == "place" else names[0]
    return Layout(**parts)


def margins(rules: n.Rules, clock: Clock) -> Margins:
    """The room that the rules need around each trace and each event."""

    def lags(kind: type[n.Hypotheses | n.LeadsTo]) -> Iterator[int]:
        for statement in rules.statements:
            for node in statement.walk():
                if isinstance(node, kind):
                    start, end = in_steps(node.window, clock)
                    yield start if end is None else end

    searched, checked = max(lags(n.Hypotheses), default=0), max(lags(n.LeadsTo), default=0)
    deepest = max(map(reach_of(Definitions(rules), clock), rules.statements), default=0)
    return Margins(reach=int(deepest) + horizon(searched), tail=max(searched, checked))


def label(
    rules: n.Rules, dataset: Dataset, learned: Learned | None = None
) -> tuple[Study, Learned]:
    """Evaluate every proposition and expand every pattern. `learned` comes from earlier data."""
    evaluator = Evaluator(rules, dataset, learned)
    statements = rules.of(n.Hypotheses)
    searches = [statement for statement in statements if statement.kind != "forbid"]
    catalogue = Catalogue(evaluator, {effect for each in searches for effect in each.effects})
    queries = tuple(_query(statement, catalogue) for statement in searches)
    forbidden = frozenset(
        pair
        for statement in statements
        if statement.kind == "forbid"
        for pair in product(*map(catalogue.covered, (statement.causes, statement.effects)))
    )
    study = Study(dataset.axis, catalogue.propositions, catalogue.measures, queries, forbidden)
    return study, evaluator.learned


def _query(statement: n.Hypotheses, catalogue: Catalogue) -> Query:
    causes: list[str] = []
    effects: list[str] = []
    named = set()
    for node in statement.causes:
        if isinstance(node, n.Pattern):
            causes += [each.name for each in catalogue.matching(node) if each.ahead == 0]
        else:
            causes.append(catalogue.cause(node))
            named.add(causes[-1])
    for node in statement.effects:
        if isinstance(node, n.Pattern):
            effects += [each.name for each in catalogue.matching(node) if each.planes.value.any()]
        else:
            effects.append(catalogue.effect(node))
            named.add(effects[-1])
    if not causes:
        hint = "A cause never looks ahead. Use past operators such as once and historically."
        raise PctlError("Every cause that this matches looks ahead.", statement.span, hint)
    if not effects:
        hint = "pctl inspect shows how often each proposition holds."
        raise PctlError("No effect that this matches ever occurs.", statement.span, hint)
    start, end = in_steps(statement.window, catalogue.axis.clock)
    return Query(
        kind="test" if statement.kind == "test" else "find",
        causes=tuple(dict.fromkeys(causes)),
        effects=tuple(dict.fromkeys(effects)),
        start=start,
        end=end,
        named=frozenset(named),
        span=statement.span,
    )
