"""Whether to trust a run, from its diagnostics and, where it is known, the exact answer."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from explorer.core.arrays import Array
from explorer.sampling.diagnostics import MAX_RHAT, MIN_ESS, Diagnosis

# A healthy chain may reject a few dozen proposals in a row, so one that never moves is stuck only after this many.
_MIN_STEPS_FOR_STUCK_CHAIN = 100
_MIN_MOVE_RATE = 0.005
_MAX_STANDARD_ERRORS = 5
# Draws whose standard deviation is below this fraction of the exact one have not reached the tails.
_MIN_SD_RATIO = 0.75


class Verdict(NamedTuple):
    """The outcome of the checks, and what qualifies it.

    The reason "single_chain" means that R-hat compared only parts of one chain or ensemble. "tails" means that the
    diagnostics pass, but the draws are much narrower than the target. "misses_exact" means that they pass, but a mean
    or a standard deviation differs from the exact one by more than its Monte Carlo error allows.
    """

    code: Literal["ok", "too-short", "unconverged", "divergent", "stuck"]
    reason: Literal["", "single_chain", "tails", "misses_exact"] = ""


def _misses_exact_mean(diagnosis: Diagnosis, mean: float, sd: float) -> bool:
    return bool(abs(diagnosis.mean - mean) > _MAX_STANDARD_ERRORS * diagnosis.mcse + 0.01 * sd)


def _misses_exact_moments(diagnosis: Diagnosis, mean: float, sd: float) -> bool:
    """Return whether the draws differ from the exact `mean` or `sd` by more than their error; never from NaN."""
    misses_sd = np.isfinite(sd) and abs(diagnosis.sd - sd) > _MAX_STANDARD_ERRORS * diagnosis.mcse_sd + 0.01 * sd
    return bool(misses_sd) or _misses_exact_mean(diagnosis, mean, sd)


def _misses_tails(diagnosis: Diagnosis, mean: float, sd: float) -> bool:
    return bool(diagnosis.sd < _MIN_SD_RATIO * sd < np.inf) and not _misses_exact_mean(diagnosis, mean, sd)


def _is_stuck(has_moved: Array, is_converged: bool) -> bool:
    has_stuck_chain = len(has_moved) >= _MIN_STEPS_FOR_STUCK_CHAIN and not has_moved.any(axis=0).all()
    return bool(not has_moved.any() or has_stuck_chain or (has_moved.mean() < _MIN_MOVE_RATE and not is_converged))


def compute_verdict(
    diagnoses: Sequence[Diagnosis],
    has_moved: Array,
    divergence_count: int,
    exact_moments: tuple[Array, Array] | None = None,
    group_count: int | None = None,
) -> Verdict:
    """Return the verdict on a run after burn-in.

    Args:
        diagnoses: One for each quantity.
        has_moved: Whether each step moved each chain, as (steps, chains).
        divergence_count: The number of divergent transitions.
        exact_moments: The exact mean and standard deviation of each quantity, if known.
        group_count: The number of independent groups of chains. By default each chain is one.
    """
    is_converged = all(diagnosis.rhat < MAX_RHAT for diagnosis in diagnoses)
    if _is_stuck(has_moved, is_converged):
        return Verdict("stuck")
    if divergence_count:
        return Verdict("divergent")
    is_single = (group_count or has_moved.shape[1]) == 1
    if any(diagnosis.rhat >= MAX_RHAT for diagnosis in diagnoses):
        return Verdict("unconverged", "single_chain" if is_single else "")
    if not (is_converged and all(min(diagnosis.ess_bulk, diagnosis.ess_tail) > MIN_ESS for diagnosis in diagnoses)):
        return Verdict("too-short")
    comparisons = [] if exact_moments is None else list(zip(diagnoses, *exact_moments, strict=True))
    if any(_misses_tails(*comparison) for comparison in comparisons):
        return Verdict("too-short", "tails")
    if any(_misses_exact_moments(*comparison) for comparison in comparisons):
        return Verdict("ok", "misses_exact")
    return Verdict("ok", "single_chain" if is_single else "")
