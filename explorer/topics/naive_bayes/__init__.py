"""The naive Bayes page."""
