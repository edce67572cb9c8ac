"""Explain the busiest hours of the UCI Bike Sharing data (Fanaee-T and Gama 2013).

python examples/bike_busiest_hours.py path/to/hour.csv
"""

import sys
from pathlib import Path

import pandas as pd

import pctl

RULES = Path(__file__).parents[1] / "rules" / "bike.pctl"
HOURS = 5


def main(path: str) -> None:
    analysis = pctl.run(RULES, path)
    hours = pd.read_csv(path, parse_dates=["dteday"])
    for hour in hours.nlargest(HOURS, "cnt").itertuples():
        time = hour.dteday + pd.Timedelta(hours=hour.hr)
        rows = analysis.explain("high_total", at=time)
        print(f"{time:%a %Y-%m-%d %H:%M}: {hour.cnt} rentals")
        for row in rows.dropna(subset="cause").itertuples():
            print(f"  {row.share:4.0%}  {row.cause}, most likely {row.lag} h before")
        print(f"  {rows['background'].iloc[0]:4.0%}  nothing that the rules name")

    print("\nAll busy hours:")
    summary = analysis.explanation_summary().query("effect == 'high_total'")
    print(summary.drop(columns="effect").round(2).to_string(index=False, na_rep=""))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
