"""The Estimates page as a script that prints the three estimates and the expected losses."""

import ast
from dataclasses import astuple

import numpy as np

from explorer.core.formula import Formula
from explorer.stats.custom_losses import DrawnLoss, TypedLoss
from explorer.stats.distributions.transformed import Transformed
from explorer.topics.estimates.analysis import EstimatesResult
from explorer.topics.estimates.config import EstimatesConfig, Inference
from explorer.topics.shared.codegen import generate_assignments, generate_expression, generate_function
from explorer.topics.shared.prior_forms.codegen import IMPORTS, INTEGRAL_FUNCTION, generate_kernel_lines
from explorer.topics.shared.problem.codegen import generate_data_lines

_LOSS_EXPRESSIONS = {
    "squared": "(guess - theta) ** 2",
    "absolute": "np.abs(guess - theta)",
    "quantile": "np.where(guess < theta, q, 1 - q) * np.abs(guess - theta)",
    "linex": "np.expm1(c * (guess - theta)) - c * (guess - theta)",
    "window": "np.where(np.abs(guess - theta) > width / 2, 1.0, 0.0)",
}

_SEARCH_FUNCTIONS = '''def compute_expected_loss(guess):
    corners = np.clip({corners}, edges[0], edges[-1])
    return compute_integral(lambda theta: loss(guess, {quantity}), np.append(edges, corners)) / total_mass


def find_minimum(function, candidates):
    """Scan the candidates, then search between the neighbours of the best one."""
    candidates = np.unique(candidates)
    best = np.nanargmin([function(candidate) for candidate in candidates])
    low, high = candidates[max(best - 1, 0)], candidates[min(best + 1, len(candidates) - 1)]
    search = optimize.minimize_scalar(lambda t: function(low + t * (high - low)), bounds=(0, 1), options=TOLERANCE)
    return min(low + search.x * (high - low), candidates[best], key=function)


total_mass = compute_integral(np.ones_like, edges)
inner = edges[np.isfinite(edges)]
grid = np.interp(np.arange(0, len(inner) - 0.99, 0.25), np.arange(len(inner)), inner)
'''

_PLAIN_MAP = "map_estimate = find_minimum(lambda theta: -log_kernel(theta), grid)\n"
_TRANSFORMED_MAP = """

def compute_log_density_of_g(theta):
    step = 1e-5 * min(theta - edges[0], edges[-1] - theta, np.std(grid))
    return log_kernel(theta) - np.log(abs(g(theta + step) - g(theta - step)) / step)


map_estimate = g(find_minimum(lambda theta: -compute_log_density_of_g(theta), grid[1:-1]))
"""
_ENDING = """expected_losses = {{"bayes": compute_expected_loss(bayes), "guess": compute_expected_loss(your_guess)}}
results = {{{mle}"map": [map_estimate], "bayes": bayes, "expected_loss": expected_losses}}
print(json.dumps(results, indent=2, default=float))
"""


def _has_hidden_jump(formula: Formula) -> bool:
    """Return whether `formula` may jump anywhere other than where its two variables are equal."""
    return any(
        isinstance(node, ast.Compare) and not all(isinstance(side, ast.Name) for side in (node.left, *node.comparators))
        for node in ast.walk(formula.tree)
    )


def _is_reproducible(result: EstimatesResult, inference: Inference) -> bool:
    """Return whether the script's plain integration and local search give the page's numbers."""
    config, loss, posterior = result.config, result.config.loss, result.config.posterior
    bayes, scores = result.estimates["bayes"], result.scores[loss.name]
    low, high = posterior.ppf(np.array([1e-4, 1 - 1e-4]))
    if len(result.modes) != 1 or not low < bayes < high or not np.isfinite(scores["bayes"] + scores["guess"]):
        return False
    if isinstance(loss, TypedLoss) and _has_hidden_jump(loss.formula):
        return False
    if inference.g:
        has_jump = loss.name == "window" or (isinstance(loss, TypedLoss) and "Compare" in ast.dump(loss.formula.tree))
        is_smooth = isinstance(posterior, Transformed) and posterior.direction and not len(posterior.atoms[0])
        if has_jump or not is_smooth or _has_hidden_jump(inference.g) or not low < result.modes[0] < high:
            return False
    # The minimum must be distinct, and the loss must not draw its value from the far tails.
    guesses = np.array([bayes - 0.1 * config.spread, bayes + 0.1 * config.spread])
    is_distinct = np.all(
        loss.compute_expectation(guesses, posterior, config.values)
        > scores["bayes"] + 1e-5 * abs(scores["bayes"]) + 1e-300
    )
    tails = posterior.quantiles.to_values([-6, 6])
    tail_losses = [
        np.abs(loss.evaluate(result.estimates[name], tails, config.values)).max() for name in ("bayes", "guess")
    ]
    is_light = all(tail < 1e4 * abs(scores[name]) for tail, name in zip(tail_losses, ("bayes", "guess"), strict=True))
    return bool(is_distinct and is_light)


def _generate_loss(config: EstimatesConfig) -> tuple[str, str]:
    """Return an expression for the loss, and one for the values of θ at which it has corners or jumps."""
    loss = config.loss
    if isinstance(loss, DrawnLoss):
        knots = f"np.linspace{(-loss.max_error, loss.max_error, len(loss.heights))}"
        return f"np.interp(guess - theta, {knots}, {loss.heights})", f"guess - {knots}"
    if isinstance(loss, TypedLoss):
        return f"{generate_expression(loss.formula)} + 0 * theta", "guess"
    return _LOSS_EXPRESSIONS[loss.name], "[guess - width / 2, guess + width / 2]" if loss.name == "window" else "guess"


def generate_script(result: EstimatesResult) -> str | None:
    """Return the script, or None if there is none that prints the page's numbers."""
    config, inference = result.config, result.config.inference
    if inference is None or not _is_reproducible(result, inference):
        return None
    values, stats, code, g = config.values, inference.problem.compute_statistics(), inference.model.code, inference.g
    if (kernel_lines := generate_kernel_lines(inference.spec.prior, values, stats)) is None:
        return None
    loss, corners = _generate_loss(config)
    settings = {parameter.name: values[parameter.name] for parameter in config.loss_parameters}
    mle = f"g(np.float64({code.mle}))" if g else code.mle
    return "".join([
        IMPORTS,
        'TOLERANCE = {"xatol": 1e-7}\n\n',
        generate_data_lines(inference.problem, stats, "".join(astuple(code))),
        generate_assignments(settings | {"your_guess": values["guess"]}),
        kernel_lines.rstrip() + "\n",
        generate_function("g", "theta", generate_expression(g)).rstrip() + "\n" if g else "",
        generate_function("loss", "guess, theta", loss).rstrip() + "\n",
        INTEGRAL_FUNCTION,
        _SEARCH_FUNCTIONS.format(corners="[]" if g else corners, quantity="g(theta)" if g else "theta"),
        _TRANSFORMED_MAP if g else _PLAIN_MAP,
        f"bayes = find_minimum(compute_expected_loss, {'g(grid[2:-2:2])' if g else 'grid[2:-2:2]'})\n",
        _ENDING.format(mle=f'"mle": {mle}, ' if np.isfinite(result.estimates["mle"]) else ""),
    ])  # fmt: skip
