"""Probabilistic Kripke structures: build, read, learn, write and check them."""
