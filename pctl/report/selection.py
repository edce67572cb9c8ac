"""Which relations to show where there is no room for all."""

import pandas as pd

from pctl.causes.findings import FOUND, Verdict


def leading(relations: pd.DataFrame, limit: int) -> pd.DataFrame:
    """At most `limit` relations, in their order, with each effect's strongest before any next."""
    order = pd.DataFrame({"rejected": ~relations["verdict"].isin(FOUND)})
    order["place"] = relations.groupby("effect").cumcount()
    return relations.loc[order.sort_values(["rejected", "place"]).index[:limit]].sort_index()


def notable(rejected: pd.DataFrame, asked: int, tempting: int) -> pd.DataFrame:
    """What the user asked to test, then the false causes that look most like true ones."""
    tested = rejected["statement"] == "test"
    spurious = rejected[~tested & (rejected["verdict"] == Verdict.SPURIOUS)]
    # Roughly a z-score of the raw difference. Means have units of their own, so they are relative.
    rise = (spurious["probability"] - spurious["baseline"]).abs()
    level = spurious["probability"].abs() + spurious["baseline"].abs()
    look = rise / level ** (0.5 + 0.5 * spurious["numeric"]) * spurious["support"] ** 0.5
    ranked = spurious.loc[look.sort_values(ascending=False).index].reset_index(drop=True)
    shown = pd.concat([rejected[tested].head(asked), leading(ranked, tempting)])
    return shown.drop_duplicates(["cause", "effect", "window_start", "window_end"])
