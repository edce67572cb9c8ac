"""Numbers as a report writes them. What is missing is a dash."""

import math

from pctl.report import sentences

MISSING = "–"


def percent(share: float | None, decimals: int = 0) -> str:
    return MISSING if share is None or math.isnan(share) else sentences.percent(share, decimals)


def number(value: float | None, digits: int = 3) -> str:
    if value is None or math.isnan(value):
        return MISSING
    whole = isinstance(value, int) or 10**digits - 1 <= abs(value) < 1e15
    return f"{value:,.0f}" if whole else f"{value:.{digits}g}"
