"""The Landscape page as a script, which integrates the posterior on a grid."""

import numpy as np

from explorer.core.arrays import Array, suppress_float_warnings
from explorer.topics.landscape.analysis import LandscapeResult
from explorer.topics.shared.targets.codegen import generate_density_lines

_NODE_COUNT = 200
_TAIL_PROBABILITY = 1e-10
# The largest difference from the page's moments, in standard deviations, at which the script is offered.
_TOLERANCE = 1e-5

_IMPORTS = "import json\n\nimport numpy as np\nfrom scipy import optimize\n"
_MOMENTS = """box = np.array({box})  # for each parameter, the range of the posterior's mass
nodes, node_weights = np.polynomial.legendre.leggauss({node_count})
axes = [start + (end - start) * (nodes + 1) / 2 for start, end in box]
points = np.array(np.meshgrid(*axes)).reshape(2, -1)
log_densities = log_density(*points)
weights = np.exp(log_densities - log_densities.max()) * np.outer(node_weights, node_weights).ravel()
mean = np.average(points, axis=1, weights=weights)
sd = np.average((points - mean[:, None]) ** 2, axis=1, weights=weights) ** 0.5
summary = {{"mean": list(mean), "sd": list(sd)}}
"""
_MODE = """

def negative_log_density(z):
    return -log_density(*np.clip(mean + sd * z, low + 1e-12 * sd, high))


start = (points[:, log_densities.argmax()] - mean) / sd
options = {"initial_simplex": start - 0.1 * np.eye(3, 2), "xatol": 1e-9, "fatol": 1e-12}
best = optimize.minimize(negative_log_density, start, method="Nelder-Mead", options=options).x
summary["map"] = list(np.clip(mean + sd * best, low, high))
"""


def _is_grid_accurate(result: LandscapeResult, box: Array) -> bool:
    """Return whether the script's fixed rule on `box` gives the page's moments."""
    nodes, node_weights = np.polynomial.legendre.leggauss(_NODE_COUNT)
    points = np.array(np.meshgrid(*(start + (end - start) * (nodes + 1) / 2 for start, end in box))).reshape(2, -1)
    log_densities = result.config.target.compute_log_density(points)
    weights = np.exp(log_densities - log_densities.max()) * np.outer(node_weights, node_weights).ravel()
    scores = (points - result.mean[:, None]) / result.sd[:, None]
    errors = np.array([scores, scores**2 - 1]) @ weights / weights.sum()
    return bool(np.abs(errors).max() < _TOLERANCE)


def generate_script(result: LandscapeResult) -> str | None:
    """Return the script, or None if its grid would not give the page's numbers."""
    target, probabilities = result.config.target, np.array([_TAIL_PROBABILITY, 1 - _TAIL_PROBABILITY])
    with suppress_float_warnings():
        box = np.array([target.compute_marginal_quantiles(axis, probabilities) for axis in (0, 1)])
        if not _is_grid_accurate(result, box):
            return None
    has_mode = result.config.values["seen"] > 0 and np.isfinite(np.array([result.map, result.mle])).all()
    return (
        _IMPORTS
        + generate_density_lines(target)
        + _MOMENTS.format(box=box.tolist(), node_count=_NODE_COUNT)
        + (_MODE if has_mode else "")
        + "print(json.dumps(summary, indent=2))\n"
    )
