"""Root causes: every event is followed back, by its best explanation, to where its chain began."""

import numpy as np
import pandas as pd

from pctl.data import bits
from pctl.explain.chains import DEEPEST
from pctl.explain.explainer import Explainer
from pctl.explain.rows import Kind

_NAMED_EFFECTS = 3
_LINK = ["effect", "position", "cause", "cause_position"]


def root_causes(explainer: Explainer, rows: pd.DataFrame) -> pd.DataFrame:
    """A row for each cause that begins a chain to one of the events that `rows` explain.

    `chains` counts its occurrences that do, `set_off` the events on them, `fraction` their part of
    all the events, and `effects` names the commonest. The sources of the graph would not do: one
    weak link into the cause of most storms would take it off the list.
    """
    traced = _links(rows)
    ends = traced.index
    for _ in range(DEEPEST - 1):
        earlier = _links_to(explainer, traced.loc[ends])
        ends = earlier.index
        if ends.empty:
            break
        traced.loc[ends, _LINK[2:]] = earlier
    groups = traced.groupby("cause")
    roots = pd.DataFrame({"chains": groups["cause_position"].nunique(), "set_off": groups.size()})
    roots["fraction"] = roots["set_off"] / max((rows["rank"] == 1).sum(), 1)
    roots["effects"] = [
        list(group["effect"].value_counts().index[:_NAMED_EFFECTS]) for _, group in groups
    ]
    ranked = roots.sort_values("set_off", ascending=False, kind="stable")
    return ranked.rename_axis("root").reset_index()


def _links(rows: pd.DataFrame) -> pd.DataFrame:
    """Each event with its first cause, unless it was more likely spontaneous."""
    caused = (rows["rank"] == 1) & (rows["kind"] != Kind.UNEXPLAINED) & (rows["background"] <= 0.5)
    links = rows.loc[caused, _LINK].reset_index(drop=True)
    return links.astype({"cause_position": np.int64})


def _links_to(explainer: Explainer, links: pd.DataFrame) -> pd.DataFrame:
    """The cause of each link's cause, for those that have one, under the links' own index."""
    found = [links.iloc[:0][_LINK[2:]]]
    for cause, group in links.groupby("cause"):
        if effect := explainer.effects.of_event(str(cause)):
            positions = group["cause_position"].to_numpy()
            planes = explainer.traces.propositions[effect.event].planes
            observed = np.unique(positions[bits.at(planes.value, positions)])
            if len(observed):
                earlier = _links(explainer.explain(effect.name, observed, 1)).set_index("position")
                joined = (
                    group[["cause_position"]].set_axis(["at"], axis=1).join(earlier, "at", "inner")
                )
                found.append(joined[_LINK[2:]])
    return pd.concat(found)
