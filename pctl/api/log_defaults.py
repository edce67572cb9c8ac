"""What `discover` asks of an event log: how far back to look, and at which attributes."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from pctl.data import bits
from pctl.data.axis import Indices
from pctl.data.dataset import Dataset, Flag

_DOUBLINGS = 3
_MOST_EFFECT_EVENTS = 5_000
_FEWEST = 10
_TIMES_CHANCE = 3


def longest_delays(
    dataset: Dataset, effects: tuple[str, ...], shortest: int, most: int
) -> dict[str, int]:
    """For each effect, `shortest` doubled up to three times while some link is near its peak.

    A log's step is the resolution of its clock, which says little about how long things take. So
    the delays from each event type to each effect are counted in bands that double. A band is
    searched if a pair is at least a third as dense there as in any nearer band, and well above what
    much longer delays show to be chance. No result is above both `shortest` and `most`.
    """
    axis, types = dataset.axis, _event_types(dataset)
    doublings = min(_DOUBLINGS, (most // shortest).bit_length() - 1)
    if doublings < 1:
        return dict.fromkeys(effects, shortest)
    edges = np.append(0, shortest << np.arange(_DOUBLINGS + 3))
    shifts = axis.origins(int(edges[-1]))

    def times(name: str) -> Indices:
        """The onsets, on one line on which no band reaches from one entity to another."""
        value = _flag(dataset, name).value
        onsets = bits.ones(bits.onsets(value))
        return axis.steps_at(onsets) + shifts[axis.entity_at(onsets)]

    onsets = {name: times(name) for name in types}
    widths = np.diff(edges)

    @cache
    def longest(effect: str) -> int:
        if effect not in onsets:
            # A formula has no events to count yet.
            return max(map(longest, types))
        events = onsets[effect][:: len(onsets[effect]) // _MOST_EFFECT_EVENTS + 1]
        starts = events - edges[:, None]
        earlier = [np.searchsorted(onsets[c], starts).sum(axis=1) for c in types if c != effect]
        counts = -np.diff(np.reshape(earlier, (-1, len(edges))))
        density = counts / widths
        crowded = counts >= _FEWEST + _TIMES_CHANCE * density[:, -1:] * widths
        crowded &= 3 * density >= np.maximum.accumulate(density, axis=1)
        return shortest << int(
            np.flatnonzero(crowded[:, : doublings + 1].any(axis=0)).max(initial=0)
        )

    return {effect: longest(effect) for effect in effects}


def recorded_flags(dataset: Dataset) -> Iterator[tuple[str, str, bool]]:
    """Each 0/1 attribute that one event type records, with that type and its rarer value.

    An attribute holds from its row on, so by itself it has no time at which it could act.
    """
    types = {name: _flag(dataset, name).value for name in _event_types(dataset)}
    for name, profile in dataset.profiles.items():
        if (profile.role, profile.kind, profile.distinct) != ("attribute", "flag", 2):
            continue
        flag = _flag(dataset, name)
        written = flag.known & (
            ~bits.delay(flag.known, 1) | (flag.value ^ bits.delay(flag.value, 1))
        )
        shared = {event: bits.count(written & value) for event, value in types.items()}
        event = max(types, key=lambda each: (shared[each], -bits.count(types[each])))
        if shared[event] >= 0.9 * bits.count(written):
            true, known = (bits.count(types[event] & plane) for plane in (flag.value, flag.known))
            if min(true, known - true) >= _FEWEST:
                yield name, event, 2 * true <= known


def _event_types(dataset: Dataset) -> list[str]:
    return [name for name, profile in dataset.profiles.items() if profile.role == "event"]


def _flag(dataset: Dataset, name: str) -> Flag:
    column = dataset.columns[name]
    assert isinstance(column, Flag)
    return column
