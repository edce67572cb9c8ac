"""Lark's parse tree to syntax nodes: one method for each rule of the grammar."""

import re
from dataclasses import dataclass, replace
from typing import Any

from lark import Token, Transformer_NonRecursive, Tree
from lark.exceptions import VisitError

from pctl.errors import PctlError, Span
from pctl.language import durations
from pctl.language import nodes as n
from pctl.language.bin_statement import bin_statement
from pctl.language.lexer import NUMBER, unquote
from pctl.language.printer import SPELLINGS

_OPERATORS: dict[str, Any] = {spelling: kind for kind, spelling in SPELLINGS.items()}


def build(tree: Tree[Token], line: Span) -> n.Node:
    try:
        return _Builder(line).transform(tree)
    except VisitError as error:
        raise error.orig_exc from None


def as_formula(node: n.Node) -> n.Node:
    """Where a formula must stand, a string or a number can only be a name."""
    if isinstance(node, n.Text):
        return n.Name(node.value, span=node.span)
    if isinstance(node, n.Number) and (span := node.span):
        return n.Name(span.text[span.start : span.stop], span=span)
    return node


@dataclass(frozen=True)
class _Limit:
    """`<=3` or `>=0.2`: a window or a bound, depending on what it follows."""

    relation: str
    text: str
    span: Span

    def window(self, earliest: int) -> n.Window:
        length = durations.duration(self.text, self.span)
        return durations.one_sided(self.relation, length, earliest, self.span)

    def bound(self) -> n.Bound:
        if self.relation not in ("<", "<=", ">", ">="):
            raise PctlError("A probability is bounded by <, <=, > or >=.", self.span, _ASK)
        if not self.is_numeric or not 0 <= float(self.text) <= 1:
            raise PctlError("A probability is a number from 0 to 1.", self.span, _ASK)
        return n.Bound(self.relation, float(self.text), span=self.span)

    @property
    def is_numeric(self) -> bool:
        return re.fullmatch(NUMBER, self.text) is not None

    @property
    def is_probability(self) -> bool:
        """As a window, `>=1` would only repeat the default, so it is read as a bound."""
        if not self.is_numeric:
            return False
        return not self.text.isdigit() or (self.relation, self.text) in ((">=", "1"), (">", "0"))


_ASK = "Write a bound like >=0.2, or ask for the probability with P=? [ ]."


def _window(limit: n.Window | _Limit | None) -> n.Window:
    return limit.window(0) if isinstance(limit, _Limit) else limit or n.FROM_NOW


