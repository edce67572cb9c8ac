"""The charts of an analysis, for scripts, notebooks and templates."""

from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from pctl.api.explaining import open_explainer
from pctl.api.opened import Opened
from pctl.causes.findings import FOUND
from pctl.errors import PctlError, did_you_mean
from pctl.explain.selection import one_event
from pctl.report.arrows import arrows_of
from pctl.report.charts.effects import effect_sizes
from pctl.report.charts.graph import causal_graph
from pctl.report.charts.profile import lag_profile
from pctl.report.event_context import EventView
from pctl.report.profiles import profiles_of
from pctl.report.selection import leading


class Charts:
    """Each method returns a new matplotlib `Figure`. Its `savefig` writes PNG, SVG or PDF."""

    def __init__(self, opened: Opened) -> None:
        self._opened, self._run = opened, opened.stored

    def graph(self, effect: str | None = None) -> Figure:
        """The strongest findings as a graph, or those about one effect."""
        return causal_graph(arrows_of(self._findings(effect), self._run))

    def effects(self, effect: str | None = None, limit: int = 20) -> Figure:
        """The direct effects of up to `limit` findings, with their 95% intervals."""
        return effect_sizes(leading(self._findings(effect), max(limit, 1)))

    def lag_profile(self, cause: str, effect: str) -> Figure:
        """A finding's strength at each lag, with its window and its fitted weight."""
        findings = self._findings(effect)
        profiles = profiles_of(findings[findings["cause"] == cause], self._run.lag_weights())
        if not profiles:
            raise PctlError(
                f"{cause} has no lag profile for {effect}: it is no significant or tied cause.",
                hint=did_you_mean(cause, set(findings["cause"]) - {cause}),
            )
        return lag_profile(profiles[min(profiles)], self._run.clock)

    def timeline(self, effect: str, at: Any, entity: Any = None, *, data: Any = None) -> Figure:
        """What happened before one event, with the windows of its causes and its chain."""
        explainer = open_explainer(self._opened, data)
        return EventView(explainer, one_event(explainer, effect, at, entity)).timeline()

    def _findings(self, effect: str | None) -> pd.DataFrame:
        relations = self._run.relations()
        findings = relations[relations["verdict"].isin(FOUND)]
        if findings.empty:
            raise PctlError("This run has no findings to draw.")
        if effect is None:
            return findings
        if effect not in (effects := set(findings["effect"])):
            raise PctlError(
                f"This run found no cause of {effect}.", hint=did_you_mean(effect, effects)
            )
        return findings[findings["effect"] == effect]
