"""Syntax tree to text that parses back to the same tree."""

import re
from collections.abc import Iterable

from pctl.language import nodes as n
from pctl.language.lexer import BARE_NAME, OPERATOR_WORDS

# How tightly each kind of node binds, loosest first.
(_LEADS, _UNTIL, _TEMPORAL, _IMPLIES, _IFF, _OR, _AND, _NOT) = range(8)
(_COMPARE, _SUM, _PRODUCT, _MINUS, _ATOM) = range(8, 13)

SPELLINGS: dict[type[n.Node], str] = {
    n.Not: "!", n.Next: "X", n.Previous: "prev", n.Rise: "rise", n.Fall: "fall",
    n.Eventually: "F", n.Always: "G", n.Once: "once", n.Historically: "historically",
    n.Until: "U", n.Unless: "W", n.Since: "since",
}  # fmt: skip


def show(node: n.Node | n.Rules) -> str:
    match node:
        case n.Rules(statements):
            return "".join(f"{show(statement)}\n" for statement in statements)
        case n.Time(expression):
            return f"time {_at(expression, _SUM)}"
        case n.Step(duration):
            return f"step {show(duration)}"
        case n.Role(role, columns):
            return f"{role} {_listed(columns)}"
        case n.Let(name, value):
            return f"let {show(name)} = {show(value)}"
        case n.Bins():
            return _bins(node)
        case n.Hypotheses(kind, causes, effects, window):
            return f"{kind} {_listed(causes)} ~>{_window(window, n.LATER)} {_listed(effects)}"
        case n.Check(formula):
            return f"check {show(formula)}"
        case n.Duration(amount, unit):
            return f"{number(amount)}{unit or ''}"
        case n.Window(start, end):
            return f"[{show(start)},{show(end) if end else 'inf'}]"
        case n.Bound(operator, probability):
            return f"{operator}{number(probability)}"
    return _formula(node)[0]


def quote(name: str) -> str:
    """A name as a rules file must spell it: in backticks, unless it is safe without."""
    if re.fullmatch(BARE_NAME, name) and name not in OPERATOR_WORDS:
        return name
    return _enclosed(name, "`")


def number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def _enclosed(text: str, mark: str) -> str:
    body = text.replace(mark, mark * 2)
    return mark + body.replace("\n", rf"{mark}\n{mark}").replace("\r", rf"{mark}\r{mark}") + mark


def _listed(nodes: Iterable[n.Node], level: int = _UNTIL) -> str:
    return ", ".join([_at(node, level) for node in nodes])


def _window(window: n.Window, default: n.Window = n.FROM_NOW) -> str:
    return "" if window == default else show(window)


def _bins(bins: n.Bins) -> str:
    text = f"bin {_listed(bins.columns)}"
    if bins.labels:
        text += f" into {', '.join(map(quote, bins.labels))}"
    if bins.method not in (None, "edges"):
        text += f" by {bins.method}"
    return f"{text} at {', '.join(map(number, bins.cuts))}" if bins.cuts else text


def _at(node: n.Node, level: int) -> str:
    """The node's text, in parentheses if it binds less tightly than `level`."""
    text, own = _formula(node)
    return text if own >= level else f"({text})"


def _prefixed(operator: str, operand: str) -> str:
    # `F -x > 0` would subtract x from a column called F.
    return f"{operator} ({operand})" if operand.startswith("-") else f"{operator} {operand}"


def _formula(node: n.Node) -> tuple[str, int]:
    spelling = SPELLINGS.get(type(node), "")
    match node:
        case n.Name(name):
            return quote(name), _ATOM
        case n.Pattern(prefix):
            stem = prefix.removesuffix(".")
            return f"{quote(stem) if prefix else ''}{prefix[len(stem) :]}*", _ATOM
        case n.Number(value):
            return number(value), _ATOM
        case n.Text(text):
            return _enclosed(text, '"'), _ATOM
        case n.Truth(truth):
            return str(truth).lower(), _ATOM
        case n.Call(function, arguments):
            return f"{quote(function)}({_listed(arguments, _LEADS)})", _ATOM
        case n.Previous(operand):
            return f"prev({_at(operand, _LEADS)})", _ATOM
        case n.Rise(operand) | n.Fall(operand):
            return f"{spelling}({_at(operand, _LEADS)})", _NOT
        case n.Probability(path, bound):
            return f"P{show(bound) if bound else '=?'} [ {_at(path, _LEADS)} ]", _ATOM
        case n.Negative(operand):
            return f"-{_at(operand, _MINUS)}", _MINUS
        case n.Arithmetic(operator, left, right):
            level = _SUM if operator in "+-" else _PRODUCT
            return f"{_at(left, level)} {operator} {_at(right, level + 1)}", level
        case n.Compare(operator, left, right):
            return f"{_at(left, _SUM)} {operator} {_at(right, _SUM)}", _COMPARE
        case n.Member(operand, values):
            return f"{_at(operand, _SUM)} in {{{_listed(values)}}}", _COMPARE
        case n.Not(operand):
            # `!x > 3` parses as meant, but few readers would be sure of it.
            plain = not isinstance(operand, n.Compare | n.Member)
            return f"!{_at(operand, _NOT if plain else _ATOM)}", _NOT
        case n.And(operands):
            return " & ".join([_at(operand, _NOT) for operand in operands]), _AND
        case n.Or(operands):
            return " | ".join([_at(operand, _AND) for operand in operands]), _OR
        case n.Iff(left, right):
            return f"{_at(left, _IFF)} <=> {_at(right, _OR)}", _IFF
        case n.Implies(left, right):
            return f"{_at(left, _IFF)} => {_at(right, _IMPLIES)}", _IMPLIES
        case n.Next(operand):
            return _prefixed(spelling, _at(operand, _TEMPORAL)), _TEMPORAL
        case n.Windowed(operand, window):
            return _prefixed(spelling + _window(window), _at(operand, _TEMPORAL)), _TEMPORAL
        case n.Spanning(left, right, window):
            operator = spelling + _window(window)
            return f"{_at(left, _IMPLIES)} {operator} {_at(right, _IMPLIES)}", _UNTIL
        case n.LeadsTo(cause, effect, window, bound):
            limits = show(window) + show(bound) if bound else _window(window, n.LATER)
            return f"{_at(cause, _UNTIL)} ~>{limits} {_at(effect, _UNTIL)}", _LEADS
    raise TypeError(f"Not a formula: {node!r}")
