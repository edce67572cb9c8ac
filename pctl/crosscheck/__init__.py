"""Second opinions on stored relations. docs/crosschecks.md describes the plugin protocol."""
