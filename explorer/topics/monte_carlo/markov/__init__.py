"""A Markov chain on a few states."""
