"""Lengths of time and windows, as they are written."""

import math
import re

from pctl.errors import PctlError, Span
from pctl.language.limits import MAX_WINDOW
from pctl.language.nodes import Duration, Window

_UNITS = {
    "ms": "ms msec millisecond",
    "s": "s sec second",
    "m": "m min minute",
    "h": "h hr hour",
    "d": "d day",
    "w": "w wk week",
    "mo": "mo month",
    "bd": "b bd bday businessday business_day",
}
_MULTIPLES = {
    word + plural: multiple
    for multiple, words in (
        *(((1, unit), words) for unit, words in _UNITS.items()),
        ((3, "mo"), "q quarter"),
        ((12, "mo"), "y yr year"),
    )
    for word in words.split()
    for plural in (("", "s") if len(word) > 1 else ("",))
}


def number(text: str, span: Span | None) -> float:
    if math.isinf(value := float(text)):
        raise PctlError("This number is too large.", span)
    return value


def duration(text: str, span: Span) -> Duration:
    """From `3`, `5m`, `5 minutes` or `month`."""
    parts = re.fullmatch(r"(-?)((?:[0-9.]+(?:[eE][-+]?[0-9]+)?)?) ?(.*)", text, re.DOTALL)
    assert parts
    minus, digits, unit = parts.groups()
    if minus:
        hint = "To look back, use a past operator: once[1,3] a."
        raise PctlError("A length of time cannot be negative.", span, hint)
    amount = number(digits or "1", span)
    if not unit:
        return Duration(amount, span=span)
    if unit in ("M", "MS"):
        raise PctlError(f"The unit {unit} is ambiguous.", span, "Write m, ms, or mo for months.")
    if unit.lower() not in _MULTIPLES or (not digits and len(unit) < 3):
        hint = "The units are ms, s, m, h, d, w, mo (months) and bd (business days), as in 5m."
        raise PctlError(f"{text} is not a length of time.", span, hint)
    factor, name = _MULTIPLES[unit.lower()]
    return Duration(number(repr(amount * factor), span), name, span=span)


def window(start: Duration, end: Duration | None, span: Span) -> Window:
    """A window, checked as far as it can be without knowing the step."""
    for side in (start, end):
        if side and side.unit is None:
            if side.amount % 1:
                hint = "Give a whole number of steps, or add a unit: 1.5h."
                raise PctlError("A window without a unit counts whole steps.", side.span, hint)
            check_length(side.amount, span)
    if end and start.unit == end.unit:
        check_order(start.amount, end.amount, span)
    elif end and start.seconds is not None and end.seconds is not None:
        check_order(start.seconds, end.seconds, span)
    return Window(start, end, span=span)


def one_sided(relation: str, length: Duration, earliest: int, span: Span) -> Window:
    """The window that PRISM writes `<=k`, `>=k` or `=k`."""
    if relation == "!=" or (relation in ("<", ">") and length.unit):
        raise PctlError(f"A window cannot be given with {relation}.", span, "Use <=, >= or [r,s].")
    if relation in ("<", ">"):
        length = Duration(length.amount + (1 if relation == ">" else -1), span=length.span)
    if relation[0] == "<":
        if length.amount < earliest and not (length.unit and length.amount):
            raise PctlError(f"This window is empty: it starts at {earliest}.", span)
        return window(Duration(earliest), length, span)
    return window(length, None if relation[0] == ">" else length, span)


def check_order(start: float, end: float, span: Span | None) -> None:
    if start > end:
        hint = "Put the nearer end first, as in [1,3]. An end without a unit counts steps."
        raise PctlError("This window is reversed: it ends before it starts.", span, hint)


def check_length(steps: float, span: Span | None) -> None:
    if steps > MAX_WINDOW:
        raise PctlError(
            f"This window reaches {steps:,.10g} steps, and the limit is {MAX_WINDOW:,}.",
            span,
            "Shorten it, use a longer step, or leave it open with inf.",
        )
