"""A smaller regression, where a few effects are asked about among many event types.

The regression costs the cube of its columns, whatever the number of effects. A type that shows no
association with an effect in any window is no likely cause of it, and explains none away.
"""

from dataclasses import replace

import numpy as np

from pctl.causes.design import Design
from pctl.causes.windows import strongest_normal_z
from pctl.data import bits
from pctl.logic.kernels import cross_counts, spreads

_FEWEST_COLUMNS = 600
_MOST_EFFECTS = 8
_ASSOCIATED_Z = 2.8


def shortlisted(design: Design) -> Design:
    flags, effects, longest = design.flags, design.effects, design.bands.longest
    if (
        len(flags) * longest < _FEWEST_COLUMNS
        or not 0 < len(effects) <= _MOST_EFFECTS
        or not design.is_flag(effects.max())
        or not design.bands.are_single
    ):
        return design
    lags, steps = np.arange(1, longest + 1), bits.count(design.axis.inside)
    ahead = np.vstack([spreads(design.words, effect, -lags, -lags) for effect in effects])
    counts = cross_counts(design.words, np.vstack([ahead, design.axis.inside]))
    rates = counts[:, -1] / steps
    hits = counts[:, :-1].reshape(len(flags), len(effects), longest).transpose(0, 2, 1)
    variances = rates * (1 - rates)
    score = (hits - steps * rates[:, None, None] * rates[effects]) / np.sqrt(variances[effects])
    information = steps * variances[:, None, None] * np.eye(longest)
    keep = strongest_normal_z(information, score, np.zeros(len(flags))).max(axis=1) > _ASSOCIATED_Z
    named = {name for query in design.study.queries for name in query.named}
    named.update(*(query.causes for query in design.study.queries if query.kind == "test"))
    keep |= design.overlaps[effects, : len(flags)].any(axis=0)
    keep |= np.array([flag.name in named for flag in flags])
    # The propositions on one variable stay or go together.
    keep = np.isin(design.groups[: len(flags)], design.groups[: len(flags)][keep])
    return replace(
        design, flags=tuple(flag for flag, kept in zip(flags, keep, strict=True) if kept)
    )
