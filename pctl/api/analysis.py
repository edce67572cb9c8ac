"""The result of a run, and all that can be asked of it."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from pctl.api import crosschecking, explaining, reporting
from pctl.api.opened import Opened
from pctl.causes.findings import FOUND
from pctl.errors import PctlError, did_you_mean
from pctl.store.stored_run import load_run

if TYPE_CHECKING:
    import networkx as nx


class Analysis(Opened):
    """One run. `pctl.run`, `pctl.discover` and `pctl.load` return it."""

    explain = explaining.explain
    chain = explaining.chain
    episodes = explaining.episodes
    explanation_summary = explaining.explanation_summary
    roots = explaining.roots
    crosscheck = crosschecking.crosscheck
    report = reporting.report
    charts = property(reporting.charts)
    _repr_html_ = reporting.notebook_html

    @property
    def rules(self) -> str:
        """The text of the rules that were run."""
        return self.stored.rules

    @property
    def notes(self) -> list[str]:
        """What pctl decided or noticed on the way, in sentences."""
        return list(self.stored.notes)

    @property
    def held_fixed(self) -> list[str]:
        """The context that every verdict allows for."""
        return list(self.stored.held_fixed)

    def causes(
        self, all: bool = False, *, effect: str | None = None, cause: str | None = None
    ) -> pd.DataFrame:
        """The significant, tied and preventive relations, strongest first, or all that are stored.

        `effect` and `cause` each name a proposition, or a column that it is made from.
        """
        relations = self.stored.relations()
        keep = relations["verdict"].isin(FOUND).to_numpy() | all
        for side, name in (("effect", effect), ("cause", cause)):
            if name is not None:
                keep &= np.array(self._matches(relations, side, name), bool)
        relations = relations[keep].reset_index(drop=True)
        opinions = self.stored.opinions()
        for outcome in ("agrees", "disagrees"):
            methods = [opinions.get((each, outcome), []) for each in relations["id"].tolist()]
            relations[outcome] = pd.Series(methods, dtype=object)
        return relations

    def checks(self) -> pd.DataFrame:
        """The answer to each `check` statement."""
        return self.stored.checks()

    def graph(
        self,
        kind: Literal["summary", "window"] = "summary",
        level: Literal["proposition", "variable"] = "proposition",
    ) -> "nx.DiGraph":
        """The findings as a graph. A window graph has a node for each cause at each of its lags."""
        from pctl.causes.graph import causal_graph

        return causal_graph(self.causes(), self.stored.clock, kind, level)

    def save(self, db: str | os.PathLike[str] = "pctl.db") -> int:
        """Add this run to a database, and return its number there. Later results go there too."""
        self.stored = self.stored.save(Path(db))
        return self.stored.id

    def __repr__(self) -> str:
        findings = len(self.causes())
        return f"<pctl.Analysis: {findings} found among {self.stored.hypotheses:,} hypotheses>"

    def _matches(self, relations: pd.DataFrame, side: str, name: str) -> list[bool]:
        pairs = zip(relations[side], relations[f"{side}_variables"], strict=True)
        matches = [name == own or name in variables for own, variables in pairs]
        if not any(matches):
            propositions = self.stored.propositions()
            known = {*self.stored.effects, *propositions["name"]}.union(*propositions["variables"])
            if name not in known:
                raise PctlError(f"This run has no {side} {name}.", hint=did_you_mean(name, known))
        return matches


def load(db: str | os.PathLike[str] = "pctl.db", run: int | None = None) -> Analysis:
    """A stored run: by default the latest."""
    return Analysis(load_run(Path(db), run))
