"""Runs in SQLite: the schema, its migrations, and reading and writing."""
