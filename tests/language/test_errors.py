"""Bad rules get one message that underlines the fault. «» mark where it must lie."""

import pytest

from pctl.errors import PctlError
from pctl.language.limits import MAX_NESTING
from pctl.language.parser import parse_duration, parse_formula, parse_rules
from tests.language.marks import message_for


@pytest.mark.parametrize(
    ("marked", "words"),
    [
        ("«tset» a ~> b", "Did you mean test?"),
        ("«a» ~> b", "A line starts with"),
        ("«test a»", "needs ~>"),
        ("let a «=»", "missing"),
        ("let a = «(»b & c", "never closed"),
        ("let a = «`»b c", "never closed"),
        ("test a «->» b", "Write ~>"),
        ("test a ~>[1«:»3] b", "two ends and a comma"),
        ("test a ~>«[3,1]» b", "reversed"),
        ("test a ~>«[1h,5m]» b", "reversed"),
        ("test a ~>«[0,3]» b", "starts at 1"),
        ("test a ~>[«-1»,3] b", "negative"),
        ("test a ~>[1,«1.5»] b", "whole steps"),
        ("test a ~>«[1,10000001]» b", "the limit is 10,000,000"),
        ("test a ~>[1,«3x»] b", "The units are"),
        ("test a ~>[1,3]«>=0.2» b", "check"),
        ("check a ~>[1,3]«>=20» b", "from 0 to 1"),
        ("check P«=0.5» [ a ]", "bounded by"),
        ("check F«<5m» a", "Use <="),
        ("check a U b «U» c", "parentheses"),
        ("check 1 < x «<» 3", "do not chain"),
        ("check S=«?» [ a ]", "steady-state"),
        ("check a «AND» b", "lower case"),
        ("check evntually«[»1,2] a", "Did you mean eventually?"),
        ("check X«[»1,2] a", "takes no window"),
        ("check x > «1e999»", "too large"),
        ("check w in {«NW»}", "quotes"),
        ("test ER «Triage» ~> b", "backticks"),
        ("test «1st_floor» ~> b", "backticks"),
        ("test a & «temp.*» ~> b", "stands alone"),
        ("step «1M»", "ambiguous"),
        ("step «0»", "longer than 0"),
        ("«place x»", "two columns"),
        ("step 1h\n«step 2h»", "first on line 1"),
        ("let a = b\nlet «a» = c", "defined twice"),
        ("bin x\nbin y, «x»", "binned twice"),
        ("let «a» = b & c\nlet b = !a", "a uses b uses a"),
        ("let «d» = x * d.high\nbin d", "in terms of itself"),
        ("«bin x into a, b at 1, 2»", "2 bins need 1 edge"),
        ("«bin x at 2, 1»", "must rise"),
        ("«bin x into a, a»", "same name"),
        ("«bin x into 1»", "2 to 1,000"),
        ("«bin x by size»", "Choose from"),
    ],
)
def test_the_fault_is_underlined(marked: str, words: str) -> None:
    assert words in message_for(marked, parse_rules)


def test_a_message_names_the_file_and_line() -> None:
    with pytest.raises(PctlError) as caught:
        parse_rules("# plant\r\n\r\ntest a ~>[3,1] b\r\n", "plant.pctl")
    assert str(caught.value).splitlines()[:3] == [
        "plant.pctl, line 3: This window is reversed: it ends before it starts.",
        "  test a ~>[3,1] b",
        "           ^^^^^",
    ]


@pytest.mark.parametrize("text", ["", " ", "# nothing", "5 5", "inf", "-1", "h", "a &"])
def test_options_that_are_no_duration(text: str) -> None:
    with pytest.raises(PctlError):
        parse_duration(text)


def test_an_empty_formula() -> None:
    with pytest.raises(PctlError, match="empty"):
        parse_formula("  ")


@pytest.mark.parametrize(
    "text",
    [
        "check " + "!" * 5000 + "a",
        "check " + "X " * MAX_NESTING + "a",
        "check x" + " + x" * 5000 + " > 0",
        "let p0 = a\n" + "".join(f"let p{i + 1} = !p{i}\n" for i in range(1500)),
    ],
    ids=["not", "next", "sum", "lets"],
)
def test_deep_nesting_is_refused(text: str) -> None:
    with pytest.raises(PctlError, match="nests more than"):
        parse_rules(text)


def test_wide_formulas_and_spare_parentheses_are_no_nesting() -> None:
    assert len(parse_formula(" | ".join(f"a{i}" for i in range(3000))).operands) == 3000
    assert parse_formula("(" * 3000 + "a" + ")" * 3000) == parse_formula("a")
