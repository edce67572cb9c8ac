"""A relation in words that need no statistics. The terminal and the report both use these."""

import math
import re
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any

from pctl.causes.findings import Verdict
from pctl.data.clock import Clock


def sentence(relation: Any, clock: Clock) -> str:
    """Such as "door_open raises overheat 3 to 5 min later, from 2% to 41%".

    `relation` is a row of relations: a mapping, or anything with the fields as attributes.
    """
    row = _fields(relation)
    cause, rivals = named(row.cause), listed([named(each) for each in row.explained_by])
    target = f"{named(row.effect)} {clock.describe(row.window_start, row.window_end)} later"
    if row.verdict == Verdict.SIGNIFICANT:
        return f"{cause} raises {target}{_change(row, up=True)}"
    if row.verdict == Verdict.PREVENTIVE:
        return f"{cause} lowers {target}{_change(row, up=False)}"
    if row.verdict == Verdict.TIED:
        up = not (row.direct_effect < 0 if row.direct_effect else row.probability < row.baseline)
        claim = f"{cause} may {'raise' if up else 'lower'} {target}{_change(row, up)}"
        return f"{claim}, but the data cannot tell it from {rivals or 'a rival'}"
    if row.verdict == Verdict.SPURIOUS:
        verb = "lower" if row.probability < row.baseline else "raise"
        seems = f"{cause} seems to {verb} {target} ({_against(row)})"
        return f"{seems}, but that is spurious" + (f": explained by {rivals}" if rivals else "")
    if not row.support:
        return f"{cause} never occurs where the data shows {target}"
    if row.verdict == Verdict.UNDECIDED:
        return f"too little data to say whether {cause} raises {target} ({_against(row)})"
    return f"no sign that {cause} raises {target} ({_against(row)})"


def evidence(relation: Any) -> str:
    """The numbers behind a verdict: the direct effect and its interval, the support and q."""
    row = _fields(relation)
    parts = []
    if math.isfinite(row.direct_effect):
        scale, unit = (1, "") if row.numeric else (100, " points")
        size, low, high = (_amount(scale * x) for x in (row.direct_effect, row.low, row.high))
        each = "" if row.window_start == row.window_end else " a step"
        interval = f" ({low} to {high})" if math.isfinite(row.high - row.low) else ""
        sign = "+" if row.direct_effect > 0 else ""
        parts.append(f"direct effect {sign}{size}{unit}{each}{interval}")
    parts.append(f"seen {counted(row.support, 'time')}")
    if math.isfinite(row.q_value):
        parts.append("q < 0.001" if row.q_value < 0.001 else f"q = {row.q_value:.2g}")
    return ", ".join(parts)


def named(name: str) -> str:
    """A name for a sentence. One that could pass for a number is quoted, as it is in rules."""
    return f"`{name}`" if re.fullmatch(r"[-+]?[\d.,]+", name) else name


def listed(names: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or f'{noun}s'}"


def percent(share: float, decimals: int = 0) -> str:
    """A share in percent, with as many more decimals as keep it apart from 0% and 100%."""
    while 0 < share < 1 and decimals < 8 and not 10**decimals * 100 * min(share, 1 - share) >= 0.95:
        decimals += 1
    return f"{share:.{decimals}%}"


def _fields(relation: Any) -> Any:
    return SimpleNamespace(**relation) if isinstance(relation, Mapping) else relation


def _change(row: Any, up: bool) -> str:
    if not math.isfinite(row.probability - row.baseline):
        return ""
    if row.probability > row.baseline if up else row.probability < row.baseline:
        before, after = _levels(row)
        return f", from {before} to {after}{' on average' if row.numeric else ''}"
    # Other causes pull the other way, so "from ... to ..." would contradict the verb.
    return f" with all else held fixed, though the raw figures hide it ({_against(row)})"


def _against(row: Any) -> str:
    before, after = _levels(row)
    return f"{'an average of ' if row.numeric else ''}{after} against {before} overall"


def _levels(row: Any) -> tuple[str, str]:
    """The baseline and the probability, with just enough digits to differ."""
    write = _amount if row.numeric else percent
    for more in range(4):
        before, after = write(row.baseline, more), write(row.probability, more)
        if float(before.rstrip("%")) != float(after.rstrip("%")) or row.baseline == row.probability:
            break
    return before, after


def _amount(value: float, more: int = 0) -> str:
    digits = 3 + more
    return f"{value:.0f}" if 10**digits - 1 <= abs(value) < 1e15 else f"{value:.{digits}g}"
