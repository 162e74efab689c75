"""Where a model's chains start: around its modes, in a parameterisation fitted to its data."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from explorer.core.arrays import Array
from explorer.core.errors import InputError, truncate_text
from explorer.modeling.model import Model
from explorer.modeling.parameterization import Parameterization, Site, list_hierarchical_parameters
from explorer.modeling.simulation import complete_draws
from explorer.modeling.target import ModelTarget
from explorer.modeling.tokens import build_line_error
from explorer.modeling.validation import build_row_error
from explorer.sampling.metric import Metric
from explorer.sampling.mode_search import (
    Mode,
    calibrate_mode,
    count_starts,
    draw_from_modes,
    estimate_curvatures,
    find_modes,
)
from explorer.sampling.work_budget import WorkBudget

_CANDIDATES_PER_KIND = 24
_MAX_CANDIDATE_ROUNDS = 20
_MAX_CANDIDATE_SECONDS = 2.0
_MAX_SITE_ROUNDS = 5
# The sites have converged when no ratio r changes by more than this, in logarithms.
_SITE_TOLERANCE = 0.25


@dataclass(frozen=True, eq=False)
class Start:
    """A target, a position for each chain, and a first metric over its smooth coordinates."""

    target: ModelTarget
    position: Array
    metric: Metric


def make_noncentered_sites(model: Model) -> dict[str, Site]:
    """Return the sites that write each hierarchical parameter as an offset from its prior's location."""
    return {one.name: Site(*np.zeros((2, one.size or 1))) for one in list_hierarchical_parameters(model)}


def _draw_candidates(target: ModelTarget, rng: Generator) -> Array:
    """Return positions near the origin, positions of any magnitude, and draws from the priors."""
    model, count, shape = target.model, _CANDIDATES_PER_KIND, (target.dimension, _CANDIDATES_PER_KIND)
    near = rng.uniform(-2, 2, shape) * rng.uniform(0, 1, count) ** 2
    is_real = np.zeros(target.dimension, bool)
    for one in model.parameters:
        is_bounded = any(one.law.get_bounds(one.node))
        is_real[model.parameter_rows[one.name]] = not is_bounded and one.name not in target.parameterization.sites
    wide = np.where(
        is_real[:, None], rng.choice([-1, 1], shape) * 10 ** rng.uniform(-4, 5, shape), rng.normal(0, 5, shape)
    )
    prior_draws = complete_draws(model, {}, count, rng)
    from_prior = target.unconstrain(np.concatenate([prior_draws[one.name] for one in model.parameters]))
    candidates = np.hstack([near, wide, np.where(np.abs(from_prior) < 1e15, from_prior, near)])
    for index, values in target.discrete_ranges.items():
        candidates[index] = rng.integers(values.start, values.stop, 3 * count)
        candidates[index, :2] = values[0], values[-1]
    return candidates


