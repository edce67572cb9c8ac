"""Penalised additive models that always include a smooth of the coordinates."""

import numpy as np

from pctl.crosscheck.independence import Node
from pctl.crosscheck.regression import whitening
from pctl.crosscheck.timeline import Floats
from pctl.data.axis import Indices

_MOST_KNOTS = 150
_KNOTS = (0.1, 0.3, 0.5, 0.7, 0.9)
_PENALTIES = 10.0 ** np.arange(-6, 6.1, 0.5)


def spatial_basis(places: Floats) -> tuple[Floats, Floats]:
    """Orthonormal patterns over the sites, smoothest first, and how rough each is.

    They are the eigenvectors of a thin-plate spline. The plane comes first and costs nothing.
    """
    centred = places - places.mean(axis=0)
    centred /= np.abs(centred).max() or 1.0
    plane = np.column_stack([np.ones(len(places)), centred])
    plane = plane @ whitening(plane.T @ plane)[:, ::-1]
    knots = np.unique(centred, axis=0)
    knots = knots[:: -(-len(knots) // _MOST_KNOTS)]
    squared = np.square(centred[:, None] - knots).sum(axis=2)
    radial = squared * np.log(squared + 1e-300)
    # Weights that sum to nothing against a plane keep the spline from growing at the edges.
    at_knots = np.column_stack([np.ones(len(knots)), knots])
    radial -= radial @ at_knots @ np.linalg.pinv(at_knots)
    patterns, sizes, _ = np.linalg.svd(radial - plane @ (plane.T @ radial), full_matrices=False)
    kept = sizes > 1e-8
    roughness = np.concatenate([np.zeros(plane.shape[1]), sizes[0] / sizes[kept]])
    return np.column_stack([plane, patterns[:, kept]]), roughness


class AdditiveModels:
    """Fits `node ~ smooth(site) + a spline of each condition`, each at most once.

    The spatial smooth is eliminated from the normal equations up front, which leaves a small
    system for each fit. Generalised cross-validation sets both penalties.
    """

    def __init__(self, columns: dict[Node, Floats], site: Indices, places: Floats) -> None:
        blocks = [_spline(values) for values in columns.values()]
        stops = np.cumsum([block.shape[1] for block in blocks])
        self._block = {
            node: range(stop - block.shape[1], stop)
            for node, block, stop in zip(columns, blocks, stops, strict=True)
        }
        design = np.column_stack(blocks)
        straight = [block[0] for block in self._block.values()]
        smooth, self.freedom = _spatial_fit(design, straight, site, places)
        self._left = np.asfortranarray(design - smooth)
        self._gram = design.T @ self._left
        self._residuals: dict[tuple[Node, tuple[Node, ...]], Floats] = {}

    def residuals(self, node: Node, given: list[Node]) -> Floats:
        key = (node, tuple(given))
        if key not in self._residuals:
            self._residuals[key] = self._fit(self._block[node][0], given)
        return self._residuals[key]

    def _fit(self, target: int, given: list[Node]) -> Floats:
        if not given:
            return self._left[:, target]
        lines = [self._block[node][0] for node in given]
        curves = [column for node in given for column in self._block[node][1:]]
        used = [*lines, *curves, target]
        gram, count, rows = self._gram[used][:, used], len(lines), len(self._left)
        # Straight lines are not penalised, so they are solved for first.
        slopes = np.linalg.solve(gram[:count, :count] + 1e-9 * np.eye(count), gram[:count, count:])
        rest = gram[count:, count:] - gram[count:, :count] @ slopes
        sizes, directions = np.linalg.eigh(rest[:-1, :-1])
        sizes, signal = np.maximum(sizes, 1e-9), directions.T @ rest[:-1, -1]
        kept = _shrinkage(sizes, signal**2 / sizes, rest[-1, -1], rows - self.freedom - count)
        bent = directions @ (kept * signal / sizes)
        weights = np.concatenate([slopes[:, :-1] @ bent - slopes[:, -1], -bent, [1.0]])
        return self._left[:, used] @ weights


def _spline(values: Floats) -> Floats:
    """The values, then the bends of a cubic spline with knots at their quantiles."""
    standard = (values - values.mean()) / (values.std() or 1.0)
    knots = np.unique(np.quantile(standard, _KNOTS))
    if len(knots) < 3:
        return standard[:, None]
    cubes = np.maximum(standard[:, None] - knots, 0)
    cubes = cubes * cubes * cubes
    # The natural spline's differences, which go straight beyond the outer knots.
    slopes = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    return np.column_stack([standard, slopes[:, :-1] - slopes[:, -1:]])


def _spatial_fit(
    design: Floats, judged: list[int], site: Indices, places: Floats
) -> tuple[Floats, float]:
    """The spatial smooth of each column, as supple as the most demanding judged one needs."""
    patterns, roughness = spatial_basis(places)
    counts = np.bincount(site, minlength=len(places))
    totals = np.zeros((len(places), design.shape[1]))
    np.add.at(totals, site, design)
    # In this basis the penalty is the same in every direction, and the fit is diagonal.
    scaled = patterns / np.maximum(roughness, 1e-4)
    sizes, directions = np.linalg.eigh(scaled.T @ (scaled * counts[:, None]))
    seen = sizes > 1e-16 * sizes.max()
    basis = scaled @ directions[:, seen] / np.sqrt(sizes[seen])
    signal = basis.T @ totals
    kept = np.max(
        [
            _shrinkage(sizes[seen], signal[:, k] ** 2, np.square(design[:, k]).sum(), len(design))
            for k in judged
        ],
        axis=0,
    )
    return (basis @ (kept[:, None] * signal))[site], float(kept.sum())


def _shrinkage(sizes: Floats, explained: Floats, total: float, rows: float) -> Floats:
    """The share of each direction's fit that the best ridge penalty keeps."""
    kept = sizes / (sizes + _PENALTIES[:, None])
    errors = total - (kept * (2 - kept)) @ explained
    return kept[np.argmin(errors / np.maximum(rows - kept.sum(axis=1), 1) ** 2)]
