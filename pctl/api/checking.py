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
    dataset = read_data(asking, data, reading)
    (result,) = check_rules(asking, dataset, {})
    return replace(result, note=" ".join([*dataset.notes, result.note]).strip())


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
