"""Text to tokens. No word is reserved: its neighbours tell an operator from a column."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pctl.errors import PctlError, Span

ALIASES = {
    "not": "!", "and": "&", "or": "|", "next": "X", "eventually": "F", "always": "G",
    "until": "U", "unless": "W", "leadsto": "~>", "&&": "&", "||": "|", "Pmin": "P", "Pmax": "P",
    "≤": "<=", "≥": ">=", "≠": "!=", "¬": "!", "∧": "&", "∨": "|", "−": "-", "×": "*",
}  # fmt: skip
_WINDOWED = {"F", "G", "once", "historically"}
_PREFIX = {"!", "X", "prev", "rise", "fall"} | _WINDOWED
_INFIX = {"&", "|", "U", "W", "since", "~>"}
_RELATIONS = {"=", "==", "!=", "<", "<=", ">", ">="}
OPERATOR_WORDS = frozenset({*ALIASES, *_PREFIX, *_INFIX, "P", "in", "true", "false"})
"""Words that can be an operator in a formula, so that a name is only safe in backticks."""

BARE_NAME = r"[^\W\d]\w*(?:\.\w+)*"


def _quoted(mark: str) -> str:
    """A doubled mark stands for itself, and `\\n` between two quoted parts for a line break."""
    part = rf"{mark}(?:[^{mark}\n]|{mark}{mark})*+{mark}"
    return rf"{part}(?:\\[nr]{part})*"


_NAME = rf"(?:[^\W\d]\w*|{_quoted('`')})(?:\.(?:\w+|{_quoted('`')}))*"
NUMBER = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_TOKEN = re.compile(
    rf"""(?P<skip>[\s\u200b\ufeff]+|(?:\#|//).*|;(?=\s*(?:\#|//|$)))
    |(?P<NAME>{_NAME})(?P<PATTERN>\.?\*(?=[^\S\n]*(?:,|~>|leadsto\b|\#|//|$)))?
    |(?P<NUMBER>{NUMBER})(?P<DURATION>\w+)?
    |(?P<STRING>{_quoted('"')}|{_quoted("'")}|[“„][^“”\n]*[”“]|‘[^’\n]*’)
    |(?P<symbol><=>|<->|-+>|~>|=>|[=!<>]=|&&|\|\||.)""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Word:
    kind: str
    """`NAME`, `PATTERN`, `NUMBER`, `DURATION`, `STRING` or `symbol`."""
    text: str
    span: Span

    @property
    def spelling(self) -> str:
        """How the grammar spells it, were it an operator."""
        return ALIASES.get(self.text, self.text)


def words(line: Span) -> Iterator[Word]:
    for match in _TOKEN.finditer(line.text, line.start, line.stop):
        if match.lastgroup == "skip":
            continue
        span = Span(line.source, line.text, *match.span())
        if match["symbol"] and match[0] in "`\"'“”„‘’":
            raise PctlError("This quote is never closed.", span, "Close it on the same line.")
        yield Word(str(match.lastgroup), match[0], span)


def unquote(text: str) -> str:
    """The name or string that a token spells."""
    if text[0] in "“„‘":
        return text[1:-1]
    mark = text[0] if text[0] in "\"'" else "`"

    def plain(match: re.Match[str]) -> str:
        if match[1] is not None:
            return match[1].replace(mark * 2, mark)
        return "\n" if match[2] == "n" else "\r"

    return re.sub(rf"{mark}((?:[^{mark}]|{mark}{mark})*+){mark}|\\([nr])", plain, text)


def is_operator(line: Sequence[Word], index: int) -> bool:
    """Whether a word that stands where a name could is an operator, by what follows it."""
    spelling = line[index].spelling
    following = [word.spelling for word in line[index + 1 : index + 4]] + [""] * 3
    if spelling in ("true", "false"):
        return True
    if spelling == "P":
        return following[0] in _RELATIONS and (following[1] == "?" or following[2] == "[")
    if spelling == "prev" and following[0] == "(":
        return False  # A call, so that `prev(x) < x` compares two numbers.
    if spelling in _WINDOWED and following[0] in _RELATIONS:
        numeric = index + 2 < len(line) and line[index + 2].kind in ("NUMBER", "DURATION")
        return numeric and _starts_operand(line, index + 3)
    return spelling in _PREFIX and (following[0] == "[" or _starts_operand(line, index + 1))


def _starts_operand(line: Sequence[Word], index: int) -> bool:
    # In a run of words like `U`, operands and operators alternate, so the run's end decides.
    run = 0
    while index < len(line) and line[index].kind == "NAME" and line[index].spelling in _INFIX:
        index, run = index + 1, run + 1
    following = [word.spelling for word in line[index : index + 4]] + [""] * 4
    if not following[0] or following[:2] == ["in", "{"] or following[:3] == ["!", "in", "{"]:
        starts = False
    elif run and following[0] in _RELATIONS:
        starts = _starts_operand(line[index + 2 : index + 3], 0) and following[2] not in _INFIX
    else:
        openers = ("(", "!", "[") if run else ("(", "!")
        starts = line[index].kind != "symbol" or following[0] in openers
    return starts != (run % 2 == 1)
