"""Roots and global minima."""

from collections.abc import Callable

import numpy as np
lazy from scipy.optimize import brentq, elementwise

from explorer.core.arrays import Array, Real, suppress_float_warnings

# Stands for an infinite value of a function, which the solvers refuse.
_MAX_VALUE = 1e150
_MAX_ITERATIONS = 500
_ZOOM_FRACTIONS = np.linspace(0, 2, 13)
_ZOOM_STEP_COUNT = 6
_MAX_LOCAL_MINIMA = 3


def find_root(increasing_function: Callable[[Real], Real], low: Real, high: Real, precision_bits: int = 44) -> Real:
    """Return where a function turns positive in [low, high], or the nearer end if its sign does not change there.

    The function maps an array to an array, elementwise, and may hold arrays of its own that broadcast against it. Its
    values may be infinite; NaN counts as negative. The error is at most (high − low) / 2^`precision_bits`.
    """
    with suppress_float_warnings():
        at_low, at_high, low, high = np.broadcast_arrays(
            increasing_function(np.asarray(low, float)), increasing_function(np.asarray(high, float)), low, high
        )
        fractions, tolerance = np.where(at_low >= 0, 0.0, 1.0), 2.0**-precision_bits
        indices = np.flatnonzero(~(at_low >= 0) & (at_high > 0) & (low < high))

        def evaluate_all(trial_fractions: Array, active_indices: Array) -> Array:
            # SciPy passes only the elements that have not converged, but the function needs whole arrays.
            fractions.flat[active_indices] = trial_fractions
            if np.all(trial_fractions == 0) or np.all(trial_fractions == 1):
                values = at_high if trial_fractions.flat[0] else at_low
            else:
                values = np.asarray(increasing_function(low + fractions * (high - low)))
            return np.clip(np.fmax(values.ravel()[active_indices], -np.inf), -_MAX_VALUE, _MAX_VALUE)

        def evaluate_one(fraction: float) -> float:
            is_end = fraction in (0, 1)
            value = (at_high if fraction else at_low) if is_end else increasing_function(low + fraction * (high - low))
            return min(max(-_MAX_VALUE, np.asarray(value).item()), _MAX_VALUE)

        # For one root, the elementwise solver's bookkeeping costs ten times as much as the search.
        if len(indices) and fractions.size == 1:
            fractions.flat[0] = brentq(evaluate_one, 0, 1, xtol=tolerance, maxiter=_MAX_ITERATIONS, disp=False)
        elif len(indices):
            tolerances = {"xatol": tolerance, "fatol": 0}
            result = elementwise.find_root(evaluate_all, (0.0, 1.0), args=(indices,), tolerances=tolerances)
            fractions.flat[indices] = result.x
        return np.where(fractions == 1, high, low + fractions * (high - low))[()]


def _find_least(costs: Array, distances: Array) -> Array:
    """Return the index of the least cost along the last axis. Ties go to the least distance."""
    least = costs.min(axis=-1, keepdims=True)
    return np.where(costs <= least + 1e-12 * np.abs(least), distances, np.inf).argmin(axis=-1)


def find_global_minimum(
    cost: Callable[[Array], Array], candidates: Array, centre: float, is_closed: tuple[bool, bool] = (False, False)
) -> float:
    """Return the point of least cost, by scanning the sorted `candidates` and refining the deepest local minima.

    Ties go to the point nearest `centre`. `is_closed` says whether the first and the last candidate are bounds, where
    the minimum may lie. The result is NaN if the cost is nowhere finite, or is still falling at an open end.
    """
    costs = np.nan_to_num(cost(candidates), nan=np.inf, posinf=np.inf, neginf=-np.inf)
    best, last = int(_find_least(costs, np.abs(candidates - centre))), len(costs) - 1
    if not np.isfinite(costs.min()) or (best == 0 and not is_closed[0]) or (best == last and not is_closed[1]):
        return np.nan
    scanned_cost = costs[best]
    minima = 1 + np.flatnonzero((costs[1:-1] < costs[:-2]) & (costs[1:-1] <= costs[2:]))
    starts = np.unique([best, *minima[np.argsort(costs[minima])[:_MAX_LOCAL_MINIMA]]])
    brackets, rows = candidates[np.clip(starts[:, None] + [-1, 0, 1], 0, last)], np.arange(len(starts))[:, None]
    for step in range(_ZOOM_STEP_COUNT):
        points = np.array([np.interp(_ZOOM_FRACTIONS, [0, 1, 2], bracket) for bracket in brackets])
        costs = np.nan_to_num(cost(points.ravel()), nan=np.inf, posinf=np.inf).reshape(points.shape)
        chosen = points[rows, _find_least(costs, np.abs(points - centre))[:, None]]
        below = np.where(points < chosen, points, points[:, :1]).max(axis=1)
        above = np.where(points > chosen, points, points[:, -1:]).min(axis=1)
        brackets = np.column_stack([below, chosen, above])
        if step >= 1:
            brackets, rows = brackets[[_find_least(costs.min(axis=1), np.abs(chosen[:, 0] - centre))]], rows[:1]
    # A bound is kept unless the refinement improved on it by more than the error of a computed cost.
    is_on_bound = best in (0, last) and scanned_cost - costs.min() <= 1e-7 * abs(scanned_cost)
    return float(candidates[best] if is_on_bound else brackets[0, 1])
