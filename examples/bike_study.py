"""Study the UCI Bike Sharing data (Fanaee-T and Gama 2013), from its file to reports and charts.

python examples/bike_study.py path/to/hour.csv [FOLDER]
"""

import sys
from pathlib import Path

import pctl

RULES = Path(__file__).parents[1] / "rules" / "bike.pctl"
EFFECT = "high_casual"


def main(path: str, output: str = "bike_study") -> None:
    folder = Path(output)
    analysis = pctl.run(RULES, path)
    causes = analysis.causes(effect=EFFECT)
    print(causes[["cause", "verdict", "baseline", "probability"]].round(3).to_string(index=False))

    # Second opinions are kept with the run, so the report shows them.
    analysis.crosscheck("transfer-entropy")
    print(analysis.report(folder / "report.html"))
    print(analysis.report(folder / "report.md"))
    week = {"start": "2012-09-10 00:00", "end": "2012-09-16 23:00"}
    print(analysis.report(folder / "busy_week.html", effect=EFFECT, **week))

    # Charts are matplotlib figures: change them as you like, then save them.
    figure = analysis.charts.effects(EFFECT)
    figure.axes[0].set_title("What brings out casual riders, and what keeps them away")
    figure.savefig(folder / "effects.png", dpi=200, bbox_inches="tight")
    analysis.charts.graph(EFFECT).savefig(folder / "graph.svg")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
