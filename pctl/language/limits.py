"""The largest formulas that pctl takes."""

MAX_NESTING = 200
"""Operators inside one another, counted through `let` names. A chain of `&` or `|` is one."""
MAX_WINDOW = 10_000_000
"""Steps to the far end of a window."""
MAX_BINS = 1000
"""Propositions from one column."""
