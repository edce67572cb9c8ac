"""How well `pctl.discover` finds known causes with its defaults, beside other methods.

    python -m benchmarks.accuracy                        # everything
    python -m benchmarks.accuracy events null --peers    # rows by the start of their name, no peers

Rows on public data need PCTL_DATA to name the folder that holds `finance/` and `alarms/`.
"""

import argparse
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks import harness, trials
from benchmarks.trials import PEERS, Trial
from pctl.simulate import nulls
from pctl.simulate.events import event_network
from pctl.simulate.motifs import MOTIFS, planted_effects
from pctl.simulate.numeric import numeric_system
from pctl.simulate.recording import as_log, with_gaps
from pctl.simulate.scoring import random_score
from pctl.simulate.simulation import Simulation


@dataclass(frozen=True)
class Figure:
    measure: str
    ours: float
    least: float | None = None
    most: float | None = None
    peers: dict[str, float] = field(default_factory=dict)

    @property
    def met(self) -> bool:
        high_enough = self.least is None or self.ours >= self.least
        return high_enough and (self.most is None or self.ours <= self.most)

    @property
    def target(self) -> str:
        bounds = {"at least": self.least, "at most": self.most}
        text = ", ".join(f"{word} {at:.4g}" for word, at in bounds.items() if at is not None)
        return text and f"{text}: {'met' if self.met else 'MISSED'}"


@dataclass(frozen=True)
class Plan:
    seeds: range
    peers: Sequence[str] = ()


Row = Callable[[Plan], Iterator[Figure]]
Generator = Callable[..., Simulation]


def _means(runs: Iterable[Trial], plan: Plan) -> pd.DataFrame:
    """Each score's mean over the runs, by method."""
    scores = pd.DataFrame(
        {"method": method, **asdict(result), "any": float(result.found > 0)}
        for trial in runs
        for method in ("pctl", *plan.peers)
        if (result := trial.score(method))
    )
    return scores.groupby("method").mean()


def _figure(measure: str, means: pd.Series, **bounds: float | None) -> Figure:
    return Figure(measure, means["pctl"], peers=means.drop("pctl").dropna().to_dict(), **bounds)


def _recovery(means: pd.DataFrame, f1: float | None) -> Iterator[Figure]:
    yield _figure("F1", means["f1"], least=f1)
    yield _figure("precision", means["precision"])
    yield _figure("recall", means["recall"])


def network(generate: Generator, f1: float, window: float | None, plan: Plan) -> Iterator[Figure]:
    means = _means((Trial(generate(seed=seed)) for seed in plan.seeds), plan)
    yield from _recovery(means, f1)
    yield _figure("exact window", means["exact_window"], least=window)


def no_causes(generate: Generator, plan: Plan) -> Iterator[Figure]:
    means = _means((Trial(generate(seed=seed)) for seed in plan.seeds), plan)
    yield _figure("runs with a link", means["any"], most=0.1)
    yield _figure("false links a run", means["found"])


def numeric(generate: Generator, plan: Plan) -> Iterator[Figure]:
    means = _means((Trial(generate(seed=seed), 5) for seed in plan.seeds), plan)
    yield from _recovery(means, means["f1"].get("pcmci"))


def motif(name: str, plan: Plan) -> Iterator[Figure]:
    right = [trials.motif_is_right(name, seed) for seed in plan.seeds]
    yield Figure("runs with the right verdicts", sum(right) / len(right), least=0.9)


def coverage(generate: Generator, plan: Plan) -> Iterator[Figure]:
    covered = pd.concat(trials.intervals_cover(Trial(generate(seed=seed))) for seed in plan.seeds)
    yield Figure("95% intervals that cover", covered.mean(), least=0.9, most=0.98)


def log_and_table(plan: Plan) -> Iterator[Figure]:
    tables = [event_network(seed=seed) for seed in plan.seeds]
    same = [Trial(table).links() == Trial(as_log(table)).links() for table in tables]
    yield Figure("runs with the same links", sum(same) / len(same), least=1)


