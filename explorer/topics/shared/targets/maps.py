"""A two-dimensional density as a contour map or a surface."""

from collections.abc import Sequence

import numpy as np
from contourpy import LineType, contour_generator

from explorer.core.arrays import Array
from explorer.i18n.translator import Translator
from explorer.sampling.grid import Grid
from explorer.sampling.targets.base import Target
from explorer.views.figure import Mark

# The probabilities of the highest-density regions that a map shows, from the outside in.
REGION_PROBABILITIES = (0.95, 0.8, 0.5, 0.25)
# The contour levels of a function that is not a probability density, as fractions of its maximum. They bound the
# regions of REGION_PROBABILITIES for a bivariate normal, so under a flat prior the likelihood looks like the posterior.
_RELATIVE_LEVELS = tuple(1 - probability for probability in REGION_PROBABILITIES)


def get_axis_titles(target: Target, translate: Translator) -> list[str]:
    """Return the translated title of each parameter, or its name if it has none."""
    return [translate(key) if translate.has(key := f"targets.axis.{name}") else name for name in target.parameter_names]


def _pad_points(points: Array) -> Array:
    margin = 0.05 * (points[-1] - points[0])
    return np.concatenate([points[0] - [2 * margin, margin], points, points[-1] + [margin, 2 * margin]])


def _trace_contours(role: str, grid: Grid, levels: Sequence[float], panel: int) -> list[Mark]:
    # A border of zeros closes every contour outside the panel, so that each can be filled.
    padded = np.zeros(np.add(grid.relative_density.T.shape, 4))
    padded[2:-2, 2:-2] = grid.relative_density.T
    padded[:, [1, -2]] = padded[:, [2, -3]]
    padded[[1, -2]] = padded[[2, -3]]
    x, y = map(_pad_points, grid.points)
    generator = contour_generator(x, y, padded, line_type=LineType.ChunkCombinedNan)
    chunks = (result[0][0] for result in generator.multi_lines(levels))
    lines = [np.full((1, 2), np.nan) if chunk is None else np.asarray(chunk) for chunk in chunks]
    return [Mark("contour", role, line[:, 0], line[:, 1], panel) for line in lines]


def make_region_marks(grid: Grid, panel: int) -> list[Mark]:
    """Return the highest-density regions of REGION_PROBABILITIES."""
    # The contours are just below each level, so that a flat top is drawn whole.
    levels = grid.find_region_levels(REGION_PROBABILITIES) * (1 - 1e-9)
    return _trace_contours("posterior", grid, levels.tolist(), panel)


def make_contour_marks(role: str, grid: Grid, panel: int) -> list[Mark]:
    """Return contours at fixed fractions of the highest value."""
    return _trace_contours(role, grid, _RELATIVE_LEVELS, panel)


def make_surface_mark(grid: Grid, panel: int) -> Mark:
    """Return the density as a surface of height 1."""
    return Mark("surface", "posterior", *grid.points, panel, z=grid.relative_density.T.ravel())
