"""The model language: parsing, graph, gradients, conditionals and simulation."""
