"""The one error that bad input raises, and the place in a text that it points at."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches


@dataclass(frozen=True)
class Span:
    """The characters `start` to `stop` of `text`, which came from the file `source`."""

    source: str
    text: str = field(repr=False)
    start: int
    stop: int

    @property
    def line(self) -> int:
        return self.text.count("\n", 0, self.start) + 1

    def underlined(self) -> str:
        """The first line of the span, with carets under the span."""
        first = self.text.rfind("\n", 0, self.start) + 1
        line = self.text[first:].split("\n", 1)[0].rstrip("\r").replace("\t", " ")
        column = self.start - first
        width = max(1, min(self.stop - first, len(line)) - column)
        return f"  {line}\n  {' ' * column}{'^' * width}"


class PctlError(Exception):
    """Input that pctl cannot use. The message says what is wrong, and `hint` what to change."""

    def __init__(self, message: str, span: Span | None = None, hint: str | None = None) -> None:
        super().__init__(message, span, hint)
        self.message = message
        self.span = span
        self.hint = hint

    def __str__(self) -> str:
        text = self.message
        if self.span:
            text = f"{self.span.source}, line {self.span.line}: {text}\n{self.span.underlined()}"
        return f"{text}\n{self.hint}" if self.hint else text


def did_you_mean(name: str, known: Iterable[str]) -> str | None:
    """A hint that names the closest known spelling, if any is close."""
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    close = get_close_matches(name.lower(), by_lower_case, n=1)
    return f"Did you mean {by_lower_case[close[0]]}?" if close else None


def missing_extra(feature: str, extra: str) -> PctlError:
    """The error for an optional feature whose libraries are not installed."""
    return PctlError(
        f"{feature} needs the extra '{extra}'.",
        hint=f'Install it from the pctl folder: pip install ".[{extra}]"',
    )
