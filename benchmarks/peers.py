"""Other methods, run with care, for pctl to be measured against.

Those that find links return edges as `pctl.simulate.scoring.score` takes them. Granger and PCMCI
get the same control of false discoveries as pctl: Benjamini-Hochberg at 0.05.
"""

import numpy as np
import pandas as pd

from pctl.simulate.scoring import variable_edges

FALSE_DISCOVERY_RATE = 0.05


def as_table(data: pd.DataFrame) -> pd.DataFrame:
    """The numbers that a method without logs, panels or gaps can take."""
    if "event" in data:
        counts = pd.crosstab(data["time"], data["event"])
        step = counts.index.diff()[1:].min()
        rows = ((counts.index - counts.index[0]) // step).astype(int)
        return counts.set_axis(rows).reindex(range(rows[-1] + 1), fill_value=0).astype(float)
    table = data.drop(columns=["time", "entity"], errors="ignore").astype(float)
    means = table.groupby(data["entity"]).transform("mean") if "entity" in data else table.mean()
    return (table - means).fillna(0)


def epsilon(relations: pd.DataFrame) -> pd.DataFrame:
    """The published rule: prima facie causes whose epsilon has a local fdr below 0.01."""
    candidates = relations[relations["prima_facie"].astype(bool)]
    rates = candidates["local_fdr"].astype(float)
    return variable_edges(candidates.assign(p_value=rates), rates < 0.01)


def granger(table: pd.DataFrame, max_lag: int) -> pd.DataFrame:
    """For each pair, the F test that all of the cause's lags can leave the full autoregression."""
    from scipy import stats

    values = table.to_numpy(float)
    past = np.lib.stride_tricks.sliding_window_view(values[:-1], max_lag, axis=0)
    past, present = past.reshape(len(past), -1), values[max_lag:]
    past, present = past - past.mean(axis=0), present - present.mean(axis=0)
    inverse = np.linalg.pinv(past.T @ past, hermitian=True)
    weights = inverse @ (past.T @ present)
    freedom = len(past) - past.shape[1] - 1
    variance = ((present - past @ weights) ** 2).sum(axis=0) / freedom
    p_values = np.empty((table.shape[1], table.shape[1], 1))
    for cause in range(table.shape[1]):
        own = slice(cause * max_lag, (cause + 1) * max_lag)
        gain = (weights[own] * (np.linalg.pinv(inverse[own, own]) @ weights[own])).sum(axis=0)
        p_values[cause, :, 0] = stats.f.sf(gain / max_lag / variance, max_lag, freedom)
    return _edges(table.columns, p_values).assign(window_start=np.nan, window_end=np.nan)


def pcmci(table: pd.DataFrame, max_lag: int) -> pd.DataFrame:
    """Tigramite's PCMCI with ParCorr. A pair's window spans its significant lags."""
    from tigramite.data_processing import DataFrame
    from tigramite.independence_tests.parcorr import ParCorr
    from tigramite.pcmci import PCMCI

    method = PCMCI(DataFrame(table.to_numpy(float)), ParCorr())
    result = method.run_pcmci(tau_min=1, tau_max=max_lag, pc_alpha=0.05)
    return _edges(table.columns, result["p_matrix"][:, :, 1:])


def _edges(names: pd.Index, p_values: np.ndarray) -> pd.DataFrame:
    """Edges from p-values by cause, effect and lag."""
    from scipy import stats

    causes, effects = np.nonzero(~np.eye(len(names), dtype=bool))
    by_pair = np.nan_to_num(p_values[causes, effects], nan=1)
    q_values = stats.false_discovery_control(by_pair, axis=None).reshape(by_pair.shape)
    passed = q_values < FALSE_DISCOVERY_RATE
    return pd.DataFrame(
        {
            "cause": names[causes],
            "effect": names[effects],
            "window_start": 1 + passed.argmax(axis=1),
            "window_end": passed.shape[1] - passed[:, ::-1].argmax(axis=1),
            "p_value": by_pair.min(axis=1),
            "found": passed.any(axis=1),
        }
    )
