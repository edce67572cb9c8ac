"""Turn what a caller gives (rules as a path or text, data, keyword options) into their objects."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any, TypedDict

from pctl.data.dataset import Dataset, Layout, ReadOptions
from pctl.data.load import load
from pctl.errors import PctlError, did_you_mean
from pctl.language.nodes import Name, Rules
from pctl.language.parser import parse_duration, parse_expression, parse_rules
from pctl.language.printer import show
from pctl.logic.label import layout_of, margins
from pctl.progress import Progress, quiet

READ_OPTIONS = tuple(part.name for part in fields(ReadOptions))


class Reading(TypedDict, total=False):
    """The layout and read options, as keyword arguments. They override a rules file."""

    time: str
    step: str | float
    entity: str
    event: str
    end: str
    place: str | Sequence[str]
    encoding: str
    delimiter: str
    decimal: str
    header: int
    missing: str | Sequence[str]
    date_format: str
    timezone: str
    sheet: str


def read_rules(rules: str | os.PathLike[str]) -> Rules:
    """Parse a rules file, or rules text. One word, or a line that ends in .pctl, is a path."""
    if isinstance(rules, str) and not _looks_like_path(rules):
        return parse_rules(rules)
    try:
        text = Path(rules).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise PctlError(f"Cannot read the rules file {rules}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise PctlError(
            f"The rules file {rules} is not UTF-8 text.",
            hint="Name the rules before the data, and save them as UTF-8.",
        ) from None
    return parse_rules(text, str(rules))


def read_data(
    rules: Rules,
    data: Any,
    reading: Mapping[str, Any],
    *,
    progress: Progress = quiet,
    mapper: Callable[..., Any] = map,
) -> Dataset:
    """Put data on its grid, with the margins that the rules need."""
    layout, options = split_reading(reading)
    layout = layout.over(layout_of(rules))
    return load(data, layout, options, partial(margins, rules), progress=progress, mapper=mapper)


def split_reading(reading: Mapping[str, Any]) -> tuple[Layout, ReadOptions]:
    given = {name: value for name, value in reading.items() if value is not None}
    for name in sorted(given.keys() - Reading.__annotations__.keys()):
        hint = did_you_mean(name, Reading.__annotations__)
        raise PctlError(f"There is no option {name}.", hint=hint)
    options = {name: given.pop(name) for name in READ_OPTIONS if name in given}
    if "missing" in options:
        options["missing"] = as_texts(options["missing"])
    for name, parse in (("time", _time), ("step", _step), ("place", _place)):
        if name in given:
            given[name] = parse(given[name])
    return Layout(**given), ReadOptions(**options)


def settled_reading(reading: Mapping[str, Any], layout: Layout) -> dict[str, Any]:
    """The options that read the same data onto the same grid again, as plain values."""
    options = split_reading(reading)[1]
    settled = vars(layout) | vars(options)
    for name in ("time", "step"):
        settled[name] = settled[name] and show(settled[name])
    return {name: value for name, value in settled.items() if value not in (None, ())}


def as_texts(value: Any) -> tuple[str, ...]:
    """One value or several, as a tuple of text."""
    return tuple(map(str, value if isinstance(value, list | tuple | set) else [value]))


def _looks_like_path(text: str) -> bool:
    if "\n" in text:
        return False
    return len(text.split()) == 1 or text.endswith(".pctl") or os.path.isfile(text)


def _time(text: Any) -> Any:
    # A column such as "Start time" or "time:timestamp" needs no backticks here.
    is_expression = any(mark in str(text) for mark in "(`+*")
    return parse_expression(str(text), "--time") if is_expression else Name(str(text))


def _step(text: Any) -> Any:
    return parse_duration(str(text), "--step")


def _place(place: Any) -> tuple[str, ...]:
    columns = as_texts(place.split(",") if isinstance(place, str) else place)
    if len(columns) != 2:
        raise PctlError("--place needs two columns.", hint="Write it as in --place lon,lat.")
    return tuple(column.strip() for column in columns)
