"""Traces and findings put together directly, so that a test controls every input of a score."""

from dataclasses import fields

import numpy as np
import pandas as pd

from pctl.causes.findings import Findings, Relation, Verdict
from pctl.data import bits
from pctl.data.axis import Axis
from pctl.data.clock import Clock
from pctl.explain.effects import Effects, gather_causes
from pctl.explain.explainer import Explainer
from pctl.explain.weights import LagWeight, fit_weights
from pctl.logic.planes import Planes
from pctl.logic.study import Proposition, Traces


def flags(size: int, true, missing=()) -> np.ndarray:
    values = np.zeros(size)
    values[list(true)], values[list(missing)] = 1, np.nan
    return values


def traces_of(**columns: np.ndarray) -> Traces:
    size, none = len(next(iter(columns.values()))), np.zeros(0, np.int64)
    start = np.array([0])
    axis = Axis(Clock.rows(), ("",), start, start + size, start, none, none, 8, False)
    planes = {n: Planes(bits.pack(v == 1), bits.pack(~np.isnan(v))) for n, v in columns.items()}
    return Traces(axis, {n: Proposition(n, n, (n,), both) for n, both in planes.items()})


def relation(cause: str, start: int, end: int | None, epsilon: float = 0.3, **more) -> Relation:
    blank = dict.fromkeys((part.name for part in fields(Relation)), float("nan"))
    given = {"cause": cause, "effect": "e", "window_start": start, "window_end": end}
    given |= {"epsilon": epsilon, "verdict": Verdict.SIGNIFICANT, "numeric": False}
    return Relation(**blank | given | more)


def findings_of(relations, profiles) -> Findings:
    by_index = {index: np.array(profile, float) for index, profile in enumerate(profiles)}
    return Findings(tuple(relations), by_index, (), 0, 0, (), ())


def weight_of(profile, start: int, end: int | None):
    """The fitted function and its row."""
    found = relation("c", start, end)
    (row,) = fit_weights(traces_of(c=np.zeros(1)), findings_of([found], [profile])).itertuples()
    return LagWeight.from_rows(found, row), row


def explainer_of(traces: Traces, relations, profiles, forbidden=()) -> Explainer:
    """The relations that have a profile come first."""
    table = pd.DataFrame([vars(each) | {"id": index} for index, each in enumerate(relations)])
    weights = fit_weights(traces, findings_of(relations, profiles))
    causes = gather_causes({"e": "e"}, table, weights, forbidden)
    return Explainer(Effects(causes, ("e",)), traces, traces)
