"""One run of `pctl.discover` on data with known causes, and the ways to judge it."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

import pctl
from benchmarks import peers
from pctl.causes.findings import FOUND
from pctl.simulate.motifs import MOTIFS, SEASONS
from pctl.simulate.recording import as_log, with_times
from pctl.simulate.scoring import Score, read_truth, score, variable_edges
from pctl.simulate.simulation import Simulation

PEERS = ("epsilon", "granger", "pcmci")
PCMCI_LIMIT = 1.8e7
"""Variables squared x lags x steps, past which one run of PCMCI takes about half a minute."""


@dataclass(eq=False)
class Trial:
    simulation: Simulation
    max_lag: int = 8
    options: dict[str, Any] = field(default_factory=dict)
    path: Path | None = None
    """The file that pctl reads, in place of the simulation's frame."""

    @cached_property
    def relations(self) -> pd.DataFrame:
        data = self.path or self.simulation.data
        return pctl.discover(data, max_lag=self.max_lag, **self.options).causes(all=True)

    def edges(self, method: str = "pctl") -> pd.DataFrame | None:
        """What a method finds, or None where the data is too large for it."""
        if method == "pctl":
            return variable_edges(self.relations, self.relations["verdict"].isin(FOUND))
        if method == "epsilon":
            return peers.epsilon(self.relations)
        if "step" in self.options:
            return None  # Millions of mostly empty steps do not fit in a dense table.
        table = peers.as_table(self.simulation.data)
        if method == "granger":
            return peers.granger(table, self.max_lag)
        too_slow = table.size * table.shape[1] * self.max_lag > PCMCI_LIMIT
        return None if too_slow else peers.pcmci(table, self.max_lag)

    def score(self, method: str = "pctl") -> Score | None:
        edges = self.edges(method)
        if edges is None:
            return None
        return score(edges, self.simulation.links, self.simulation.variables)

    def links(self) -> set[tuple[str, str]]:
        edges = self.edges()
        return set(edges[edges["found"]][["cause", "effect"]].itertuples(index=False, name=None))


def market(path: Path) -> Trial:
    """One of the FinanceCPT files, which have no header."""
    data = pd.read_csv(path, header=None).rename(columns=str)
    return Trial(Simulation(data, read_truth(path.with_suffix(".truth.csv"))), 3, path=path)


def alarms(folder: Path) -> Trial:
    path = folder / "wireless.csv"
    log = pd.DataFrame({"event": pd.read_csv(path, dtype=str)["alarm_id"]})
    simulation = Simulation(log, read_truth(path.with_suffix(".truth.csv")))
    return Trial(simulation, 12, {"step": 5}, path)


def idle_decade(simulation: Simulation) -> Trial:
    """A table as a log by the second, with ten years of silence put into its middle."""
    log = as_log(with_times(simulation, "1s"))
    times = log.data["time"]
    times = times.where(times < times.median(), times + pd.Timedelta(days=3653))
    return Trial(replace(log, data=log.data.assign(time=times)), options={"step": "1s"})


def motif_is_right(name: str, seed: int) -> bool:
    """Whether each relation that a motif is about gets the verdict that it deserves."""
    relations = Trial(MOTIFS[name](seed=seed)).relations
    verdicts = {(row.cause, row.effect): row.verdict for row in relations.itertuples()}
    reasons = {(row.cause, row.effect): list(row.explained_by) for row in relations.itertuples()}

    def has(verdict: str, *pairs: str) -> bool:
        return all(verdicts.get(tuple(pair)) == verdict for pair in pairs)

    match name:
        case "fork":
            return (
                has("significant", "ab", "ac")
                and has("spurious", "bc")
                and "a" in reasons["b", "c"]
            )
        case "chain":
            return (
                has("significant", "ab", "bc")
                and has("spurious", "ac")
                and "b" in reasons["a", "c"]
            )
        case "twins":
            return has("tied", "ac", "bc")
        case "seasons":
            raising = [s for s in SEASONS if verdicts.get((s, "c")) in ("significant", "tied")]
            return raising == ["summer"]
        case "conjunction":
            return has("significant", ("a & b", "c")) or has("significant", ("b & a", "c"))
        case "preventive":
            return has("preventive", "ac") and verdicts.get(("b", "c")) not in FOUND
    raise KeyError(name)


def intervals_cover(trial: Trial) -> pd.Series:
    """For each true link that has a row, whether its interval holds the true direct effect."""
    links, data = trial.simulation.links, trial.simulation.data
    width = links["window_end"] - links["window_start"] + 1
    if "size" not in links:
        # A trigger adds nothing at a step where the effect happens anyway.
        chance = links["probability"] / width
        links = links.assign(size=chance * (1 - links["effect"].map(data.mean())))
    both = trial.relations.merge(links, on=["cause", "effect"], suffixes=("", "_true"))
    first = both[["window_start", "window_start_true"]].max(axis=1)
    last = both[["window_end", "window_end_true"]].min(axis=1)
    share = (last - first + 1).clip(lower=0) / (both["window_end"] - both["window_start"] + 1)
    return (both["size"] * share).between(both["low"], both["high"])
