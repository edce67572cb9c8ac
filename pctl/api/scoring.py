"""A stored run against a known graph."""

from pathlib import Path

from pctl.causes.findings import FOUND
from pctl.simulate.scoring import Score, random_score, read_truth, score, variable_edges
from pctl.store.stored_run import StoredRun


def score_run(run: StoredRun, path: Path) -> dict[str, Score]:
    """The score of the run's findings, and the mean score of random graphs with as many edges."""
    truth, relations = read_truth(path), run.relations()
    sources = [*run.propositions()["variables"], *relations["effect_variables"]]
    variables = {name for names in sources for name in names}
    ours = score(variable_edges(relations, relations["verdict"].isin(FOUND)), truth, variables)
    return {"pctl": ours, "random": random_score(ours.found, truth, variables)}
