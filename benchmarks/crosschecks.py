"""How often each cross-check agrees on systems with known links, and how long it takes.

python -m benchmarks.crosschecks [--trials N] [--seed N]    # the rates
python -m benchmarks crosschecks                            # the times
"""

import argparse
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import pctl
from benchmarks import crosscheck_systems as systems
from benchmarks.harness import Comparison, measure, scaled

System = Callable[[np.random.Generator], pd.DataFrame]
METHODS = (
    *("granger", "pcmci", "pcmci-plus", "lpcmci", "ccm"),
    *("spatial", "transfer-entropy", "ccc", "varlingam"),
)
LINKED = (systems.linear, systems.skewed, systems.squared, systems.logistic, systems.short_panel)
UNLINKED = (
    *(systems.autocorrelated, systems.random_walks, systems.panel, systems.daily_cycle),
    *(systems.drift, systems.common_cause, systems.two_alarms, systems.u_shaped_driver),
    *(systems.chain, systems.shared_shocks, systems.rare_events, systems.level_shift),
)
BEIJING_RULES = """
time datetime(year, month, day, hour)
entity station
bin `PM2.5`, PM10, SO2, NO2, CO, O3, TEMP, PRES, DEWP, WSPM into low, medium, high
find * ~>[1,6] `PM2.5`.high, O3.high, NO2.high
"""


def analysis_of(frame: pd.DataFrame, *pairs: str, window: str = "1,2") -> "pctl.Analysis":
    """A run that tests each pair, such as "xy", of a system's columns."""
    layout = {"t": "time t", "site": "entity site", "east": "place east, north"}
    lines = [statement for column, statement in layout.items() if column in frame]
    sides = {
        name: name if frame[name].nunique() == 2 else f"{name} > mean({name})"
        for name in "".join(pairs)
    }
    lines += [f"test {sides[pair[0]]} ~>[{window}] {sides[pair[1]]}" for pair in pairs]
    return pctl.run("\n".join(lines), frame)


def outcomes(
    system: System, pair: str, methods: Sequence[str], seeds: range, window: str = "1,2"
) -> dict[str, Counter[str]]:
    """How often each method gives each outcome, with one hypothesis in each trial."""
    counts: dict[str, Counter[str]] = {method: Counter() for method in methods}
    for seed in seeds:
        analysis = analysis_of(system(np.random.default_rng(seed)), pair, window=window)
        for row in analysis.crosscheck(methods, all=True).itertuples():
            counts[row.method][row.outcome] += 1
    return counts


def plain_pcmci_plus(system: System, seeds: range, *, demean: bool) -> Counter[str]:
    """How often tigramite by itself, on the pooled sites, reports each link at lag 1."""
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr
    from tigramite.pcmci import PCMCI

    counts: Counter[str] = Counter()
    for seed in seeds:
        frame = system(np.random.default_rng(seed))
        series = frame[["x", "y", "z"]].to_numpy().reshape(frame["site"].nunique(), -1, 3)
        series = series - demean * series.mean(axis=1, keepdims=True)
        search = PCMCI(DataFrame(series, analysis_mode="multiple"), ParCorr())
        graph = search.run_pcmciplus(tau_max=1, pc_alpha=0.05)["graph"]
        cells = {"xy": graph[0, 1, 1], "yx": graph[1, 0, 1], "zy": graph[2, 1, 1]}
        counts.update(pair for pair, cell in cells.items() if cell == "-->")
    return counts


