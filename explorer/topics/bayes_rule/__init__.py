"""The page on Bayes' rule."""
