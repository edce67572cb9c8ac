"""The parts of a `bin` statement, checked against each other."""

from itertools import pairwise
from typing import Any

from pctl.errors import PctlError, Span
from pctl.language.limits import MAX_BINS
from pctl.language.nodes import DEFAULT_LABELS, Bins, Name, Number

_METHODS = ("count", "width", "std", "value")
_DEFAULT_DEVIATIONS = {2: (0.0,), 3: (-1.0, 1.0)}


def bin_statement(
    span: Span,
    columns: tuple[Name, ...],
    into: tuple[Name, ...] | None,
    by: str | None,
    at: tuple[Number, ...] | None,
) -> Bins:
    if by is not None and by not in _METHODS:
        raise PctlError(f"Bins cannot be cut by {by}.", span, f"Choose from {', '.join(_METHODS)}.")
    if by == "value" and (into or at):
        raise PctlError(
            "Bins by value take their names from the values.", span, "Drop into and at."
        )
    if at and by not in (None, "std"):
        raise PctlError(f"Bins by {by} choose their own edges.", span, "Drop either by or at.")
    cuts = tuple(cut.value for cut in at or ())
    if any(low >= high for low, high in pairwise(cuts)):
        raise PctlError("The edges of bins must rise.", span, "List them lowest first, each once.")
    labels = tuple(label.name for label in into or ())
    if len(labels) == 1 and labels[0].isascii() and labels[0].isdigit():
        labels = _numbered(float(labels[0]), span)
    elif cuts and not labels:
        labels = _numbered(len(cuts) + 1, span)
    if labels:
        _check_count(len(labels), span)
    if len(set(labels)) < len(labels):
        raise PctlError("Two bins have the same name.", span)
    if by == "std" and not cuts:
        cuts = _DEFAULT_DEVIATIONS.get(len(labels) or 3, ())
        labels = labels or DEFAULT_LABELS[3]
    if (cuts or by == "std") and len(cuts) != len(labels) - 1:
        hint = (
            f"For example: bin x into low, medium, high {'by std at -1, 2' if by else 'at 10, 20'}"
        )
        edges = "1 edge" if len(labels) == 2 else f"{len(labels) - 1} edges"
        raise PctlError(f"{len(labels)} bins need {edges} between them.", span, hint)
    method: Any = str(by) if by else "edges" if cuts else None
    return Bins(columns, labels, method, cuts, span=span)


def _numbered(count: float, span: Span) -> tuple[str, ...]:
    _check_count(count, span)
    return DEFAULT_LABELS.get(int(count)) or tuple(str(i + 1) for i in range(int(count)))


def _check_count(count: float, span: Span) -> None:
    if not 2 <= count <= MAX_BINS:
        hint = "For example: bin temperature into low, medium, high"
        raise PctlError(f"A column is cut into 2 to {MAX_BINS:,} bins.", span, hint)
