"""Find what leads to what in time series and event logs, and explain single events."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pctl.api.analysis import Analysis, load
    from pctl.api.checking import check, learn_model
    from pctl.api.inspecting import inspect
    from pctl.api.running import discover, run
    from pctl.errors import PctlError
    from pctl.logic.answer import CheckResult
    from pctl.logic.kripke.files import read_model, write_model
    from pctl.logic.kripke.structure import Kripke

__version__ = "0.1.0"
__all__ = [
    "Analysis",
    "CheckResult",
    "Kripke",
    "PctlError",
    "check",
    "discover",
    "inspect",
    "learn_model",
    "load",
    "read_model",
    "run",
    "write_model",
]

# Each name is imported on first use, so that a command loads only what it needs.
_HOMES = {
    "Analysis": "api.analysis",
    "CheckResult": "logic.answer",
    "Kripke": "logic.kripke.structure",
    "PctlError": "errors",
    "check": "api.checking",
    "discover": "api.running",
    "inspect": "api.inspecting",
    "learn_model": "api.checking",
    "load": "api.analysis",
    "read_model": "logic.kripke.files",
    "run": "api.running",
    "write_model": "logic.kripke.files",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pctl' has no attribute '{name}'")
    return getattr(import_module(f"pctl.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
