"""The Distributions page as a script."""

import numpy as np

from explorer.core.number_text import serialize_number
from explorer.topics.distributions.analysis import DistributionsResult
from explorer.topics.distributions.catalog import load_notation
from explorer.topics.shared.codegen import generate_assignments

_UNIFORM_PARETO = '''class UniformPareto(scipy.stats.rv_continuous):
    """A draw from U(0, theta), where theta is Pareto with scale 1."""

    def _cdf(self, x, shape):
        return numpy.where(x < 1, shape * x / (shape + 1), 1 - self._sf(x, shape))

    def _sf(self, x, shape):
        return (shape * numpy.maximum(1 - x, 0) + numpy.maximum(x, 1) ** -shape) / (shape + 1)

    def _ppf(self, p, shape):
        tail = (1 - p) * (shape + 1)
        return numpy.where(tail < 1, tail ** (-1 / shape), p * (1 + 1 / shape))

    def _stats(self, shape):
        mean, variance = scipy.stats.pareto.stats(shape)
        return mean / 2, variance / 3 + mean**2 / 12, None, None


'''
# The families whose own SciPy line is not a distribution of the one plotted variable, or fails at p = 1.
_SCRIPT_EXPRESSIONS = {
    "geometric": "scipy.stats.nbinom(1, {p})",
    "dirichlet": "scipy.stats.beta({alpha1}, {alpha2} + {alpha3})",
    "normal-gamma": "scipy.stats.t(2 * {shape}, {mu}, ({rate} / {shape} / {kappa}) ** 0.5)",
    "uniform-pareto": "UniformPareto(a=0)({shape}, scale={scale})",
}
_TAIL_DIFFERENCE = """# The nearer tail keeps the digits of a small probability.
if distribution.cdf({below}) < 0.5:
    probability = distribution.cdf(upper) - distribution.cdf({below})
else:
    probability = distribution.sf({below}) - distribution.sf(upper)
"""
_SUM = "probability = distribution.pmf(numpy.arange({start}, {stop})).sum()\n"
_MAX_SUMMED_COUNT = 200_000
# SciPy takes this family's upper tail as 1 − cdf and its quantiles by summation, so it is reliable only within these.
_SUMMED_FAMILY, _MIN_SUMMED_TAIL, _MAX_SUMMED_VALUE = "beta-negative-binomial", 1e-7, 10_000


def fill_code(template: str, result: DistributionsResult) -> str:
    """Return a line of SciPy or R code with the current numbers in its fields."""
    values = {"sd": float(result.distribution.sd), **result.config.values}
    # SciPy's moments overflow with large Python integers, so those are written as floats.
    texts = {key: repr(float(value)) if abs(value) > 1000 else serialize_number(value) for key, value in values.items()}
    integer_keys = [parameter.name for parameter in result.config.parameters if parameter.is_integer]
    return template.format(**texts | {key: serialize_number(values[key]) for key in integer_keys})


def _generate_probability_lines(result: DistributionsResult) -> str | None:
    distribution, values = result.distribution, result.config.values
    if not distribution.is_discrete:
        return _TAIL_DIFFERENCE.format(below="lower")
    start = max(np.ceil(values["lower"]), distribution.support[0])
    stop = max(min(np.floor(values["upper"]), distribution.support[1]) + 1, start)
    if stop - start <= _MAX_SUMMED_COUNT:
        return _SUM.format(start=serialize_number(start), stop=serialize_number(stop))
    if result.config.family == _SUMMED_FAMILY and (
        result.probability < _MIN_SUMMED_TAIL or start > _MAX_SUMMED_VALUE or np.isfinite(stop)
    ):
        return None
    return _TAIL_DIFFERENCE.format(below="numpy.ceil(lower) - 1")


def _generate_median(result: DistributionsResult) -> str:
    """Return an expression for the median. Where a discrete CDF is exactly one half, it takes the lower value."""
    if result.config.family == _SUMMED_FAMILY:
        return f"numpy.argmax(distribution.pmf(numpy.arange({_MAX_SUMMED_VALUE + 1})).cumsum() >= 0.5 - 1e-12)"
    return "distribution.ppf(0.5 - 1e-12)" if result.distribution.is_discrete else "distribution.median()"


def generate_script(result: DistributionsResult) -> str | None:
    """Return a script that prints the page's numbers, or None where SciPy cannot compute them accurately."""
    family, probability_lines = result.config.family, _generate_probability_lines(result)
    if probability_lines is None or (family == _SUMMED_FAMILY and result.summary.median > _MAX_SUMMED_VALUE):
        return None
    expression = fill_code(_SCRIPT_EXPRESSIONS.get(family, load_notation()[family]["scipy"]), result)
    ends = generate_assignments({end: result.config.values[end] for end in ("lower", "upper")})
    return (
        "import json\n\nimport numpy\nimport scipy.stats\n\n"
        + (_UNIFORM_PARETO if family == "uniform-pareto" else "")
        + f"distribution = {expression}\n{ends.replace('np.', '').replace('inf', 'numpy.inf')}{probability_lines}"
        f"median = {_generate_median(result)}\n"
        'report = {"mean": distribution.mean(), "sd": distribution.std(), "median": median}\n'
        'report["probability"] = probability\n'
        "print(json.dumps({name: float(value) for name, value in report.items()}, indent=2))\n"
    )
