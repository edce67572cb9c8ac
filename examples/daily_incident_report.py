"""Write each morning's incident report for the demo plant.

    python examples/daily_incident_report.py [FOLDER]

The causes are learned once, from four weeks of history, and kept in a database. Each day's
report then explains that day's line stops from its data alone, without learning again.
"""

import sys
from pathlib import Path

import pandas as pd

import pctl
from pctl.simulate.plant import RULES, plant

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "incidents")
folder.mkdir(parents=True, exist_ok=True)
database = folder / "plant.db"

readings = plant(29 * 24 * 60).data
day = readings["time"].max().normalize()
if not database.exists():
    pctl.run(RULES, readings[readings["time"] < day], db=database)

# From here on is what a scheduler runs. The hour before midnight may hold a night stop's cause.
analysis = pctl.load(database)
recent = readings[readings["time"] >= day - pd.Timedelta(hours=1)]
date = f"{day:%Y-%m-%d}"
stops = {"effect": "line_stop", "start": f"{date} 00:00", "end": f"{date} 23:59", "data": recent}

print(analysis.report(folder / f"{date}.html", **stops))

# The same events as a short message for the shift's chat, from a template of our own.
message = Path(__file__).with_name("incident_message.md")
print(analysis.report(folder / f"{date}.md", template=message, **stops).read_text("utf-8"))
