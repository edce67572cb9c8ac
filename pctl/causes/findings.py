"""What a search for causes returns."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from pctl.logic.study import Proposition


class Verdict(StrEnum):
    SIGNIFICANT = "significant"
    TIED = "tied"
    PREVENTIVE = "preventive"
    SPURIOUS = "spurious"
    UNDECIDED = "undecided"
    UNSUPPORTED = "unsupported"


FOUND = (Verdict.SIGNIFICANT, Verdict.TIED, Verdict.PREVENTIVE)
"""The verdicts that count as findings."""


@dataclass(frozen=True)
class Relation:
    """One hypothesis `cause ~>[window_start, window_end] effect`.

    docs/method.md defines each field. A number that the data cannot give is NaN.
    """

    cause: str
    effect: str
    cause_variables: tuple[str, ...]
    effect_variables: tuple[str, ...]
    window_start: int
    window_end: int | None
    support: int
    probability: float
    baseline: float
    prima_facie: bool
    epsilon: float
    local_fdr: float
    direct_effect: float
    low: float
    high: float
    p_value: float
    q_value: float
    verdict: Verdict
    explained_by: tuple[str, ...]
    numeric: bool
    """Whether the effect is a measure, so that probabilities are means in its units."""
    statement: str
    """`test` or `find`."""


@dataclass(frozen=True, eq=False)
class Findings:
    relations: tuple[Relation, ...]
    """Findings first, strongest first."""
    profiles: dict[int, NDArray[np.float64]]
    """For each significant or tied relation, by its index: epsilon at lag 1, 2, ... horizon."""
    propositions: tuple[Proposition, ...]
    """The compound causes that the search added to the study's own."""
    hypotheses: int
    """Pairs and windows that were tested."""
    pairs: int
    held_fixed: tuple[str, ...]
    """In plain words, such as "time of day"."""
    notes: tuple[str, ...]
    """Sentences for the user, such as that a window touches the longest lag."""
