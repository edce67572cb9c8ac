"""Find the root causes in a log of wireless alarms (Huawei Noah's Ark Lab 2021), and of one storm.

python examples/alarms.py path/to/wireless.csv [FOLDER]
"""

import sys
from pathlib import Path

import pctl

STORM = {"entity": "11", "start": 11292320, "end": 11292382}


def main(path: str, output: str = "alarms") -> None:
    analysis = pctl.discover(path)
    print(analysis.roots().head().round(3).to_string(index=False))

    storm = analysis.explain(top=1, **STORM).sort_values("time")
    print(storm[["time", "effect", "cause", "cause_time", "share"]].round(2).to_string(index=False))
    print(analysis.roots(**STORM).round(3).to_string(index=False))

    print(analysis.report(Path(output) / "report.html"))
    print(analysis.report(Path(output) / "storm.html", **STORM))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
