"""The Monte Carlo page: estimates from independent draws, and a small Markov chain."""