def _build_zero_density_error(target: ModelTarget, candidates: Array) -> InputError:
    """Return an error at the element that has zero density at the most candidates."""
    model, failures = target.model, []
    for column in candidates[:, :: len(candidates.T) // 8].T:
        failures.append([~np.isfinite(values.ravel()) for values in target.parameterization.factors(column[:, None])])
    counts = [np.sum(parts, axis=0) for parts in zip(*failures, strict=True)]
    variable, count = max(
        zip((*model.parameters, *model.observations), counts, strict=True), key=lambda pair: pair[1].max()
    )
    index, name = int(count.argmax()), truncate_text(variable.name)
    if variable.role == "observed":
        reason = InputError("model_impossible_value", name=name, value=f"{variable.node.payload.flat[index]:.12g}")
        reason = build_row_error(reason, model.source, variable.size, index)
    else:
        reason = InputError("model_impossible_prior", name=name)
    return build_line_error(model.source.key, variable.statement.line, reason)


def _choose_starts(target: ModelTarget, count: int, rng: Generator, budget: WorkBudget) -> Array:
    """Return the `count` best of many candidates. Raise InputError if none has a positive density."""
    seconds = 3 * _CANDIDATES_PER_KIND * target.point_seconds + 1e-3
    for _ in range(int(np.clip(_MAX_CANDIDATE_SECONDS / seconds, 1, _MAX_CANDIDATE_ROUNDS))):
        budget.spend(seconds)
        candidates = _draw_candidates(target, rng)
        log_density = target.compute_log_density(candidates)
        if not target.is_continuous.any() and not np.isfinite(log_density).any():
            candidates = _update_discrete(target, candidates, rng)
            log_density = target.compute_log_density(candidates)
        if finite_count := np.count_nonzero(np.isfinite(log_density)):
            return candidates[:, np.argsort(-log_density)[: min(count, finite_count)]]
    raise _build_zero_density_error(target, candidates)


def _update_discrete(target: ModelTarget, position: Array, rng: Generator) -> Array:
    position = position.copy()
    for update in target.discrete_updates:
        assert update.draw
        position[list(update.indices)] = update.draw(rng, position)
    return position


def _estimate_sites(
    target: ModelTarget, position: Array, rng: Generator, *, is_mode: bool
) -> tuple[dict[str, Site], float]:
    """Return the sites that match the curvature at `position`, and the largest change of a ratio r in logarithms."""
    sites, change = {}, 0.0
    gradient = target.compute_log_density_and_gradient(position[:, None])[1][:, 0]
    for name in target.parameterization.sites:
        rows, steps = target.model.parameter_rows[name], np.zeros(target.dimension)
        steps[rows] = 1e-4
        value, offset, ratio, scale = target.parameterization.evaluate_standardization(name, position)
        # The prior accounts for r² of the curvature and for -r·w of the gradient; the rest is the likelihood's.
        curvature, slope = estimate_curvatures(target, position, steps, rng)[rows], scale * ratio
        precision = np.clip(np.nan_to_num((curvature - ratio**2) / slope**2, posinf=0), 0, 1e60)
        score = (gradient[rows] + ratio * offset) / slope if is_mode else 0
        sites[name] = Site(precision, np.where(precision > 0, np.nan_to_num(precision * value + score), 0))
        change = max(change, float(np.abs(np.log(ratio) + np.log1p(precision * scale**2) / 2).max()))
    return sites, change


def _refit_sites(target: ModelTarget, position: Array, sites: dict[str, Site]) -> tuple[ModelTarget, Array]:
    """Return the target with `sites` and `position` in its coordinates, or both unchanged if that loses the density."""
    refitted = ModelTarget(Parameterization(target.model, sites))
    mapped = refitted.unconstrain(target.constrain(position))
    is_valid = np.isfinite(refitted.compute_log_density(mapped))
    return (refitted, mapped[:, is_valid]) if is_valid[0] else (target, position)


def _find_standardized_modes(target: ModelTarget, rng: Generator, budget: WorkBudget) -> tuple[ModelTarget, list[Mode]]:
    """Alternate between fitting the sites and maximizing, which converges to a mode of the approximate marginal."""
    is_free = target.is_smooth
    position = _choose_starts(target, count_starts(target, int(is_free.sum())), rng, budget)
    if target.parameterization.sites:
        target, position = _refit_sites(
            target, position, _estimate_sites(target, position[:, 0], rng, is_mode=False)[0]
        )
    modes = find_modes(target, position, is_free, budget)
    if target.discrete_ranges and not target.is_marginalized:
        position = _update_discrete(target, np.column_stack([mode.position for mode in modes]), rng)
        modes = find_modes(target, position, is_free, budget)[:1]
    for round_index in range(_MAX_SITE_ROUNDS if target.parameterization.sites else 0):
        sites, change = _estimate_sites(target, modes[0].position, rng, is_mode=True)
        if (round_index and change < _SITE_TOLERANCE) or budget.spent > budget.limit / 4:
            break
        target, position = _refit_sites(target, np.column_stack([mode.position for mode in modes]), sites)
        modes = find_modes(target, position, is_free, budget)
    return target, [calibrate_mode(target, mode, is_free) for mode in modes]


def find_start(
    model: Model, requested: ModelTarget | None, chain_count: int, rng: Generator, budget: WorkBudget
) -> Start:
    """Return a start for the `requested` target, or if that is None, for the parameterisation that suits the data.

    The search always uses that parameterisation, because a centred hierarchy has no mode.
    """
    target = ModelTarget(Parameterization(model, make_noncentered_sites(model)))
    is_free = target.is_smooth
    if not is_free.any():
        position = _choose_starts(target, chain_count, rng, budget)
        position = position[:, np.arange(chain_count) % position.shape[1]]
        requested = requested or target
        return Start(requested, requested.unconstrain(target.constrain(position)), Metric(np.empty((0, 1))))
    target, modes = _find_standardized_modes(target, rng, budget)
    is_reparameterized = requested is not None and bool(target.parameterization.sites)
    position = draw_from_modes(target, modes, is_free, max(chain_count, 100 if is_reparameterized else 0), rng)
    position = _update_discrete(target, position, rng)
    if requested is None or not is_reparameterized:
        return Start(requested or target, position, modes[0].metric)
    position = requested.unconstrain(target.constrain(position))
    scale = position[is_free].std(axis=1, keepdims=True)
    chains = np.linspace(0, position.shape[1] - 1, chain_count).astype(int)
    return Start(requested, position[:, chains], Metric(np.where(scale > 0, scale, 1)))
