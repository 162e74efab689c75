"""The mathematics of one parameter: distributions, conjugate models, priors, losses and quadrature."""
