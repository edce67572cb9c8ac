"""Bins against pandas, and on columns with heavy ties."""

import numpy as np
import pandas as pd
import pytest

import pctl
from pctl.data import bits
from pctl.language.parser import parse_rules
from pctl.logic.evaluate import Evaluator
from tests.logic.datasets import dataset_of

VALUES = np.random.default_rng(0).gamma(2, 10, 1000).round()


def bin_indices(values: np.ndarray, how: str = "") -> np.ndarray:
    dataset = dataset_of([{"x": values.tolist()}], reach=len(values))
    bins = Evaluator(parse_rules(f"bin x {how}"), dataset).bins("x")
    flags = np.array([bits.unpack(planes.value, len(values)) for planes in bins.values()])
    assert (flags.sum(axis=0) == 1).all()
    return flags.argmax(axis=0)


@pytest.mark.parametrize(
    ("how", "expected"),
    [
        ("", pd.qcut(VALUES, 3)),
        ("into 5", pd.qcut(VALUES, 5)),
        ("into a, b, c, d by width", pd.cut(VALUES, 4)),
        ("at 10, 35", pd.cut(VALUES, [-np.inf, 10, 35, np.inf])),
        (
            "by std at -1, 2",
            pd.cut(VALUES, VALUES.mean() + VALUES.std(ddof=1) * np.array([-99, -1, 2, 99])),
        ),
        ("by value", pd.Categorical(VALUES)),
    ],
)
def test_bins_equal_pandas(how: str, expected: pd.Categorical) -> None:
    assert (bin_indices(VALUES, how) == expected.codes).all()


@pytest.mark.parametrize(
    ("common", "others", "sizes"),
    [
        (0, range(1, 51), [950, 25, 25]),
        (100, range(1, 51), [25, 25, 950]),
        (10.5, range(1, 51), [10, 950, 40]),
        (0, [7] * 50, [950, 0, 50]),
        (0, [0] * 50, [1000, 0, 0]),
    ],
)
def test_a_very_common_value_gets_a_bin_to_itself(common: float, others: list, sizes: list) -> None:
    values = np.array([common] * 950 + list(others), float)
    assert np.bincount(bin_indices(values), minlength=3).tolist() == sizes


def test_no_bin_is_empty_while_there_are_enough_values() -> None:
    random = np.random.default_rng(1)
    for _ in range(300):
        distinct = random.integers(2, 12)
        values = np.repeat(np.arange(distinct), random.choice([1, 2, 5, 80], distinct))
        count = random.integers(2, distinct + 1)
        indices = bin_indices(values.astype(float), f"into {count}")
        assert set(indices) == set(range(count))
        assert (np.diff(indices) >= 0).all()


@pytest.mark.filterwarnings("error")
def test_an_edge_beyond_the_largest_number_leaves_its_bin_empty():
    rules = "bin x into low, high by std at 1e308\ncheck P=? [ x.low ]"
    assert list(pctl.run(rules, pd.DataFrame({"x": range(300)})).checks()["probability"]) == [1]
