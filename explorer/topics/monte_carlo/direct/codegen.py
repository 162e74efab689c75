"""A run of independent draws as a script. It uses the page's random streams, and so prints the page's numbers."""

import numpy as np

from explorer.topics.monte_carlo.direct.analysis import BLOCK_SIZE, DirectResult
from explorer.topics.monte_carlo.direct.config import DirectConfig
from explorer.topics.monte_carlo.direct.hull import (
    DIFFERENCE_STEP,
    INITIAL_PROBABILITIES,
    MAX_TANGENTS,
    find_concave_support,
)
from explorer.topics.shared.codegen import generate_expression

# The script's even grid resolves a density only if its quartiles span this fraction of the range of its mass.
_MIN_RELATIVE_WIDTH = 1e-3
_TAIL_PROBABILITY = 1e-12

_PI = """x, y = first_rng.uniform(-1, 1, draws), second_rng.uniform(-1, 1, draws)
values = np.where(x**2 + y**2 <= 1, 4, 0)  # the circle covers π/4 of the square

print(json.dumps({"estimate": values.mean(), "se": values.std() / np.sqrt(draws)}))
"""

_DIMENSIONS = """squares = spread**2 * first_rng.chisquare(dimensions, draws)  # squared distances from the centre
accepted = np.log(second_rng.random(draws)) < -0.5 * squares * (1 - spread**-2)  # u < p / (M q), M = spread^dimensions

print(json.dumps({"acceptance": accepted.mean(), "expected_acceptance": spread**-dimensions}))
"""

_FUNCTIONS = '''low, high = {low!r}, {high!r}
np.seterr(all="ignore")


def log_p(x):
    """The log density, up to a constant."""
    logp = {logp}
    return np.where((low <= x) & (x <= high) & (logp < np.inf), logp, -np.inf)


def f(x):
    return np.broadcast_to({function}, x.shape)


'''

_AVERAGE = """edges = np.linspace({first!r}, {last!r}, 1_000_001)  # the range of the target's mass
log_densities = log_p((edges[1:] + edges[:-1]) / 2)
cdf = np.append(0, np.cumsum(np.exp(log_densities - log_densities.max())))
x = np.interp(first_rng.random(draws), cdf / cdf[-1], edges)  # invert the distribution function
weights, statistics = np.ones(draws), {{}}
"""

_PROPOSAL = """def log_ratio(x):
    return log_p(x) - stats.norm.logpdf(x, centre, scale)


x = first_rng.normal(centre, scale, draws)
"""

_REJECTION = """log_m = {log_max_ratio!r} + np.log(envelope)  # the constant is the maximum of log_ratio
ratios = np.exp(log_ratio(x) - log_m)
accepted = second_rng.random(draws) < ratios
weights = np.where(accepted, np.maximum(ratios, 1), 0)  # 1 for an accepted draw, if the envelope covers the target
statistics = {{"acceptance": accepted.mean()}}
"""

_IMPORTANCE = """weights = np.exp(log_ratio(x) - log_ratio(x).max())
statistics = {"ess": weights.sum() ** 2 / (weights**2).sum()}
"""

_ADAPTIVE = '''def build_hull(points):
    """For each piece of the hull: its higher end, its value there, its signed width, and the fall across it."""
    step = np.minimum({step!r}, np.minimum(points - start, end - points) / 100)
    slopes = (log_p(points + step) - log_p(points - step)) / (2 * step)
    crossings = points[:-1] + (np.diff(log_p(points)) - slopes[1:] * np.diff(points)) / -np.diff(slopes)
    edges = np.concatenate([[start], np.fmin(np.fmax(crossings, points[:-1]), points[1:]), [end]])
    tops, widths = np.where(slopes > 0, edges[1:], edges[:-1]), np.diff(edges) * np.where(slopes > 0, -1, 1)
    return tops, log_p(points) + slopes * (tops - points), widths, np.maximum(np.abs(slopes * widths), 1e-12)


start, end = {support!r}
points = np.array({points!r})
x, accepted = np.empty(draws), np.empty(draws, bool)
for i, (u, v) in enumerate(zip(first_rng.random(draws), second_rng.random(draws))):
    if i == 0 or not accepted[i - 1]:
        tops, peaks, widths, falls = build_hull(points)
        masses = np.exp(peaks - peaks.max()) * np.abs(widths) * -np.expm1(-falls) / falls
        cdf = np.append(0, masses.cumsum()) / masses.sum()
    k = np.searchsorted(cdf, u, side="right") - 1
    depth = -np.log1p((u - cdf[k]) / (cdf[k + 1] - cdf[k]) * np.expm1(-falls[k]))  # a truncated exponential draw
    x[i] = tops[k] + widths[k] * depth / falls[k]
    accepted[i] = np.log(v) + peaks[k] - depth < log_p(x[i])
    if not accepted[i] and len(points) < {max_tangents}:
        points = np.union1d(points, x[i])  # a rejected draw tightens the envelope
weights, statistics = accepted.astype(float), {{"acceptance": accepted.mean()}}
'''

