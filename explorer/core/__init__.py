"""Parameters, queries, formulas and errors, which every other layer uses."""
