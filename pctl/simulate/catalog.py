"""Every generator by name, and a simulation as files."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pctl.errors import PctlError, did_you_mean
from pctl.simulate.events import event_network
from pctl.simulate.motifs import MOTIFS, planted_effects
from pctl.simulate.nulls import NULLS
from pctl.simulate.numeric import numeric_system
from pctl.simulate.plant import plant
from pctl.simulate.simulation import Simulation

KINDS: dict[str, Callable[..., Simulation]] = {
    "events": event_network,
    "numeric": numeric_system,
    "plant": plant,
    "additive": planted_effects,
    **MOTIFS,
    **NULLS,
}
MOST_CELLS = 2 * 10**9


def simulate(kind: str, **options: Any) -> Simulation:
    """Run the generator of a kind. Options that are None keep the generator's default."""
    if kind not in KINDS:
        hint = did_you_mean(kind, KINDS) or f"The kinds are {', '.join(KINDS)}."
        raise PctlError(f"There is no simulation called '{kind}'.", hint=hint)
    given = {name: value for name, value in options.items() if value is not None}
    defaults = {p.name: p.default for p in inspect.signature(KINDS[kind]).parameters.values()}
    if unused := sorted(given.keys() - defaults.keys()):
        raise PctlError(
            f"The simulation '{kind}' has no option {unused[0].replace('_', '-')}.",
            hint=f"Its options are {', '.join(defaults).replace('_', '-')}.",
        )
    if "links" in defaults and "types" in given:
        types = given["types"]
        as_dense = round(types * defaults["links"] / defaults["types"])
        given.setdefault("links", min(as_dense, types * (types - 1) // 2))
    sizes = defaults | given
    if sizes["steps"] * sizes.get("types", 25) > MOST_CELLS:
        raise PctlError(
            f"A simulation is limited to {MOST_CELLS:,} cells.",
            hint="Ask for fewer steps or types.",
        )
    return KINDS[kind](**given)


def write(simulation: Simulation, path: Path) -> list[Path]:
    """Write the data, and beside it `NAME.truth.csv` and any `NAME.triggers`."""
    if path.suffix not in (".csv", ".parquet"):
        raise PctlError(f"Cannot write {path}.", hint="Give a name that ends in .csv or .parquet.")
    tables = {path: simulation.data, path.with_suffix(".truth.csv"): simulation.links}
    if simulation.triggers is not None:
        tables[path.with_suffix(f".triggers{path.suffix}")] = simulation.triggers
    for target, table in tables.items():
        try:
            (table.to_csv if target.suffix == ".csv" else table.to_parquet)(target, index=False)
        except OSError as error:
            raise PctlError(f"Cannot write {target}: {error}") from error
    return list(tables)
