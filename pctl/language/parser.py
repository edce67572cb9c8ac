"""Rules text to a syntax tree, or to an error that underlines the fault."""

import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from pctl.errors import Span
from pctl.language import lexer
from pctl.language.definitions import check_definitions
from pctl.language.nodes import Check, Duration, Node, Rules
from pctl.language.syntax_errors import syntax_error

if TYPE_CHECKING:
    from lark import Lark


def parse_rules(text: str, source: str = "<rules>") -> Rules:
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    lines = (Span(source, text, *line.span()) for line in re.finditer(".+", text))
    statements = [_parse(line, "statement") for line in lines if any(lexer.words(line))]
    rules = Rules(tuple(statements), text)
    check_definitions(rules)
    return rules


def parse_formula(text: str, source: str = "<formula>") -> Node:
    from pctl.language.builder import as_formula

    formula = as_formula(_parse(Span(source, text, 0, len(text)), "formula"))
    check_definitions(Rules((Check(formula, span=formula.span),)))
    return formula


def parse_expression(text: str, source: str = "<expression>") -> Node:
    """A column or arithmetic on columns, as after `time`."""
    return parse_formula(text, source)


def parse_duration(text: str, source: str = "<duration>") -> Duration:
    """A length of time such as `5m` or `1 month`, or a bare number."""
    duration = _parse(Span(source, text, 0, len(text)), "duration")
    assert isinstance(duration, Duration)
    return duration


@cache
def _grammar() -> tuple["Lark", dict[str, str]]:
    """The parser, and the name of the terminal for each spelling."""
    from lark import Lark

    parser = Lark(
        Path(__file__).with_name("grammar.lark").read_text("utf-8"),
        parser="lalr",
        lexer="basic",
        start=["statement", "formula", "duration"],
        propagate_positions=True,
    )
    return parser, {terminal.pattern.value: terminal.name for terminal in parser.terminals}


def _parse(line: Span, start: str) -> Node:
    from lark import Token, UnexpectedToken

    from pctl.language.builder import build

    parser, terminals = _grammar()
    state = parser.parse_interactive(start=start)
    words = list(lexer.words(line))
    index = 0
    try:
        for index, word in enumerate(words):
            kind = terminals.get(word.spelling, word.kind)
            if word.kind == "NAME" and kind != "NAME":
                choices = state.choices()
                if kind not in choices or (
                    "NAME" in choices and not lexer.is_operator(words, index)
                ):
                    kind = "NAME"
            text = word.text if kind == "NAME" else word.spelling
            state.feed_token(Token(kind, text, word.span.start, 1, 1, 1, 1, word.span.stop))
        index = len(words)
        tree = state.feed_eof()
    except UnexpectedToken:
        raise syntax_error(line, words, index, start) from None
    return build(tree, line)
