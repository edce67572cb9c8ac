"""PCMCI+ for sites with coordinates, with a hidden spatial field held fixed in every test.

The framework is that of "Discovering causal relationships between time series with spatial
structure". Its test is the generalised covariance measure of Shah and Peters (2020).
"""

from dataclasses import replace

import numpy as np
from scipy.special import ndtr

from pctl.crosscheck.additive import AdditiveModels, spatial_basis
from pctl.crosscheck.independence import CAUSE, EFFECT, Node, Oracle
from pctl.crosscheck.links import links_of
from pctl.crosscheck.pcmci import plus
from pctl.crosscheck.protocol import Case, Evidence, Method, Untestable
from pctl.crosscheck.regression import lost_by_sampling
from pctl.crosscheck.timeline import Floats
from pctl.data.axis import Indices

LEVELS = (0.1, 0.05, 0.01, 0.001)
_MOST_ROWS = 5_000
_SITES_FOR_CLUSTERS = 20


def spatial(case: Case) -> Evidence:
    timeline, places = case.timeline, case.timeline.places
    if places is None or np.isnan(places).any():
        raise Untestable("each entity needs coordinates: add `place X, Y` to the rules")
    if len(np.unique(places, axis=0)) < 2:
        raise Untestable("all entities are in one place")
    links = links_of(case, same_step=2)
    nodes = sorted(links.nodes)
    rows, matrix = case.complete((links.variables[index], -lag) for index, lag in nodes)
    # Whole steps are left out, so that every site stays in.
    latest = timeline.steps[rows] >= np.sort(timeline.steps[rows])[-_MOST_ROWS:][0]
    rows, matrix = rows[latest], matrix[latest]
    case.require_variation(rows)
    site = timeline.entity[rows]
    moving = _remove_moving_field(matrix, timeline.steps[rows], site, places)
    # The smooth stands in for the entity levels that other methods subtract.
    columns = {
        node: values + links.variables[node[0]].entity_levels[site]
        for node, values in zip(nodes, matrix.T, strict=True)
    }
    models = AdditiveModels(columns, site, places)
    inflation = len(rows) / max(len(rows) - models.freedom - moving, 1)

    def covariance_measure(x: Node, y: Node, given: list[Node]) -> tuple[float, float]:
        products = models.residuals(x, given) * models.residuals(y, given)
        variance = products.var() * len(products) * inflation
        if len(places) >= _SITES_FOR_CLUSTERS:
            # What the smooth misses at a site is repeated in each of its rows.
            variance = max(variance, np.square(np.bincount(site, products - products.mean())).sum())
        score = float(products.sum() / np.sqrt(variance)) if variance > 1e-18 else 0.0
        return score, float(2 * ndtr(-abs(score)))

    oracle = Oracle(covariance_measure)
    # The cause's own parents would reach further back than a short series does.
    results = {level: plus(links, oracle, level, max_conds_px_lagged=0) for level in LEVELS}
    lags = list(case.cause.lags)
    kept = [level for level in LEVELS if (results[level]["graph"][CAUSE, EFFECT, lags] != "").any()]
    # A link that survives a stricter level counts for more.
    support = np.log(kept).sum() / np.log(LEVELS).sum()
    evidence = links.evidence(results[0.05])
    detail = (
        f"support {abs(support):.2f}, kept at levels: {', '.join(map(str, kept)) or 'none'}; "
        f"{evidence.detail}, {len(places)} sites, spatial smooth of {models.freedom:.0f} degrees "
        f"of freedom{', and a field that moves' if moving else ''}"
    )
    # A regression that the field fools is no reason to doubt a miss.
    blind = "" if moving else lost_by_sampling(case, len(rows))
    return replace(evidence, detail=detail, blind=blind)


def _remove_moving_field(matrix: Floats, steps: Indices, site: Indices, places: Floats) -> int:
    """Subtract smooth patterns fitted anew at each step, if they pay. Returns their total number.

    Every column loses the same patterns, which leaves the links between the columns as they were.
    """
    times, time = np.unique(steps, return_inverse=True)
    patterns = spatial_basis(places)[0][:, : min(len(steps) // len(times) // 2, 40)]
    if len(steps) < 8 * len(times):
        return 0
    design = np.zeros((len(times), len(places), patterns.shape[1]))
    design[time, site] = patterns[site]
    grid = np.zeros((len(times), len(places), matrix.shape[1]))
    grid[time, site] = matrix
    basis = np.linalg.qr(design).Q
    signal = basis.transpose(0, 2, 1) @ grid
    total = np.square(matrix).sum(axis=0)
    left = np.vstack([total, total - np.square(signal).sum(axis=0).cumsum(axis=0)])
    fitted = np.arange(len(left))[:, None] * len(times)
    count = int((left / (len(steps) - 1.2 * fitted) ** 2).argmin(axis=0).max())
    matrix -= (basis[:, :, :count] @ signal[:, :count])[time, site]
    return count * len(times)


method = Method(spatial, needs=("tigramite.pcmci",), extra="spatial")