class _Builder(Transformer_NonRecursive[Token, n.Node]):
    def __init__(self, line: Span) -> None:
        super().__init__(visit_tokens=False)
        self.line = line

    def __default__(self, rule: str, children: list[Any], meta: Any) -> Any:
        span = self.line
        if not meta.empty:
            span = replace(span, start=meta.start_pos, stop=meta.end_pos)
        return getattr(self, f"_{rule}")(span, *children)

    # Statements

    def _time(self, span: Span, expression: n.Node) -> n.Node:
        return n.Time(as_formula(expression), span=span)

    def _step(self, span: Span, duration: n.Duration) -> n.Node:
        if not duration.amount:
            raise PctlError("A step must be longer than 0.", duration.span)
        return n.Step(duration, span=span)

    def _role(self, span: Span, role: Any, columns: tuple[n.Name, ...]) -> n.Node:
        if len(columns) != (2 if role == "place" else 1):
            takes = "two columns: place X, Y" if role == "place" else "one column"
            raise PctlError(f"{role} takes {takes}.", span)
        return n.Role(role.value, columns, span=span)

    def _let(self, span: Span, name: n.Name, value: n.Node) -> n.Node:
        return n.Let(name, value if isinstance(value, n.Number) else as_formula(value), span=span)

    def _bins(self, span: Span, *parts: Any) -> n.Node:
        return bin_statement(span, *parts)

    def _hypotheses(self, span: Span, kind: Any, causes: Any, limits: Any, effects: Any) -> n.Node:
        window, bound = limits
        if bound:
            hint = "Leave the bound out, or ask whether it holds with check."
            raise PctlError(f"{kind} takes no probability bound.", bound.span, hint)
        if kind == "forbid" and window != n.LATER:
            raise PctlError(
                "forbid rules a pair out at every lag.", window.span, "Drop the window."
            )
        if not window.start.amount:
            hint = "A cause comes before its effect. Start the window at 1."
            raise PctlError("A cause's window starts at 1 or later.", window.span, hint)
        return n.Hypotheses(kind.value, causes, effects, window, span=span)

    def _check(self, span: Span, formula: n.Node) -> n.Node:
        return n.Check(as_formula(formula), span=span)

    def _names(self, span: Span, *items: Any) -> tuple[Any, ...]:
        return items

    _numbers = _names

    def _side(self, span: Span, *items: n.Node) -> tuple[n.Node, ...]:
        return tuple(map(as_formula, items))

    def _pattern(self, span: Span, token: Token) -> n.Node:
        return n.Pattern(unquote(token)[:-1], span=span)

    # Formulas

    def _leads_to(self, span: Span, cause: n.Node, limits: Any, effect: n.Node) -> n.Node:
        return n.LeadsTo(as_formula(cause), as_formula(effect), *limits, span=span)

    def _spanning(self, span: Span, left: Any, operator: Token, limit: Any, right: Any) -> n.Node:
        return _OPERATORS[operator](as_formula(left), as_formula(right), _window(limit), span=span)

    def _implies(self, span: Span, left: n.Node, right: n.Node) -> n.Node:
        return n.Implies(as_formula(left), as_formula(right), span=span)

    def _iff(self, span: Span, left: n.Node, right: n.Node) -> n.Node:
        return n.Iff(as_formula(left), as_formula(right), span=span)

    def _either(self, span: Span, *operands: n.Node) -> n.Node:
        return n.Or(self._side(span, *operands), span=span)

    def _both(self, span: Span, *operands: n.Node) -> n.Node:
        return n.And(self._side(span, *operands), span=span)

    def _prefixed(self, span: Span, operator: Token, operand: n.Node) -> n.Node:
        return _OPERATORS[operator](as_formula(operand), span=span)

    def _windowed(self, span: Span, operator: Token, limit: Any, operand: n.Node) -> n.Node:
        return _OPERATORS[operator](as_formula(operand), _window(limit), span=span)

    def _comparison(self, span: Span, left: n.Node, relation: str, right: n.Node) -> n.Node:
        return n.Compare(relation, left, right, span=span)

    def _membership(self, span: Span, operand: n.Node, negated: Any, *values: Any) -> n.Node:
        member = n.Member(operand, values, span=span)
        return n.Not(member, span=span) if negated else member

    def _probability(self, span: Span, bound: n.Bound | None, path: n.Node) -> n.Node:
        return n.Probability(as_formula(path), bound, span=span)

    def _truth(self, span: Span, token: Token) -> n.Node:
        return n.Truth(token == "true", span=span)

    # Values

    def _arithmetic(self, span: Span, left: n.Node, operator: Token, right: n.Node) -> n.Node:
        return n.Arithmetic(operator.value, left, right, span=span)

    def _negative(self, span: Span, minus: Token, operand: n.Node) -> n.Node:
        if isinstance(operand, n.Number):
            return n.Number(-operand.value, span=span)
        return n.Negative(operand, span=span)

    def _call(self, span: Span, function: Token, *arguments: n.Node) -> n.Node:
        if function == "prev" and len(arguments) == 1:
            return n.Previous(as_formula(arguments[0]), span=span)
        return n.Call(unquote(function), arguments, span=span)

    def _name(self, span: Span, token: Token) -> n.Node:
        return n.Name(unquote(token), span=span)

    def _text(self, span: Span, token: Token) -> n.Node:
        return n.Text(unquote(token), span=span)

    def _number(self, span: Span, token: Token) -> n.Node:
        return n.Number(durations.number(token, span), span=span)

    def _signed(self, span: Span, minus: Token | None, token: Token) -> n.Node:
        return n.Number(durations.number((minus or "") + token, span), span=span)

    # Windows and bounds

    def _relation(self, span: Span, token: Token) -> str:
        return "==" if token == "=" else token.value

    def _bound(self, span: Span, relation: str, token: Token) -> n.Bound | None:
        if (relation, token) == ("==", "?"):
            return None
        return _Limit(relation, token.value, span).bound()

    def _side_limit(self, span: Span, relation: str, token: Token) -> _Limit:
        return _Limit(relation, token.value, span)

    def _length(self, span: Span, *tokens: Token | None) -> n.Duration | None:
        text = " ".join(filter(None, tokens)).replace("- ", "-")
        return None if text.lower() in ("inf", "infinity") else durations.duration(text, span)

    def _duration(self, span: Span, length: n.Duration | None) -> n.Duration:
        if length is None:
            raise PctlError("Only the far end of a window can be inf.", span)
        return length

    def _window(self, span: Span, start: n.Duration | None, end: n.Duration | None) -> n.Window:
        return durations.window(self._duration(span, start), end, span)

    def _limits(self, span: Span, *limits: n.Window | _Limit) -> tuple[n.Window, n.Bound | None]:
        """What follows `~>`: a window, a bound, or both in that order."""
        rest, bound = list(limits), None
        if rest and isinstance(last := rest[-1], _Limit) and (len(rest) > 1 or last.is_probability):
            bound = last.bound()
            rest.pop()
        if len(rest) > 1:
            raise PctlError("~> takes one window and one bound.", span, "Like a ~>[1,3]>=0.2 b.")
        window = rest[0] if rest else n.LATER
        return window.window(1) if isinstance(window, _Limit) else window, bound
