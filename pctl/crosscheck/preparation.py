"""From a question to the case that every method is given."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from pctl.crosscheck.conditioning import Pool, Search, choose_terms
from pctl.crosscheck.context import Adjusted, without_context
from pctl.crosscheck.doubts import blind_spot, follows, hindsight
from pctl.crosscheck.protocol import Case, Series, Settings, Untestable
from pctl.crosscheck.regression import NEGLIGIBLE, partialled
from pctl.crosscheck.sources import Question, Source, Sources
from pctl.crosscheck.timeline import Floats, Timeline, timeline_of
from pctl.data.axis import Indices

MOST_ROWS = 50_000
MOST_LOG_ROWS = 1_500_000
MOST_LOG_CELLS = 30_000_000
MOST_LAGS = 12
MOST_CANDIDATES = 100
_DEEPEST = 24


@dataclass(frozen=True, eq=False)
class Prepared:
    case: Case
    notes: str
    """What was done to the data, for the user."""
    hindsight: float
    """How many standard errors of a link the removal of levels could have made by itself."""
    blind: str
    """As in `Evidence`, for every method."""


class Preparation:
    """The work that the questions of one run share."""

    def __init__(
        self, sources: Sources, questions: list[Question], longest: int, settings: Settings
    ) -> None:
        axis = sources.dataset.axis
        self._sources, self._settings = sources, settings
        asked = dict.fromkeys(side for each in questions for side in (each.cause, each.effect))
        variables = sorted(sources.variables(), key=lambda source: source not in asked)
        # A driver with a U-shaped influence is correlated with neither side, but its square is.
        squares = [
            Source(f"{source.name} squared", source.variables, "square")
            for source in variables
            if source.kind == "column" and sources.is_number(source)
        ]
        self._candidates = [*variables, *squares][:MOST_CANDIDATES]
        self._members = list(dict.fromkeys([*self._candidates, *asked]))
        log_rows = min(MOST_LOG_ROWS, MOST_LOG_CELLS // max(len(self._members), 1))
        self._timeline = timeline_of(sources.dataset, log_rows if axis.is_log else MOST_ROWS)
        self.share = float(len(self._timeline) / (axis.stops - axis.starts).sum())
        """How much of the data is tested."""
        self._adjusted: dict[Source, tuple[Series, Adjusted]] = {}
        # Each lag costs a table's entities one row, which short ones cannot spare.
        self._affordable = _DEEPEST if axis.is_log else max(self._timeline.typical_length // 4, 1)
        self._depth = min(max(longest + 2, 6), _DEEPEST, self._affordable)
        self._pools: dict[int, tuple[Pool, list[Series]]] = {}

    def prepare(self, question: Question) -> Prepared:
        """Raises `Untestable` where no method could judge the question."""
        for source in (question.cause, question.effect):
            series, adjusted = self._adjust(source)
            if series.distinct < 2:
                raise Untestable(f"{series.name} is constant")
            # What a cycle leaves of "rush hour on a working day" is the holidays: another cause.
            if adjusted.beyond_cycles < (0.1 if series.distinct == 2 else NEGLIGIBLE):
                raise Untestable(
                    f"{series.name} repeats with the calendar or a fixed cycle, so no test can "
                    "tell it from that cycle"
                )
            if not np.nanmax(np.abs(series.values), initial=0) > 1e-9:
                raise Untestable(f"{series.name} does not vary within an entity or about its trend")
        if question.end >= self._timeline.lengths.max():
            raise Untestable("the window is longer than any trace")
        if not self._timeline.is_log and self._timeline.typical_length < question.end + 3:
            raise Untestable("most traces are barely longer than the window")
        # A long window is tested through the means of at most MOST_LAGS blocks of lags.
        width = 2 ** ((question.end - question.start) // MOST_LAGS).bit_length()
        case = self._case(question, width)
        table = case.table
        case.require_variation(table.rows)
        # A sample nearly always settles this, at a fraction of the cost.
        parts = (table.at_most(2_000), table)
        if not any(partialled(part.effect, part.cause, part.held)[1].size for part in parts):
            names = ", ".join(dict.fromkeys(series.name for series, _ in case.held))
            raise Untestable(f"{case.cause.name} follows exactly from the past of {names}")
        fitted = max(
            self._adjust(side)[1].levels_fitted for side in (question.cause, question.effect)
        )
        notes = self._notes(question, case, width)
        return Prepared(case, notes, hindsight(case, fitted), blind_spot(case, question))

    def _case(self, question: Question, width: int) -> Case:
        cause, effect = (self._members.index(side) for side in (question.cause, question.effect))
        tested = tuple(range(question.start, question.end + 1, width))
        earlier = tuple(range(question.start - width, 0, -width))[:MOST_LAGS][::-1]
        known = self._timeline.active & ~np.isnan(self._adjust(question.effect)[0].values)
        # A compound cause is judged as a whole, so its parts are not its rivals.
        rivals = [
            index
            for index, source in enumerate(self._candidates)
            if not set(source.variables) & set(question.cause.variables)
            and (source.kind != "square" or source.variables != question.effect.variables)
        ]
        search = Search(
            effect=effect,
            tested=[(cause, lag) for lag in tested],
            forced=[(effect, 1), *((cause, lag) for lag in earlier)],
            candidates=[effect, *rivals],
            lags=list(range(1, self._depth + 1)),
            rows=int(known.sum()),
        )
        beyond = min(4, self._affordable - question.end)
        around = range(question.start - 4 * width, question.end + beyond * width + 1, width)
        nearby = [lag for lag in around if lag > 0]
        if width == 1:
            searches = {1: replace(search, lags=sorted({*search.lags, *nearby}))}
        else:
            searches = {1: search, width: replace(search, lags=nearby, forced=search.forced[1:])}
        lags: dict[tuple[int, int], list[int]] = defaultdict(list, {(1, effect): [1]})
        for size, each in searches.items():
            for index, lag in choose_terms(self._pool(size)[0], each):
                lags[size, index].append(lag)
        chosen = {
            key: replace(self._pool(key[0])[1][key[1]], lags=tuple(sorted(found)))
            for key, found in lags.items()
        }
        case = Case(
            cause=replace(self._pool(width)[1][cause], lags=tested),
            effect=chosen.pop((1, effect)),
            earlier=earlier,
            others=(),
            timeline=self._timeline,
            predicted=_predicted(self._timeline, self._adjust(question.cause)[0], question),
            settings=self._settings,
        )
        case = replace(case, cause=_without_scattered_gaps(case.cause))
        return replace(case, others=_without_costly_gaps(case, list(chosen.values())))

    def _adjust(self, source: Source) -> tuple[Series, Adjusted]:
        if source not in self._adjusted:
            recorded = self._sources.read(source, self._timeline.positions)
            distinct = len(np.unique(recorded[~np.isnan(recorded)]))
            unit = (np.nanstd(recorded) if distinct > 1 else 0.0) or 1.0
            adjusted = without_context(recorded / unit, self._timeline, may_difference=distinct > 8)
            values = adjusted.values * (adjusted.beyond_cycles > NEGLIGIBLE)
            series = Series(source.name, values, recorded, adjusted.entity_levels, distinct)
            self._adjusted[source] = (series, adjusted)
        return self._adjusted[source]

    def _pool(self, width: int) -> tuple[Pool, list[Series]]:
        """Every series as its mean over the latest `width` steps, a power of two."""
        if width not in self._pools:
            members = [self._adjust(source)[0] for source in self._members]
            if width > 1:
                members = [
                    replace(one, values=self._mean(one.values, width), block=width)
                    for one in members
                ]
            self._pools[width] = (Pool([one.values for one in members], self._timeline), members)
        return self._pools[width]

    def _mean(self, values: Floats, width: int) -> Floats:
        """The trailing mean of the known values, where at least half are known."""
        sums = np.array([np.nan_to_num(values), ~np.isnan(values)])
        for doubling in range(width.bit_length() - 1):
            sums += np.nan_to_num(self._timeline.lagged(sums, 2**doubling))
        if self._timeline.is_log:
            return sums[0] / width
        return sums[0] / np.where(2 * sums[1] >= width, sums[1], np.nan)

    def _notes(self, question: Question, case: Case, width: int) -> str:
        window = f"lags {question.start} to {question.end}"
        if question.start == question.end:
            window = f"lag {question.start}"
        notes = [f"{case.cause.name} -> {case.effect.name} at {window}"]
        if width > 1:
            notes[0] += f" in blocks of {width}"
        if others := dict.fromkeys(o.name for o in case.others if o.name != case.effect.name):
            notes.append("other columns: " + ", ".join(others))
        sides = (self._adjust(side)[1] for side in (question.cause, question.effect))
        if removed := dict.fromkeys(name for side in sides for name in side.removed):
            notes.append("removed: " + ", ".join(removed))
        if self.share < 1:
            notes.append(f"data cut to {len(self._timeline):,} steps")
        return "; ".join(notes)


def _predicted(timeline: Timeline, cause: Series, question: Question) -> Indices:
    """The active rows, or in a long log a sample that favours those soon after the cause.

    The choice looks only at the past, so it leaves every regression valid.
    """
    rows = np.flatnonzero(timeline.active)
    if len(rows) <= MOST_ROWS:
        return rows
    soon = follows(cause, rows, 1, question.end + 2)
    chance = MOST_ROWS / 2 / np.where(soon, max(soon.sum(), 1), max((~soon).sum(), 1))
    return rows[np.random.default_rng(0).random(len(rows)) < chance]


def _without_scattered_gaps(cause: Series) -> Series:
    """An event with its empty cells at its mean, if few windows would be free of them.

    That dilutes a link a little, and cannot make one.
    """
    missing = np.isnan(cause.values)
    openings = np.count_nonzero(missing[1:] & ~missing[:-1])
    if cause.distinct > 2 or openings * len(cause.lags) < 0.3 * np.count_nonzero(~missing):
        return cause
    return replace(cause, values=np.nan_to_num(cause.values))


def _without_costly_gaps(case: Case, others: list[Series]) -> tuple[Series, ...]:
    """The other columns, with their last value carried over gaps that would cost too many rows."""
    usable = case.table.rows
    enough = max(len(usable) / 3, min(len(usable) * 0.7, 200))
    kept = []
    for other in others:
        missing = np.isnan(other.values)
        if missing.any():
            terms = case.timeline.gather([(other.values, lag) for lag in other.lags], usable)
            left = usable[~np.isnan(terms.sum(axis=0))]
            if len(left) >= enough:
                usable = left
            else:
                first = np.diff(case.timeline.entity, prepend=-1) > 0
                latest = np.maximum.accumulate(np.arange(len(missing)) * (first | ~missing))
                values = np.nan_to_num(other.values[latest])
                other = replace(other, name=f"{other.name} (gaps filled)", values=values)
        kept.append(other)
    return tuple(kept)
