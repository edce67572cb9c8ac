"""A relation as templates see it."""

import re
from functools import lru_cache
from typing import Any

from markupsafe import Markup
from matplotlib.figure import Figure

from pctl.causes.findings import FOUND
from pctl.data.clock import Clock
from pctl.report import formats, sentences
from pctl.report.charts.profile import lag_profile
from pctl.report.profiles import Profile

_describe = lru_cache(maxsize=1024)(Clock.describe)


class RelationView:
    """Every stored field as an attribute, and the same in words. Words are made on demand."""

    def __init__(
        self,
        row: dict[Any, Any],
        clock: Clock,
        ranges: sentences.Ranges,
        profile: Profile | None,
        crosschecks: list[Any],
    ) -> None:
        vars(self).update(row)
        self._row, self._clock, self._ranges = row, clock, ranges
        self.found = row["verdict"] in FOUND
        self.delay = _describe(clock, row["window_start"], row["window_end"])
        self.profile = profile
        self.crosschecks = {each["method"]: each for each in crosschecks}
        self.agrees, self.disagrees = (
            [each["method"] for each in crosschecks if each["outcome"] == outcome]
            for outcome in ("agrees", "disagrees")
        )

    @property
    def sentence(self) -> str:
        return sentences.sentence(self._row, self._clock, self._ranges)

    @property
    def sentence_html(self) -> Markup:
        """The sentence with its cause and its effect in bold."""
        bold = Markup('<b class="name">%s</b>')
        names = {"\0": bold % self._row["cause"], "\1": bold % self._row["effect"]}
        frame = sentences.sentence(self._row, self._clock, self._ranges, ("\0", "\1"))
        pieces = re.split("([\0\1])", frame)
        return Markup().join(names.get(piece) or piece for piece in pieces)

    @property
    def evidence(self) -> str:
        return sentences.evidence(self._row)

    def lag_profile(self) -> Figure | None:
        return lag_profile(self.profile, self._clock) if self.profile else None

    @property
    def usually(self) -> str:
        return self._level(self._row["baseline"])

    @property
    def after(self) -> str:
        return self._level(self._row["probability"])

    @property
    def change(self) -> str:
        return self._change(self._row["direct_effect"])

    @property
    def interval(self) -> str:
        low, high = self._row["low"], self._row["high"]
        return f"{self._change(low)} to {self._change(high)}" if low <= high else ""

    @property
    def bars(self) -> tuple[float, float] | None:
        """Lengths from 0 to 1 for the baseline and the probability. Negative means have none."""
        levels = self._row["baseline"], self._row["probability"]
        if not all(level >= 0 for level in levels):
            return None
        full = (max(levels) or 1) if self._row["numeric"] else 1
        return levels[0] / full, levels[1] / full

    def _level(self, value: float) -> str:
        """A percentage, or a mean in the effect's unit."""
        return formats.number(value) if self._row["numeric"] else formats.percent(value, 1)

    def _change(self, value: float) -> str:
        """Percentage points, or the effect's unit."""
        return formats.number(value if self._row["numeric"] else 100 * value)
