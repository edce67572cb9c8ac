"""What the bins of a run stand for, so that a reader need not guess where `load.high` begins."""

from pctl.store.stored_run import StoredRun


def bin_ranges(run: StoredRun) -> dict[str, str]:
    """Such as "load > 85" for each bin of a number, and for each `a & b` that has such a part."""
    propositions = run.propositions()
    ranges = {
        row.name: _range(row.bin_measure, run.learned[f"edges of {row.bin_measure}"], row.bin_index)
        for row in propositions.dropna(subset="bin_measure").itertuples()
    }
    compounds = {}
    for name in propositions["name"].tolist() if ranges else ():
        parts = [(part.startswith("!"), part.lstrip("!").strip("`")) for part in name.split(" & ")]
        compounds[name] = ", ".join(
            "not " * negated + ranges[part] for negated, part in parts if part in ranges
        )
    return {name: text for name, text in compounds.items() if text} | ranges


def _range(measure: str, edges: list[float], index: int) -> str:
    low, high = [None, *(f"{edge:.6g}" for edge in edges), None][int(index) : int(index) + 2]
    if high is None:
        return f"{measure} > {low}"
    return f"{measure} <= {high}" if low is None else f"{low} < {measure} <= {high}"
