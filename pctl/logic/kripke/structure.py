"""The structure itself: states, initial states, labels and transition probabilities."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from pctl.errors import PctlError

if TYPE_CHECKING:
    import networkx

States = NDArray[np.bool_]
"""A set of states, as one flag for each."""

ROW_SUM_TOLERANCE = 1e-5
"""Leaves room for thirds written as 0.333333."""
_SIGNS = {
    "<=": "le", ">=": "ge", "!=": "ne", "==": "eq", "<": "lt", ">": "gt", "=": "eq", "!": "not",
    "&": "and", "|": "or", "+": "plus", " -": "minus", "*": "times", "/": "over", "%": "mod",
}  # fmt: skip


class Kripke:
    """A discrete-time Markov chain whose states carry labels. States count from 0.

    `transitions` is a square matrix, dense or sparse, or a mapping from (source, target) to a
    probability. Each label maps to its states, as numbers or as one boolean for each state.
    `initial` is a state or several, and is also the label `init`. Each of `variables` has one
    value for each state, for formulas such as `d = 6`.
    """

    def __init__(
        self,
        transitions: Any,
        labels: Mapping[str, ArrayLike],
        initial: ArrayLike = 0,
        variables: Mapping[str, ArrayLike] | None = None,
    ) -> None:
        self.transitions = _stochastic(_matrix(transitions))
        self.size: int = self.transitions.shape[0]
        starts = self._states(initial, "The initial state")
        if not starts.any():
            raise PctlError("A structure needs an initial state.")
        self.initial: NDArray[np.int64] = np.flatnonzero(starts)
        self.labels = {"init": starts} | {
            name: self._states(states, f"The label {name}") for name, states in labels.items()
        }
        if not np.array_equal(self.labels["init"], starts):
            raise PctlError(
                "The label init names other states than the initial ones.",
                hint="Give the same states as `initial`, or rename the label.",
            )
        self.variables = {name: np.asarray(values) for name, values in (variables or {}).items()}
        for name, values in self.variables.items():
            if values.shape != (self.size,) or values.dtype.kind not in "biuf":
                raise PctlError(f"The variable {name} needs {self.size} numbers or booleans.")

    def __repr__(self) -> str:
        return f"<Kripke: {self.size} states, labels {', '.join(self.labels)}>"

    @cached_property
    def predecessors(self) -> csr_array:
        """Row t has an entry for each state with a transition into t."""
        forward = self.transitions
        links = np.ones(forward.nnz, np.bool_)
        return csr_array((links, forward.indices, forward.indptr), forward.shape).T.tocsr()

    def labels_at(self, state: int) -> list[str]:
        return [name for name, states in self.labels.items() if states[state]]

    def graph(self) -> "networkx.DiGraph":
        """Nodes carry their `labels` as text, and edges their `probability`."""
        import networkx

        graph = networkx.from_scipy_sparse_array(
            self.transitions, create_using=networkx.DiGraph, edge_attribute="probability"
        )
        for state in graph:
            graph.nodes[state]["labels"] = ", ".join(self.labels_at(state))
        return graph

    def _states(self, given: ArrayLike, subject: str) -> States:
        states = np.atleast_1d(sorted(given) if isinstance(given, set | frozenset) else given)
        if states.dtype == np.bool_ and states.shape == (self.size,):
            return states.astype(np.bool_)
        if states.size and states.dtype.kind not in "iu":
            raise PctlError(f"{subject} needs state numbers, or {self.size} booleans.")
        outside = states[(states < 0) | (states >= self.size)]
        if outside.size:
            raise PctlError(f"{subject}: {out_of_range(outside[0], self.size)}")
        flags = np.zeros(self.size, np.bool_)
        flags[states.astype(np.int64)] = True
        return flags


def out_of_range(state: int, size: int) -> str:
    return f"state {state} is out of range. The states are 0 to {size - 1}."


def unbalanced(matrix: csr_array) -> tuple[int, str] | None:
    """The first state whose probabilities do not sum to 1, and a message about it."""
    sums = matrix.sum(axis=1)
    wrong = np.flatnonzero(np.abs(sums - 1) > ROW_SUM_TOLERANCE)
    if not len(wrong):
        return None
    state = int(wrong[0])
    if sums[state] == 0:
        return state, f"State {state} has no transitions. A final state needs one to itself."
    return state, f"The probabilities out of state {state} sum to {sums[state]:.9g}, not 1."


def identifier(label: str) -> str:
    """A label as PRISM and Storm can spell it: `temp.high` is `temp_high`, `x > 1` is `x_gt_1`."""
    signs = "|".join(map(re.escape, _SIGNS))
    spelled = re.sub(signs, lambda sign: f" {_SIGNS[sign[0]]} ", label)
    spelled = re.sub(r"[^\0-~]", lambda letter: f"u{ord(letter[0]):04x}", spelled)
    name = "_".join(re.findall(r"\w+", spelled, re.ASCII))
    return name if re.match("[A-Za-z_]", name) else f"_{name}"


def _matrix(transitions: Any) -> csr_array:
    try:
        if isinstance(transitions, dict) and not hasattr(transitions, "tocsr"):
            pairs = np.array(list(transitions))
            size = pairs.max() + 1
            entries = (list(transitions.values()), tuple(pairs.T))
            return csr_array(entries, shape=(size, size), dtype=np.float64)
        return csr_array(transitions, dtype=np.float64, copy=True)
    except (TypeError, ValueError) as error:
        raise PctlError(
            f"The transitions cannot be read: {error}",
            hint="Give a square matrix, or {(source, target): probability} with states from 0.",
        ) from error


def _stochastic(matrix: csr_array) -> csr_array:
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.shape[0]:
        raise PctlError(f"The transitions must be a square matrix, not of shape {matrix.shape}.")
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if not (matrix.data > 0).all():
        raise PctlError("A transition probability is negative or not a number.")
    if fault := unbalanced(matrix):
        raise PctlError(fault[1])
    # Mass lost to rounding in the input would otherwise add up over many steps.
    matrix.data /= np.repeat(matrix.sum(axis=1), np.diff(matrix.indptr))
    # One index type means one compiled version of each solver.
    matrix.indices = matrix.indices.astype(np.int32, copy=False)
    matrix.indptr = matrix.indptr.astype(np.int32, copy=False)
    return matrix
