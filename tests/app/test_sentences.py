import pytest

from pctl.data.clock import Clock
from pctl.report.sentences import evidence, percent, sentence
from tests.store.sample import relation

MINUTES = Clock("datetime", step=60_000_000)
NAN = float("nan")
WHAT = "overheat 3 to 5 min later"
HIDDEN = "with all else held fixed, though the raw figures hide it"
SLIGHT = {"probability": 0.0213, "baseline": 0.0204}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, f"raises {WHAT}, from 2% to 41%"),
        ({"window_end": None}, "raises overheat 3 or more min later, from 2% to 41%"),
        (SLIGHT | {"direct_effect": 0.001}, f"raises {WHAT}, from 2.0% to 2.1%"),
        (SLIGHT, f"raises {WHAT} {HIDDEN} (2.1% against 2.0% overall)"),
        ({"probability": 0.01}, f"raises {WHAT} {HIDDEN} (1% against 2% overall)"),
        ({"verdict": "preventive", "probability": 0.0}, f"lowers {WHAT}, from 2% to 0%"),
        ({"verdict": "preventive"}, f"lowers {WHAT} {HIDDEN} (41% against 2% overall)"),
        (
            {"numeric": True, "probability": 12345.6, "baseline": -1.234},
            f"raises {WHAT}, from -1.23 to 12346 on average",
        ),
        (
            {"verdict": "tied", "explained_by": ("a", "b"), "direct_effect": NAN},
            f"may raise {WHAT}, from 2% to 41%, but the data cannot tell it from a and b",
        ),
        (
            {
                "verdict": "tied",
                "explained_by": ("a",),
                "direct_effect": -0.01,
                "probability": 0.01,
            },
            f"may lower {WHAT}, from 2% to 1%, but the data cannot tell it from a",
        ),
        (
            {"verdict": "spurious", "explained_by": ("fan",)},
            f"seems to raise {WHAT} (41% against 2% overall), "
            "but that is spurious: explained by fan",
        ),
        (
            {"verdict": "spurious", "explained_by": ("door_open & !night",)},
            f"seems to raise {WHAT} (41% against 2% overall), "
            "but does so only as part of door_open & !night",
        ),
        (
            {"verdict": "spurious", "explained_by": ("jam & !door_open",)},
            f"seems to raise {WHAT} (41% against 2% overall), "
            "but that is spurious: explained by jam & !door_open",
        ),
        ({"effect": "x > 150"}, "raises (x > 150) 3 to 5 min later, from 2% to 41%"),
        (
            {"verdict": "unsupported", "support": 0, "probability": NAN},
            f"never occurs where the data shows {WHAT}",
        ),
    ],
)
def test_the_wording_follows_the_verdict_and_never_contradicts_the_figures(changes, expected):
    assert sentence(relation(**changes), MINUTES) == f"door_open {expected}"


def test_a_name_that_is_a_number_is_set_apart_from_the_figures():
    codes = relation(cause="7", effect="11", verdict="spurious", explained_by=("2.5", "3.high"))
    assert sentence(codes, MINUTES).startswith("`7` seems to raise `11` 3 to 5 min later")
    assert sentence(codes, MINUTES).endswith("explained by `2.5` and 3.high")


def test_a_mapping_reads_like_a_row():
    assert sentence(vars(relation()), MINUTES) == sentence(relation(), MINUTES)


def test_evidence_leaves_out_what_is_not_known():
    assert evidence(relation()) == (
        "direct effect +13 points a step (11 to 15), seen 312 times, q < 0.001"
    )
    assert evidence(relation(direct_effect=NAN, q_value=NAN, support=1)) == "seen 1 time"


@pytest.mark.parametrize(
    ("share", "text"),
    [(0, "0%"), (1, "100%"), (0.414, "41%"), (0.00031, "0.03%"), (0.9996, "99.96%")],
)
def test_only_never_is_0_percent_and_only_always_is_100(share, text):
    assert percent(share) == text
