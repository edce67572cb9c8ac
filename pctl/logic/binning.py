"""One column of a `bin` statement to a proposition for each bin."""

from itertools import pairwise
from typing import Any

import numpy as np

from pctl.data import bits
from pctl.data.axis import Axis
from pctl.data.dataset import Category
from pctl.errors import PctlError
from pctl.language import nodes as n
from pctl.language.limits import MAX_BINS
from pctl.language.printer import number, quote
from pctl.logic.edges import edges_for
from pctl.logic.planes import Planes
from pctl.logic.sample import Sample
from pctl.logic.values import Value, as_array, known_where


def is_by_value(statement: n.Bins, value: Value) -> bool:
    unspecified = statement.method is None and not statement.labels
    return statement.method == "value" or (unspecified and isinstance(value, Category))


def cut(
    column: n.Name, statement: n.Bins, value: Value, axis: Axis, learned: dict[str, Any]
) -> dict[str, Planes]:
    """The edges or values come from `learned` if they are there, and are put there otherwise."""
    if is_by_value(statement, value):
        labels, planes = _by_value(column, value, axis, learned)
    elif isinstance(value, Category):
        hint = f"For one proposition for each of its values, write: bin {quote(column.name)}"
        raise PctlError(f"{column.name} is text, which has no order to cut.", column.span, hint)
    else:
        labels = list(statement.labels or n.DEFAULT_LABELS[3])
        numbers = as_array(value, column, axis)
        if (key := f"edges of {column.name}") not in learned:
            learned[key] = list(statement.cuts)
            if statement.method != "edges":
                sample = Sample(numbers, axis)
                if not sample.size:
                    raise PctlError(f"{column.name} has no values to bin.", column.span)
                learned[key] = edges_for(statement, len(labels), sample).tolist()
        known = known_where(np.isnan(numbers), axis)
        above = [bits.pack(numbers > edge) for edge in learned[key]]
        lowest = bits.pack(numbers <= learned[key][0])
        higher = [low & ~high for low, high in pairwise(above)]
        planes = [Planes(words, known) for words in (lowest, *higher, above[-1])]
    return {f"{column.name}.{label}": bin_ for label, bin_ in zip(labels, planes, strict=True)}


def _by_value(
    column: n.Name, value: Value, axis: Axis, learned: dict[str, Any]
) -> tuple[list[str], list[Planes]]:
    cells: np.ndarray
    if isinstance(value, Category):
        cells, unknown = value.codes, value.codes < 0
        present: dict[str, float] = {level: code for code, level in enumerate(value.levels)}
    else:
        cells = as_array(value, column, axis)
        unknown = np.isnan(cells)
        present = {number(x + 0.0): x for x in Sample(cells, axis).distinct()}
    labels = learned.setdefault(f"values of {column.name}", list(present))
    if len(labels) > MAX_BINS:
        raise PctlError(
            f"{column.name} has {len(labels):,} different values, and the limit is {MAX_BINS:,}.",
            column.span,
            "Cut numbers into low, medium, high, and pick texts with in {...}.",
        )
    known = known_where(unknown, axis)
    return labels, [Planes(bits.pack(cells == present.get(x, np.nan)), known) for x in labels]
