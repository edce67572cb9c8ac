"""Which of several look-alike series is the cause, or that the data cannot tell.

Twin columns, or the seasons of a year, hide each other when all are held fixed at once. So they
are scored together against everything else, and then compete here, one effect at a time.
"""

from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np

from pctl.causes.lags import windows_within
from pctl.causes.series import Values
from pctl.causes.windows import running, running2, window_information

Unit = tuple[int, ...]
"""Series that compete as one, by their places in the cluster."""

EVIDENT = 3.0
_TELLS_APART = 2.5
_MOST_WINDOWS = 6


@dataclass(frozen=True, eq=False)
class Contest:
    """A cluster's information and scores for one effect, in units of its residual variance."""

    information: Values
    score: Values
    floor: Values
    bands: int
    lowering: float

    def weight(self, z: Values | float) -> Values:
        """How good a claim a z score is. Of a proposition and its negation, the raising wins."""
        z = np.asarray(z)
        return np.where(z > 0, z + 1e-3, np.minimum(-z, EVIDENT + (-z - EVIDENT) * self.lowering))

    def of(self, place: int) -> tuple[Values, Values]:
        lags = self._lags(place)
        return self.information[lags, lags], self.score[lags]

    def best(self, unit: Unit) -> tuple[float, int, slice]:
        """The z score, the series and the columns of the unit's strongest window."""
        low, last = windows_within(0, self.bands - 1)
        high = last + 1
        square = running2(np.array([self.of(place)[0] for place in unit]))
        sums = running(np.array([self.of(place)[1] for place in unit]))
        left = window_information(square, low, high)
        left[left <= self.floor[list(unit), None] * (high - low)] = np.inf
        z = (sums[:, high] - sums[:, low]) / np.sqrt(left)
        member, window = np.unravel_index(self.weight(z).argmax(), z.shape)
        origin = unit[member] * self.bands
        return z[member, window], unit[member], slice(origin + low[window], origin + high[window])

    def z(self, place: int, columns: slice) -> float:
        own = self.information[columns, columns].sum()
        return float(self.score[columns].sum() / np.sqrt(own)) if own > self.floor[place] else 0.0

    def given_window(self, place: int, columns: slice) -> "Contest":
        shared = self.information[:, columns].sum(axis=1)
        own = shared[columns].sum()
        if own <= self.floor[place]:
            return self
        return replace(
            self,
            information=self.information - np.outer(shared, shared / own),
            score=self.score - shared * (self.score[columns].sum() / own),
        )

    def given(self, unit: Unit) -> "Contest":
        """Hold the unit fixed in its strongest window, and in any other that still counts."""
        contest = self
        for held in range(_MOST_WINDOWS):
            z, place, columns = contest.best(unit)
            if held and abs(z) < EVIDENT:
                break
            contest = contest.given_window(place, columns)
        return contest

    def given_every_lag(self, unit: Unit) -> "Contest":
        contest = self
        for place in unit:
            for column in range(place * self.bands, (place + 1) * self.bands):
                contest = contest.given_window(place, slice(column, column + 1))
        return contest

    def _lags(self, place: int) -> slice:
        return slice(place * self.bands, (place + 1) * self.bands)


@dataclass
class Standing:
    """How a unit came out: the contest to score it in, and the units that matter to that."""

    contest: Contest
    tied: list[Unit] = field(default_factory=list)
    beaten_by: list[Unit] = field(default_factory=list)


def compete(
    contest: Contest, units: list[Unit], barred: Collection[Unit] = ()
) -> dict[Unit, Standing]:
    """Pick winners one by one, each given those before, and score the rest given the winners.

    A loser is tied with a winner that has too little left once the loser is held fixed.
    """
    standings = {unit: Standing(contest) for unit in units}
    winners: list[Unit] = []
    waiting, rest = list(units), contest
    while waiting:
        scores = {unit: rest.best(unit)[0] for unit in waiting}
        ranked = sorted(waiting, key=lambda unit: -float(rest.weight(scores[unit])))
        winner = next((unit for unit in ranked if unit not in barred), None)
        if winner is None or abs(scores[winner]) < EVIDENT:
            break
        before, rest = rest, rest.given(winner)
        winners.append(winner)
        waiting.remove(winner)
        for unit in [unit for unit in waiting if abs(scores[unit]) >= EVIDENT]:
            if abs(rest.best(unit)[0]) >= EVIDENT:
                continue
            waiting.remove(unit)
            alike = scores[unit] * scores[winner] > 0 or len(unit) > 1
            left = abs(before.given(unit).z(*before.best(winner)[1:]))
            if alike and unit not in barred and left < min(_TELLS_APART, abs(scores[winner]) / 2):
                for other in [winner, *standings[winner].tied]:
                    standings[unit].tied.append(other)
                    standings[other].tied.append(unit)
            else:
                standings[unit].beaten_by.append(winner)
    for unit, standing in standings.items():
        if unit not in winners and not standing.tied:
            standing.contest = rest
            continue
        for winner in winners:
            if winner != unit and winner not in standing.tied:
                standing.contest = standing.contest.given(winner)
    return standings
