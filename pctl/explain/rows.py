"""The columns of an explanation and of a lag weight. docs/explanations.md defines each."""

import sys
from enum import StrEnum


class Kind(StrEnum):
    KNOWN = "known"
    NOVEL = "novel"
    UNEXPLAINED = "unexplained"


TOP = 3
"""How many explanations an event gets by default."""
ALL = sys.maxsize
"""As `top`, keeps every explanation."""

TIME_COLUMNS = ("time", "cause_time", "since")
"""ISO 8601 text or numbers when stored, as the run's clock labels them."""

EXPLANATION_COLUMNS: dict[str, type] = {
    "effect": str,
    "entity": str,
    "time": str,
    "rank": int,
    "kind": str,
    "cause": str,
    "cause_time": str,
    "lag": int,
    "score": float,
    "share": float,
    "background": float,
    "epsilon": float,
    "cause_probability": float,
    "lag_weight": float,
    "inferred": bool,
    "since": str,
    "event": str,
    "occurrences": int,
    "followed": int,
    "base_rate": float,
    "p_value": float,
}
"""One event is one `effect`, `entity` and `time`. `entity` is null where the data has none."""

WEIGHT_COLUMNS: dict[str, type] = {
    "relation": int,
    "points": list,
    "before_scale": float,
    "before_shape": float,
    "before_points": int,
    "after_scale": float,
    "after_shape": float,
    "after_points": int,
    "rmse": float,
    "fitted": bool,
}
"""`points` is epsilon at lag 1, 2, ..., with None where the data gives none."""
