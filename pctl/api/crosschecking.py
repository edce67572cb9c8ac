"""`Analysis.crosscheck`: second opinions on a stored run."""

from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, Any

import pandas as pd

from pctl.api.opened import Opened
from pctl.causes.findings import FOUND
from pctl.errors import PctlError
from pctl.progress import Progress, quiet

if TYPE_CHECKING:
    from pctl.crosscheck.protocol import Method
    from pctl.data.dataset import Dataset

FIELDS = [
    *("cause", "effect", "method", "outcome", "statistic", "p_value", "detail"),
    *("q_value", "window_start", "window_end", "relation"),
]
_SHORTEST_SEARCH = 3


def crosscheck(
    self: Opened,
    methods: str | Iterable[str] | None = None,
    *,
    all: bool = False,
    all_pairs: bool = False,
    independence: str = "parcorr",
    data: Any = None,
    seed: int = 0,
    progress: Progress = quiet,
) -> pd.DataFrame:
    """One row for each relation of `causes(all)` and each method. The rows are stored too.

    With `all_pairs`, the rows are instead the links between columns that a method finds and pctl
    did not, then a row for each reason why pairs were untestable, and nothing is stored. `data` is
    the run's own data, where that has moved or was a DataFrame.

    A method that is not installed is `untestable`, unless none of those named is.
    """
    # Loading a run must not cost the import of SciPy.
    from pctl.crosscheck.independence import TESTS
    from pctl.crosscheck.preparation import Preparation
    from pctl.crosscheck.protocol import Settings
    from pctl.crosscheck.runner import Answer, answer_all, of_finding
    from pctl.crosscheck.sources import Question, Sources, every_pair, questions_for

    if independence not in TESTS:
        hint = f"The tests are {', '.join(TESTS)}."
        raise PctlError(f"There is no independence test '{independence}'.", hint=hint)
    if seed < 0:
        raise PctlError("The seed must not be negative.")
    traces = self.stored.traces()
    names, ready, unavailable = _methods(methods, traces.axis.is_log)
    relations = list(self.stored.relations().itertuples())
    found = [relation for relation in relations if relation.verdict in FOUND]
    longest = max([_SHORTEST_SEARCH, *(int(r.window_end or r.window_start) for r in relations)])
    sources = Sources(_own_data(self, data), traces)
    chosen = relations if all else found
    asked = every_pair(sources, longest) if all_pairs else questions_for(chosen, sources, longest)
    questions = list(dict.fromkeys(each for each in asked if isinstance(each, Question)))
    preparation = Preparation(sources, questions, longest, Settings(independence, seed))
    answers = answer_all(questions, ready, preparation, progress)

    if all_pairs:
        known = {(c, e) for r in found for c in r.cause_variables for e in r.effect_variables}
        rows = [
            (each.cause.name, each.effect.name, each.start, each.end, None, name, answer)
            for name in ready
            for each, answer in answers[name].items()
            if answer.outcome == "agrees"
            and each.cause.variables + each.effect.variables not in known
        ]
        rows.sort(key=lambda row: row[-1].p_value)
        gaps = list(unavailable.items())
        for name in ready:
            reasons = Counter(a.detail for a in answers[name].values() if a.outcome == "untestable")
            gaps += [
                (name, f"{count:,} of {len(questions):,} pairs: {reason}")
                for reason, count in reasons.most_common()
            ]
        rows += [("*", "*", 1, longest, None, n, Answer("untestable", why)) for n, why in gaps]
        return _frame(rows)

    side = cache(sources.direction)

    def answer(name: str, question: Question | str, relation: Any) -> Answer:
        if name in unavailable:
            return Answer("untestable", unavailable[name])
        if isinstance(question, str):
            return Answer("untestable", question)
        if relation.verdict in FOUND:
            direction = side(relation.cause, tuple(relation.cause_variables))
            direction *= side(relation.effect, tuple(relation.effect_variables))
            return of_finding(answers[name][question], relation, direction, preparation.share)
        return answers[name][question]

    frame = _frame(
        (r.cause, r.effect, r.window_start, r.window_end, r.id, name, answer(name, question, r))
        for r, question in zip(chosen, asked, strict=True)
        for name in names
    )
    # A method that is missing today must not erase what it said before.
    if chosen:
        self.stored.save_crosschecks(frame[frame["method"].isin(ready)])
    return frame


def _methods(
    wanted: str | Iterable[str] | None, is_log: bool
) -> tuple[list[str], dict[str, "Method"], dict[str, str]]:
    """The names asked for, the methods that can run, and why the others cannot."""
    from pctl.crosscheck import registry
    from pctl.crosscheck.runner import silenced

    defaults = registry.LOG_DEFAULTS if is_log else registry.DEFAULTS
    names = [wanted] if isinstance(wanted, str) else list(dict.fromkeys(wanted or defaults))
    registry.require_known(names)
    ready, unavailable = {}, {}
    for name in names:
        try:
            with silenced():
                ready[name] = registry.load(name)
        except PctlError as error:
            unavailable[name] = str(error).replace("\n", " ")
    if not ready and not wanted:
        return _methods([registry.WITHOUT_EXTRAS, *names], is_log)
    if not ready:
        raise PctlError("\n".join(unavailable.values()))
    return names, ready, unavailable


def _own_data(self: Opened, data: Any) -> "Dataset":
    dataset = self.dataset(data)
    if data is not None and dataset.digest != self.stored.data_hash:
        raise PctlError(
            "This is not the data that the run was made from.",
            hint="Cross-checks test a run's own data. Run the analysis on the new data first.",
        )
    return dataset


def _frame(rows: Iterable[tuple[Any, ...]]) -> pd.DataFrame:
    keys = ("cause", "effect", "window_start", "window_end", "relation", "method")
    records = [dict(zip(keys, row, strict=False)) | vars(row[-1]) for row in rows]
    frame = pd.DataFrame(records, columns=FIELDS)
    frame["window_end"] = pd.Series([record["window_end"] for record in records], dtype=object)
    return frame
