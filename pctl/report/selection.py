"""Which relations to show where there is no room for all."""

import pandas as pd

from pctl.causes.findings import FOUND, Verdict
from pctl.report.sentences import own_compounds


def leading(relations: pd.DataFrame, limit: int) -> pd.DataFrame:
    """At most `limit` relations, in their order, with each effect's strongest before any next.

    A tied cause that an earlier one's sentence already names waits until the others have a place.
    """
    order = pd.DataFrame({"rejected": ~relations["verdict"].isin(FOUND)})
    order["echo"] = order.index.isin(_echoes(relations))
    order["place"] = order.groupby([relations["effect"], "echo"]).cumcount()
    return relations.loc[order.sort_values(list(order)).index[:limit]].sort_index()


def notable(rejected: pd.DataFrame, asked: int, tempting: int) -> pd.DataFrame:
    """What the user asked to test, then the false causes that look most like true ones."""
    tested = rejected["statement"] == "test"
    spurious = rejected[~tested & (rejected["verdict"] == Verdict.SPURIOUS)]
    # A part of a compound finding is no false cause.
    pairs = zip(spurious["cause"], spurious["explained_by"], strict=True)
    spurious = spurious.loc[[not own_compounds(*pair) for pair in pairs]]
    # Roughly a z-score of the raw difference. Means have units of their own, so they are relative.
    rise = (spurious["probability"] - spurious["baseline"]).abs()
    level = spurious["probability"].abs() + spurious["baseline"].abs()
    look = rise / level ** (0.5 + 0.5 * spurious["numeric"]) * spurious["support"] ** 0.5
    ranked = spurious.loc[look.sort_values(ascending=False).index].reset_index(drop=True)
    shown = pd.concat([rejected[tested].head(asked), leading(ranked, tempting)])
    return shown.drop_duplicates(["cause", "effect", "window_start", "window_end"])


def _echoes(relations: pd.DataFrame) -> list[int]:
    told: set[tuple[str, str]] = set()
    echoes = []
    for row in relations[relations["verdict"] == Verdict.TIED].itertuples():
        if (row.cause, row.effect) in told:
            echoes.append(row.Index)
        else:
            told.update((rival, row.effect) for rival in row.explained_by)
    return echoes
