"""Where the boxes and lines of a directed graph go: a layered (Sugiyama) layout.

fast-sugiyama assigns the layers and reduces crossings. It treats every node as a point, so the
spacing for boxes of real sizes is worked out here.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import networkx as nx
import numpy as np
from fast_sugiyama import from_edges
from numpy.typing import NDArray

Size = tuple[float, float]
Edge = tuple[int, int]
Points = NDArray[np.float64]

_PAGE_WIDTH, _PAGE_HEIGHT = 750.0, 900.0
_BETWEEN_BOXES, _BETWEEN_LINES, _BETWEEN_PARTS = 13.0, 6.0, 26.0


@dataclass(frozen=True, eq=False)
class Placement:
    """Coordinates from the top left corner."""

    centres: Points
    routes: list[Points]
    """For each edge, from its source to its target: where it enters and leaves each layer."""
    label_centres: Points
    flow: int
    """The axis along which edges run: 0 for left to right, 1 for top to bottom."""
    size: Size


@dataclass(frozen=True, eq=False)
class _Part:
    """One connected part, as layers of nodes in their order across the flow."""

    layers: list[list[int]]
    links: list[Edge]


def place(boxes: Sequence[Size], edges: Sequence[Edge], labels: Sequence[Size] = ()) -> Placement:
    """Lay out boxes joined by distinct edges, none from a box to itself.

    Where a cycle forces an edge to run backwards, it is the latest of the cycle. `labels`, if
    given, reserves a box on each edge.
    """
    forward = _without_cycles(len(boxes), edges)
    # A label is one more node, in the middle of its edge, so that nothing can overlap it.
    stops = [(u, len(boxes) + i, v) if labels else (u, v) for i, (u, v) in enumerate(forward)]
    sizes = [*boxes, *labels]
    parts, bends = _layered(len(sizes), [link for path in stops for link in pairwise(path)])
    extents = np.array(sizes + [(0.0, 0.0)] * sum(map(len, bends.values())), float)
    gap = 18.0 if labels else 40.0

    flow = 0
    centres, depths, size = _spaced(parts, extents, gap, flow)
    if size[0] > _PAGE_WIDTH * 1.15:
        downwards = _spaced(parts, extents, gap * 0.8, 1)
        if downwards[2][0] < size[0]:
            flow, (centres, depths, size) = 1, downwards

    paths = [
        [path[0], *(node for u, v in pairwise(path) for node in (*bends[u, v], v))]
        for path in stops
    ]
    routes = _routes(paths, centres, extents, depths, flow)
    return Placement(
        centres[: len(boxes)],
        [r if e == f else r[::-1] for r, e, f in zip(routes, edges, forward, strict=True)],
        centres[len(boxes) : len(sizes)],
        flow,
        size,
    )


def _without_cycles(count: int, edges: Sequence[Edge]) -> list[Edge]:
    graph = nx.empty_graph(count, nx.DiGraph)
    forward = []
    for u, v in edges:
        forward.append((v, u) if nx.has_path(graph, v, u) else (u, v))
        graph.add_edge(*forward[-1])
    return forward


def _layered(count: int, links: list[Edge]) -> tuple[list[_Part], dict[Edge, list[int]]]:
    """The parts of an acyclic graph, and the new nodes at which each link crosses a layer."""
    graph = nx.empty_graph(count, nx.DiGraph)
    graph.add_edges_from(links)
    parts, bends, total = [], {}, count
    # One call for each part: given several, the library reuses ids of nodes for its bends.
    for nodes in sorted(map(sorted, nx.weakly_connected_components(graph)), key=len, reverse=True):
        if len(nodes) == 1:
            parts.append(_Part([nodes], []))
            continue
        own = [(nodes.index(u), nodes.index(v)) for u, v in graph.edges(nodes)]
        layouts: Any = from_edges(own, dummy_vertices=True)
        ((positions, _, _, pieces),) = layouts
        rows, ids = defaultdict(list), {}
        for node, (_, y) in sorted(positions, key=lambda item: (-item[1][1], item[1][0])):
            ids[node], total = (nodes[node], total) if node < len(nodes) else (total, total + 1)
            rows[y].append(ids[node])
        pieces = sorted((ids[u], ids[v]) for u, v in pieces)
        onward = {u: v for u, v in pieces if u >= count}
        for u, v in pieces:
            if u < count:
                path = [v]
                while path[-1] >= count:
                    path.append(onward[path[-1]])
                bends[u, path[-1]] = path[:-1]
        parts.append(_Part(list(rows.values()), pieces))
    return parts, bends


def _spaced(
    parts: list[_Part], extents: Points, gap: float, flow: int
) -> tuple[Points, Points, Size]:
    """The centre of each node, the depth of its layer, and the size of the whole."""
    centres, depths = np.zeros_like(extents), np.zeros(len(extents))
    x = y = width = height = 0.0
    for part in parts:
        nodes = [node for layer in part.layers for node in layer]
        across = _across(part, extents[:, 1 - flow])
        centres[nodes, 1 - flow] = across[nodes]
        for layer in part.layers:
            depths[layer] = extents[layer, flow].max()
        room = _PAGE_HEIGHT if flow else _PAGE_WIDTH
        for layer, along in zip(part.layers, _along(part, across, depths, gap, room), strict=True):
            centres[layer, flow] = along
        low = (centres[nodes] - extents[nodes] / 2).min(axis=0)
        size = (centres[nodes] + extents[nodes] / 2).max(axis=0) - low
        if x and x + size[0] > max(_PAGE_WIDTH, width):
            x, y = 0.0, height + _BETWEEN_PARTS
        centres[nodes] += (x, y) - low
        width, height = max(width, x + size[0]), max(height, y + size[1])
        x += size[0] + 1.5 * _BETWEEN_PARTS
    return centres, depths, (width, height)


def _along(part: _Part, across: Points, depths: Points, gap: float, room: float) -> Points:
    """The middle of each layer. Lines that swerve far get what room there is, or they merge."""
    swerves = np.zeros(len(across))
    for u, v in part.links:
        swerves[u] = max(swerves[u], abs(across[u] - across[v]))
    extra = np.clip([0.7 * swerves[layer].max() - gap for layer in part.layers], 0, 150)
    deep = depths[[layer[0] for layer in part.layers]]
    spare = room - (deep + gap).sum() + gap
    pitches = deep + gap + extra * np.clip(spare / (extra.sum() or 1), 0.15, 1)
    return np.cumsum(pitches) - pitches + deep / 2


def _across(part: _Part, breadths: Points) -> Points:
    """Pull each node towards its neighbours, keeping each layer's order and clearances."""
    room = breadths + np.where(breadths > 0, _BETWEEN_BOXES, _BETWEEN_LINES)
    packed = [np.cumsum(room[layer]) - room[layer] / 2 for layer in part.layers]
    at = np.zeros(len(breadths))
    for layer, offsets in zip(part.layers, packed, strict=True):
        at[layer] = offsets - offsets.mean()
    if not part.links:
        return at
    own, other = np.concatenate([part.links, np.flip(part.links, axis=1)]).T
    degrees = np.bincount(own, minlength=len(at))
    for sweep in range(24):
        # Neighbours lie in adjacent layers, so every second layer can move at once.
        pull = np.bincount(own, at[other], len(at)) / np.maximum(degrees, 1)
        for layer, offsets in zip(part.layers[sweep % 2 :: 2], packed[sweep % 2 :: 2], strict=True):
            slack = pull[layer] - offsets
            rising = np.maximum.accumulate(slack) + np.minimum.accumulate(slack[::-1])[::-1]
            at[layer] = offsets + rising / 2
    return at


def _routes(
    paths: list[list[int]], centres: Points, extents: Points, depths: Points, flow: int
) -> list[Points]:
    """Lines run straight through a layer and turn only between layers, so none crosses a box."""
    across = [centres[path, 1 - flow] for path in paths]
    for end, next_to_it in ((0, 1), (-1, -2)):
        sharing = defaultdict(list)
        for index, path in enumerate(paths):
            sharing[path[end]].append((centres[path[next_to_it], 1 - flow], index))
        for node, lines in sharing.items():
            pitch = min(7.0, (extents[node, 1 - flow] - 4) / len(lines))
            for order, (_, index) in enumerate(sorted(lines)):
                across[index][end] += (order - (len(lines) - 1) / 2) * pitch
    routes = []
    for path, offsets in zip(paths, across, strict=True):
        along = centres[path, flow, None] + depths[path, None] * [-0.5, 0.5]
        along[0, 0] = centres[path[0], flow] + extents[path[0], flow] / 2
        along[-1, 1] = centres[path[-1], flow] - extents[path[-1], flow] / 2
        points = np.column_stack([along.ravel(), np.repeat(offsets, 2)])
        routes.append(points[:, ::-1] if flow else points)
    return routes
