"""The MCMC page: walkers on a two-dimensional target."""
