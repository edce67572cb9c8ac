"""Hand a table of 0/1 columns to rtamt."""

from functools import partial

import rtamt


def monitor(formula: str, frame):
    """A function that evaluates the formula: (time, robustness) pairs, positive where true."""
    spec = rtamt.StlDiscreteTimeOfflineSpecification()
    for name in frame:
        spec.declare_var(name, "float")
    spec.spec = formula
    spec.parse()
    signals = {name: (frame[name] - 0.5).tolist() for name in frame}
    return partial(spec.evaluate, {"time": list(range(len(frame))), **signals})
