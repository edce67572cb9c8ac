"""Find what leads to what in time series and event logs, and explain single events."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pctl.api.analysis import Analysis, load
    from pctl.api.running import discover, run
    from pctl.errors import PctlError

__version__ = "0.1.0"
__all__ = ["Analysis", "PctlError", "discover", "load", "run"]

# Each name is imported on first use, so that a command loads only what it needs.
_HOMES = {
    "Analysis": "api.analysis",
    "PctlError": "errors",
    "discover": "api.running",
    "load": "api.analysis",
    "run": "api.running",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pctl' has no attribute '{name}'")
    return getattr(import_module(f"pctl.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
