"""How often an explanation names the true trigger, and how fast it comes.

python -m benchmarks.explanations            # accuracy, then speed
python -m benchmarks.explanations accuracy
"""

import sqlite3
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from shutil import copy
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import pctl
from benchmarks import harness
from benchmarks.harness import PCTL, Comparison, Seconds
from pctl.api.analysis import Analysis
from pctl.api.explaining import open_explainer
from pctl.explain.background import Context
from pctl.explain.candidates import Bands
from pctl.explain.effects import Effect
from pctl.explain.explainer import Explainer
from pctl.explain.hazards import Hazards, Model
from pctl.explain.selection import Selection, explain_selection
from pctl.explain.weights import LagWeight
from pctl.simulate import nulls
from pctl.simulate.events import Network, event_network, random_network, simulate_events
from pctl.simulate.simulation import Link, Simulation

EVENT = ["effect", "step"]
ALL_RANKS = 100
SEEDS = range(200, 220)
NETWORKS = ((25, 35), (10, 22), (4, 3))
"""Types and links."""
RARE = ((2, 0), (3, 0), (3, 6), (4, 12), (5, 18))
"""Occurrences and place, as `rare_cause` takes them: each is at the limit of significance."""


@dataclass(frozen=True)
class Judged:
    """Explanations beside the simulator's record."""

    rows: pd.DataFrame
    """With `credit`: 1 for the trigger, 1/k for one of k that coincided, and otherwise 0."""
    triggered: int
    """The events that some occurrence triggered."""

    @classmethod
    def of(cls, explainer: Explainer, simulation: Simulation) -> "Judged":
        rows = explain_selection(explainer, Selection(), ALL_RANKS)
        origin = explainer.traces.axis.clock.origin  # a log starts at its first event
        rows = rows.assign(step=rows["step"] + origin, cause_step=rows["cause_step"] + origin)
        record = simulation.triggers.astype({"effect": "str", "cause": "str"})
        record = record.rename(columns={"time": "step", "cause_time": "cause_step"})
        record["credit"] = 1 / record.groupby(EVENT)["step"].transform("size")
        caused = record.dropna(subset="cause")
        rows = rows.merge(caused, how="left", on=[*EVENT, "cause", "cause_step"])
        return cls(rows.fillna({"credit": 0}), len(caused.drop_duplicates(EVENT)))

    def accuracy(self, *order: str) -> float:
        """The part of triggered events whose first row names a trigger, by rank or by `order`."""
        rows = self.rows.sort_values(list(order), ascending=False) if order else self.rows
        return (rows.drop_duplicates(EVENT)["credit"] > 0).sum() / self.triggered

    def novel_links(self) -> set[tuple[str, str]]:
        return _pairs(self.rows[self.rows["kind"] == "novel"])


def _pairs(rows: pd.DataFrame) -> set[tuple[str, str]]:
    return set(zip(rows["cause"], rows["effect"], strict=True))


def deciles(judged: Iterable[Judged]) -> pd.DataFrame:
    """For shares of 0 to 0.1, 0.1 to 0.2 and so on: their mean, and how often they were right."""
    rows = pd.concat(each.rows[each.rows["kind"] != "unexplained"] for each in judged)
    groups = rows.groupby(np.minimum(rows["share"] * 10, 9).astype(int).rename("decile"))
    return groups[["share", "credit"]].mean().assign(rows=groups.size())


def given_windows(simulation: Simulation) -> Analysis:
    """A run that tests each true link in its nominal window."""
    rules = [
        f"test {link.cause} ~>[{link.window_start},{link.window_end}] {link.effect}"
        for link in simulation.links.itertuples()
    ]
    layout = ["time time", "step 1", "event event"] if "event" in simulation.data else []
    return pctl.run("\n".join(layout + rules), simulation.data)


def with_hard_windows(explainer: Explainer) -> Explainer:
    def harden(effect: Effect) -> Effect:
        causes = (replace(c, weight=LagWeight(c.weight.start, c.weight.end)) for c in effect.causes)
        return replace(effect, causes=tuple(causes))

    by_name = {name: harden(effect) for name, effect in explainer.effects.by_name.items()}
    effects = replace(explainer.effects, by_name=by_name)
    return Explainer(effects, explainer.learned, explainer.traces)


