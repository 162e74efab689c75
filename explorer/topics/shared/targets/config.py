"""Reads a target from a link, and reports its exact answers."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from explorer.core.arrays import suppress_float_warnings
from explorer.core.errors import InputError, truncate_text
from explorer.core.formula import FormulaParameter
from explorer.core.parameters import Choice, Number, Text, parse_numbers
from explorer.core.query import Query
from explorer.data.tables import Table
from explorer.sampling.targets.planar import NumericalTarget, PlanarTarget
from explorer.sampling.targets.shapes import Banana, CorrelatedNormal, Donut, Funnel, Mixture
from explorer.sampling.targets.typed import TypedTarget
from explorer.topics.shared.problem.config import SEEN, read_seen
from explorer.topics.shared.targets import posteriors
from explorer.topics.shared.targets.posteriors import BIOASSAY, LOGISTIC, NORMAL_GAMMA, TWO_RATES
from explorer.topics.shared.targets.spec import TargetSpec as TargetSpec

FORMULA = "formula"
RHO = Number("rho", 0.8, -1, 1, strict=True, slider=(-0.98, 0.98))
GAP = Number("gap", 5, 0, 200, slider=(0, 20))
LOGP = FormulaParameter("logp", "-(x^2 + y^2)/8 + 1.5*sin(2*x)*cos(2*y)", ("x", "y"))
BOUNDS = Text("bounds", "-5,5,-5,5")

# The narrowest range that can be drawn, relative to its distance from zero.
_MIN_RELATIVE_WIDTH = 1e-11


def _read_shape(
    name: str, shape: Callable[..., PlanarTarget], parameters: tuple[Number, ...], query: Query, table: Table | None
) -> TargetSpec:
    values = query.read_all(parameters)
    return TargetSpec(name, lambda values: shape(*(values[one.name] for one in parameters)), parameters, values)


def _read_formula(query: Query, table: Table | None) -> TargetSpec:
    formula, text = LOGP.compile(query.read(LOGP)), query.read(BOUNDS)
    x_low, x_high, y_low, y_high = parse_numbers(BOUNDS.name, text, 4)
    if not (x_low < x_high and y_low < y_high):
        raise InputError("bounds_order", key=BOUNDS.name, value=truncate_text(text))
    return TargetSpec(FORMULA, lambda values: TypedTarget(formula, ((x_low, x_high), (y_low, y_high))))


_SHAPES: dict[str, tuple[Callable[..., PlanarTarget], tuple[Number, ...]]] = {
    "normal": (CorrelatedNormal, (RHO,)),
    "banana": (Banana, ()),
    "mixture": (Mixture, (GAP,)),
    "donut": (Donut, ()),
    "funnel": (Funnel, ()),
}
_READERS: dict[str, Callable[[Query, Table | None], TargetSpec]] = {
    **{name: partial(_read_shape, name, *entry) for name, entry in _SHAPES.items()},
    NORMAL_GAMMA: posteriors.read_normal_gamma,
    TWO_RATES: posteriors.read_two_rates,
    BIOASSAY: posteriors.read_bioassay,
    LOGISTIC: posteriors.read_logistic,
    FORMULA: _read_formula,
}
TARGET = Choice("target", tuple(_READERS))
# The targets that have a prior and data.
POSTERIOR_TARGET = Choice(TARGET.name, (TWO_RATES, NORMAL_GAMMA, BIOASSAY, LOGISTIC))


def read_target_spec(query: Query, table: Table | None, choice: Choice = TARGET) -> TargetSpec:
    """Read the target among `choice` that the link names, with all its keys. Raise InputError if it is invalid."""
    with suppress_float_warnings():
        spec = _READERS[query.read(choice)](query, table)
        is_posterior = spec.name in POSTERIOR_TARGET.options
        if is_posterior and (seen := read_seen(query, spec.observation_count)) < np.inf:
            spec = replace(spec, values=spec.values | {SEEN.name: seen})
        if isinstance(target := spec.target, NumericalTarget):
            target.cache_integral(query.executor)
        if isinstance(target, TypedTarget):
            target.check_density(LOGP.name, BOUNDS.name)
        if is_posterior and not all(_MIN_RELATIVE_WIDTH * abs(low) < high - low < np.inf for low, high in target.view):
            raise InputError("posterior_not_drawable")
    return spec


def is_integration_converged(target: PlanarTarget) -> bool:
    """Return whether the exact answers of `target` are closed forms, or integrals that passed their check."""
    return not isinstance(target, NumericalTarget) or target.integral.is_converged


def list_piled_bounds(target: PlanarTarget) -> list[tuple[int, float]]:
    """Return the axis and the value of each bound that cuts a typed density off where it is still high."""
    return target.list_piled_bounds() if isinstance(target, TypedTarget) else []


def report_target(spec: TargetSpec) -> dict[str, Any]:
    """Return the `report` fields of the target itself."""
    target = spec.target
    with suppress_float_warnings():
        (mean, sd), laplace = target.moments, target.laplace
        piled_bounds = list_piled_bounds(target)
    return {
        "exact": {"mean": mean.tolist(), "sd": sd.tolist(), "converged": is_integration_converged(target)},
        "laplace": laplace and {"mean": laplace.mean.tolist(), "sd": laplace.sd.tolist()},
        "piled_bounds": [{"parameter": target.parameter_names[axis], "bound": bound} for axis, bound in piled_bounds],
        "scaled_defaults": spec.report_scaled_defaults(),
    }
