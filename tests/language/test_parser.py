"""What text means, and that printing and parsing undo each other."""

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pctl.language import nodes as n
from pctl.language.lexer import OPERATOR_WORDS
from pctl.language.parser import parse_duration, parse_formula, parse_rules
from pctl.language.printer import quote, show
from tests.language.trees import RELATIONS, Trees

EVERY_STATEMENT = """\
time dteday + hours(hr)        # a column, or an expression
step 1h
entity machine
event alarm
end cleared
place X, Y

let rush = hr in {7, 8, 9, 17, 18, 19}
let busy = cnt > mean(cnt) + 2 * std(cnt)
let dry_spell = historically[0,6h] weathersit <= 2
bin temp, hum into low, medium, high            // equal counts
bin `PM2.5` into good, fair, poor at 35, 75
bin cnt into 3 by std at -1, 2
bin load into 5 by width
bin code by value

test rush & !dry_spell ~>[1,3] busy
find rush, temp.*, hum.* ~>[1,6h] busy, `PM2.5`.*, low_*
find * ~>[1,6] *
forbid busy ~> temp.*
check rush ~>[1,3]>=0.2 busy
check P=? [ rush U<=3 busy ]
"""
ODD_NAMES = [
    *sorted(OPERATOR_WORDS), "0", "1.5", "ER Registration", "PM2.5", "a`b", "`", '"', "it's", "",
    "温度", "तापमान", "°C", "a\nb", "\r\n", "\\n", "a.*", "# x", "time", "inf", "into", "a.", " a",
]  # fmt: skip
a, b, c = n.Name("a"), n.Name("b"), n.Name("c")


def steps(start: int, end: int | None) -> n.Window:
    return n.Window(n.Duration(start), None if end is None else n.Duration(end))


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ('P>=0.5 [ "a" U<=3 "b" ]', n.Probability(n.Until(a, b, steps(0, 3)), n.Bound(">=", 0.5))),
        ('P=? [ F "a" ];', n.Probability(n.Eventually(a, steps(0, None)))),
        ("F>=2 a", n.Eventually(a, steps(2, None))),
        ("F>2 a", n.Eventually(a, steps(3, None))),
        ("G<2 a", n.Always(a, steps(0, 1))),
        ("F=2 true", n.Eventually(n.Truth(True), steps(2, 2))),
        ("a=1", n.Compare("==", a, n.Number(1))),
        ("a ~> b", n.LeadsTo(a, b, steps(1, None))),
        ("a ~><=3 b", n.LeadsTo(a, b, steps(1, 3))),
        ("a ~>>=2 b", n.LeadsTo(a, b, steps(2, None))),
        ("a ~>>=0.2 b", n.LeadsTo(a, b, steps(1, None), n.Bound(">=", 0.2))),
        ("a ~>>=1 b", n.LeadsTo(a, b, steps(1, None), n.Bound(">=", 1))),
        ("a ~>[1,3]>=0.2 b", n.LeadsTo(a, b, steps(1, 3), n.Bound(">=", 0.2))),
        ("a ~> <=3 <1 b", n.LeadsTo(a, b, steps(1, 3), n.Bound("<", 1))),
        ('a in {"x", -1}', n.Member(a, (n.Text("x"), n.Number(-1)))),
        ("0 & `a b`.c", n.And((n.Name("0"), n.Name("a b.c")))),
    ],
)
def test_trees(text: str, tree: n.Node) -> None:
    assert parse_formula(text) == tree


@pytest.mark.parametrize(
    ("text", "explicit"),
    [
        ("a - b - c * -d / e > 1", "((a - b) - ((c * (-d)) / e)) > 1"),
        ("!a > 1 & b | c", "((!(a > 1)) & b) | c"),
        ("a | b <=> c => d => e", "((a | b) <=> c) => (d => e)"),
        ("F a => b", "F (a => b)"),
        ("X a & b U G c | d", "(X (a & b)) U (G (c | d))"),
        ("a => F<=2 b & c", "a => (F[0,2] (b & c))"),
        ("!once[1,2] a & b", "!(once[1,2] (a & b))"),
        ("prev a & rise(b) | fall c", "((prev a) & (rise b)) | (fall c)"),
        ("prev(x) < x", "(prev(x)) < x"),
        ("a U b ~> c | d", "(a U b) ~> (c | d)"),
        ("P>0 [ X P<1 [ a ] & b ]", "P>0 [ X ((P<1 [ a ]) & b) ]"),
        ("not a and next b or c until always d", "!a & X b | c U G d"),
        ("Pmax=? [ F Pmin > 1 ]", "P=? [ F `Pmin` > 1 ]"),
        ("eventually a unless b leadsto c", "F a W b ~> c"),
        ("a not in {1} && b || c ≥ −1", "!(a in {1}) & b | c >= -1"),
        ("w == “NW” | w == 'SE'", 'w == "NW" | w == "SE"'),
        # Columns that are called what operators are.
        ("X ~> Y", "`X` ~> Y"),
        ("X U Y", "`X` U Y"),
        ("F W & G", "F (`W` & `G`)"),
        ("F U<=3 G", "`F` U[0,3] `G`"),
        ("F U <= 3", "F (`U` <= 3)"),
        ("F U U U", "(F `U`) U `U`"),
        ("F <= 3 & P > 0.5", "`F` <= 3 & `P` > 0.5"),
        ("F<=3 F<=3", "F[0,3] (`F` <= 3)"),
        ("X - G > mean(P)", "`X` - `G` > mean(`P`)"),
        ("fall & rise fall", "`fall` & rise(`fall`)"),
        ("in in {1} | X in {2}", "`in` in {1} | `X` in {2}"),
        ("time > step & end | event", "`time` > `step` & `end` | `event`"),
    ],
)
def test_same_meaning(text: str, explicit: str) -> None:
    assert parse_formula(text) == parse_formula(explicit)