def with_true_chances(explainer: Explainer, network: Network) -> Explainer:
    """The best that any ranking can do: shares from the chances that generated the data."""
    hard, axis = with_hard_windows(explainer), explainer.learned.axis
    chances = {(link.cause, link.effect): link.probability for link in network.links}
    models = {}
    for name, effect in hard.effects.by_name.items():
        hazards = []
        for cause in effect.causes:
            bands = Bands.of(cause, axis)
            each = chances[cause.name, name] / len(bands.widths)
            hazards.append(Hazards(bands, np.full(len(bands.widths), each), once=True))
        context = Context.flat(axis, axis.inside)
        models[name] = Model(tuple(hazards), network.base_rates[name], context, context)
    return replace(hard, _models=models)


def latest_event_accuracy(simulation: Simulation) -> float:
    """The naive rule: blame the most recent event of another type."""
    caused = simulation.triggers.dropna(subset="cause").astype({"effect": "str", "cause": "str"})
    right = 0
    for effect, record in caused.groupby("effect"):
        others = simulation.data.drop(columns=effect)
        steps, types = np.nonzero(others.to_numpy())
        latest = np.searchsorted(steps, record["time"]) - 1
        right += (
            (steps[latest] == record["cause_time"])
            & (others.columns[types[latest]] == record["cause"])
        ).sum()
    return right / len(caused.drop_duplicates(["effect", "time"]))


def rare_cause(seed: int, occurrences: int, place: int = 0, steps: int = 20_000) -> Simulation:
    """A random network, and a type `rare` that sets off another 2 or 3 steps later.

    `place` picks that effect, from 0 for the quietest of the 25 types.
    """
    network = random_network(25, 35, seed=seed)
    effect = simulate_events(network, steps, seed=seed).data.sum().sort_values().index[place]
    rare = np.zeros(steps)
    rare[np.random.default_rng(seed).choice(steps - 10, occurrences, replace=False)] = 1
    links = [*network.links, Link("rare", effect, 2, 3, 1.0)]
    return simulate_events(Network({**network.base_rates, "rare": rare}, links), steps, seed=seed)


