"""Lay claims out as the rows of explanations."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pctl.data.axis import Axis, Indices
from pctl.explain.claims import Claims, new_claims, ranked
from pctl.explain.decay import Floats
from pctl.explain.effects import Effect
from pctl.explain.novel import NovelCause
from pctl.explain.rows import Kind

STEP_COLUMNS = {"time": "step", "cause_time": "cause_step", "since": "since_step"}
"""The grid step from which each column of times is made."""


@dataclass(frozen=True, eq=False)
class Explained:
    """A claim's `cause` counts through the effect's known causes, then the novel ones."""

    effect: Effect
    novel: Sequence[NovelCause]
    events: Indices
    onsets: Indices
    background: Floats
    claims: Claims


def tabulate(axis: Axis, explained: Explained, wanted: Indices, top: int) -> pd.DataFrame:
    """The rows for the events with the indices `wanted`.

    In place of times they have `STEP_COLUMNS`, and `position` and `cause_position` on the axis.
    """
    known, novel, claims = explained.effect.causes, explained.novel, explained.claims
    is_open = np.zeros(len(explained.events), bool)
    is_open[wanted] = True
    claims = claims[is_open[claims["event"]]]
    is_open[claims["event"]] = False
    bare = np.flatnonzero(is_open)
    fillers = new_claims(
        bare, cause=len(known) + len(novel), score=np.nan, share=explained.background[bare]
    )
    claims, ranks = ranked(np.concatenate([claims, fillers]), top)

    cause, position = claims["cause"], explained.events[claims["event"]]
    onset = explained.onsets[claims["event"]]
    is_known, is_bare = cause < len(known), cause == len(known) + len(novel)
    cause_position = np.where(is_bare, position, claims["position"])
    step, cause_step = axis.steps_at(position), axis.steps_at(cause_position)

    def evidence(name: str) -> Floats:
        values = [getattr(found, name) for found in novel]
        return np.array([*[np.nan] * len(known), *values, np.nan])[cause]

    def text(values: Sequence[str | None], which: Indices) -> Any:
        return pd.array(values, dtype="str").take(which)

    kinds = [Kind.KNOWN.value] * len(known) + [Kind.NOVEL.value] * len(novel)
    names = [c.name for c in known] + [c.suspect.name for c in novel]
    same = np.zeros(len(claims), np.int64)
    columns = {
        "effect": text([explained.effect.name], same),
        "entity": text([name or None for name in axis.entities], axis.entity_at(position)),
        "rank": ranks,
        "kind": text([*kinds, Kind.UNEXPLAINED.value], cause),
        "cause": text([*names, None], cause),
        "lag": pd.arrays.IntegerArray(step - cause_step, is_bare),
        "score": claims["score"],
        "share": np.minimum(claims["share"], 1),
        "background": explained.background[claims["event"]],
        "epsilon": np.array([c.epsilon for c in known] + [np.nan] * (len(novel) + 1))[cause],
        "cause_probability": np.where(is_known, claims["probability"], np.nan),
        "lag_weight": np.where(is_known, claims["weight"], np.nan),
        "inferred": is_known & (claims["probability"] < 1),
        "event": text([explained.effect.event], same),
        "occurrences": pd.array(evidence("occurrences"), "Int64"),
        "followed": pd.array(evidence("followed"), "Int64"),
        "base_rate": evidence("base_rate"),
        "p_value": evidence("p_value"),
        "step": step,
        "cause_step": pd.arrays.IntegerArray(cause_step, is_bare),
        "since_step": pd.arrays.IntegerArray(
            axis.steps_at(onset), ~(claims["inherited"] | is_bare & (onset < position))
        ),
        "position": position,
        "cause_position": pd.arrays.IntegerArray(cause_position, is_bare),
    }
    return pd.DataFrame(columns)


def with_times(
    rows: pd.DataFrame,
    convert: Callable[[Indices], Any],
    steps_of: Mapping[str, str] = STEP_COLUMNS,
) -> pd.DataFrame:
    """The rows with their times. `convert` is a clock's `times` or `labels`."""
    columns = {}
    for name, source in steps_of.items():
        codes, steps = pd.factorize(rows[source])
        times = pd.Series(convert(np.asarray(steps, np.int64)))
        if name != "time" and times.dtype.kind == "i":
            times = times.astype("Int64")
        columns[name] = times.array.take(codes, allow_fill=True)
    return rows.assign(**columns)
