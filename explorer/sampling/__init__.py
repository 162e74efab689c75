"""Markov chain Monte Carlo in any dimension: targets, samplers, the runner and diagnostics."""
