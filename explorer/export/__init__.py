"""Figures, lectures and the course as static files: precomputed states, shipped with the renderer."""
