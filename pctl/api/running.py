"""The path from rules and data to a stored run."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Unpack

import pctl
from pctl.api.analysis import Analysis
from pctl.api.cluster import cluster_mapper
from pctl.api.generating import Question, generate_rules
from pctl.api.reading import Reading, as_texts, read_data, read_rules, settled_reading
from pctl.causes.findings import Findings
from pctl.data.dataset import Dataset
from pctl.errors import PctlError
from pctl.explain.weights import fit_weights
from pctl.language.nodes import Check, Hypotheses, Rules
from pctl.logic.check import check_rules
from pctl.logic.label import label
from pctl.logic.study import Traces
from pctl.progress import Progress, quiet
from pctl.store import tables
from pctl.store.database import check_writable
from pctl.store.stored_run import RunInMemory

StrPath = str | os.PathLike[str]
_NO_FINDINGS = Findings((), {}, (), hypotheses=0, pairs=0, held_fixed=(), notes=())


def run(
    rules: StrPath,
    data: Any,
    *,
    db: StrPath | None = None,
    cluster: str | None = None,
    progress: Progress = quiet,
    **reading: Unpack[Reading],
) -> Analysis:
    """Test the hypotheses and checks of a rules file, or of rules text, on data.

    `data` is a DataFrame, a path, a glob, a folder or a list of those. The run is added to the
    database `db`, or kept in memory where that is None. `cluster` is the address of a Dask
    scheduler, or "local".
    """
    parsed = read_rules(rules)
    if not parsed.of(Check) and all(each.kind == "forbid" for each in parsed.of(Hypotheses)):
        raise PctlError(
            "The rules ask nothing: they have no test, find or check statement.",
            hint="Add one, such as: find * ~>[1,5] *",
        )
    _check_target(db)
    settings = {"command": "run", "rules_file": None if parsed.text == rules else str(rules)}
    with cluster_mapper(cluster) as mapper:
        dataset = read_data(parsed, data, reading, progress=progress, mapper=mapper)
        return _Job(parsed, dataset, reading, settings).analyse(db, progress, mapper)


def discover(
    data: Any,
    *,
    max_lag: int | str | None = None,
    effect: str | Sequence[str] = (),
    forbid: str | Sequence[str] = (),
    db: StrPath | None = None,
    cluster: str | None = None,
    progress: Progress = quiet,
    **reading: Unpack[Reading],
) -> Analysis:
    """Search all variables for causes, with generated rules: `Analysis.rules` is their text.

    `max_lag` is a number of steps or a duration such as "2h". Each `effect` is a column, an event
    type or a formula. Each `forbid` is a link to rule out, such as "sales ~> weather".
    """
    _check_target(db)
    question = Question(max_lag, as_texts(effect), as_texts(forbid))
    with cluster_mapper(cluster) as mapper:
        rules, dataset = generate_rules(data, question, reading, progress=progress, mapper=mapper)
        return _Job(rules, dataset, reading, {"command": "discover"}).analyse(db, progress, mapper)


def _check_target(db: StrPath | None) -> None:
    if db is not None:
        check_writable(Path(db))


@dataclass(frozen=True)
class _Job:
    """What `run` and `discover` have in common, once the rules and the data are there."""

    rules: Rules
    dataset: Dataset
    reading: Mapping[str, Any]
    settings: dict[str, Any]

    def analyse(
        self, db: StrPath | None, progress: Progress, mapper: Callable[..., Any]
    ) -> Analysis:
        analysis = Analysis(self._compute(progress, mapper), self.dataset)
        if db is not None:
            progress("Saving", 0, 1)
            analysis.save(db)
        return analysis

    def _compute(self, progress: Progress, mapper: Callable[..., Any]) -> RunInMemory:
        rules, dataset = self.rules, self.dataset
        progress("Evaluating formulas", 0, 1)
        study, learned = label(rules, dataset)
        # Checks are quick, so a mistake in one shows before the search is paid for.
        checks = check_rules(rules, dataset, learned) if rules.of(Check) else []
        findings = _NO_FINDINGS
        if study.queries:
            # Importing the compiler takes a second, which a mistake in the input should not cost.
            from pctl.causes.search import search

            findings = search(study, progress=progress, mapper=mapper)
        compounds = {proposition.name: proposition for proposition in findings.propositions}
        traces = Traces(study.axis, {**study.propositions, **compounds})
        relations = [vars(each) | {"id": index} for index, each in enumerate(findings.relations)]
        return RunInMemory(
            id=0,
            created=datetime.now(UTC).isoformat(timespec="seconds"),
            version=pctl.__version__,
            rules=rules.text,
            sources=[asdict(source) for source in dataset.sources],
            data_hash=dataset.digest,
            hypotheses=int(findings.hypotheses),
            pairs=int(findings.pairs),
            effects=list(dict.fromkeys(name for query in study.queries for name in query.effects)),
            forbidden=sorted(map(list, study.forbidden)),
            held_fixed=list(findings.held_fixed),
            notes=[*dataset.notes, *findings.notes],
            settings=self.settings | {"reading": settled_reading(self.reading, dataset.layout)},
            learned=learned,
            summary=dict(dataset.summary),
            clock=study.axis.clock,
            kept=traces,
            results={
                "relations": tables.by_column("relations", relations),
                "lag_weights": tables.from_frame("lag_weights", fit_weights(traces, findings)),
                "checks": tables.by_column("checks", [check.row() for check in checks]),
            },
        )
