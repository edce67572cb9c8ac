"""Charts as matplotlib figures, drawn without pyplot."""
