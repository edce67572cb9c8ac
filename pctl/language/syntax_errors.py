"""Say in the user's terms why a line does not parse."""

from collections.abc import Sequence

from pctl.errors import PctlError, Span, did_you_mean
from pctl.language.lexer import OPERATOR_WORDS, Word

_EXAMPLES = {
    "time": "time date + hours(hour)",
    "step": "step 5m",
    "entity": "entity machine",
    "event": "event alarm",
    "end": "end cleared_at",
    "place": "place longitude, latitude",
    "let": "let hot = temperature > 30",
    "bin": "bin temperature into low, medium, high",
    "test": "test door_open ~>[1,3] overheat",
    "find": "find * ~>[1,6] overheat",
    "forbid": "forbid overheat ~> door_open",
    "check": "check P=? [ F<=3 overheat ]",
}
_PAIRS = {"(": ")", "[": "]", "{": "}"}
_BACKTICKS = "Put backticks around a name with spaces, signs or a leading digit: `ER Triage`."


def syntax_error(line: Span, words: Sequence[Word], index: int, start: str) -> PctlError:
    """The error for a line whose word `index` cannot follow those before it."""
    if start == "duration":
        return PctlError("This is not a length of time.", line, "Write it like 12, 30s, 5m or 2h.")
    if not words:
        return PctlError("The formula is empty.", hint="Write one like P=? [ F<=3 overheat ].")
    first = words[0]
    if start == "statement" and index == 0:
        hint = did_you_mean(first.text, _EXAMPLES)
        hint = hint or f"A line starts with {', '.join(_EXAMPLES)}."
        return PctlError(f"{first.text!r} does not start a statement.", first.span, hint)
    example = f"For example: {_EXAMPLES[first.text]}" if start == "statement" else None
    unclosed = _unclosed(words[:index])
    if index < len(words):
        word = words[index]
        hint = _hint(words, index, unclosed) or example
        return PctlError(f"{word.text!r} is not expected here.", word.span, hint)
    if unclosed:
        closing = _PAIRS[unclosed.text]
        return PctlError(f"This {unclosed.text} is never closed.", unclosed.span, f"Add {closing}.")
    last = words[-1]
    if first.text in ("test", "find", "forbid") and all(word.spelling != "~>" for word in words):
        return PctlError(f"{first.text} needs ~> between a cause and an effect.", line, example)
    return PctlError(f"Something is missing after {last.text!r}.", last.span, example)


def _unclosed(words: Sequence[Word]) -> Word | None:
    opened = []
    for word in words:
        if word.text in _PAIRS:
            opened.append(word)
        elif word.text in _PAIRS.values() and opened:
            opened.pop()
    return opened[-1] if opened else None


def _hint(words: Sequence[Word], index: int, unclosed: Word | None) -> str | None:
    word, before = words[index], words[max(index - 1, 0)]
    spellings = [other.spelling for other in words]
    if word.text in ("?", "[", "{") and {"S", "R"} & set(spellings[max(index - 3, 0) : index]):
        return "pctl has no steady-state (S) or reward (R) operator, only P."
    if word.text == "<->":
        return "Write <=> for 'if and only if'."
    if word.text == "~" or word.text.endswith("->"):
        return "Write ~> for 'leads to', => for 'implies' and ! for 'not'."
    if (
        unclosed
        and unclosed.text == "["
        and (word.text in (":", "-", "]", ";") or ".." in word.text)
    ):
        return "A window has two ends and a comma, like [1,3], [5m,1h] or [2,inf]."
    if unclosed and unclosed.text == "{" and word.kind == "NAME":
        return f'Text in a set needs quotes: "{word.text}".'
    if before.text == "in":
        return "A set is written in braces: hour in {7, 8, 9}."
    if word.kind == "PATTERN" or (word.text == "*" and before.kind == "symbol"):
        return "A pattern stands alone, on either side of test, find or forbid."
    if word.spelling in ("U", "W", "since", "~>") and word.spelling in spellings[: index - 1]:
        return f"{word.text} does not chain. Add parentheses to say which comes first."
    if word.text in ("<", "<=", ">", ">=") and index > 1 and spellings[index - 2][0] in "<>":
        return "Comparisons do not chain. Write 1 < x & x < 3."
    if word.text == "[" and before.spelling in ("X", "prev", "rise", "fall"):
        return f"{before.text} takes no window. F[2,2] looks 2 steps ahead, once[2,2] 2 steps back."
    if word.text == "[" and before.kind == "NAME":
        return did_you_mean(before.text, OPERATOR_WORDS)
    if word.kind == "NAME" and word.text.lower() in OPERATOR_WORDS - {word.text}:
        return f"Operators are lower case: {word.text.lower()}."
    if word.kind == "DURATION" or (before.kind == "NAME" and word.kind != "symbol"):
        return f"An operator or a comma may be missing. {_BACKTICKS}"
    for near in words[max(index - 2, 0) : index + 1]:
        if near.text in ("X", "F", "G", "U", "W", "P", "true", "false"):
            return f"If {near.text} is a column, write it in backticks: `{near.text}`."
    if word.kind == "symbol" and word.text not in "()[]{},&|!=<=>=+-*/~>":
        return _BACKTICKS
    return None
