"""A log density that the user types."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from explorer.core.arrays import Array
from explorer.core.errors import InputError
from explorer.core.execution import Progress
from explorer.core.formula import Formula
from explorer.sampling.grid import Box, Grid, Point
from explorer.sampling.integration import MAX_EVALUATIONS, PlanarIntegral, integrate_planar
from explorer.sampling.targets.planar import NumericalTarget, is_in_box
from explorer.stats.log_formula import evaluate_log

# The fraction of the bounds on which the formula may be +inf, as it is along a pole.
_MAX_INFINITE_FRACTION = 0.03
# The nominal time after which the integration of a long formula gives up.
_MAX_INTEGRATION_SECONDS = 2


@dataclass(frozen=True)
class TypedTarget(NumericalTarget):
    """The density exp(formula) within `bounds`."""

    formula: Formula
    bounds: Box
    step_count_factors: ClassVar[Mapping[str, float]] = {"mala": 4, "hmc": 2, "nuts": 3}

    @property
    def support(self) -> Box:
        return self.bounds

    @cached_property
    def _operation_count(self) -> int:
        count = sum(isinstance(node, ast.BinOp | ast.Call | ast.Compare) for node in ast.walk(self.formula.tree))
        return 4 * count if self._takes_log_of_exp else count

    @property
    def call_seconds(self) -> float:
        return 15e-6 + 1.5e-6 * self._operation_count

    @property
    def point_seconds(self) -> float:
        return 2e-8 + 6e-9 * self._operation_count

    @cached_property
    def _takes_log_of_exp(self) -> bool:
        """Whether an exponential may overflow or underflow before a logarithm undoes it, as in a mixture."""
        return "exp" in self.formula.text.partition("log")[2]

    def _evaluate_formula(self, position: Point) -> Array:
        values = self.formula(position[0], position[1])
        if self._takes_log_of_exp and np.isinf(values).any():
            log_magnitude, sign = evaluate_log(self.formula, position[0], position[1])
            return np.where(np.isinf(values), sign * np.exp(log_magnitude), values)
        return values

    def compute_log_density(self, position: Point) -> Array:
        return np.where(is_in_box(self.bounds, position), self.compute_interior_log_density(position), -np.inf)

    def compute_interior_log_density(self, position: Point) -> Array:
        values = self._evaluate_formula(position)
        # NaN, as from the log of a negative number, is zero density. So is a pole, which would trap a chain.
        return np.where(np.isfinite(values), values, -np.inf)

    def compute_integral(self, progress: Progress | None = None) -> PlanarIntegral:
        """Integrate over `bounds`. The formula's constants are breakpoints, since they often locate its modes."""
        constants = sorted(
            {node.value for node in ast.walk(self.formula.tree) if isinstance(node, ast.Constant)}, key=repr
        )
        breakpoints = [sign * constant for constant in constants if isinstance(constant, float) for sign in (1, -1)]
        max_evaluations = min(round(_MAX_INTEGRATION_SECONDS / 2 / self.point_seconds), MAX_EVALUATIONS)
        return integrate_planar(
            self.compute_interior_log_density,
            self.bounds,
            breakpoints=breakpoints,
            max_evaluations=max_evaluations,
            progress=progress,
        )

    def list_piled_bounds(self) -> list[tuple[int, float]]:
        """Return the axis and the value of each bound at which the density is high and the formula continues."""
        piled_bounds = []
        for axis, bound in self.integral.list_high_sides():
            points = np.array(self.grid.points)
            points[axis] = bound + 1e-6 * self.scale[axis] * np.sign(bound - self.location[axis])
            if np.isfinite(self._evaluate_formula(points)).any():
                piled_bounds.append((axis, bound))
        return piled_bounds

    def check_density(self, key: str, bounds_key: str) -> None:
        """Raise InputError, naming the link keys of the formula and the bounds, if they define no density."""
        values = Grid.from_box(self._evaluate_formula, self.bounds, 100).log_density
        if not (self.integral.has_mass and self.grid.has_mass):
            code = "formula_spike" if np.isfinite(values).any() else "formula_nowhere_finite"
            raise InputError(code, key=key, other=bounds_key)
        if (values == np.inf).mean() > _MAX_INFINITE_FRACTION:
            raise InputError("formula_infinite", key=key, other=bounds_key)
        if not (self.scale > 1e-9 * np.abs(self.location) + 1e-40).all():
            raise InputError("formula_spike", key=key)
