"""The two-dimensional targets of the Landscape and MCMC pages: their link keys, controls, maps and scripts."""
