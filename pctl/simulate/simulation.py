"""What every generator returns: data, and the truth about it."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields

import pandas as pd


@dataclass(frozen=True)
class Link:
    """Each occurrence of `cause` triggers `effect` with `probability`, at a lag in the window.

    The probability is NaN for a link that does not work by triggering, such as a numeric one.
    """

    cause: str
    effect: str
    window_start: int
    window_end: int
    probability: float = float("nan")


def link_table(links: Iterable[Link] = ()) -> pd.DataFrame:
    return pd.DataFrame([astuple(link) for link in links], columns=[f.name for f in fields(Link)])


@dataclass(frozen=True, eq=False)
class Simulation:
    data: pd.DataFrame
    links: pd.DataFrame
    """One row for each true link, with the fields of `Link`."""
    triggers: pd.DataFrame | None = None
    """For events: `effect`, `time`, `cause` and `cause_time`, with times as row numbers.

    A spontaneous event has a missing cause. An event with several sufficient causes, of which
    the background may be one, has a row for each.
    """

    @property
    def variables(self) -> list[str]:
        """The names between which a link could run."""
        if "event" in self.data:
            return sorted(self.data["event"].unique())
        return [name for name in self.data if name not in ("time", "entity")]
