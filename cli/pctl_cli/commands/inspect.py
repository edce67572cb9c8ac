"""`pctl inspect`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pctl_cli import output
from pctl_cli.options import Data, FormatOption, with_reading
from pctl_cli.output import Format

if TYPE_CHECKING:
    from pctl.api.inspecting import Inspection

LONGEST_GAPS = 5


@with_reading
def command(
    data: Data,
    reading: dict[str, Any],
    rules: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Use the layout and propositions of this rules file."),
    ] = None,
    format: FormatOption = Format.TABLE,
) -> None:
    """Show how data is read: columns, time grid, gaps and propositions."""
    from pctl.api.inspecting import inspect

    if rules is None and len(data) > 1 and data[0].endswith(".pctl"):
        rules, data = Path(data[0]), data[1:]
    with output.progress() as progress:
        found = inspect(data, rules=rules, progress=progress, **reading)
    if format is Format.TABLE:
        _describe(found)
    else:
        output.rows(_records(found, same_keys=format is Format.CSV), format)


def _describe(found: "Inspection") -> None:
    summary = found.summary
    entities = f", {summary['entities']:,} entities" if summary["entities"] > 1 else ""
    size = f"{summary['rows']:,} rows, {summary['columns']:,} columns{entities}"
    output.line(f"{summary['kind'].capitalize()}: {size}", bold=True)
    output.line(
        f"{summary['steps']:,} steps of {summary['step']}, "
        f"from {summary['first']} to {summary['last']}"
    )
    for note in found.notes:
        output.line(note, dim=True)
    gaps = f"Gaps: {len(found.gaps):,}, with {summary['absent_steps']:,} steps in all. The longest:"
    longest = found.gaps.head(LONGEST_GAPS).drop(columns=[] if entities else ["entity"])
    for title, frame in (
        ("Columns", found.columns),
        (gaps, longest),
        ("Propositions", found.propositions),
    ):
        if len(frame):
            output.line(f"\n{title}", bold=True)
            output.rows(frame, Format.TABLE)
    if found.warnings:
        output.line("\nWarnings", bold=True)
        for warning in found.warnings:
            output.line(f"- {warning}")


def _records(found: "Inspection", same_keys: bool) -> list[dict[str, Any]]:
    """Everything as one list, in which `section` says what each row is."""
    sections = {
        "data": [found.summary],
        "note": [{"text": note} for note in found.notes],
        "column": found.columns.to_dict("records"),
        "gap": found.gaps.to_dict("records"),
        "proposition": found.propositions.to_dict("records"),
        "warning": [{"text": warning} for warning in found.warnings],
    }
    records = [{"section": name, **row} for name, rows in sections.items() for row in rows]
    blank = dict.fromkeys(key for record in records for key in record) if same_keys else {}
    return [blank | record for record in records]
