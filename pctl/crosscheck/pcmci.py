"""tigramite's PCMCI, PCMCI+ and LPCMCI, on the links that bear on one case."""

from dataclasses import replace
from typing import Any

from pctl.crosscheck.independence import CAUSE, EFFECT, TESTS, Node, Nodes, Oracle, cautious_p_value
from pctl.crosscheck.links import Links, links_of
from pctl.crosscheck.protocol import Case, Evidence, Method, Untestable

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
    return _described(links.evidence(result), case)


def run_pcmci_plus(case: Case) -> Evidence:
    """The same, where links within one step may also explain a lagged one away."""
    links = links_of(case, same_step=_SAME_STEP)
    return _described(links.evidence(plus(links, _oracle(case, links), _LEVEL)), case)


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
    evidence = links.evidence(result)
    if lags := [str(-lag) for _, lag in links.tested if hidden[-lag]]:
        detail = f"{evidence.detail}, a hidden common cause at lag {', '.join(lags)}"
        evidence = replace(evidence, detail=detail)
    return _described(evidence, case)


def _oracle(case: Case, links: Links) -> Oracle:
    shifted = {(index, lag + by) for index, lag in links.into[CAUSE] for _, by in links.tested}
    nodes = Nodes(case, links.variables, links.nodes | shifted)
    test = TESTS[case.settings.independence](nodes, case.settings.seed)

    def guarded(x: Node, y: Node, given: list[Node]) -> tuple[float, float]:
        value, p_value = test(x, y, given)
        # Rare events and shared bursts make the usual p-value of a correlation far too small.
        if p_value < _LEVEL and x in links.tested and y == (EFFECT, 0):
            p_value = max(p_value, cautious_p_value(nodes, x, y, given))
        return value, p_value

    return Oracle(test if case.settings.independence == "cmiknn" else guarded)


def _described(evidence: Evidence, case: Case) -> Evidence:
    return replace(evidence, detail=f"{case.settings.independence}, {evidence.detail}")


pcmci = Method(run_pcmci, needs=("tigramite.pcmci",), extra="pcmci")
pcmci_plus = replace(pcmci, test=run_pcmci_plus)
lpcmci = replace(pcmci, test=run_lpcmci)
