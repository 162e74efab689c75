"""Bayes' rule in its four forms, step by step."""
