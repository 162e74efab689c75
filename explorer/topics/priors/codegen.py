"""The Priors page as a script that prints the summary of each posterior."""

from dataclasses import astuple

import numpy as np

from explorer.stats.priors import ConjugatePrior
from explorer.topics.priors.analysis import PriorsResult
from explorer.topics.shared.prior_forms.codegen import (
    IMPORTS,
    INTEGRAL_FUNCTION,
    generate_conjugate_lines,
    generate_kernel_lines,
)
from explorer.topics.shared.problem.codegen import generate_data_lines

_CLOSED_FORM_SUMMARY = """

def summarize_distribution(posterior):
    interval = [posterior.ppf((1 - level) / 2), posterior.isf((1 - level) / 2)]
    return {"mean": posterior.mean(), "sd": posterior.std(), "median": posterior.median(), "eti": interval}


"""

_NUMERICAL_SUMMARY = """def summarize_kernel(edges):
    total = compute_integral(np.ones_like, edges)
    mean = compute_integral(lambda theta: theta, edges) / total
    sd = (compute_integral(lambda theta: (theta - mean) ** 2, edges) / total) ** 0.5

    def find_quantile(p):
        def compute_excess(x):
            return compute_integral(np.ones_like, np.minimum(edges, x)) / total - p

        return optimize.brentq(compute_excess, edges[1], edges[-2], xtol=1e-7 * sd)

    low, median, high = map(find_quantile, [(1 - level) / 2, 0.5, (1 + level) / 2])
    return {"mean": mean, "sd": sd, "median": median, "eti": [low, high]}


"""
# The script seeks quantiles between the outermost breakpoints, and subtracts probabilities from one.
_MAX_NUMERICAL_LEVEL = 0.9999


def generate_script(result: PriorsResult) -> str | None:
    """Return the script, or None if a posterior is too irregular for it to print the page's numbers."""
    config = result.config
    sections: list[str] = []
    functions: dict[str, None] = {}  # An ordered set.
    for number, (spec, posterior) in enumerate(zip(config.specs, result.posteriors, strict=True), 1):
        if posterior is None or not np.isfinite(posterior.sd):
            return None
        if isinstance(spec.prior, ConjugatePrior):
            lines, summary = generate_conjugate_lines(spec.prior, config.values), "summarize_distribution(posterior)"
            functions[_CLOSED_FORM_SUMMARY] = None
        else:
            kernel_lines = generate_kernel_lines(spec.prior, config.values, config.stats)
            if kernel_lines is None or config.values["level"] > _MAX_NUMERICAL_LEVEL:
                return None
            lines, summary = kernel_lines, "summarize_kernel(edges)"
            functions[INTEGRAL_FUNCTION + _NUMERICAL_SUMMARY] = None
        sections.append(f'\n# Prior {number}\n{lines}priors.append({{"posterior": {summary}}})\n')
    return "".join([
        IMPORTS,
        "".join(functions).replace("\n\n\n\n\n", "\n\n\n"),
        f"level, priors = {config.values['level']!r}, []\n",
        generate_data_lines(config.problem, config.stats, "".join(astuple(config.model.code))),
        *sections,
        '\nprint(json.dumps({"priors": priors}, indent=2))\n',
    ])  # fmt: skip
