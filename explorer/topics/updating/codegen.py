"""The Updating page as a script."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy import special

from explorer.stats.conjugate.base import ScalarModel
from explorer.stats.observations import SufficientStatistics
from explorer.topics.shared.codegen import IMPORTS, generate_assignments
from explorer.topics.shared.problem.codegen import generate_data_lines
from explorer.topics.shared.problem.config import Problem
from explorer.topics.updating.analysis import UpdatingResult
from explorer.topics.updating.groups import Groups

_FUNCTIONS = '''

def find_modes(distribution):
    """Return the local maxima of a density. That of the posterior is the MAP estimate."""
    family, shapes, (low, high) = distribution.dist.name, distribution.args, distribution.support()
    if family == "beta":
        a, b = shapes
        if a > 1 and b > 1:
            return [(a - 1) / (a + b - 2)]
        return [end for end, is_mode in ((low, a < 1 or a == 1 < b), (high, b < 1 or b == 1 < a)) if is_mode]
    if family == "gamma":
        return [max(shapes[0] - 1, 0) * distribution.kwds["scale"]]
    return [low if family == "pareto" else shapes[-2]]


def summarize(distribution):
    tail = (1 - level) / 2
    return {
        "mean": distribution.mean(),
        "sd": distribution.std(),
        "median": distribution.median(),
        "modes": find_modes(distribution),
        "eti": [distribution.ppf(tail), distribution.isf(tail)],
    }


def compute_probability(distribution, lower, upper):
    """Return P(lower <= X <= upper), from the nearer tail so that a small probability keeps its digits."""
    if distribution.cdf(lower) < 0.5:
        return distribution.cdf(upper) - distribution.cdf(lower)
    return distribution.sf(lower) - distribution.sf(upper)


'''
_COMPARISON = """
# P(second > first), integrated over the normal scores of one group's quantiles.
z = np.linspace(-{limit}, {limit}, {count})
points = np.where(z < 0, {outer}.ppf(stats.norm.cdf(z)), {outer}.isf(stats.norm.sf(z)))
probability = np.average({tail}(points), weights=stats.norm.pdf(z))
report = {{"comparison": {{"first": summarize(first), "second": summarize(second), "probability": probability}}}}
"""
_SCORE_LIMIT, _SCORE_COUNT = 12, 4801
# The script is offered only if its quadrature agrees with the page's to this relative tolerance.
_COMPARISON_TOLERANCE = 1e-5


def _generate_number(value: float) -> str:
    return repr(float(value)).replace("inf", "np.inf")


def _generate_posterior_lines(problem: Problem, values: Mapping[str, float], stats: SufficientStatistics) -> str:
    """Return lines that assign the prior's parameters, the data and `posterior`."""
    model, code = problem.model, problem.model.posterior_code
    prior_line = generate_assignments({parameter.name: values[parameter.name] for parameter in model.prior_params})
    if stats.counts:
        counts = {name: int(count) for name, count in stats.counts.items()}
        data_lines = f"counts = {counts!r}\n"
    elif x := stats.predictor:
        data_lines = (
            "# u is x less its mean, the centre. In scatter and sum_uy, y is measured from its mean.\n"
            + generate_assignments({"n": stats.n, "mean": stats.mean, "scatter": stats.scatter, "centre": x.centre})
            + generate_assignments({"sum_u": x.total, "sum_uu": x.squares, "sum_uy": x.products})
        )
    else:
        data_lines = generate_data_lines(replace(problem, values=dict(values)), stats, code)
    return prior_line + data_lines + code


def _generate_comparison_lines(result: UpdatingResult, groups: Groups, expected_probability: float) -> str | None:
    values, lines = result.config.values, ""
    for name, group in (("first", groups.first), ("second", groups.second)):
        marginal = "posterior" if isinstance(group.problem.model, ScalarModel) else 'posterior["mu"]'
        lines += _generate_posterior_lines(group.problem, group.get_values(values), group.compute_statistics(values))
        lines += f"{name} = {marginal}\n\n"
    first, second = (group.compute_marginal("posterior", values) for group in (groups.first, groups.second))
    z = np.linspace(-_SCORE_LIMIT, _SCORE_LIMIT, _SCORE_COUNT)
    for outer, tail, names in (
        (first, second.sf, ("first", "second.sf")),
        (second, first.cdf, ("second", "first.cdf")),
    ):
        points = np.where(z < 0, outer.ppf(special.ndtr(z)), outer.isf(special.ndtr(-z)))
        probability = np.average(tail(points), weights=np.exp(-z * z / 2))
        if np.isclose(probability, expected_probability, _COMPARISON_TOLERANCE, 0):
            return (
                lines
                + _COMPARISON.format(limit=_SCORE_LIMIT, count=_SCORE_COUNT, outer=names[0], tail=names[1]).lstrip()
            )
    return None


def _generate_report_lines(result: UpdatingResult) -> str:
    problem, values = result.config.problem, result.config.values
    lines = _generate_posterior_lines(problem, values, result.stats)
    if isinstance(problem.model, ScalarModel):
        marginal = "posterior"
        lines += f"prior = {problem.model.code.prior}\n"
        lines += 'report = {"prior": summarize(prior), "posterior": summarize(posterior)}\n'
    else:
        marginal = "next(iter(posterior.values()))"
        lines += 'report = {"posterior": {name: summarize(marginal) for name, marginal in posterior.items()}}\n'
    ends = ", ".join(_generate_number(values[end]) for end in ("lower", "upper"))
    return lines + f'report["probability"] = compute_probability({marginal}, {ends})\n'


def generate_script(result: UpdatingResult) -> str | None:
    """Return a script that prints the posterior's numbers, or None if it cannot reproduce a comparison."""
    if (groups := result.config.groups) and result.comparison:
        lines = _generate_comparison_lines(result, groups, result.comparison.probability)
    else:
        lines = _generate_report_lines(result)
    level_line = generate_assignments({"level": result.config.values["level"]})
    return lines and f"{IMPORTS}{_FUNCTIONS}{level_line}{lines}print(json.dumps(report, indent=2))\n"
