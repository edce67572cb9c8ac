"""The steps of a state that lasts, gathered into the episodes that a person would count."""

import pandas as pd

EPISODE_COLUMNS = ("effect", "entity", "start", "end", "steps", "cause", "cause_time", "share")
EPISODE_TIMES = {"start": "step", "end": "last_step", "cause_time": "cause_step"}
"""The grid step from which each column of times is made."""


def episodes_of(rows: pd.DataFrame) -> pd.DataFrame:
    """The best explanation of the first of each unbroken run of events, with the run's length.

    `rows` are as `tabulate` describes them. A missing value breaks a run.
    """
    firsts = rows[rows["rank"] == 1]
    trace = firsts.groupby(["effect", "entity"], dropna=False)["position"]
    begins = trace.diff() != 1
    last = firsts["step"].groupby(begins.cumsum()).transform("max")
    share = firsts["share"].where(firsts["cause"].notna())
    episodes = firsts.assign(last_step=last, steps=last - firsts["step"] + 1, share=share)[begins]
    return episodes.sort_values("step", kind="stable", ignore_index=True)
