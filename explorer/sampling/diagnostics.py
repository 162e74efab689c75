"""Convergence diagnostics after Vehtari et al. (2021), from arviz-stats. `chains` has the shape (chains, draws)."""

from dataclasses import dataclass

import numpy as np
from arviz_stats.base import array_stats

from explorer.core.arrays import Array, Span, suppress_float_warnings
from explorer.sampling.ranks import compute_normal_scores

MAX_RHAT = 1.01
MIN_ESS = 400
MIN_DRAWS = 8
# The fields of a Diagnosis that a report prints.
REPORTED_FIELDS = ("mean", "sd", "mcse", "ess_bulk", "ess_tail", "rhat")


@dataclass(frozen=True)
class Diagnosis:
    """The estimates and diagnostics of one quantity. `mcse` is the Monte Carlo error of the mean."""

    mean: float
    sd: float
    mcse: float = np.nan
    ess_bulk: float = np.nan
    ess_tail: float = np.nan
    rhat: float = np.nan
    mcse_sd: float = np.nan


def _standardize(chains: Array) -> Array:
    """Remove the units. ArviZ treats values within 1e-15 of each other as constant."""
    return (chains - chains.mean()) / chains.std()


def _merge_groups(chains: Array, groups: Array | None) -> Array:
    """Return one chain for each group of dependent chains, in time order. A single chain is cut in two."""
    if groups is not None and len(labels := np.unique(groups)) < len(groups):
        member_count = np.bincount(groups).min()
        chains = np.array([chains[groups == label][:member_count].T.ravel() for label in labels])
    return chains if len(chains) > 1 else chains[0, : chains.shape[1] // 2 * 2].reshape(2, -1)


def _drop_middle_draw(chains: Array) -> Array:
    """Return an even number of draws, as splitting each chain would."""
    return np.delete(chains, chains.shape[1] // 2, axis=1) if chains.shape[1] % 2 else chains


def is_measurable(chains: Array) -> bool:
    """Return whether there are enough draws, and some chain moves. ArviZ gives constant chains their full size."""
    return chains.shape[1] >= MIN_DRAWS and bool(np.ptp(chains, axis=1).any())


def compute_bulk_ess(chains: Array) -> float:
    """Return the bulk effective sample size, or NaN if it cannot be measured."""
    if not is_measurable(chains):
        return np.nan
    return float(array_stats.ess(compute_normal_scores(_drop_middle_draw(chains))[0], method="mean"))


def compute_mcse(chains: Array) -> float:
    """Return the Monte Carlo standard error of the mean, or NaN if it cannot be measured."""
    return float(array_stats.mcse(_standardize(chains)) * chains.std()) if is_measurable(chains) else np.nan


def diagnose_chains(chains: Array, groups: Array | None = None) -> Diagnosis:
    """Return the diagnostics of one quantity. R-hat compares the `groups` of dependent chains, if there are any."""
    mean, sd = (float(chains.mean()), float(chains.std(ddof=1))) if chains.size > 1 else (np.nan, np.nan)
    if not is_measurable(chains):
        return Diagnosis(mean, sd)
    with suppress_float_warnings():
        scores = compute_normal_scores(_drop_middle_draw(chains))
        ess_bulk = float(array_stats.ess(scores[0], method="mean"))
        ess_tail = float(array_stats.ess(chains, method="tail", prob=0.05))
        rhat = max(float(array_stats.rhat(_merge_groups(kind, groups), method="split")) for kind in scores)
        # The delta method, with the smaller ESS in place of that of the squared deviations.
        mcse_sd = sd * np.square(_standardize(chains)).std() / 2 / np.sqrt(min(ess_bulk, ess_tail))
        return Diagnosis(mean, sd, compute_mcse(chains), ess_bulk, ess_tail, rhat, float(mcse_sd))


def diagnose_discrete(chains: Array) -> Diagnosis:
    """Return diagnostics without ranks, for a quantity with few values. Chains that are frozen apart get R-hat ∞."""
    mean, sd = float(chains.mean()), float(chains.std())
    if not is_measurable(chains):
        return Diagnosis(mean, sd, rhat=np.inf if sd and chains.shape[1] >= MIN_DRAWS else np.nan)
    with suppress_float_warnings():
        standardized = _standardize(chains)
        ess = float(array_stats.ess(standardized, method="mean"))
        rhat = float(array_stats.rhat(_merge_groups(standardized, None), method="split"))
    return Diagnosis(mean, sd, sd / ess**0.5, ess, ess, rhat)


def compute_quantile_summary(chains: Array, level: float) -> tuple[float, Span]:
    """Return the median of the draws and their equal-tailed interval of probability `level`. NaN without draws."""
    probabilities = [0.5, (1 - level) / 2, (1 + level) / 2]
    median, low, high = np.quantile(chains, probabilities).tolist() if chains.size else [np.nan] * 3
    return median, (low, high)


def compute_autocorrelation(chains: Array, max_lag: int) -> Array:
    """Return the autocorrelation at each lag, averaged over the chains. A constant chain counts as 1."""
    with suppress_float_warnings():
        covariances = array_stats.autocov(_standardize(chains), axis=1)[:, : max_lag + 1]
        is_constant = np.ptp(chains, axis=1, keepdims=True) == 0
        return np.where(is_constant, 1, covariances / covariances[:, :1]).mean(axis=0)


def compute_rank_histogram(chains: Array, bin_count: int) -> Array:
    """Return each chain's count in each quantile bin of all draws, divided by the count expected under mixing."""
    edges = np.quantile(chains, np.linspace(0, 1, bin_count + 1)[1:-1])
    counts = np.array([np.bincount(np.searchsorted(edges, chain), minlength=bin_count) for chain in chains])
    return counts * bin_count / chains.shape[1]


def compute_running_means(chains: Array) -> tuple[Array, Array, Array]:
    """Return increasing numbers of draws per chain, the mean of that many draws, and its Monte Carlo error."""
    draw_count = chains.shape[1]
    counts = np.unique(np.geomspace(min(2 * MIN_DRAWS, draw_count), draw_count, 12).round().astype(int))
    means = np.array([chains[:, :count].mean() for count in counts])
    return counts, means, np.array([compute_mcse(chains[:, :count]) for count in counts])
