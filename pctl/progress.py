"""How long work tells a caller how far it is. The library itself never prints."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with the name of a stage, the units of it that are done, and their total."""


def quiet(stage: str, done: int, total: int) -> None:
    """The default `Progress`, which shows nothing."""