def test_every_statement_survives_printing() -> None:
    rules = parse_rules(EVERY_STATEMENT)
    assert len(rules.statements) == 20
    assert parse_rules(show(rules)) == rules
    causes = (n.Name("rush"), n.Pattern("temp."), n.Pattern("hum."))
    effects = (n.Name("busy"), n.Pattern("PM2.5."), n.Pattern("low_"))
    window = n.Window(n.Duration(1), n.Duration(6, "h"))
    assert rules.of(n.Hypotheses)[1] == n.Hypotheses("find", causes, effects, window)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + EVERY_STATEMENT,
        EVERY_STATEMENT.replace("\n", "\r\n"),
        EVERY_STATEMENT.replace("\n", "\r"),
        EVERY_STATEMENT.replace(" ", "\t").rstrip(),
        EVERY_STATEMENT.replace(" ", "\u00a0"),
    ],
    ids=["BOM", "CRLF", "CR", "tabs and no last newline", "non-breaking spaces"],
)
def test_files_as_editors_save_them(saved: str) -> None:
    rules = parse_rules(saved)
    assert rules == parse_rules(EVERY_STATEMENT)
    assert rules.statements[-1].span.line == 22


@pytest.mark.parametrize(
    "word", ["time", "step", "event", "end", "find", "by", "in", "X", "U", "P"]
)
def test_any_word_can_name_a_column(word: str) -> None:
    text = "time {0}\nevent {0}\nplace {0}, {0}\nbin {0} into {0}, z\nfind {0}, {0}.* ~> {0}"
    assert parse_rules(text.format(word)) == parse_rules(text.format(f"`{word}`"))


@pytest.mark.parametrize(
    ("text", "amount", "unit"),
    [
        ("5", 5, None), ("0.5", 0.5, None), ("250ms", 250, "ms"), ("5m", 5, "m"), ("5 min", 5, "m"),
        ("1H", 1, "h"), ("2 days", 2, "d"), ("month", 1, "mo"), ("1y", 12, "mo"), ("1bd", 1, "bd"),
    ],
)  # fmt: skip
def test_durations(text: str, amount: float, unit: str | None) -> None:
    assert parse_duration(text) == n.Duration(amount, unit)


@pytest.mark.parametrize("names", [["a", "b"], ODD_NAMES], ids=["plain names", "odd names"])
def test_print_then_parse_is_the_identity(names: list[str]) -> None:
    random = Random(0)
    trees = Trees(random, names, names, names, names)
    for _ in range(400):
        first, second = trees.formula(3), trees.formula(2)
        bound = n.Bound(random.choice(RELATIONS[2:]), random.choice([0, 1, 0.25, 1e-7]))
        bound = random.choice([bound, None])
        for formula in (
            first,
            n.LeadsTo(first, second, trees.window(), bound),
            n.Probability(n.Until(second, n.Probability(first, bound))),
        ):
            assert parse_formula(show(formula)) == formula


@given(st.one_of(st.sampled_from(ODD_NAMES), st.text(), st.text('`"\\nr\n\r.*a')))
def test_any_name_can_be_quoted(name: str) -> None:
    text = f"find {quote(name)}, {quote(name)}.* ~> a == {show(n.Text(name))}"
    causes, effect = (n.Name(name), n.Pattern(f"{name}.")), n.Compare("==", a, n.Text(name))
    rules = parse_rules(text)
    assert rules.statements == (n.Hypotheses("find", causes, (effect,)),)
    assert parse_rules(show(rules)) == rules
