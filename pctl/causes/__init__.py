"""Type-level causes: prima facie causes, epsilon, direct effects and verdicts."""
