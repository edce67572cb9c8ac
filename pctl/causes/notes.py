"""What a user should know about how a search went, in plain words."""

from collections.abc import Iterator

import numpy as np

from pctl.causes.design import Design
from pctl.causes.evidence import Evidence
from pctl.causes.exposure import Exposure
from pctl.causes.findings import FOUND, Relation


def held_fixed(design: Design, exposure: Exposure, evidence: Evidence | None) -> tuple[str, ...]:
    if evidence is None:
        return ()
    silences = ["silent stretches"] if exposure.has_silences else []
    context = evidence.courts[0].regression.context.names
    return ("the other causes", "the effect's own past", *context, *silences)


def notes(
    design: Design, evidence: Evidence | None, relations: tuple[Relation, ...]
) -> tuple[str, ...]:
    return tuple(_notes(design, evidence, relations))


def _notes(
    design: Design, evidence: Evidence | None, relations: tuple[Relation, ...]
) -> Iterator[str]:
    if evidence is None:
        yield (
            "Nothing could be tested: it takes a cause and an effect that vary, "
            "over a dozen steps or more."
        )
        return
    longest, queries = design.bands.longest, design.study.queries
    describe = design.axis.clock.describe
    found = [relation for relation in relations if relation.verdict in FOUND]
    searched = [query for query in queries if query.kind == "find"]
    limit = max((query.end or longest for query in searched), default=0)
    touching = [r for r in found if r.statement == "find" and r.window_end == limit]
    if touching:
        others = f" and {len(touching) - 1} more" if len(touching) > 1 else ""
        yield (
            f"The window of {touching[0].cause} ~> {touching[0].effect}{others} touches the "
            f"longest lag searched ({describe(limit, limit)}) and may reach further: "
            "raise --max-lag, or the end of the window in the rules."
        )
    if any(query.end is None for query in queries):
        yield f"A window without an end is judged on its lags up to {describe(longest, longest)}."
    if searched and not design.bands.are_single:
        yield (
            f"The {longest:,} lags were searched in {len(design.bands)} bands, wider at longer "
            "lags. A narrower range gives finer windows."
        )
    causes = {relation.cause for relation in found}
    for court in evidence.courts:
        names = [design.series[s].name for s in np.flatnonzero(court.pairs.any(axis=1))]
        names = [name for name in dict.fromkeys(names) if name in causes]
        if court.released and names:
            parts = " and ".join(sorted(court.released))
            listed = ", ".join(names)
            yield f"Judged without holding {parts} fixed, since that determines them: {listed}."
    if evidence.spread > 1.3:
        yield (
            "Something that is not in the data moves many series together, so the evidence "
            f"required of a cause was raised {evidence.spread:.1f} times."
        )
