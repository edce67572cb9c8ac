"""What a run knows about each effect: its causes, and what must not be offered as a new one."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from pctl.causes.findings import FOUND, Verdict
from pctl.errors import PctlError, did_you_mean
from pctl.explain.weights import LagWeight

_COMMON = 100


@dataclass(frozen=True)
class KnownCause:
    """A significant or tied relation."""

    name: str
    epsilon: float
    weight: LagWeight
    horizon: int
    """The last lag of its profile."""
    direct_effect: float
    """As a chance for each step of the window, or NaN where the effect is numeric."""
    is_persistence: bool = False
    """No relation, but the effect's own previous step, which competes with those."""


@dataclass(frozen=True)
class Effect:
    name: str
    event: str
    """The proposition whose true steps are explained: for a numeric effect, its top bin."""
    causes: tuple[KnownCause, ...] = ()
    judged: frozenset[str] = frozenset()
    """Causes that the run has ruled on, either way, or that the rules forbid."""


@dataclass(frozen=True)
class Effects:
    """Everything in a run that can be explained."""

    by_name: Mapping[str, Effect]
    """Every proposition, and every numeric column that has bins."""
    studied: tuple[str, ...]
    """What the rules named as effects."""

    def __getitem__(self, name: str) -> Effect:
        return self.by_name[name]

    def of_event(self, proposition: str) -> Effect | None:
        """The studied effect whose events are the true steps of a proposition."""
        studied = (self[name] for name in self.studied if name in self.by_name)
        found = [effect for effect in studied if effect.event == proposition]
        return max(found, key=lambda effect: len(effect.causes), default=None)

    def select(self, name: str | None) -> list[str]:
        """The effect that a user means by a name, or without one all that were studied."""
        if name is None:
            names = [name for name in self.studied if name in self.by_name]
            if not self.studied:
                raise PctlError("This run has no effects: its rules have no test or find.")
            return names or self.select(self.studied[0])
        if name not in self.by_name:
            name = next((own for own in self.studied if _bare(own) == _bare(name)), name)
        if name in self.by_name:
            studied = None if name in self.studied else self.of_event(self[name].event)
            return [studied.name if studied else name]
        if name in self.studied:
            raise PctlError(
                f"{name} is numeric and has no bins, so no step of it is an event to explain.",
                hint=f"Add this to the rules and run them again: bin {name} into low, medium, high",
            )
        studied_names = f"The effects of this run include {', '.join(self.studied[:5])}."
        hint = did_you_mean(name, self.by_name) or (studied_names if self.studied else None)
        raise PctlError(f"This run has no effect {name}.", hint=hint)


def _bare(formula: str) -> str:
    """A run prints a formula its own way, and the user may still type it as in the rules."""
    return re.sub(r"[\s`()]", "", formula)


def gather_causes(
    events: Mapping[str, str],
    relations: pd.DataFrame,
    weights: pd.DataFrame,
    forbidden: Iterable[Sequence[str]] = (),
) -> dict[str, Effect]:
    """An `Effect` for each name in `events`, which gives its `event`, from a run's tables."""
    fitted = {row.relation: row for row in weights.itertuples()}
    judged: dict[str, set[str]] = defaultdict(set)
    causes: dict[str, list[KnownCause]] = defaultdict(list)
    for cause, effect in forbidden:
        judged[effect].add(cause)
    # What stayed undecided though it is common had a fair hearing, against rivals too.
    is_common = (relations["verdict"] == Verdict.UNDECIDED) & (relations["support"] >= _COMMON)
    is_judged = relations["verdict"].isin([*FOUND, Verdict.SPURIOUS]) | is_common
    for row in relations[is_judged].itertuples():
        judged[row.effect].add(row.cause)
        if row.id in fitted:
            weight = LagWeight.from_rows(row, fitted[row.id])
            chance = float("nan") if row.numeric else row.direct_effect
            known = KnownCause(row.cause, row.epsilon, weight, len(fitted[row.id].points), chance)
            causes[row.effect].append(known)
    return {
        name: Effect(name, event, tuple(causes[name]), frozenset(judged[name] | judged[event]))
        for name, event in events.items()
    }