def idle_years(plan: Plan) -> Iterator[Figure]:
    runs = [trials.idle_decade(event_network(seed=seed)) for seed in plan.seeds]
    yield from _recovery(_means(runs, plan), 0.9)
    with harness.scratch() as folder:
        runs[0].simulation.data.to_csv(folder / "log.csv", index=False)
        arguments = ["discover", "log.csv", "--step", "1s", "--max-lag", 8]
        work = harness.command(harness.PCTL, *arguments, cwd=folder)
        yield Figure("MiB for the command", harness.measure(work, repeats=0).mib, most=1024)


def finance(plan: Plan) -> Iterator[Figure]:
    truths = sorted(Path(os.environ["PCTL_DATA"], "finance").glob("*.truth.csv"))
    markets = [
        trials.market(Path(str(path).removesuffix(".truth.csv") + ".csv")) for path in truths
    ]
    linked = [market for market in markets if len(market.simulation.links)]
    yield from _recovery(_means(linked, plan), 0.9)
    unlinked = [market for market in markets if market not in linked]
    yield _figure("links in nocause", _means(unlinked, plan)["found"], most=0)


def alarms(plan: Plan) -> Iterator[Figure]:
    trial = trials.alarms(Path(os.environ["PCTL_DATA"], "alarms"))
    yield from _recovery(_means([trial], plan), 0.45)
    names = trial.simulation.variables
    every_edge = random_score(len(names) * (len(names) - 1), trial.simulation.links, names)
    yield Figure("F1 of naming every edge", every_edge.f1)


def _gappy(seed: int) -> Simulation:
    return with_gaps(event_network(seed=seed), empty=0.1, outages=5, seed=seed)


def _undated_cycle(seed: int) -> Simulation:
    dated = nulls.daily_cycle(seed=seed)
    return replace(dated, data=dated.data.drop(columns="time"))


PUBLIC: dict[str, Row] = {"finance": finance, "alarms": alarms}
ROWS: dict[str, Row] = {
    "events-25": partial(network, event_network, 0.96, 0.85),
    "events-short": partial(network, partial(event_network, steps=3000), 0.86, None),
    "events-4": partial(network, partial(event_network, 4, 3), 0.9, None),
    "events-10": partial(network, partial(event_network, 10, 22), 0.95, None),
    "gaps": partial(network, _gappy, 0.92, None),
    "log": log_and_table,
    "idle": idle_years,
    **{f"null-{name}": partial(no_causes, generate) for name, generate in nulls.NULLS.items()},
    "null-undated-cycle": partial(no_causes, _undated_cycle),
    "numeric-nonlinear": partial(numeric, numeric_system),
    "numeric-faint": partial(numeric, partial(numeric_system, noise=0.1)),
    "numeric-linear": partial(numeric, partial(numeric_system, functions=["linear"])),
    **{f"motif-{name}": partial(motif, name) for name in MOTIFS},
    "intervals-additive": partial(coverage, planted_effects),
    "intervals-triggers": partial(coverage, event_network),
    **PUBLIC,
}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("rows", nargs="*", help=", ".join(ROWS))
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--seeds", type=int, default=10, help="how many seeds")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=PEERS)
    given = parser.parse_args()
    names = [name for name in ROWS if name.startswith(tuple(given.rows or [""]))]
    if not names:
        parser.error(f"no such row: choose from {', '.join(ROWS)}")
    plan = Plan(range(given.seed, given.seed + given.seeds), given.peers)
    header = ["Data", "Measure", "pctl", *plan.peers, "Target"]
    print("|", " | ".join(header), "|\n" + "| --- " * len(header) + "|")
    missed = False
    for name in names:
        if name in PUBLIC and "PCTL_DATA" not in os.environ:
            print(f"Skipped {name}: PCTL_DATA is not set.", file=sys.stderr)
            continue
        for figure in ROWS[name](plan):
            others = [f"{figure.peers[p]:.3f}" if p in figure.peers else "" for p in plan.peers]
            cells = [name, figure.measure, f"{figure.ours:.3f}", *others, figure.target]
            print("|", " | ".join(cells), "|", flush=True)
            missed |= not figure.met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
