"""Poisson counts whose rate changes once."""
