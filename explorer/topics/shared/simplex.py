"""The triangle on which the probabilities of three categories are drawn."""

import numpy as np

from explorer.core.arrays import Real
from explorer.stats.conjugate.categorical import Dirichlet
from explorer.stats.optimization import find_root
from explorer.views.figure import Mark, Panel
from explorer.views.palette import get_class_role

_HEIGHT = np.sqrt(3) / 2
TRIANGLE_PANEL = Panel((-0.1, 1.1), (-0.12, 0.97), padding=(4, 24, 4, 4), ticks="", has_equal_scale=True)
_ANGLES = np.linspace(0, 2 * np.pi, 49)
# Directions in the plane of the simplex: for each angle, three changes of probability that add up to 0.
_DIRECTIONS = [np.cos(_ANGLES + shift) for shift in np.arange(3) * 2 * np.pi / 3]
_MAX_LABEL_LENGTH = 16


def project_to_triangle(probabilities: list[Real]) -> tuple[Real, Real]:
    """Return the (x, y) of three probabilities. The first category's corner is at the top."""
    return probabilities[0] / 2 + probabilities[2], _HEIGHT * probabilities[0]


def make_triangle_marks(names: list[str], panel: int) -> list[Mark]:
    """Return the triangle's outline, and each category's name at its corner."""
    corners = zip(names, (0.5, 0.04, 0.96), (_HEIGHT, -0.11, -0.11), strict=True)
    outline = Mark("line", "muted", [0.5, 0, 1, 0.5], [_HEIGHT, 0, 0, _HEIGHT], panel, style="thin", reveals=False)
    labels = (
        Mark("label", get_class_role(index), x, y, panel, [name[:_MAX_LABEL_LENGTH]], reveals=False)
        for index, (name, x, y) in enumerate(corners)
    )
    return [outline, *labels]


def compute_dirichlet_contour(distribution: Dirichlet, drop: float) -> tuple[Real, Real]:
    """Return the closed (x, y) curve on which the log density is `drop` below its peak.

    A concentration below 1, whose density rises towards an edge, is treated as 1.
    """
    peaked = Dirichlet({name: np.maximum(alpha, 1.001) for name, alpha in distribution.alphas.items()})
    mode = [(alpha - 1) / (peaked.total - 3) for alpha in peaked.alphas.values()]
    # By Pinsker's inequality the log density has dropped far enough within this distance.
    max_distance = np.sqrt(drop / (peaked.total - 3))
    for start, direction in zip(mode, _DIRECTIONS, strict=True):
        max_distance = np.minimum(max_distance, np.where(direction < 0, -start / direction, np.inf))

    def move_from_mode(distance: Real) -> list[Real]:
        return [np.maximum(start + distance * step, 0) for start, step in zip(mode, _DIRECTIONS, strict=True)]

    level = peaked.log_kernel(mode) - drop
    distance = find_root(lambda distance: level - peaked.log_kernel(move_from_mode(distance)), 0, max_distance, 11)
    return project_to_triangle(move_from_mode(distance))
