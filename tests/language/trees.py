"""Seeded random syntax trees."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from pctl.language import nodes as n

RELATIONS = ("==", "!=", "<", "<=", ">", ">=")


@dataclass
class Trees:
    """Formulas that can be evaluated, over some 0/1, numeric and text columns."""

    random: Random
    flags: Sequence[str] = ("a", "b", "c")
    numbers: Sequence[str] = ("x", "y")
    texts: Sequence[str] = ("wind",)
    levels: Sequence[str] = ("N", "S", "E")
    widest: int = 4

    def window(self) -> n.Window:
        start = self.random.choice([0, 0, 1, self.random.randint(0, self.widest)])
        end = n.Duration(start + self.random.randint(0, self.widest))
        return n.Window(n.Duration(start), end if self.random.random() < 0.75 else None)

    def number(self, depth: int) -> n.Node:
        pick = self.random.choice
        if depth <= 0:
            return n.Name(pick(self.numbers))
        inner = self.number(depth - 1)
        other = pick([n.Number(pick([-1, 0, 0.5, 2])), self.number(depth - 2)])
        return pick(
            [
                inner,
                n.Negative(inner),
                n.Previous(inner),
                n.Call(pick(["abs", "diff"]), (inner,)),
                n.Arithmetic(pick("+-*/%"), inner, other),
                n.Arithmetic(pick("+-*/%"), other, inner),
                n.Arithmetic("+", inner, n.Name(pick(self.flags))),
            ]
        )

    def atom(self) -> n.Node:
        pick = self.random.choice
        if self.random.random() < 0.65:
            return n.Name(pick(self.flags))
        text, level = n.Name(pick(self.texts)), n.Text(pick(self.levels))
        return pick(
            [
                n.Truth(pick([True, False])),
                n.Compare(pick(RELATIONS), self.number(2), n.Number(pick([0, 1, 1.5]))),
                n.Compare(pick(RELATIONS), self.number(1), self.number(1)),
                n.Compare(pick(RELATIONS), n.Name(pick(self.flags)), n.Number(pick([0, 1]))),
                n.Member(self.number(1), (n.Number(0), n.Number(-2))),
                n.Compare(pick(RELATIONS[:2]), text, pick([level, n.Previous(text)])),
                n.Member(text, (level, n.Text(pick(self.levels)))),
            ]
        )

    def formula(self, depth: int) -> n.Node:
        pick = self.random.choice
        if depth <= 0:
            return self.atom()
        first, second = self.formula(depth - 1), self.formula(self.random.randrange(depth))
        if self.random.random() < 0.5:
            first, second = second, first
        return pick(
            [
                pick([n.Not, n.Next, n.Previous, n.Rise, n.Fall])(first),
                pick([n.And, n.Or])((first, second, self.atom())[: pick([2, 2, 3])]),
                pick([n.Implies, n.Iff])(first, second),
                pick([n.Eventually, n.Always, n.Once, n.Historically])(first, self.window()),
                pick([n.Until, n.Unless, n.Since])(first, second, self.window()),
            ]
        )
