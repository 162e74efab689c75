"""The Landscape page: a posterior over two parameters, as the product of a prior and a likelihood."""
