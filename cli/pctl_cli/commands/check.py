"""`pctl check`: one formula on data or on a Kripke structure."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pctl.errors import PctlError
from pctl_cli import output
from pctl_cli.options import FormatOption, with_reading
from pctl_cli.output import Format

if TYPE_CHECKING:
    from pctl.logic.answer import CheckResult

RulesOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A rules file whose layout, let and bin statements apply."),
]


@with_reading
def command(
    formula: Annotated[
        str, typer.Argument(help="Such as 'P>=0.9 [ F<=3 done ]' or 'a ~>[1,3] b'.")
    ],
    data: Annotated[list[str] | None, typer.Argument(help="Data files, globs or folders.")] = None,
    *,
    model: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="A .tra file of PRISM or Storm, with its .lab beside it."
        ),
    ] = None,
    rules: RulesOption = None,
    states: Annotated[
        bool, typer.Option("--states", help="With --model, print a row for every state.")
    ] = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with 1 unless the formula's bound holds.")
    ] = False,
    format: FormatOption = Format.TABLE,
    reading: dict[str, Any],
) -> None:
    """Evaluate a formula on data or on a Kripke structure."""
    from pctl.api.checking import check

    if states and model is None:
        raise PctlError("Only a structure has states.", hint="Give --model, or drop --states.")
    result = check(formula, data or None, model, rules=rules, **reading)
    if strict and result.holds is None and result.probability is not None:
        hint = "Give it one, as in P>=0.9 [ F<=3 done ] or a ~>[1,3]>=0.9 b."
        raise PctlError("--strict needs a formula with a bound.", hint=hint)
    if states and result.states is not None:
        rows = result.states.reset_index().assign(formula=result.formula)
        output.rows(rows, format, ["state", "probability", "holds"])
    elif format is Format.TABLE:
        _show(result)
    else:
        output.rows([result.row()], format)
    if result.note:
        output.message(result.note)
    if strict and not result.holds:
        raise typer.Exit(1)


def _show(result: "CheckResult") -> None:
    facts = {}
    if result.holds is not None:
        facts["holds"] = "yes" if result.holds else "no"
    if result.support == 0:
        facts["probability"] = "unknown: no step can be counted"
    elif result.support:
        interval = f"95% interval {result.low:.4g} to {result.high:.4g}"
        facts["probability"] = f"{result.probability:.5g} ({interval})"
        facts["support"] = f"{result.support:,} step{'s' * (result.support > 1)}"
    elif result.probability is not None:
        facts["probability"] = f"{result.probability:.12g}"
    output.line(result.formula, bold=True)
    for name, text in facts.items():
        output.line(f"  {name:<12} {text}")
    for index, place in enumerate(result.failures):
        where = ", ".join(f"{key} {value}" for key, value in place.items() if value is not None)
        output.line(f"  {'' if index else 'fails at':<12} {where}")
