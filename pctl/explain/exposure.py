"""How many chances the occurrences of a cause had to produce the effect, band by band."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pctl.data import bits
from pctl.data.axis import Indices
from pctl.explain.background import Context
from pctl.explain.candidates import Bands
from pctl.explain.decay import Floats
from pctl.explain.occurrences import Occurrences
from pctl.explain.positions import steps_in

_MOST_OCCURRENCES = 4_000
_MOST_STEPS = 50_000


@dataclass(frozen=True, eq=False)
class Exposure:
    """Counts the pairs of an occurrence and a later step at which the effect is `known`."""

    pace: Context
    known: bits.Words

    def pairs(self, found: Occurrences, bands: Bands) -> Floats:
        """From a sample of the occurrences, which may be rare."""
        axis = self.pace.axis
        mass = found.probabilities * steps_in(axis, found.positions)
        total = mass.sum()
        # Systematic sampling in proportion to mass: a sample of equal weights.
        marks = np.linspace(0, total, 2 * min(len(mass) * 4, _MOST_OCCURRENCES) + 1)[1::2]
        sample = found.positions[np.searchsorted(np.cumsum(mass), marks)][:, None]
        later, stop = sample + bands.middles, axis.stops[axis.entity_at(sample)]
        exposed = bits.at(self.known, np.minimum(later, stop - 1)) & (later < stop)
        return exposed.sum(axis=0) * total / max(len(sample), 1) * bands.widths

    def mean_pace(self, found: Occurrences, bands: Bands) -> Floats:
        """The mean pace at the later steps of those pairs.

        All bands use the same later steps. The lags of a lasting state differ so little that the
        fit would pick whichever had the luckiest sample.
        """
        steps, room, weights = self._steps
        chance = np.zeros(self.pace.axis.size, np.float32)
        chance[found.positions] = found.probabilities
        sums = [
            weights @ (chance.take(steps - lag, mode="clip") * (lag <= room))
            for lag in bands.middles
        ]
        pairs, paces = np.transpose(sums)
        # A sample of steps may miss a rare state, so it gives only the mean pace.
        return np.divide(paces, pairs, out=np.ones(len(pairs)), where=pairs > 0)

    @cached_property
    def _steps(self) -> tuple[Indices, Indices, Floats]:
        """Known steps, how far each can look back, and its two weights."""
        axis, steps = self.pace.axis, bits.ones(self.known)
        sizes = steps_in(axis, steps)
        kept = np.minimum(sizes * _MOST_STEPS / len(steps), 1)
        chosen = np.random.default_rng(0).random(len(steps)) < kept
        steps, weights = steps[chosen], (sizes / kept)[chosen]
        room = steps - axis.starts[axis.entity_at(steps)]
        return steps, room, np.array([weights, weights * self.pace.at(axis, steps)])
