"""A run with awkward values, built without the pipeline. As a script, it writes to a database."""

import os
import signal
import sys
from pathlib import Path

import numpy as np

from pctl.causes.findings import Relation, Verdict
from pctl.data import bits
from pctl.data.axis import Axis
from pctl.data.clock import Clock
from pctl.logic.answer import CheckResult
from pctl.logic.planes import Planes
from pctl.logic.study import Bin, Proposition, Traces
from pctl.store import stored_run, tables
from pctl.store.stored_run import RunInMemory

HOSTILE = "x'); DROP TABLE runs; --\"é"


def relation(**changes) -> Relation:
    fields = {
        "cause": "door_open",
        "effect": "overheat",
        "cause_variables": ("door_open",),
        "effect_variables": ("overheat",),
        "window_start": 3,
        "window_end": 5,
        "support": 312,
        "probability": 0.41,
        "baseline": 0.02,
        "prima_facie": True,
        "epsilon": 0.13,
        "local_fdr": float("nan"),
        "direct_effect": 0.13,
        "low": 0.11,
        "high": 0.15,
        "p_value": 1e-30,
        "q_value": 1e-28,
        "verdict": Verdict.SIGNIFICANT,
        "explained_by": (),
        "numeric": False,
        "statement": "find",
    }
    return Relation(**fields | changes)


AWKWARD = (
    relation(),
    relation(cause=HOSTILE, window_end=None, verdict=Verdict.SPURIOUS, explained_by=("a", HOSTILE)),
)


def sample_run(relations=AWKWARD, size: int = 1000) -> RunInMemory:
    """Two entities a minute a step, with a fold and unknown steps."""
    rng = np.random.default_rng(0)
    clock = Clock("datetime", step=60_000_000)
    spans = [0, size // 2 + 10], [size // 2, size], [7, 100], [40], [10**9]
    axis = Axis(clock, ("NA", HOSTILE), *map(np.array, spans), reach=10, is_log=True)
    value, known = (bits.pack(rng.random(size) < 0.5) & axis.inside for _ in range(2))
    propositions = [
        Proposition("door_open", "door_open", ("door_open",), Planes(value, axis.inside)),
        Proposition(HOSTILE, "t.high", ("t",), Planes(value & known, known), Bin("t", 2, 3), None),
    ]
    check = CheckResult("P=? [ a ]", None, None, failures=({"entity": None, "time": 3},))
    return RunInMemory(
        id=0,
        created="2024-03-01T00:00:00+00:00",
        version="0",
        rules=f"# {HOSTILE}",
        sources=[{"path": "/caf\udce9.csv", "digest": "ab"}],
        data_hash="ab",
        hypotheses=10,
        pairs=2,
        effects=list(dict.fromkeys(each.effect for each in relations)),
        forbidden=[["a", "b"]],
        held_fixed=["time of day"],
        notes=[],
        settings={"command": "run", "reading": {}},
        learned={"edges of t": [1.5, 2.5]},
        summary={"rows": size},
        clock=clock,
        kept=Traces(axis, {each.name: each for each in propositions}),
        results={
            "relations": tables.by_column(
                "relations", [vars(each) | {"id": index} for index, each in enumerate(relations)]
            ),
            "checks": tables.by_column("checks", [check.row()]),
        },
    )


def large_run() -> RunInMemory:
    """More than SQLite's cache holds, so that pages reach the file before the commit."""
    return sample_run(AWKWARD * 20_000)


if __name__ == "__main__":
    action, path = sys.argv[1], Path(sys.argv[2])
    if action == "die":
        stored_run.write_traces = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
        large_run().save(path)
    else:
        run = sample_run(AWKWARD * 500)
        print("ready", flush=True)
        input()
        for _ in range(5):
            run.save(path)
