"""How many events each cause explains, and how many stay unexplained."""

import pandas as pd

from pctl.explain.rows import Kind


def summarize(explanations: pd.DataFrame) -> pd.DataFrame:
    """One row for each effect and cause, and one for each effect's unexplained events.

    `events` counts those that the cause ranks first for, and `fraction` is their part of the
    effect's events. `expected` adds up shares: for `unexplained`, those of the background.
    """
    first = explanations["rank"] == 1
    named = explanations["kind"] != Kind.UNEXPLAINED
    counts = explanations[["effect", "kind", "cause"]].assign(
        events=first, expected=explanations["share"] * named
    )
    background = explanations[first].groupby("effect", as_index=False)["background"].sum()
    rest = background.rename(columns={"background": "expected"}).assign(
        kind=Kind.UNEXPLAINED.value, events=False
    )
    keys = ["effect", "kind", "cause"]
    summary = pd.concat([counts, rest]).groupby(keys, dropna=False, as_index=False).sum()
    fraction = summary["events"] / summary.groupby("effect")["events"].transform("sum")
    summary.insert(4, "fraction", fraction)
    order = ["effect", "kind", "events"]
    return summary.sort_values(order, ascending=[True, True, False], ignore_index=True)
