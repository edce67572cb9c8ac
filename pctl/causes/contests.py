"""Who competes with whom within a cluster of look-alike series, and the record of who won."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from pctl.causes.design import Design
from pctl.causes.questions import Question, forbidden_pairs
from pctl.causes.rivalry import EVIDENT, Contest, Standing, Unit, compete
from pctl.causes.series import Values
from pctl.data.axis import Indices

Mask = NDArray[np.bool_]


@dataclass
class Contests:
    """Twin variables compete first, and then the propositions on each variable."""

    design: Design
    questions: list[Question]
    spread: float
    tied: dict[tuple[int, int], list[int]] = field(default_factory=dict)
    beaten_by: dict[tuple[int, int], list[int]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        design = self.design
        self._forbidden = forbidden_pairs(design)[design.source_of]
        self._asked, self._searched = np.zeros((2, *self._forbidden.shape), bool)
        for question in self.questions:
            self._asked |= question.pairs[design.source_of]
            self._searched |= question.pairs[design.source_of] & question.is_search
        self._searched[[len(design.sources[s].series) > 1 for s in design.source_of]] = False
        self._searched[len(design.flags) :] = False

    def effects_to_settle(self, members: Indices, z: Values) -> list[int]:
        groups, evident = self.design.groups, z > EVIDENT * self.spread
        if len(set(groups[members])) == 1:
            return np.flatnonzero((evident & self._searched[members]).sum(axis=0) > 1).tolist()
        holds_effect = np.isin(groups[self.design.effects], groups[members])
        return np.flatnonzero(evident.any(axis=0) | holds_effect).tolist()

    def settle(
        self, contest: Contest, members: Indices, effect: int, judged: Mask
    ) -> list[tuple[int, tuple[Values, Values]]]:
        """The information and scores of each series, given the look-alikes that beat it."""
        groups = self.design.groups[members]
        units = {int(g): tuple(np.flatnonzero(groups == g).tolist()) for g in np.unique(groups)}
        standings = {unit: Standing(contest) for unit in units.values()}
        if len(units) > 1:
            own = units.pop(int(self.design.groups[self.design.effects[effect]]), ())
            contest = contest.given_every_lag(own)
            barred = [unit for unit in units.values() if self._is_barred(members, unit, effect)]
            standings = compete(contest, list(units.values()), barred)
        results = []
        for unit, standing in standings.items():
            siblings: list[Unit] = [(p,) for p in unit if self._searched[members[p], effect]]
            among = compete(standing.contest, siblings) if len(siblings) > 1 else {}
            for place in unit:
                if not judged[members[place], effect]:
                    continue
                finer = among.get((place,), Standing(standing.contest))
                pair = (int(members[place]), effect)
                for record, others in (
                    (self.tied, standing.tied + finer.tied),
                    (self.beaten_by, standing.beaten_by + finer.beaten_by),
                ):
                    if others:
                        record[pair] = [int(members[contest.best(other)[1]]) for other in others]
                results.append((pair[0], finer.contest.of(place)))
        return results

    def _is_barred(self, members: Indices, unit: Unit, effect: int) -> bool:
        """Neither a forbidden cause nor an unasked formula over the others can win."""
        series = members[list(unit)]
        asked = self._asked[:, effect]
        if asked[series].any():
            return False
        is_formula = len(self.design.series[series[0]].variables) > 1
        over_others = is_formula and self.design.overlaps[series[0], asked].any()
        return bool(over_others or self._forbidden[series, effect].any())
