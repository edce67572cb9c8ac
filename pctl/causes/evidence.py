"""What the regression says about each pair that deserves a closer look."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pctl.causes.contests import Contests, Mask
from pctl.causes.design import Design
from pctl.causes.drivers import Drivers, activity
from pctl.causes.fairness import Court
from pctl.causes.questions import Question
from pctl.causes.regression import Moments
from pctl.causes.rivalry import Contest
from pctl.causes.series import Level, Values, evenly
from pctl.causes.tails import LEVEL, z_of_tail
from pctl.causes.windows import Pairs, strongest_normal_z
from pctl.data.axis import Indices

_FEWEST_FOR_A_NULL = 200
_SAMPLED_PAIRS = 300
_MANY_PAIRS = 2000
RIVAL_Z = 3.5


@dataclass(frozen=True, eq=False)
class Evidence:
    direct: Pairs
    """With all rivals and the context held fixed."""
    plain: Pairs
    """The same pairs with nothing held fixed."""
    courts: list[Court]
    court_of: Indices
    sampled: Mask
    """Pairs taken regardless of their scores, as a sample of all that were asked about."""
    spread: float
    """How much wider the z scores of unrelated pairs are than a standard normal."""
    drivers: Drivers | None
    tied: dict[tuple[int, int], list[int]]
    beaten_by: dict[tuple[int, int], list[int]]
    """From a series and an effect to other series."""

    @property
    def design(self) -> Design:
        return self.courts[0].regression.design

    @property
    def moments(self) -> Moments:
        return self.courts[0].regression.moments

    @cached_property
    def activity(self) -> Level | None:
        return activity(self.moments)

    @cached_property
    def strongest(self) -> tuple[Indices, Indices, Values]:
        """The best window of each direct pair over all lags, and its z score."""
        return self.direct.best(np.arange(len(self.direct)), 0, self.direct.score.shape[1] - 1)


def gather(courts: list[Court], questions: list[Question]) -> Evidence:
    moments, design = courts[0].regression.moments, courts[0].regression.design
    asked = np.any([question.pairs for question in questions], axis=0)
    sampled = np.zeros((len(design.series), len(design.effects)), bool)
    sources, effects = (axis[evenly(len(axis), _SAMPLED_PAIRS)] for axis in np.nonzero(asked))
    sampled[[design.index[design.sources[source].name] for source in sources], effects] = True
    wanted = sampled.copy()
    for question in questions:
        if not question.is_search:
            wanted |= question.pairs[design.source_of]
    passable = _passable(min(question.windows for question in questions), int(asked.sum()))
    by_chance = moments.variance_by_chance()
    plainly = strongest_normal_z(moments.own[:, 1:, 1:], moments.score, moments.floor)
    wanted |= plainly > passable * np.sqrt(by_chance)

    scorings = [_Scoring(court, design) for court in courts]
    spread = scorings[0].null_spread()
    contests = Contests(design, questions, spread)
    parts = [scoring.pairs(wanted, passable, contests) for scoring in scorings]
    direct = Pairs.joined(parts)
    series, effect = direct.series, direct.effect
    plain = moments.pairs(
        series,
        effect,
        moments.own[series, 1:, 1:],
        moments.score[series, :, effect],
        by_chance[series, effect],
    )
    court_of = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    return Evidence(
        direct,
        plain,
        courts,
        court_of,
        sampled[series, effect],
        spread,
        Drivers.of(courts[0].regression),
        contests.tied,
        contests.beaten_by,
    )


def _passable(windows: int, pairs: int) -> float:
    """The normal z score below which a pair can be neither reported nor a rival."""
    level = LEVEL / windows * min(1, _MANY_PAIRS / pairs)
    return min(float(z_of_tail(level)) - 0.3, RIVAL_Z)


class _Scoring:
    """Each series' information and scores in one court, given every other cluster."""

    def __init__(self, court: Court, design: Design) -> None:
        self.court, self.design, bands = court, design, len(design.bands)
        self.information = np.zeros((len(design.series), bands, bands))
        self.score = np.zeros((len(design.series), bands, len(design.effects)))
        self.crowded = []
        for members, information, score in court.regression.partialled():
            places = np.arange(len(members))
            blocks = information.reshape(len(members), bands, len(members), bands)
            self.information[members] = blocks[places, :, places]
            self.score[members] = score.reshape(len(members), bands, -1)
            if len(members) > 1 and court.pairs[members].any():
                self.crowded.append((members, information, score))

    def null_spread(self) -> float:
        """Hidden common drivers widen every z score. Most single lags are null, and show it."""
        design, regression = self.design, self.court.regression
        leading = np.array([design.index[source.name] for source in design.sources])
        floor = regression.moments.floor[leading, None]
        precision = np.linalg.inv(
            self.information[leading] + 1e-3 * floor[:, :, None] * np.eye(len(design.bands))
        )
        variances = np.diagonal(precision, axis1=1, axis2=2)
        telling = (variances > 0) & (variances * floor < 1)
        z = (
            precision
            @ self.score[leading]
            / np.sqrt(np.abs(variances)[:, :, None] * regression.variance)
        )
        z /= np.sqrt(regression.moments.crowding(leading))[:, None]
        foreign = regression.clusters[leading, None] != regression.clusters[design.effects]
        z = z[telling[:, :, None] & (foreign & self.court.pairs[leading])[:, None]]
        if len(z) <= _FEWEST_FOR_A_NULL:
            return 1.0
        low, high = np.quantile(z[evenly(len(z), 50_000)], [0.25, 0.75])
        return max(1.0, float(high - low) / 1.349)

    def pairs(self, wanted: Mask, passable: float, contests: Contests) -> Pairs:
        regression = self.court.regression
        floor = regression.moments.floor
        z = strongest_normal_z(self.information, self.score, floor) / np.sqrt(regression.variance)
        settled = {}
        for members, information, score in self.crowded:
            for effect in contests.effects_to_settle(members, z[members]):
                variance = regression.variance[effect] * contests.spread**2
                contest = Contest(
                    information / variance,
                    score[:, effect] / variance,
                    floor[members] / variance,
                    len(self.design.bands),
                    self.court.lowering,
                )
                for one, own in contests.settle(contest, members, effect, self.court.pairs):
                    settled[one, effect] = (own[0] * variance, own[1] * variance)
        keep = wanted | (z > passable)
        for pair in settled:
            keep[pair] = True
        series, effects = np.nonzero(keep & self.court.pairs)
        information, score = self.information[series], self.score[series, :, effects]
        if settled:
            for row, pair in enumerate(zip(series.tolist(), effects.tolist(), strict=True)):
                if pair in settled:
                    information[row], score[row] = settled[pair]
        return regression.moments.pairs(
            series, effects, information, score, regression.variance[effects], self.court.lowering
        )
