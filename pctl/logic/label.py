"""Rules and data to a study: what to read, how far to look, and which hypotheses to try."""

from collections.abc import Callable, Iterable, Iterator
from itertools import product
from typing import Any

from pctl.data.clock import Clock
from pctl.data.dataset import Dataset, Layout, Margins
from pctl.errors import PctlError
from pctl.language import nodes as n
from pctl.language.definitions import Definitions
from pctl.logic.catalogue import Catalogue
from pctl.logic.evaluate import Evaluator, Learned
from pctl.logic.study import Proposition, Query, Study, horizon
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
    queries = tuple(query for statement in searches for query in _queries(statement, catalogue))
    forbidden = frozenset(
        pair
        for statement in statements
        if statement.kind == "forbid"
        for pair in product(
            catalogue.covered(statement.causes), catalogue.covered(statement.effects)
        )
    )
    study = Study(dataset.axis, catalogue.propositions, catalogue.measures, queries, forbidden)
    return study, evaluator.learned


def _queries(statement: n.Hypotheses, catalogue: Catalogue) -> list[Query]:
    causes = _side(statement.causes, catalogue, catalogue.cause, lambda each: each.ahead == 0)
    effects = _side(statement.effects, catalogue, catalogue.effect, lambda p: p.planes.value.any())
    if not causes:
        hint = "A cause never looks ahead. Use past operators such as once and historically."
        raise PctlError("Every cause that this matches looks ahead.", statement.span, hint)
    if not effects:
        hint = "pctl inspect shows how often each proposition holds."
        raise PctlError("No effect that this matches ever occurs.", statement.span, hint)
    start, end = in_steps(statement.window, catalogue.axis.clock)

    def query(left: Iterable[str], right: Iterable[str], named: Iterable[str] = ()) -> Query:
        kind: Any = statement.kind
        return Query(kind, tuple(left), tuple(right), start, end, frozenset(named), statement.span)

    written_causes, written_effects = ([x for x in side if side[x]] for side in (causes, effects))
    matched_causes, matched_effects = (
        [x for x in side if not side[x]] for side in (causes, effects)
    )
    named = {*written_causes, *written_effects}
    if named.isdisjoint(matched_causes + matched_effects):
        return [query(causes, effects, named)]
    # A name is written on one side and only matched on the other, which one `named` cannot say.
    parts = (
        query(written_causes, written_effects, named),
        query(written_causes, matched_effects),
        query(matched_causes, effects),
    )
    return [part for part in parts if part.causes and part.effects]


def _side(
    nodes: tuple[n.Node, ...],
    catalogue: Catalogue,
    add: Callable[[n.Node], str],
    can_match: Callable[[Proposition], object],
) -> dict[str, bool]:
    """The names on one side of `~>`, and whether each was written out."""
    names: dict[str, bool] = {}
    for node in nodes:
        if isinstance(node, n.Pattern):
            for proposition in filter(can_match, catalogue.matching(node)):
                names.setdefault(proposition.name, False)
        else:
            names[add(node)] = True
    return names
