"""Probability distributions, each defined once."""
