"""The methods of `Analysis` that report. Each imports the charting library only when called."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pctl.api.files import write_text
from pctl.api.opened import Opened
from pctl.errors import PctlError

if TYPE_CHECKING:
    from pctl.api.charts import Charts
    from pctl.report.render import Form

_FORMS: dict[str, "Form"] = {".html": "html", ".htm": "html", ".md": "md", ".markdown": "md"}


def report(
    self: Opened,
    path: str | os.PathLike[str] = "report.html",
    *,
    effect: str | None = None,
    at: Any = None,
    start: Any = None,
    end: Any = None,
    entity: Any = None,
    data: Any = None,
    template: str | os.PathLike[str] | None = None,
) -> Path:
    """Write one HTML or Markdown file, as the ending of `path` says, and return its path.

    It is about the whole run, unless events are chosen as for `explain`: then it explains those.
    `template` is a Jinja file to use in place of the built-in one: see docs/reports.md.
    """
    from pctl.api.explaining import open_explainer
    from pctl.explain.selection import Selection
    from pctl.report.bins import bin_ranges
    from pctl.report.event_context import event_context
    from pctl.report.render import render
    from pctl.report.run_context import data_context, run_context

    path, own = Path(path), None if template is None else Path(template)
    form = _FORMS.get(path.suffix.lower())
    if form is None:
        raise PctlError(
            f"A report is HTML or Markdown, and {path} is named as neither.",
            hint="End the name in .html or .md. For a PDF, print the HTML page.",
        )
    if own and own.exists() and path.exists() and own.samefile(path):
        raise PctlError(f"{path} is the template.", hint="Give the report another name.")

    selection = Selection(effect, at, entity, start, end)
    if data is None and all(value is None for value in vars(selection).values()):
        name, context = "run", run_context(self.stored)
    else:
        events = event_context(open_explainer(self, data), selection, bin_ranges(self.stored))
        name, context = "events", data_context(self.stored) | events | {"fresh": data is not None}
    context |= {"analysis": self, "charts": charts(self)}
    write_text(path, render(own or f"{name}.{form}", form, context))
    return path


def charts(self: Opened) -> "Charts":
    """Charts as matplotlib figures: `graph`, `effects`, `lag_profile` and `timeline`."""
    from pctl.api.charts import Charts

    return Charts(self)


def notebook_html(self: Opened) -> str:
    """The findings and their graph, for a notebook's cell."""
    from pctl.report.render import render
    from pctl.report.run_context import run_context

    return render("notebook.html", "html", run_context(self.stored) | {"charts": charts(self)})
