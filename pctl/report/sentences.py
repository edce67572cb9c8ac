"""A relation in words that need no statistics. The terminal and the report both use these."""

import math
import re
from collections.abc import Mapping, Sequence
from types import MappingProxyType, SimpleNamespace
from typing import Any

from pctl.causes.findings import Verdict
from pctl.data.clock import Clock

Ranges = Mapping[str, str]
"""What each bin stands for, as `bin_ranges` gives it."""
NO_RANGES: Ranges = MappingProxyType({})


def sentence(
    relation: Any, clock: Clock, ranges: Ranges = NO_RANGES, names: tuple[str, str] | None = None
) -> str:
    """Such as "door_open raises overheat 3 to 5 min later, from 2% to 41%".

    `relation` is a row of relations: a mapping, or anything with the fields as attributes.
    `names` are written in place of those of its cause and its effect.
    """
    row = _fields(relation)
    cause, effect = names or (named(row.cause), _set_off(named(row.effect)))
    cause, effect = cause + gloss(row.cause, ranges), effect + gloss(row.effect, ranges)
    rivals = listed([named(each) for each in row.explained_by])
    target = f"{effect} {clock.describe(row.window_start, row.window_end)} later"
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
        if compounds := own_compounds(row.cause, row.explained_by):
            return f"{seems}, but does so only as part of {listed(compounds)}"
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


def gloss(name: str, ranges: Ranges) -> str:
    """What to put after the name of a bin, such as " (load > 85)"."""
    return f" ({ranges[name]})" if name in ranges else ""


def own_compounds(cause: str, rivals: Sequence[str]) -> list[str]:
    """The rivals of the form `a & b` that have the cause as a part."""
    parts = {rival: rival.split(" & ") for rival in rivals if " & " in rival}
    return [rival for rival, own in parts.items() if cause in own or f"`{cause}`" in own]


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


def _set_off(effect: str) -> str:
    """Otherwise "x > 150 1 h later" runs two numbers together."""
    return f"({effect})" if re.search(r" -?[\d.]+$", effect) else effect


def _change(row: Any, up: bool) -> str:
    if not math.isfinite(row.probability - row.baseline):
        return ""
    raw, direct = (x if up else -x for x in (row.probability - row.baseline, row.direct_effect))
    if raw > 0 and not raw < direct / 3:
        before, after = _levels(row)
        return f", from {before} to {after}{' on average' if row.numeric else ''}"
    # Other causes pull the other way, or the cause nearly always holds and so sets the baseline.
    # Then "from ... to ..." would contradict the verb, or make the effect look like nothing.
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
