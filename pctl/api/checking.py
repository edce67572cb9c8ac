"""Ask one question of data or of a Kripke structure, and learn a structure from data."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Unpack

from pctl.api.reading import Reading, as_texts, read_data, read_rules, split_reading
from pctl.data.clock import Clock
from pctl.errors import PctlError
from pctl.language import nodes as n
from pctl.language.definitions import Definitions, check_definitions
from pctl.language.parser import parse_formula
from pctl.logic.answer import CheckResult
from pctl.logic.catalogue import Catalogue
from pctl.logic.check import check_rules
from pctl.logic.evaluate import Evaluator
from pctl.logic.label import layout_of

if TYPE_CHECKING:
    from pctl.logic.kripke.structure import Kripke

StrPath = str | os.PathLike[str]
FINE_STEPS = (0.001, 0.01, 0.1, 1, 10, 60, 600, 3600)
MOST_POSITIONS = 400_000_000
"""Steps around a log's events that a check may lay out: 50 MB for each event type."""


def check(
    formula: str,
    data: Any = None,
    model: "Kripke | StrPath | None" = None,
    *,
    rules: StrPath | None = None,
    **reading: Unpack[Reading],
) -> CheckResult:
    """The probability of a formula, and whether its bound holds, on data or on a structure.

    `data` is a DataFrame, a path, a glob, a folder or a list of those. `model` is a `Kripke` or a
    `.tra` file. `rules` is a rules file, or its text, whose layout, `let` and `bin` apply.
    """
    if (data is None) == (model is None):
        raise PctlError(
            "A check needs either data or a model.",
            hint="Name data files, or give --model m.tra, but not both.",
        )
    node = parse_formula(formula)
    asking = _asking(rules, [node])
    if model is not None:
        return _check_model(node, model, asking, reading)
    if step := _fine_step(node, asking, data, reading):
        asking = n.Rules((*asking.statements, n.Step(n.Duration(step, "s"))))
    dataset = read_data(asking, data, reading)
    (result,) = check_rules(asking, dataset, {})
    chosen = [f"One step is {dataset.axis.clock.describe(1, 1)}."] if step else []
    return replace(result, note=" ".join([*dataset.notes, *chosen, result.note]).strip())


def learn_model(
    data: Any,
    over: str | Sequence[str] = (),
    *,
    rules: StrPath | None = None,
    **reading: Unpack[Reading],
) -> "Kripke":
    """A structure with one state for each combination of the propositions `over` that occurs.

    Each is a formula, or a pattern such as `temp.*`. Without any, they are all 0/1 columns, event
    types, `let` names and bins.
    """
    from pctl.logic.kripke.learning import learn

    nodes = [
        n.Pattern(text[:-1]) if text.endswith("*") else parse_formula(text, "--over")
        for text in as_texts(over) or ("*",)
    ]
    asking = _asking(rules, [node for node in nodes if not isinstance(node, n.Pattern)])
    evaluator = Evaluator(asking, read_data(asking, data, reading))
    catalogue, names = Catalogue(evaluator, set()), []
    for node in nodes:
        if isinstance(node, n.Pattern):
            names += [each.name for each in catalogue.matching(node) if each.ahead == 0]
        else:
            names.append(catalogue.cause(node))
    return learn(
        {name: catalogue.propositions[name].planes for name in names}, evaluator.axis
    ).model


def _asking(rules: StrPath | None, formulas: Sequence[n.Node]) -> n.Rules:
    """The rules with these formulas in place of their own questions."""
    given = read_rules(rules).statements if rules is not None else ()
    kept = [statement for statement in given if not isinstance(statement, n.Check | n.Hypotheses)]
    asking = n.Rules((*kept, *map(n.Check, formulas)))
    check_definitions(asking)
    return asking


def _fine_step(node: n.Node, rules: n.Rules, data: Any, reading: Mapping[str, Any]) -> float | None:
    """The seconds of a step for a leads-to on a log, which is the more exact the finer that is.

    The step that suits a search could count an event 63 minutes later as within the hour.
    """
    if not isinstance(node, n.LeadsTo) or reading.get("step") is not None or rules.of(n.Step):
        return None
    sides = [node.cause, node.effect] if node.window == n.LATER else [node]
    parts = [part for each in (*sides, *rules.of(n.Let)) for part in each.walk()]
    lengths = [part.seconds for part in parts if isinstance(part, n.Duration) and part.amount]
    seconds = [length for length in lengths if length]
    if seconds != lengths or any(isinstance(part, n.Stepwise | n.Call) for part in parts):
        return None  # The formula counts steps, so their length is part of its meaning.
    dataset = read_data(n.Rules(rules.statements[:-1]), data, reading)
    usual = dataset.axis.clock.seconds
    if not dataset.axis.is_log or dataset.layout.end or usual is None:
        return None
    # A column of numbers takes far more memory than the bits of an event type.
    numeric = any(isinstance(part, n.Compare | n.Member) for part in parts) or rules.of(n.Bins)
    room = MOST_POSITIONS / (20 if numeric else 1)
    fitting = (
        step
        for step in FINE_STEPS
        if min([100, *seconds]) / 100 <= step < usual
        and all(round(length / step, 6) % 1 == 0 for length in seconds)
        and 2 * dataset.summary["rows"] * sum(seconds) / step <= room
    )
    return next(fitting, None)


def _check_model(
    node: n.Node, model: "Kripke | StrPath", rules: n.Rules, reading: Mapping[str, Any]
) -> CheckResult:
    from pctl.logic.kripke.checker import Checker
    from pctl.logic.kripke.files import read_model

    for name in sorted(reading.keys() - {"step"}):
        raise PctlError(f"The option {name} is for reading data, and this check is on a model.")
    step = split_reading(reading)[0].over(layout_of(rules)).step
    clock = Clock("number", tick_seconds=step.seconds if step else None)
    structure = read_model(model) if isinstance(model, str | os.PathLike) else model
    return Checker(structure, Definitions(rules), clock).check(node)
