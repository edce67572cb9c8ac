"""Reports and charts of a stored run."""
