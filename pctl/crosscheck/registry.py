"""Finding methods by name. Built-in ones are entry points like any other package's."""

from importlib import import_module
from importlib.metadata import entry_points

from pctl.crosscheck.protocol import Method
from pctl.errors import PctlError, did_you_mean, missing_extra

GROUP = "pctl.crosschecks"
DEFAULTS = ("granger", "pcmci", "ccm")
LOG_DEFAULTS = ("granger", "pcmci")
"""Cross mapping can judge no event."""
WITHOUT_EXTRAS = "transfer-entropy"


def require_known(names: list[str]) -> None:
    known = sorted(entry_points(group=GROUP).names)
    for name in names:
        if name not in known:
            hint = did_you_mean(name, known) or f"The methods are {', '.join(known)}."
            raise PctlError(f"There is no cross-check method '{name}'.", hint=hint)


def load(name: str) -> Method:
    """A method that is ready to run, or an error that says how to make it so."""
    try:
        method = entry_points(group=GROUP)[name].load()
    except Exception as error:
        raise PctlError(f"The method '{name}' could not be loaded: {error}") from error
    if not isinstance(method, Method):
        raise PctlError(f"The entry point '{name}' is not a pctl.crosscheck.protocol.Method.")
    for module in method.needs:
        try:
            import_module(module)
        except (ImportError, OSError) as error:
            if method.extra:
                raise missing_extra(f"The method '{name}'", method.extra) from error
            raise PctlError(f"The method '{name}' needs the module '{module}': {error}") from error
    return method
