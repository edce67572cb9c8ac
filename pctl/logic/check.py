"""Answer a formula on data: its probability, and whether its bound holds."""

from collections.abc import Iterator

import numpy as np

from pctl.data import bits
from pctl.data.dataset import Dataset
from pctl.language import nodes as n
from pctl.language.printer import show
from pctl.logic import temporal
from pctl.logic.answer import EXAMPLES, CheckResult, is_upper, meets, unfolded
from pctl.logic.catalogue import Catalogue
from pctl.logic.evaluate import Evaluator, Learned
from pctl.logic.interval import share_interval
from pctl.logic.observed import CONNECTIVES, observed, whole_window
from pctl.logic.planes import Planes
from pctl.logic.windows import in_steps, lookahead_of

_BOUNDED = (n.Probability, n.LeadsTo)


def check_rules(rules: n.Rules, dataset: Dataset, learned: Learned) -> list[CheckResult]:
    """Answer each `check` statement of the rules, in order."""
    results = []
    for statement in rules.of(n.Check):
        # Its own evaluator, since a nested P has other values in another formula's structure.
        evaluator = Evaluator(rules, dataset)
        evaluator.learned |= learned
        results.append(_check(statement.formula, evaluator))
    return results


def _check(formula: n.Node, evaluator: Evaluator) -> CheckResult:
    node = unfolded(formula, evaluator.definitions)
    if isinstance(node, CONNECTIVES) and _joins_bounds(node, evaluator):
        return _check_parts(node, evaluator)
    notes = _settle_nested(node, evaluator)
    bound = node.bound if isinstance(node, _BOUNDED) else None
    asked_at, counted, true = _steps(node, evaluator)
    axis = evaluator.axis
    support, wanted = axis.count(counted), axis.count(asked_at)
    if not wanted:
        notes.append("The cause never occurs.")
    elif support < 0.8 * wanted:
        notes.append(
            f"{wanted - support:,} of {wanted:,} steps are left out: the formula looks into a gap "
            "or past the edge of a trace there."
        )
    if axis.is_log and (axis.clock.seconds or 0) > 1 and isinstance(node, n.LeadsTo):
        notes.append(f"The window's ends are exact to one step, {axis.clock.describe(1, 1)}.")
    if not support:
        return CheckResult(show(formula), None, None, support=0, note=" ".join(notes))
    hits = counted & true
    share = axis.count(hits) / support
    low, high = share_interval(hits, counted, axis)
    if bound and meets(low, bound) != meets(high, bound) and 0 < bound.probability < 1:
        notes.append("The bound lies within the interval, so more data could change the verdict.")
    return CheckResult(
        formula=show(formula),
        probability=share,
        holds=bool(meets(share, bound)) if bound else None,
        support=support,
        low=low,
        high=high,
        failures=_examples(hits if is_upper(bound) else counted & ~true, evaluator),
        note=" ".join(notes),
    )


def _steps(node: n.Node, evaluator: Evaluator) -> tuple[bits.Words, bits.Words, bits.Words]:
    """The steps that the question is about, those of them that count, and where it is true."""
    axis = evaluator.axis
    if isinstance(node, n.LeadsTo):
        start, end = in_steps(node.window, axis.clock)
        cause, effect = _cause(node.cause, evaluator).value, evaluator.planes(node.effect)
        seen = whole_window(effect.known, (start, end), axis)
        return cause, cause & seen, temporal.eventually(effect, start, end, axis).value
    path = node.path if isinstance(node, n.Probability) else node
    true = evaluator.planes(path).value
    return axis.inside, observed(path, evaluator), true


def _cause(node: n.Node, evaluator: Evaluator) -> Planes:
    """A cause as `test` reads it: an until is timed at its end, and nothing else looks ahead."""
    if any(_nested(node, evaluator)) or not _lookahead(node, evaluator):
        return evaluator.planes(node)
    catalogue = Catalogue(evaluator, set())
    return catalogue.propositions[catalogue.cause(node)].planes


