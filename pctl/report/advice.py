"""What to try when a run finds nothing."""

from collections.abc import Iterator

import pandas as pd

from pctl.causes.findings import Verdict
from pctl.report.sentences import counted, listed
from pctl.store.stored_run import StoredRun

_FEW = 30


def advice(run: StoredRun, relations: pd.DataFrame) -> Iterator[str]:
    """What this run's own figures suggest comes first."""
    propositions = run.propositions()
    rare = propositions[
        propositions["name"].isin(run.effects) & (propositions["steps_true"] < _FEW)
    ]
    if len(rare):
        names = [f"{row.name} ({row.steps_true})" for row in rare.head(5).itertuples()]
        yield f"Effects with few events show only very strong causes: {listed(names)}."
    if undecided := int((relations["verdict"] == Verdict.UNDECIDED).sum()):
        yield f"There was too little data to decide {counted(undecided, 'link')}. Add more."
    rivals = relations["explained_by"].explode().value_counts().index[:3].tolist()
    if rivals:
        yield f"The links that seemed to be there are mostly explained by {listed(rivals)}."
    option = (
        "--max-lag" if run.settings.get("command") == "discover" else "the windows in the rules"
    )
    yield f"A cause may take longer than the delays that were tried. Widen {option}."
    finer = "Record more often" if run.clock.kind == "row" else "Try a finer --step"
    yield f"A cause that acts within the same step cannot be seen. {finer}."
    yield "The cause may not be among the columns. pctl inspect shows which of them were used."
