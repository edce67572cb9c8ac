"""Why events happened: the methods of `Analysis` that explain."""

import warnings
from collections.abc import Mapping
from typing import Any

import pandas as pd

from pctl.api.opened import Opened
from pctl.errors import PctlError, did_you_mean
from pctl.explain.chains import Link, follow
from pctl.explain.effects import Effects, gather_causes
from pctl.explain.episodes import EPISODE_COLUMNS, EPISODE_TIMES, episodes_of
from pctl.explain.explainer import Explainer
from pctl.explain.novel import NovelOptions
from pctl.explain.roots import root_causes
from pctl.explain.rows import ALL, EXPLANATION_COLUMNS, TOP
from pctl.explain.selection import Selection, explain_selection, one_event
from pctl.explain.summary import summarize
from pctl.explain.table import with_times


def explain(
    self: Opened,
    effect: str | None = None,
    at: Any = None,
    entity: Any = None,
    top: int = TOP,
    *,
    start: Any = None,
    end: Any = None,
    data: Any = None,
    **novel: Any,
) -> pd.DataFrame:
    """Up to `top` ranked explanations for one event, for those from `start` to `end`, or for all.

    With `data`, the events are those of other data, explained by what this run learned. Otherwise
    the rows are also stored. `threshold`, `change_lag` and `defaults` steer the search for novel
    causes. docs/explanations.md describes the columns.
    """
    explainer = open_explainer(self, data, **novel)
    rows = explain_selection(explainer, Selection(effect, at, entity, start, end), top)
    if data is None and (problem := store(self, rows)):
        warnings.warn(problem, stacklevel=2)
    return with_times(rows, explainer.traces.axis.clock.times)[list(EXPLANATION_COLUMNS)]


def chain(
    self: Opened, effect: str, at: Any, entity: Any = None, *, data: Any = None
) -> tuple[Link, ...]:
    """The likely causes of one event, each with its own causes, back to the roots."""
    explainer = open_explainer(self, data)
    return follow(explainer, one_event(explainer, effect, at, entity))


def episodes(
    self: Opened,
    effect: str | None = None,
    entity: Any = None,
    *,
    start: Any = None,
    end: Any = None,
    data: Any = None,
) -> pd.DataFrame:
    """Each unbroken run of an effect: its times, its length and what best explains its start."""
    explainer = open_explainer(self, data)
    rows = explain_selection(explainer, Selection(effect, None, entity, start, end), 1)
    times = explainer.traces.axis.clock.times
    return with_times(episodes_of(rows), times, EPISODE_TIMES)[list(EPISODE_COLUMNS)]


def roots(self: Opened, entity: Any = None, *, start: Any = None, end: Any = None) -> pd.DataFrame:
    """The root causes: what begins chains of events, ranked by how many events it sets off.

    `entity`, `start` and `end` choose the events. Their chains may begin before `start`.
    """
    explainer = open_explainer(self)
    chosen = explain_selection(explainer, Selection(None, None, entity, start, end), 1)
    return root_causes(explainer, chosen)


def explanation_summary(self: Opened, explanations: pd.DataFrame | None = None) -> pd.DataFrame:
    """How many events each cause explains: in a result of `explain`, or else in the whole run."""
    if explanations is None:
        explanations = explain_selection(open_explainer(self), Selection(), ALL)
    return summarize(explanations)


def open_explainer(self: Opened, data: Any = None, **novel: Any) -> Explainer:
    """The run's explainer, for its own events or those of other data. It stores nothing."""
    stored, options = self.stored, NovelOptions(**novel)
    learned = stored.traces()
    for name in options.defaults:
        if name not in learned.propositions:
            hint = did_you_mean(name, learned.propositions)
            raise PctlError(f"This run has no proposition {name}.", hint=hint)
    events = _events(stored.propositions())
    causes = gather_causes(events, stored.relations(), stored.lag_weights(), stored.forbidden)
    traces = learned
    if data is not None:
        # The run's own events are explained without the parser and the readers.
        from pctl.api.fresh import fresh_traces

        traces = fresh_traces(self, data)
    return Explainer(Effects(causes, tuple(stored.effects)), learned, traces, options)


def store(self: Opened, rows: pd.DataFrame) -> str | None:
    """Keep rows with the run. A database that refuses spoils no answer: return the reason."""
    try:
        self.stored.save_explanations(with_times(rows, self.stored.clock.labels))
    except PctlError as error:
        return f"The explanations were not stored. {error.message}"
    return None


def _events(propositions: pd.DataFrame) -> Mapping[str, str]:
    """The proposition to explain for each name: itself, or a numeric column's top bin."""
    top_bins = {
        row.bin_measure: row.name
        for row in propositions.dropna(subset="bin_measure").itertuples()
        if row.bin_index == row.bin_count - 1
    }
    return top_bins | {name: name for name in propositions["name"]}
