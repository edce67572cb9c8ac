"""Bit planes, counting kernels, formulas on traces, and Kripke structures."""
