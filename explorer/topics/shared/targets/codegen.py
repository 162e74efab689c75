"""A target's log density, as lines of a script."""

from dataclasses import asdict

import numpy as np

from explorer.sampling.targets import shapes
from explorer.sampling.targets.logistic import Logistic
from explorer.sampling.targets.normal_gamma import MeanAndPrecision
from explorer.sampling.targets.planar import PlanarTarget
from explorer.sampling.targets.two_rates import TwoRates
from explorer.sampling.targets.typed import TypedTarget
from explorer.topics.shared.codegen import (
    generate_assignments,
    generate_expression,
    generate_function,
    generate_literal,
)

_SHAPE_EXPRESSIONS: dict[type[PlanarTarget], str] = {
    shapes.CorrelatedNormal: "-(x**2 - 2 * rho * x * y + y**2) / (2 * (1 - rho**2))",
    shapes.Banana: "stats.norm.logpdf(x) + stats.norm.logpdf(y, x**2, 0.5)",
    shapes.Mixture: "np.logaddexp(np.log(3) - (x + gap / 2) ** 2 / 2, np.log(7) - (x - gap / 2) ** 2 / 2) - y**2 / 2",
    shapes.Funnel: "-(y**2) / 18 - y / 2 - x**2 * np.exp(-y) / 2",
    shapes.Donut: "-((np.hypot(x, y) - 3) ** 2) / (2 * 0.3**2)",
}


def _generate_logistic(target: Logistic) -> tuple[str, str]:
    (predictor, trials), (successes, predictor_sum) = target.data.nodes, target.data.sums
    constants = (
        "# x is α and y is β. The outcomes enter only as the number of successes and their sum of the predictor.\n"
        f"predictor = {generate_literal(predictor)}\ntrials = {generate_literal(trials)}\n"
        + generate_assignments({"successes": successes, "predictor_sum": predictor_sum})
    )
    likelihood = "successes * x + predictor_sum * y - np.logaddexp(0, x[..., None] + y[..., None] * predictor) @ trials"
    prior = f" - (x**2 + y**2) / (2 * {target.prior_sd!r} ** 2)" if np.isfinite(target.prior_sd) else ""
    return constants, likelihood + prior


def _generate_constants_and_expression(target: PlanarTarget) -> tuple[str, str]:
    if isinstance(target, TypedTarget):
        return "", f"{generate_expression(target.formula)} + 0 * (x + y)"
    if isinstance(target, MeanAndPrecision):
        comment = "# The parameters of the Normal–Gamma posterior. x is μ and y is τ.\n"
        expression = "(shape - 0.5) * np.log(y) - y * (rate + kappa * (x - centre) ** 2 / 2)"
        return comment + generate_assignments(asdict(target.posterior)), expression
    if isinstance(target, TwoRates):
        comment = "# For each rate: the total of its counts, and their number plus the exponential prior's rate.\n"
        values = {
            f"{name}{index}": value
            for index, rate in enumerate(target.rates, 1)
            for name, value in (("total", rate.total), ("time", rate.period_count + rate.prior_rate))
        }
        return comment + generate_assignments(values), "total1 * np.log(x) - time1 * x + total2 * np.log(y) - time2 * y"
    if isinstance(target, Logistic):
        return _generate_logistic(target)
    values = {name: getattr(target, name) for name in ("rho", "gap") if hasattr(target, name)}
    return generate_assignments(values), _SHAPE_EXPRESSIONS[type(target)]


def generate_density_lines(target: PlanarTarget) -> str:
    """Return code that defines `log_density(x, y)`, and `low` and `high`, the corners of its support."""
    constants, expression = _generate_constants_and_expression(target)
    low, high = (generate_literal(corner).replace("inf", "np.inf") for corner in np.transpose(target.support))
    return f"\n{constants}low, high = {low}, {high}\n{generate_function('log_density', 'x, y', expression)}"
