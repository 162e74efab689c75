"""Bayes Explorer: live figures for teaching and learning Bayesian inference."""

lazy from explorer.api import Analysis, analyze

__all__ = ["Analysis", "analyze"]
