"""One package for each page, and the registry that lists them."""
