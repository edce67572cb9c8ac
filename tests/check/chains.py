"""Seeded chains of several shapes. Each has the absorbing labels `goal` and `trap`."""

import numpy as np
from scipy.sparse import csr_array

from pctl.logic.kripke.structure import Kripke


def chain(targets, weights, goal, trap, initial=0) -> Kripke:
    """Row i moves to `targets[i]` in proportion to `weights[i]`."""
    size, degree = targets.shape
    ends = np.concatenate([goal, trap])
    targets[ends] = ends[:, None]
    weights = np.broadcast_to(weights, targets.shape)
    chances = (weights / weights.sum(axis=1, keepdims=True)).ravel()
    sources = np.repeat(np.arange(size), degree)
    matrix = csr_array((chances, (sources, targets.ravel())), shape=(size, size))
    return Kripke(matrix, {"goal": goal, "trap": trap}, initial)


def _scattered(targets, rng, ends) -> Kripke:
    chosen = 1 + rng.choice(len(targets) - 1, 2 * ends, replace=False)
    return chain(targets, rng.uniform(0.2, 1, targets.shape), chosen[:ends], chosen[ends:])


def random_sparse(size, seed=0, absorbing=0.01) -> Kripke:
    rng = np.random.default_rng(seed)
    return _scattered(rng.integers(size, size=(size, 4)), rng, max(2, int(size * absorbing)))


def rarely_absorbed(size, seed=0) -> Kripke:
    return random_sparse(size, seed, absorbing=1e-5)


def banded(size, seed=0) -> Kripke:
    rng = np.random.default_rng(seed)
    targets = np.clip(np.arange(size)[:, None] + [-3, -1, 1, 2], 0, size - 1)
    return _scattered(targets, rng, max(2, size // 200))


def acyclic(size, seed=0) -> Kripke:
    rng = np.random.default_rng(seed)
    targets = np.minimum(np.arange(size)[:, None] + rng.integers(1, 1000, (size, 4)), size - 1)
    return _scattered(targets, rng, max(2, size // 200))


def fair_walk(size) -> Kripke:
    """The gambler's ruin: state i reaches the goal with probability i / (size - 1)."""
    return chain(np.arange(size)[:, None] + [-1, 1], 1.0, [size - 1], [0], size // 2)


def grid(size, dimensions=2) -> Kripke:
    """A fair walk between two faces of a cube: the probability is linear in the first axis."""
    shape = (round(size ** (1 / dimensions)),) * dimensions
    points = np.indices(shape).reshape(dimensions, -1)
    moves = np.concatenate([np.eye(dimensions, dtype=int), -np.eye(dimensions, dtype=int)])
    targets = [np.ravel_multi_index(points + move[:, None], shape, mode="clip") for move in moves]
    faces = np.flatnonzero(points[0] == shape[0] - 1), np.flatnonzero(points[0] == 0)
    return chain(np.stack(targets, axis=1), 1.0, *faces)


def clusters(size, count=5, link=1e-7, seed=0) -> Kripke:
    """Random clusters that are rarely left: slow to mix, and dense under elimination."""
    rng = np.random.default_rng(seed)
    width = size // count
    targets = rng.integers(width, size=(size, 5)) + np.arange(size)[:, None] // width * width
    targets[:, 3] = rng.integers(size, size=size)
    targets = np.concatenate([targets, targets[:2]])
    targets[:, 4] = size + (np.arange(size + 2) // width % 3 == 0)
    return chain(targets, np.array([1, 1, 1, link, link]), [size], [size + 1])


def shuffled(model: Kripke, seed=0) -> tuple[Kripke, np.ndarray]:
    """The same chain renumbered, and each new state's old number."""
    order = np.random.default_rng(seed).permutation(model.size)
    labels = {name: states[order] for name, states in model.labels.items()}
    return Kripke(model.transitions[order][:, order], labels, labels["init"]), order


def knuth_yao_die() -> Kripke:
    """A die from a fair coin. States 7 to 12 are the faces."""
    tosses = [(1, 2), (3, 4), (5, 6), (1, 7), (8, 9), (10, 11), (2, 12)]
    moves = {(state, target): 0.5 for state, targets in enumerate(tosses) for target in targets}
    moves |= {(state, state): 1.0 for state in range(7, 13)}
    faces = np.maximum(np.arange(13) - 6, 0)
    return Kripke(moves, {"done": range(7, 13), "six": [12]}, variables={"face": faces})