def busy_spells(seed: int, steps: int = 400_000) -> Simulation:
    """A random network as a log that is nearly silent, except in short, shared spells."""
    network, rng = random_network(25, 35, seed=seed), np.random.default_rng(seed)
    pace = np.repeat(np.where(rng.random(steps // 50) < 0.02, 1, 0.002), 50)
    rates = {name: rate * pace for name, rate in network.base_rates.items()}
    simulation = simulate_events(Network(rates, network.links), steps, seed=seed)
    times, types = np.nonzero(simulation.data.to_numpy())
    log = pd.DataFrame({"time": times, "event": simulation.data.columns[types]})
    return replace(simulation, data=log)


def novel_figures(simulation: Simulation, analysis: Analysis) -> dict[str, float]:
    judged = Judged.of(open_explainer(analysis), simulation)
    first = judged.rows.query("rank == 1")
    record = simulation.triggers.astype({"effect": "str"}).rename(columns={"time": "step"})
    planted = first.merge(record.loc[record["cause"] == "rare", EVENT])
    causes = record.groupby(EVENT, as_index=False)["cause"].count()
    spontaneous = first.merge(causes.loc[causes["cause"] == 0, EVENT])
    return {
        "significant": float("rare" in set(analysis.causes()["cause"])),
        "named first": (planted["cause"] == "rare").mean(),
        "spontaneous unexplained": (spontaneous["kind"] == "unexplained").mean(),
        "false novel causes": len(judged.novel_links() - _pairs(simulation.links)),
    }


def accuracy_tables(seeds: range) -> Iterator[tuple[str, pd.DataFrame]]:
    figures, judged = [], defaultdict(list)
    systems = [(*size, False) for size in NETWORKS] + [(*NETWORKS[0], True)]
    for (types, links, bell), seed in product(systems, seeds):
        name = f"{types} types, {links} links" + ", bell" * bell
        simulation = event_network(types, links, bell=bell, seed=seed)
        found = open_explainer(pctl.discover(simulation.data, max_lag=8))
        given = open_explainer(given_windows(simulation))
        ours = Judged.of(found, simulation)
        judged[name].append(ours)
        row = {
            "as ranked": ours.accuracy(),
            "by score, then recency": ours.accuracy("score", "cause_step"),
            "most recent event": latest_event_accuracy(simulation),
        }
        if bell:
            row |= {
                "hard windows": Judged.of(with_hard_windows(found), simulation).accuracy(),
                "nominal windows, fitted": Judged.of(given, simulation).accuracy(),
                "nominal windows, hard": Judged.of(with_hard_windows(given), simulation).accuracy(),
            }
        else:
            best = with_true_chances(given, random_network(types, links, seed=seed))
            row["true chances (ceiling)"] = Judged.of(best, simulation).accuracy("share")
        figures.append(row | {"system": name})
    for seed in seeds:
        simulation = busy_spells(seed)
        found = open_explainer(pctl.discover(simulation.data, step=1, max_lag=8))
        ours = Judged.of(found, simulation)
        judged["busy spells"].append(ours)
        false = len(ours.novel_links() - _pairs(simulation.links))
        figures.append(
            {"system": "busy spells", "as ranked": ours.accuracy(), "false novel causes": false}
        )
    yield "The first row names the trigger", pd.DataFrame(figures).groupby("system").mean().T
    for name, results in judged.items():
        table = deciles(results)
        yield f"Calibration: {name}", table.assign(gap=table["share"] - table["credit"])
    yield "A rare cause", _rare_table(seeds)
    yield "Novel causes where there are none", _null_table(seeds[:10])


def _rare_table(seeds: range) -> pd.DataFrame:
    figures = []
    for seed, (occurrences, place) in product(seeds, RARE):
        simulation = rare_cause(seed, occurrences, place)
        analysis = pctl.discover(simulation.data, max_lag=8)
        figures.append({"occurrences": occurrences} | novel_figures(simulation, analysis))
    groups = pd.DataFrame(figures).groupby(["significant", "occurrences"])
    return groups.mean().assign(runs=groups.size())


def _null_table(seeds: range) -> pd.DataFrame:
    counts = []
    for name, generate in nulls.NULLS.items():
        for seed in seeds:
            rows = pctl.discover(generate(seed=seed).data).explain(top=1)
            novel = rows[rows["kind"] == "novel"].drop_duplicates(["cause", "effect"])
            counts.append({"data": name, "effects": rows["effect"].nunique(), "novel": len(novel)})
    return pd.DataFrame(counts).groupby("data").sum()


def cases() -> Iterator[Comparison]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        harness.command(PCTL, "demo", folder / "demo")()
        (folder / "demo" / "plant.csv").unlink()
        yield Comparison(
            "Explain one event from the CLI, with the data file deleted",
            harness.command(
                PCTL, "explain", "overheat", "--at", "2024-03-05 14:07", cwd=folder / "demo"
            ),
            harness.python("import sqlite_utils"),
            "import sqlite_utils",
            within=2,
        )
        yield _million_events(folder)


def _million_events(folder: Path) -> Comparison:
    rate = event_network().data.to_numpy().sum() / 20_000
    data = event_network(steps=round(harness.scaled(1_000_000, 20_000) / rate)).data
    pctl.discover(data, max_lag=8, db=folder / "run.db")
    frame = pctl.load(copy(folder / "run.db", folder / "ours.db")).explain()
    rows = frame.to_numpy(dtype=object, na_value=None).tolist()

    def explain() -> Seconds:
        path, began = copy(folder / "run.db", folder / "ours.db"), time.perf_counter()
        pctl.load(path).explain()
        return Seconds(time.perf_counter() - began)

    def write() -> None:
        (folder / "peer.db").unlink(missing_ok=True)
        with closing(sqlite3.connect(folder / "peer.db")) as db, db:
            db.execute(f"CREATE TABLE rows ({', '.join(frame.columns)})")
            db.executemany(f"INSERT INTO rows VALUES ({', '.join('?' * frame.shape[1])})", rows)

    events = int((frame["rank"] == 1).sum())
    return Comparison(
        f"Explain and store {events:,} events through the API",
        explain,
        write,
        "sqlite3 executemany of the rows, with no index",
        within=3,
        count=(events, "events"),
    )


if __name__ == "__main__":
    if sys.argv[1:] != ["speed"]:
        for title, table in accuracy_tables(SEEDS):
            print(f"{title}\n{table.round(3).to_string()}\n", flush=True)
    if sys.argv[1:] != ["accuracy"]:
        harness.report(cases())
