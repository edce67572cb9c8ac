"""Putting questions to methods, and turning their evidence into outcomes."""

import io
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from scipy.special import ndtr, ndtri

from pctl.causes.findings import Verdict
from pctl.crosscheck.preparation import Preparation, Prepared
from pctl.crosscheck.protocol import Evidence, Method, Untestable
from pctl.crosscheck.sources import Question
from pctl.progress import Progress

LEVEL = 0.05
_CLEAR = 4
"""Standard errors at which a test is all but sure to see a link."""


@dataclass(frozen=True)
class Answer:
    outcome: Literal["agrees", "disagrees", "untestable"]
    detail: str
    statistic: float = np.nan
    p_value: float = np.nan
    q_value: float = np.nan
    slopes: Mapping[int, float] = field(default_factory=dict)


def answer_all(
    questions: list[Question],
    methods: Mapping[str, Method],
    preparation: Preparation,
    progress: Progress,
) -> dict[str, dict[Question, Answer]]:
    """Each method's answer to each question, with its false discovery rate held at `LEVEL`."""
    answers: dict[str, dict[Question, Evidence | Answer]] = {name: {} for name in methods}
    total = len(questions) * len(methods)
    progress("Cross-checking", 0, total)
    for number, question in enumerate(questions):
        prepared: Prepared | Answer
        try:
            with silenced():
                prepared = preparation.prepare(question)
        except Untestable as reason:
            prepared = Answer("untestable", str(reason))
        for done, (name, method) in enumerate(methods.items(), number * len(methods) + 1):
            answer = prepared if isinstance(prepared, Answer) else _ask(method, prepared)
            answers[name][question] = answer
            progress("Cross-checking", done, total)
    return {name: _corrected(found) for name, found in answers.items()}


@contextmanager
def silenced() -> Iterator[None]:
    """Keep what libraries print and warn away from the results on standard output."""
    with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        yield


def _ask(method: Method, prepared: Prepared) -> Evidence | Answer:
    """Evidence for the correction to judge, or the answer `untestable`."""
    try:
        with silenced():
            evidence = method.test(prepared.case)
        statistic, p_value = float(evidence.statistic), float(evidence.p_value)
        detail = "; ".join(filter(None, [evidence.detail, prepared.notes]))
        blind = evidence.blind or prepared.blind
        slopes = {int(lag): float(slope) for lag, slope in evidence.slopes.items()}
    except Untestable as reason:
        return Answer("untestable", str(reason))
    except Exception as error:  # A plugin's fault must not cost the other methods' results.
        return Answer("untestable", f"the method failed: {type(error).__name__}: {error}")
    if not 0 <= p_value <= 1:
        return Answer("untestable", f"the method gave no valid p-value ({p_value})")
    if prepared.hindsight:
        discounted = min(1.0, float(2 * ndtr(ndtri(p_value / 2) + prepared.hindsight)))
        if p_value < LEVEL <= discounted:
            blind = "subtracting entity levels and drift could itself make a link this weak"
        p_value = discounted
    return Evidence(statistic, p_value, detail, blind, slopes)


def _corrected(found: dict[Question, Evidence | Answer]) -> dict[Question, Answer]:
    """Benjamini and Hochberg's correction, over the questions that were tested.

    Blind misses count among the tests: leaving out only the misses would flatter the rest.
    """
    answers = {question: each for question, each in found.items() if isinstance(each, Answer)}
    tested = [(question, each) for question, each in found.items() if isinstance(each, Evidence)]
    tested.sort(key=lambda pair: pair[1].p_value)
    q_value = 1.0
    for rank, (question, each) in reversed(list(enumerate(tested, 1))):
        q_value = min(q_value, each.p_value * len(tested) / rank)
        if q_value >= LEVEL and each.blind:
            answers[question] = Answer("untestable", each.blind)
        else:
            outcome: Literal["agrees", "disagrees"] = "agrees" if q_value < LEVEL else "disagrees"
            answers[question] = Answer(
                outcome, each.detail, each.statistic, each.p_value, q_value, each.slopes
            )
    return answers


def of_finding(answer: Answer, relation: Any, direction: int, share: float) -> Answer:
    """The answer about two series as one about a finding, which also has a sign and a size.

    `direction` is the sign of the slope if the cause raises the effect, or 0 if it could be either.
    A miss is untestable where testing only a `share` of the data accounts for it.
    """
    claimed = -direction if relation.verdict == Verdict.PREVENTIVE else direction
    if answer.outcome == "agrees" and claimed * _net_slope(answer.slopes, relation) < 0:
        detail = f"a link of the opposite sign; {answer.detail}"
        return replace(answer, outcome="disagrees", detail=detail)
    if answer.outcome != "disagrees" or share > 0.5:
        return answer
    error = (relation.high - relation.low) / (2 * ndtri(0.975))
    if abs(relation.direct_effect) * share**0.5 < _CLEAR * error:
        reason = f"only {share:.0%} of the data is tested, too little for a link this weak"
        return Answer("untestable", reason)
    return answer


def _net_slope(slopes: Mapping[int, float], relation: Any) -> float:
    """The sum over the relation's own window. A block of lags goes by its first."""
    first = max((lag for lag in slopes if lag <= relation.window_start), default=0)
    last = relation.window_end or np.inf
    return sum(slope for lag, slope in slopes.items() if first <= lag <= last)
