"""Putting questions to methods, and turning their evidence into outcomes."""

import io
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import ndtr, ndtri

from pctl.crosscheck.preparation import Preparation, Prepared
from pctl.crosscheck.protocol import Method, Untestable
from pctl.crosscheck.sources import Question
from pctl.progress import Progress

LEVEL = 0.05


@dataclass(frozen=True)
class Answer:
    outcome: Literal["agrees", "disagrees", "untestable"]
    detail: str
    statistic: float = np.nan
    p_value: float = np.nan
    q_value: float = np.nan


def answer_all(
    questions: list[Question],
    methods: Mapping[str, Method],
    preparation: Preparation,
    progress: Progress,
) -> dict[str, dict[Question, Answer]]:
    """Each method's answer to each question, with its false discovery rate held at `LEVEL`."""
    answers: dict[str, dict[Question, Answer]] = {name: {} for name in methods}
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


def _ask(method: Method, prepared: Prepared) -> Answer:
    """An answer that `disagrees` until the correction says otherwise."""
    try:
        with silenced():
            evidence = method.test(prepared.case)
        statistic, p_value = float(evidence.statistic), float(evidence.p_value)
    except Untestable as reason:
        return Answer("untestable", str(reason))
    except Exception as error:  # A plugin's fault must not cost the other methods' results.
        return Answer("untestable", f"the method failed: {type(error).__name__}: {error}")
    if not 0 <= p_value <= 1:
        return Answer("untestable", f"the method gave no valid p-value ({p_value})")
    if prepared.hindsight:
        discounted = min(1.0, float(2 * ndtr(ndtri(p_value / 2) + prepared.hindsight)))
        if p_value < LEVEL <= discounted:
            return Answer(
                "untestable",
                "removing levels from traces this short could itself make a link this weak",
            )
        p_value = discounted
    detail = "; ".join(filter(None, [evidence.detail, prepared.notes]))
    return Answer("disagrees", detail, statistic, p_value)


def _corrected(answers: dict[Question, Answer]) -> dict[Question, Answer]:
    """Benjamini and Hochberg's correction, over the questions that could be tested."""
    tested = [question for question, answer in answers.items() if answer.outcome != "untestable"]
    tested.sort(key=lambda question: answers[question].p_value)
    corrected, q_value = dict(answers), 1.0
    for rank, question in reversed(list(enumerate(tested, 1))):
        q_value = min(q_value, answers[question].p_value * len(tested) / rank)
        outcome: Literal["agrees", "disagrees"] = "agrees" if q_value < LEVEL else "disagrees"
        corrected[question] = replace(answers[question], outcome=outcome, q_value=q_value)
    return corrected
