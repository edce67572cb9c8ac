"""Time pctl beside its peers, with peak memory. Exits 1 if a target is missed.

    python -m benchmarks                       # everything, at full size
    python -m benchmarks speed:kernel shapes   # one part of a module, and a whole module
    python -m benchmarks --scale 0.01          # a quick look: targets are set for full size

Accuracy has its own script: python -m benchmarks.accuracy
"""

import argparse
import os
import platform
import sys
from importlib import import_module
from pathlib import Path

import psutil

from benchmarks.harness import SCALE, report


def modules() -> list[str]:
    """The modules that have `cases()`, found without importing their peers."""
    files = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    return [file.stem for file in files if "\ndef cases(" in file.read_text(encoding="utf-8")]


def main() -> int:
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", default=modules(), help=", ".join(modules()))
    parser.add_argument("--scale", type=float, default=1, help="multiplies the size of inputs")
    given = parser.parse_args()
    os.environ[SCALE] = str(given.scale)
    chosen = {}
    for name in given.names:
        module, _, part = name.partition(":")
        if module not in modules():
            parser.error(f"no benchmark {module}: choose from {', '.join(modules())}")
        chosen[name] = getattr(import_module(f"benchmarks.{module}"), part or "cases", None)
        if chosen[name] is None:
            parser.error(f"benchmarks/{module}.py has no function {part}")
    memory = psutil.virtual_memory().total / 2**30
    print(f"{os.cpu_count()} cores ({platform.machine()}), {memory:.0f} GiB, scale {given.scale:g}")
    met = True
    for name, cases in chosen.items():
        print(f"\n## {name}\n")
        met &= report(cases())
    return int(not met)


if __name__ == "__main__":
    sys.exit(main())
