"""A posterior under any form of prior, as lines of a script."""

import numpy as np

from explorer.core.arrays import Values
from explorer.core.formula import Formula
from explorer.stats.distributions.continuous import Posterior
from explorer.stats.observations import SufficientStatistics
from explorer.stats.priors import ConjugatePrior, DensityPrior, MixturePrior, Prior
from explorer.topics.shared.codegen import generate_assignments, generate_expression, generate_literal, generate_number

IMPORTS = """import json

import numpy as np
from scipy import integrate, optimize, stats

np.seterr(all="ignore")
"""

INTEGRAL_FUNCTION = '''

def compute_integral(function, edges):
    """Integrate `function` times the posterior's kernel, piece by piece between `edges`."""

    def integrand(theta):
        return np.nan_to_num(function(theta) * np.exp(log_kernel(theta)), posinf=0, neginf=0)

    edges = np.unique(edges)
    return np.nansum(integrate.tanhsinh(integrand, edges[:-1], edges[1:], rtol=1e-10, minlevel=3).integral)


'''
_EDGE_PROBABILITIES = [0, 1e-9, 1e-5, 0.002, 0.05, 0.25, 0.5, 0.75, 0.95, 0.998, 0.99999, 1 - 1e-9, 1]


def can_integrate_plainly(posterior: Posterior) -> bool:
    """Return whether a script's simple integration is accurate: the posterior has light tails and no strong pole."""
    (start, end), (lowest, low, median, high, highest) = (
        posterior.support,
        posterior.ppf(np.array([1e-4, 0.1, 0.5, 0.9, 1 - 1e-4])),
    )
    width = high - low
    is_resolved = min(lowest - start, end - highest) > 1e-11 * max(width, abs(median)) and width > 1e-7 * abs(median)
    return bool(is_resolved and posterior.integrate(lambda x, _: np.abs((x - median) / width) ** 3).value[0] < 100)


def generate_conjugate_lines(prior: ConjugatePrior, values: Values) -> str:
    """Return lines that define `posterior` as a SciPy distribution."""
    parameters = prior.get_parameters(values)
    assignments = generate_assignments({one.name: parameters[one.name] for one in prior.model.prior_params})
    return f"{assignments}posterior = {prior.model.code.posterior}\n"


def _generate_log_prior(prior: Prior, posterior: Posterior) -> str | None:
    """Return an expression in `theta`, or None if ordinary arithmetic would overflow or underflow in it."""
    if isinstance(prior, MixturePrior):
        names = ", ".join(parameter.name for parameter in prior.model.prior_params)
        term = f"np.log(weight) + {prior.model.code.prior}.logpdf(theta)"
        return f"np.logaddexp.reduce([{term} for weight, {names} in {list(prior.components)!r}])"
    if not isinstance(prior, DensityPrior):
        return None
    if not isinstance(density := prior.density, Formula):
        return f"np.log(np.interp(theta, np.linspace{(*density.span, len(density.heights))}, {density.heights}, 0, 0))"
    theta = posterior.quantiles.list_values(6.5)
    is_accurate = np.allclose(np.log(density(theta)), prior.compute_log_kernel(theta), rtol=0, atol=1e-8)
    return f"np.log({generate_expression(density)} + 0 * theta)" if is_accurate else None


def generate_kernel_lines(prior: Prior, values: Values, stats: SufficientStatistics) -> str | None:
    """Return lines that define `log_kernel(theta)` and `edges`, or None if a script could not integrate them."""
    posterior = prior.compute_posterior(values, stats)
    if not can_integrate_plainly(posterior):
        return None
    if isinstance(prior, ConjugatePrior):
        edges = f"edges = posterior.ppf({_EDGE_PROBABILITIES})\n"
        return f"{generate_conjugate_lines(prior, values)}log_kernel = posterior.logpdf\n{edges}"
    if (log_prior := _generate_log_prior(prior, posterior)) is None:
        return None
    points = np.unique(np.clip(posterior.breakpoints, *posterior.quantiles.to_values([-7, 7])))
    bounds = [generate_number(bound) for bound in prior.model.support]
    return (
        f"\n\ndef log_joint(theta):\n    return {log_prior} + {prior.model.code.log_likelihood}\n\n\n"
        "# These points only tell the integration where the mass, the corners and the jumps are.\n"
        f"points = {generate_literal(points)}\n"
        f"edges = np.array([{bounds[0]}, *points, {bounds[1]}])\n"
        "peak = np.median(log_joint(points)[np.isfinite(log_joint(points))])\n"
        "\n\ndef log_kernel(theta):\n    return log_joint(theta) - peak\n\n\n"
    )