_ESTIMATE = """
values, weights = f(x[weights > 0]), weights[weights > 0]
estimate = (weights * values).sum() / weights.sum()
se = np.sqrt((weights**2 * (values - estimate) ** 2).sum()) / weights.sum()
print(json.dumps({"estimate": estimate, "se": se, **statistics}))
"""


def _generate_sampling_lines(config: DirectConfig) -> str | None:
    """Return the lines that define `x`, `weights` and `statistics`, or None if they would not match the page."""
    target = config.expectation.target
    if config.method == "importance":
        return _PROPOSAL + _IMPORTANCE
    if config.method == "rejection":
        log_max_ratio = config.get_proposal(config.values).log_max_ratio + target.distribution.log_normalizer
        return _PROPOSAL + _REJECTION.format(log_max_ratio=log_max_ratio)
    if config.method == "average":
        first, last = target.ppf([_TAIL_PROBABILITY, 1 - _TAIL_PROBABILITY]).tolist()
        is_resolved = target.is_bounded and target.interquartile_range > _MIN_RELATIVE_WIDTH * (last - first)
        return _AVERAGE.format(first=first, last=last) if is_resolved else None
    if config.draw_count > BLOCK_SIZE:
        return None  # The script's loop over single draws would take minutes.
    return _ADAPTIVE.format(
        step=DIFFERENCE_STEP * target.interquartile_range,
        support=find_concave_support(target),
        points=target.ppf(INITIAL_PROBABILITIES).tolist(),
        max_tangents=MAX_TANGENTS,
    )


def generate_direct_script(result: DirectResult) -> str | None:
    """Return the script, or None if plain NumPy would not reproduce the page's estimate and standard error."""
    config, values = result.config, result.config.values
    scipy_import = "from scipy import stats\n" if config.method in ("rejection", "importance") else ""
    header = (
        f"import json\n\nimport numpy as np\n{scipy_import}\n"
        f"first_rng, second_rng = np.random.default_rng({int(values['seed'])}).spawn(2)\ndraws = {config.draw_count}\n"
    )
    for parameter in config.parameters:
        value = values[parameter.name]
        header += f"{parameter.name} = {int(value) if parameter.is_integer else float(value)!r}\n"
    if config.method == "dimensions":
        return f"{header}\n{_DIMENSIONS}"
    if not np.isfinite(result.estimate.se):
        return None
    if config.method == "pi":
        return f"{header}\n{_PI}"
    target, function = config.expectation.target, config.expectation.function
    # The page evaluates a formula in logarithms where plain arithmetic overflows or underflows.
    x = result.simulation.first_draws.x
    x = np.append(x, target.ppf(np.linspace(1e-6, 1 - 1e-6, 100)))
    if (np.isfinite(target.logpdf(x)) & ~np.isfinite(target.logp(x))).any():
        return None
    if (sampling_lines := _generate_sampling_lines(config)) is None:
        return None
    low, high = target.bounds
    functions = _FUNCTIONS.format(
        low=low, high=high, logp=generate_expression(target.logp), function=generate_expression(function)
    )
    return header + functions + sampling_lines + _ESTIMATE
