"""The samplers, one for each module, and the registry that lists them."""
