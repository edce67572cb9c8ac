"""From a study to its findings: the order of the steps that docs/method.md describes."""

from collections import defaultdict
from math import isnan

import numpy as np

from pctl.causes.context import Context
from pctl.causes.cycles import with_found_cycles
from pctl.causes.design import Design
from pctl.causes.evidence import Evidence, gather
from pctl.causes.exposure import Exposure
from pctl.causes.fairness import courts
from pctl.causes.findings import Findings, Relation, Verdict
from pctl.causes.first_test import hypotheses
from pctl.causes.gram import Mapper, count_sums
from pctl.causes.local_fdr import local_fdr
from pctl.causes.notes import held_fixed, notes
from pctl.causes.profiles import LEAD_WORDS
from pctl.causes.questions import Question
from pctl.causes.regression import Moments, Regression
from pctl.causes.relations import Claim, Tally, tally
from pctl.causes.shortlist import shortlisted
from pctl.causes.stretches import stretches
from pctl.causes.trial import hold_trial
from pctl.causes.verdict import claims
from pctl.logic.study import Proposition, Study, horizon
from pctl.logic.threads import blas_threads, core_count, threaded_map
from pctl.progress import Progress, quiet

_FEWEST_STEPS = 12
_WORTH_THREADS = 200_000
_LARGE_REGRESSION = 3000
_RANKS = {verdict: rank for rank, verdict in enumerate(Verdict)} | {Verdict.TIED: 0}


def search(study: Study, *, progress: Progress = quiet, mapper: Mapper = map) -> Findings:
    """Answer every `test` and `find` of a study. `mapper` runs the counting of each shard."""
    if not study.queries:
        return Findings((), {}, (), 0, 0, (), ())
    with blas_threads(1):
        return _search(study, progress, threaded_map if mapper is map else mapper)


def _search(study: Study, progress: Progress, mapper: Mapper) -> Findings:
    design = Design.of(study)
    questions = [Question.of(query, design) for query in study.queries]
    pairs = _pairs(questions)
    windows = sum(int(question.pairs.sum()) * question.windows for question in questions)
    shorter = shortlisted(design)
    if was_cut := shorter is not design:
        design, questions = shorter, [Question.of(query, shorter) for query in study.queries]
    by_effect: dict[str, list[Claim]] = defaultdict(list)
    compounds: dict[str, Proposition] = {}
    exposure, evidence = Exposure.of(design), None
    if _pairs(questions) and exposure.steps >= _FEWEST_STEPS:
        again = [other for question in questions for other in question.on_measures(design)]
        asked = questions + again
        evidence = _evidence(design, exposure, asked, mapper, progress)
        listed = [h for question in asked for h in hypotheses(design, evidence, question)]
        outcome = hold_trial(evidence, exposure, listed, pairs + _pairs(again), progress)
        compounds = outcome.compounds
        for effect, claim in claims(design, evidence, outcome):
            by_effect[effect].append(claim)
    _add_untestable(study, by_effect)

    tallies = _tallies(design, {**study.propositions, **compounds}, by_effect, progress)
    relations = _with_local_fdr(tallies, pairs)
    profiles = [profile for one in tallies for profile in one.profiles]
    order = sorted(range(len(relations)), key=lambda index: _rank(relations[index]))
    ranked = tuple(relations[index] for index in order)
    return Findings(
        relations=ranked,
        profiles={new: one for new, old in enumerate(order) if (one := profiles[old]) is not None},
        propositions=tuple(p for name, p in compounds.items() if name not in study.propositions),
        hypotheses=windows,
        pairs=pairs,
        held_fixed=held_fixed(design, exposure, evidence),
        notes=notes(design, evidence, ranked) if evidence or not was_cut else (),
    )


def _pairs(questions: list[Question]) -> int:
    return sum(int(question.pairs.sum()) for question in questions)


def _evidence(
    design: Design,
    exposure: Exposure,
    questions: list[Question],
    mapper: Mapper,
    progress: Progress,
) -> Evidence:
    context = with_found_cycles(Context.of(design.axis, exposure, design.bands.longest), design)
    sums = count_sums(design, exposure, context, mapper, progress)
    moments = Moments(design, sums, context, exposure.steps)

    def refit(other: Context) -> Regression:
        return Regression(
            moments, count_sums(design, exposure, other, mapper, progress, sums.products), other
        )

    is_large = len(design.series) * len(design.bands) > _LARGE_REGRESSION
    with blas_threads(core_count() if is_large else 1):
        main = Regression(moments, sums, context)
    return gather(courts(main, exposure, refit), questions)


def _tallies(
    design: Design,
    propositions: dict[str, Proposition],
    by_effect: dict[str, list[Claim]],
    progress: Progress,
) -> list[Tally]:
    is_open = any(query.end is None and query.kind == "test" for query in design.study.queries)
    far = None if is_open else horizon(design.bands.longest)
    parts, leading = stretches(design.axis, far), stretches(design.axis, far, LEAD_WORDS)
    tallies = []

    def count(effect: str) -> Tally:
        return tally(design, parts, leading, propositions, effect, _distinct(by_effect[effect]))

    is_heavy = design.axis.size > _WORTH_THREADS // (1 + 10 * bool(design.levels))
    for counted in (threaded_map if is_heavy else map)(count, by_effect):
        tallies.append(counted)
        progress("Counting epsilon", len(tallies), len(by_effect))
    return tallies


def _add_untestable(study: Study, by_effect: dict[str, list[Claim]]) -> None:
    """A `test` is stored even if its cause or effect never varies. `_distinct` drops repeats."""
    for query in study.queries:
        for effect in query.effects if query.kind == "test" else ():
            by_effect[effect] += [
                Claim(cause, query.start, query.end, "test") for cause in query.causes
            ]


def _distinct(claimed: list[Claim]) -> list[Claim]:
    """One claim for each cause and window: a `test` before a `find`, and otherwise the first."""
    distinct: dict[tuple[str, int, int | None], Claim] = {}
    for claim in sorted(claimed, key=lambda claim: claim.statement != "test"):
        distinct.setdefault((claim.cause, claim.start, claim.end), claim)
    return list(distinct.values())


def _with_local_fdr(tallies: list[Tally], pairs: int) -> list[Relation]:
    relations = [relation for one in tallies for relation in one.relations]
    others = np.concatenate([np.zeros(0), *(one.others for one in tallies)])
    epsilon = np.array([r.epsilon if r.prima_facie else np.nan for r in relations])
    # The pairs that are not stored enter as a sample, each standing for its share of them.
    share = max(1.0, (pairs - len(relations)) / 2 / max(len(others), 1))
    weights = np.repeat([1.0, share], [len(relations), len(others)])
    rates = local_fdr(np.append(epsilon, others), weights).tolist()
    rated = zip(relations, rates, strict=False)
    return [Relation(**vars(relation) | {"local_fdr": rate}) for relation, rate in rated]


def _rank(relation: Relation) -> tuple[int, float, float, str, str]:
    """Within a verdict, the surest first. Of rejected causes, the most tempting."""
    rank = _RANKS[relation.verdict]
    if relation.verdict in (Verdict.SPURIOUS, Verdict.UNDECIDED):
        lift = (relation.probability - relation.baseline) / (abs(relation.baseline) or 1) ** 0.5
        return rank, -lift * relation.support**0.5, 0, relation.effect, relation.cause
    certainty = abs(relation.direct_effect) / ((relation.high - relation.low) or 1e-300)
    certainty = 0 if isnan(certainty) else certainty
    return rank, -certainty, relation.p_value, relation.effect, relation.cause
