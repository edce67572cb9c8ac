"""Ask what leads to intensive care in the Sepsis Cases log (Mannhardt 2016), and check a guideline.

python examples/sepsis.py path/to/sepsis.csv [FOLDER]
"""

import sys
from pathlib import Path

import pctl

RULES = Path(__file__).parents[1] / "rules" / "sepsis.pctl"
GUIDELINE = "`ER Sepsis Triage` ~>[0,1h] `IV Antibiotics`"


def main(path: str, output: str = "sepsis") -> None:
    analysis = pctl.run(RULES, path)
    causes = analysis.causes(all=True)
    print(causes[["cause", "support", "probability", "verdict"]].round(2).to_string(index=False))
    opinions = analysis.crosscheck()
    print(opinions[["cause", "method", "outcome", "q_value"]].round(3).to_string(index=False))

    timely = pctl.check(GUIDELINE, path)
    print(f"Antibiotics within an hour: {timely.probability:.1%} of {timely.support:,} triages")

    print(analysis.report(Path(output) / "report.html"))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
