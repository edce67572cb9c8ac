"""Why one event happened: lag weights, known and novel causes."""
