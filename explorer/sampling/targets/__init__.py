"""The target interface, and the two-dimensional targets of the Landscape and MCMC pages."""
