"""pctl simulate: write data whose causes are known."""

from pathlib import Path
from typing import Annotated, Any

import typer

from pctl_cli import output

KINDS = (
    "events, numeric, plant or additive. A motif: fork, chain, twins, seasons, conjunction or "
    "preventive. Without any cause: persistent, rare, cycle, drift, entities, walks, regimes, "
    "level, hidden or nights."
)


def _count(least: int, help: str) -> Any:
    return typer.Option(min=least, metavar="N", help=help)


def command(
    kind: Annotated[str, typer.Argument(help=KINDS)] = "events",
    file: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="A .csv or .parquet file.")
    ] = Path("simulated.csv"),
    seed: Annotated[int | None, _count(0, "The same seed gives the same data.")] = None,
    steps: Annotated[int | None, _count(100, "The number of time steps.")] = None,
    types: Annotated[int | None, _count(2, "The number of event types or series.")] = None,
    links: Annotated[int | None, _count(0, "The number of true links among events.")] = None,
    max_lag: Annotated[int | None, _count(1, "The longest delay of a link, in steps.")] = None,
    bell: Annotated[
        bool, typer.Option("--bell", help="Bell-shaped delays that spill outside their window.")
    ] = False,
    log: Annotated[bool, typer.Option("--log", help="One row for each event, shuffled.")] = False,
    gaps: Annotated[
        float, typer.Option(min=0, max=1, metavar="SHARE", help="Leave this share of cells empty.")
    ] = 0,
) -> None:
    """Write data with known causes, and its true graph for `pctl score`."""
    from pctl.simulate import catalog, recording

    sizes = {"steps": steps, "types": types, "links": links, "max_lag": max_lag}
    simulation = catalog.simulate(kind, seed=seed, bell=bell or None, **sizes)
    if gaps:
        simulation = recording.with_gaps(simulation, gaps, seed=seed or 0)
    if log:
        simulation = recording.as_log(simulation, seed=seed or 0)
    written = ", ".join(map(str, catalog.write(simulation, file)))
    output.message(
        f"Wrote {written}: {len(simulation.data):,} rows, {len(simulation.variables):,} variables, "
        f"{len(simulation.links):,} true links."
    )
