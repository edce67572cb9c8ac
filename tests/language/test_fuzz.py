"""Damaged rules either work or raise pctl's own error.

Set PCTL_FUZZ_ROUNDS to run for longer than the default of a few seconds.
"""

import os
import re
from collections import Counter
from random import Random

from pctl.data.clock import SECOND, Clock
from pctl.errors import PctlError
from pctl.language.lexer import OPERATOR_WORDS
from pctl.language.parser import parse_duration, parse_formula, parse_rules
from pctl.language.printer import show
from pctl.logic.label import label, margins
from tests.language.test_parser import EVERY_STATEMENT
from tests.language.trees import Trees
from tests.logic.datasets import dataset_of

PIECES = [
    *sorted(OPERATOR_WORDS), *"()[]{},.*-+/%?!=<>`\"'“”#\\\n\r\t\0\u00a0\ufeffé²٣😀",
    "~>", "=>", "<=", ">=", "0", "1", "3", "0.5", "1.", "1e308", "1e-320", "9" * 400, "2h", "1mo",
    "inf", "into", "by", "at", "std", "value", "mean(", "quantile(", "diff(",
    "a", "d", "x", "wind", "x.*", "x.low", '"N"',
]  # fmt: skip
LINES = [
    *EVERY_STATEMENT.splitlines(), "bin x", "bin wind, y", "bin d into 2 by width", "let d = x - y",
    "let p = a U[1,2] b", "find p, x.* ~><=2h d, *", "test x > quantile(y, 0.5) ~> y",
    "forbid x ~> *", "bin x, y into 3 by std at -1, 2", "bin y by value", "bin a, x at 0, 1",
    "test x > mean(y) + std(x) ~> median(x) * y", "let d = mean(x) - a", "let d = wind",
]  # fmt: skip
TRACE = {name: [True, False, None, True] for name in "abc"} | {
    "x": [1.0, 0.0, 2.0, None],
    "y": [0.0, 0.0, 5.0, 1.0],
    "wind": ["N", "S", "E", None],
}


def damaged(random: Random) -> str:
    trees = Trees(random)
    lines = random.sample(LINES, random.randint(0, 2))
    start = random.choice(["check", "let q =", "test a ~>[1,2]", "find * ~> *,", "find", "forbid"])
    lines.append(f"{start} {show(trees.formula(2))}" + " ~> b" * (start in ("find", "forbid")))
    pieces = re.findall(r"\w+|\W", "\n".join(lines[: random.randint(1, 3)]))
    for _ in range(random.choice([0, 1, 1, 1, 2, 6])):
        at = random.randint(0, len(pieces))
        pieces[at : at + random.choice([0, 1, 1, 3])] = random.choices(
            PIECES, k=random.randint(0, 2)
        )
    return "".join(pieces)


def test_only_pctl_errors_escape() -> None:
    random, outcomes = Random(0), Counter[str]()
    dataset = dataset_of([TRACE], clock=Clock("datetime", 3600 * SECOND))

    def run(text: str) -> None:
        rules = parse_rules(text)
        assert parse_rules(show(rules)) == rules
        margins(rules, dataset.axis.clock)
        label(rules, dataset)

    for _ in range(int(os.environ.get("PCTL_FUZZ_ROUNDS", "2500"))):
        text = damaged(random)
        tail = text.partition(" ")[2]
        for attempt, given in ((run, text), (parse_formula, tail), (parse_duration, tail[:6])):
            try:
                attempt(given)
                outcomes[attempt.__name__] += 1
            except PctlError as error:
                assert str(error)
                outcomes["refused"] += 1
            except BaseException as error:
                error.add_note(f"{attempt.__name__}({given!r})")
                raise
    assert len(outcomes) == 4
