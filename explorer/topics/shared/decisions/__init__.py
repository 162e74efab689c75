"""Decisions under a loss matrix, which Bayes' rule and naive Bayes share."""
