"""A cause in a window for an effect, with the evidence so far."""

from dataclasses import dataclass
from math import erfc, nan

from pctl.causes.design import Design
from pctl.causes.questions import Question
from pctl.causes.series import Series

_RAISING = 0.8
"""The share of a two-sided test's error rate that goes to causes, the rest to preventives."""


@dataclass(frozen=True)
class Estimate:
    value: float = nan
    low: float = nan
    high: float = nan


@dataclass(frozen=True)
class Window:
    """A cause in a window, judged by one series: itself, or for a bin a shape of its measure."""

    cause: str
    series: int
    start: int
    end: int
    z: float
    """Positive where the cause raises the effect."""
    estimate: Estimate
    plain_ratio: float
    """The z score in this window with nothing held fixed, over `z`."""

    @property
    def is_masked(self) -> bool:
        return self.plain_ratio < 0


@dataclass(eq=False)
class Hypothesis:
    question: Question
    effect: int
    """Its place among the design's effects."""
    court: int
    direct: Window
    """The strongest window with all rivals held fixed."""
    plain: Window
    """The strongest with nothing held fixed. Its estimate is still the direct effect."""
    tests: float
    raising: float = _RAISING
    is_sampled: bool = False
    is_secondary: bool = False
    """A bin that its measure's evidence does not single out, so it has to stand on its own too."""
    is_sharpened: bool = False
    """Whether its second test gives more weight to the steps at which the effect is unlikely."""
    slack: float = 0.0
    """How far the second test may raise its z score."""
    compound: Series | None = None
    explained_by: tuple[str, ...] = ()

    def subject(self, design: Design) -> int:
        """The series that it is reported for, which can be a threshold on the effect."""
        threshold = self.question.threshold
        return threshold.flag if threshold else int(design.effects[self.effect])

    def p_value(self, z: float | None = None) -> float:
        z = self.direct.z if z is None else z
        side = self.raising if z > 0 else 1 - self.raising
        return min(1.0, self.tests * erfc(abs(z) / 2**0.5) / 2 / side) if side else 1.0

    @property
    def plain_p_value(self) -> float:
        return min(1.0, self.tests * erfc(self.plain.z / 2**0.5) / 2)
