"""The report of a large run beside the demo's: python -m benchmarks.report"""

from collections.abc import Iterator
from functools import partial

import pctl
from benchmarks.harness import PCTL, Comparison, command, report, scaled, scratch
from pctl.simulate.events import event_network
from pctl.simulate.plant import RULES, plant


def cases() -> Iterator[Comparison]:
    with scratch() as folder:
        demo = pctl.run(RULES, plant().data, db=folder / "demo.db")
        data = event_network(scaled(700, 10), scaled(1000, 10), 50_000).data
        large = pctl.discover(data, max_lag=8, db=folder / "large.db")
        size = large.report(folder / "large.html").stat().st_size
        name = (
            f"Report of {len(large.causes()):,} findings, {len(large.causes(all=True)):,} relations"
            f" and {int(data.to_numpy().sum()):,} events ({size / 1e6:.1f} MB)"
        )
        yield Comparison(
            f"{name}, command",
            command(PCTL, "report", "--db", "large.db", cwd=folder),
            command(PCTL, "report", "--db", "demo.db", cwd=folder),
            "the demo's report",
            within=3,
        )
        yield Comparison(
            f"{name}, in Python",
            partial(large.report, folder / "large.html"),
            partial(demo.report, folder / "demo.html"),
            "the demo's report",
            within=3,
        )


if __name__ == "__main__":
    report(cases())