def _lookahead(node: n.Node, evaluator: Evaluator) -> float:
    return lookahead_of(evaluator.definitions, evaluator.axis.clock)(node)


def _examples(words: bits.Words, evaluator: Evaluator) -> tuple[dict[str, object], ...]:
    """The first steps of the first few runs, so that one incident is not listed five times."""
    axis, firsts = evaluator.axis, bits.onsets(words)
    firsts[np.flatnonzero(firsts)[EXAMPLES:]] = 0
    positions = bits.ones(firsts)[:EXAMPLES]
    times = axis.clock.labels(axis.steps_at(positions))
    entities = (axis.entities[index] or None for index in axis.entity_at(positions))
    return tuple({"entity": name, "time": time} for name, time in zip(entities, times, strict=True))


def _joins_bounds(node: n.Node, evaluator: Evaluator) -> bool:
    node = unfolded(node, evaluator.definitions)
    if isinstance(node, CONNECTIVES):
        return all(_joins_bounds(part, evaluator) for part in node.children())
    return isinstance(node, _BOUNDED) and node.bound is not None


def _check_parts(node: n.Node, evaluator: Evaluator) -> CheckResult:
    """Bounds joined by connectives are each a statement about the whole data."""
    parts = {part: _check(part, evaluator) for part in _nested(node, evaluator)}
    inside, nowhere = evaluator.axis.inside, np.zeros_like(evaluator.axis.inside)
    for part, result in parts.items():
        known = nowhere if result.holds is None else inside
        evaluator.ready[part] = Planes(inside if result.holds else nowhere, known)
    whole = evaluator.planes(node)
    notes = []
    for result in parts.values():
        share = "no" if result.probability is None else f"{result.probability:.4g} as its"
        notes.append(f"{result.formula} has {share} probability. {result.note}".strip())
    holds = bool(whole.value.any()) if whole.known.any() else None
    return CheckResult(show(node), None, holds, note=" ".join(notes))


def _nested(node: n.Node, evaluator: Evaluator) -> Iterator[n.Node]:
    """The outermost `P` and `~>` of a formula, through its `let` names."""
    if isinstance(node, _BOUNDED):
        yield node
    elif isinstance(node, n.Name) and node.name in evaluator.definitions.lets:
        yield from _nested(evaluator.definitions.lets[node.name].value, evaluator)
    else:
        for part in node.children():
            yield from _nested(part, evaluator)


def _settle_nested(node: n.Node, evaluator: Evaluator) -> list[str]:
    """Give each nested `P` a value at each step, from a learned structure. Returns a note on it."""
    parts = node.children() if isinstance(node, _BOUNDED) else [node]
    nested = [inner for part in parts for inner in _nested(part, evaluator)]
    if not nested:
        return []
    from pctl.logic.kripke.checker import Checker, label_of
    from pctl.logic.kripke.learning import learn

    atoms = {label_of(atom): evaluator.planes(atom) for atom in _propositions(node, evaluator)}
    learned = learn(atoms, evaluator.axis)
    checker = Checker(learned.model, evaluator.definitions, evaluator.axis.clock)
    evaluator.ready |= {inner: learned.planes(checker.satisfying(inner)) for inner in nested}
    return [
        f"Nested probabilities come from a structure of {learned.model.size:,} states, learned "
        f"from the data over: {', '.join(atoms)}."
    ]


def _propositions(node: n.Node, evaluator: Evaluator) -> Iterator[n.Node]:
    """The parts of a formula that describe the present step."""
    if _lookahead(node, evaluator):
        node = unfolded(node, evaluator.definitions)
    looks_ahead = isinstance(node, n.PAST) and _lookahead(node, evaluator)
    if looks_ahead or isinstance(node, (*CONNECTIVES, *n.FUTURE, n.Probability)):
        for part in node.children():
            yield from _propositions(part, evaluator)
    elif not isinstance(node, n.Window | n.Bound | n.Truth):
        yield node
