"""tigramite's PCMCI, PCMCI+ and LPCMCI, on the links that bear on one case."""

from dataclasses import replace
from typing import Any

import numpy as np

from pctl.crosscheck.independence import CAUSE, EFFECT, MOST_ROWS, TESTS, Nodes, Oracle
from pctl.crosscheck.links import Links, links_of
from pctl.crosscheck.protocol import Case, Evidence, Method, Untestable
from pctl.crosscheck.regression import lag_p_values, lost_by_sampling

_LEVEL = 0.05
_MOST_CONDITIONS = 3
_SAME_STEP = 4
_DEEPEST_LATENT = 48


def run_pcmci(case: Case) -> Evidence:
    """Find the parents of both sides, then test each lag given them."""
    from tigramite.pcmci import PCMCI

    links = links_of(case)
    algorithm = links.algorithm(PCMCI, _oracle(case, links))
    depth = {"tau_min": 1, "tau_max": links.deepest}
    # A generous level, since this stage only has to keep every true parent.
    parents = algorithm.run_pc_stable(
        link_assumptions=links.assumptions(), pc_alpha=0.2, max_conds_dim=_MOST_CONDITIONS, **depth
    )
    wanted = replace(links, into={index: [] for index in links.into} | {EFFECT: links.tested})
    result = algorithm.run_mci(link_assumptions=wanted.assumptions(), parents=parents, **depth)
    return _evidence(case, links, result)


def run_pcmci_plus(case: Case) -> Evidence:
    """The same, where links within one step may also explain a lagged one away."""
    links = links_of(case, same_step=_SAME_STEP)
    return _evidence(case, links, plus(links, _oracle(case, links), _LEVEL))


def plus(links: Links, oracle: Oracle, level: float, **options: int) -> dict[str, Any]:
    from tigramite.pcmci import PCMCI

    return links.algorithm(PCMCI, oracle).run_pcmciplus(
        link_assumptions=links.assumptions(),
        tau_max=links.deepest,
        pc_alpha=level,
        max_conds_dim=_MOST_CONDITIONS,
        # Lagged links point forward in time, so the costly rules that orient the rest can rest.
        contemp_collider_rule=None,
        **options,
    )


def run_lpcmci(case: Case) -> Evidence:
    """The same, allowing for hidden common causes. A link that it puts down to one is no link."""
    from tigramite.lpcmci import LPCMCI

    links = links_of(case, same_step=2)
    if links.deepest > _DEEPEST_LATENT:
        raise Untestable(f"LPCMCI is too slow for lags beyond {_DEEPEST_LATENT}")
    result = links.algorithm(LPCMCI, _oracle(case, links)).run_lpcmci(
        link_assumptions=links.assumptions(lagged="o?>"),
        tau_max=links.deepest,
        pc_alpha=_LEVEL,
        max_p_global=2,
        max_p_non_ancestral=1,
        max_q_global=10,
    )
    hidden = result["graph"][CAUSE, EFFECT] == "<->"
    result["p_matrix"][CAUSE, EFFECT, hidden] = 1.0
    evidence = _evidence(case, links, result)
    if lags := [str(-lag) for _, lag in links.tested if hidden[-lag]]:
        detail = f"{evidence.detail}, a hidden common cause at lag {', '.join(lags)}"
        evidence = replace(evidence, detail=detail)
    return evidence


def _oracle(case: Case, links: Links) -> Oracle:
    shifted = {(index, lag + by) for index, lag in links.into[CAUSE] for _, by in links.tested}
    nodes = Nodes(case, links.variables, links.nodes | shifted)
    return Oracle(TESTS[case.settings.independence](nodes, case.settings.seed))


def _evidence(case: Case, links: Links, result: dict[str, Any]) -> Evidence:
    test = case.settings.independence
    if test != "cmiknn":
        # Rare events, and a driver's lags that the search for parents dropped, make the p-value of
        # a correlation far too small.
        cells = (CAUSE, EFFECT, list(case.cause.lags))
        result["p_matrix"][cells] = np.maximum(result["p_matrix"][cells], lag_p_values(case))
    evidence = links.evidence(result)
    blind = lost_by_sampling(case, MOST_ROWS.get(test, len(case.table.rows)))
    # Mutual information has no sign.
    slopes = {} if test == "cmiknn" else evidence.slopes
    return replace(evidence, detail=f"{test}, {evidence.detail}", blind=blind, slopes=slopes)


pcmci = Method(run_pcmci, needs=("tigramite.pcmci",), extra="pcmci")
pcmci_plus = replace(pcmci, test=run_pcmci_plus)
lpcmci = replace(pcmci, test=run_lpcmci)