def print_rates(seeds: range) -> None:
    trials = len(seeds)

    def cell(count: Counter[str]) -> str:
        if count["untestable"] == trials:
            return "-"
        share = f"{count['agrees'] / trials:.0%}"
        return f"{share} ({count['untestable'] / trials:.0%})" if count["untestable"] else share

    def row(*cells: str) -> None:
        print("|", " | ".join(cells), "|", flush=True)

    print(f"Share of {trials} trials that agree (and that are untestable)\n")
    row("System", "Asked", *METHODS)
    row(*["---"] * (len(METHODS) + 2))
    plan = [(system, "xy", "true link") for system in LINKED]
    plan += [(system, "yx", "reverse") for system in LINKED]
    plan += [(system, "xy", "no link") for system in UNLINKED]
    for system, pair, asked in plan:
        row(system.__name__, asked, *map(cell, outcomes(system, pair, METHODS, seeds).values()))
    print()
    row("System", "Asked", "pooled PCMCI+", "demeaned PCMCI+", "pcmci-plus", "spatial")
    row(*["---"] * 6)
    for system in (systems.sites, systems.moving_field):
        plain = [plain_pcmci_plus(system, seeds, demean=demean) for demean in (False, True)]
        for pair, asked in (("xy", "true link"), ("yx", "reverse"), ("zy", "no link")):
            ours = outcomes(system, pair, ("pcmci-plus", "spatial"), seeds, "1,1").values()
            row(
                system.__name__,
                asked,
                *(f"{p[pair] / trials:.0%}" for p in plain),
                *map(cell, ours),
            )


def cases() -> Iterator[Comparison]:
    yield from against_pcmci()
    yield from public_data()


def against_pcmci() -> Iterator[Comparison]:
    rng = np.random.default_rng(0)
    frame = systems.sites(rng, steps=scaled(100, least=20))
    frame["x"] = np.exp(frame["x"] / 2)  # VAR-LiNGAM would stop early on Gaussian noise.
    analysis = analysis_of(frame, "xy", "yx", "xz", "zx", "yz", "zy", window="1,3")
    peer = measure(partial(analysis.crosscheck, "pcmci", all=True), 3)
    for method in METHODS[5:]:
        work = partial(analysis.crosscheck, method, all=True)
        yield Comparison(
            f"{method}, 6 relations on {len(frame):,} rows", work, peer, "pcmci plugin", within=10
        )


def public_data() -> Iterator[Comparison]:
    if not os.environ.get("PCTL_DATA"):
        return
    folder = Path(os.environ["PCTL_DATA"])
    bike = pctl.run(Path(__file__).parents[1] / "rules" / "bike.pctl", folder / "bike" / "hour.csv")
    beijing = pctl.run(BEIJING_RULES, sorted((folder / "beijing").glob("*.csv")))
    for name, analysis, lags in (("bike", bike, 3), ("Beijing", beijing, 6)):
        relations = analysis.causes()
        columns = sorted(set().union(*relations["cause_variables"], *relations["effect_variables"]))
        yield Comparison(
            f"granger, pcmci and ccm on {name}: {len(relations)} relations, {len(columns)} columns",
            analysis.crosscheck,
            partial(_unrestricted_pcmci, analysis, columns, lags),
            "unrestricted PCMCI",
            faster=5,
            repeats=1,
        )


def _unrestricted_pcmci(analysis: "pctl.Analysis", columns: list[str], lags: int) -> None:
    """On the rows that the cross-checks use, so that their cap on rows earns them nothing."""
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr
    from tigramite.pcmci import PCMCI

    from pctl.crosscheck.preparation import MOST_ROWS
    from pctl.crosscheck.sources import Source, Sources
    from pctl.crosscheck.timeline import timeline_of

    sources = Sources(analysis.dataset(), analysis.stored.traces())
    timeline = timeline_of(sources.dataset, scaled(MOST_ROWS, least=500))
    table = np.column_stack([sources.read(Source(c, (c,)), timeline.positions) for c in columns])
    parts = np.split(np.nan_to_num(table, nan=-1e9), np.cumsum(timeline.lengths)[:-1])
    mode = "multiple" if len(parts) > 1 else "single"
    frame = DataFrame(dict(enumerate(parts)), analysis_mode=mode, missing_flag=-1e9)
    PCMCI(frame, ParCorr()).run_pcmci(tau_min=1, tau_max=lags, pc_alpha=0.05)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="The rates at which cross-checks agree.")
    parser.add_argument("--trials", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0, help="of the first trial")
    given = parser.parse_args()
    print_rates(range(given.seed, given.seed + given.trials))
