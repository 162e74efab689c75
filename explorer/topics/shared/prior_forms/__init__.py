"""The forms in which a prior can be given, shared by Priors and Estimates."""
