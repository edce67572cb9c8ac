"""Answer a formula on data: its probability, and whether its bound holds."""

from dataclasses import asdict, dataclass
from typing import Any

from pctl.data.dataset import Dataset
from pctl.language.nodes import Rules


@dataclass(frozen=True)
class CheckResult:
    """The answer to one formula."""

    formula: str
    probability: float | None
    """None where no step could be counted."""
    holds: bool | None
    """None for a question without a bound, such as `P=? [ ]`."""
    support: int | None = None
    """The number of steps that `probability` is a share of. None on a structure."""
    low: float | None = None
    high: float | None = None
    """A 95% interval that allows for autocorrelation and for entities."""
    failures: tuple[dict[str, Any], ...] = ()
    """The first few places where the formula fails: `entity` and `time`, or `state`."""
    note: str = ""

    def row(self) -> dict[str, Any]:
        """The fields as plain values, for JSON and SQLite."""
        return asdict(self) | {"failures": list(self.failures)}


def check_rules(rules: Rules, dataset: Dataset, learned: dict[str, Any]) -> list[CheckResult]:
    """Answer each `check` statement of the rules, in order."""
    raise NotImplementedError
