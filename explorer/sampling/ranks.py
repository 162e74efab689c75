"""Rank normalisation (Vehtari et al. 2021), with one sort where ArviZ would sort again for each diagnostic."""

import numpy as np
from scipy import special

from explorer.core.arrays import Array


def _compute_sorted_scores(sorted_values: Array) -> Array:
    """Return the normal scores of values in increasing order. Ties share their mean rank."""
    edges = np.flatnonzero(np.concatenate([[True], sorted_values[1:] != sorted_values[:-1], [True]]))
    ranks = (edges[:-1] + edges[1:] + 1) / 2
    return np.repeat(special.ndtri((ranks - 3 / 8) / (len(sorted_values) + 1 / 4)), np.diff(edges))


def compute_normal_scores(draws: Array) -> tuple[Array, Array]:
    """Return the normal scores of `draws`, and those of their distances from the median."""
    order, (scores, folded_scores) = np.argsort(draws, axis=None), np.empty((2, draws.size))
    sorted_draws = draws.take(order)
    scores[order] = _compute_sorted_scores(sorted_draws)
    distances = np.abs(sorted_draws - (sorted_draws[(draws.size - 1) // 2] + sorted_draws[draws.size // 2]) / 2)
    # The distances are two monotonic runs, which a stable sort merges in linear time.
    distance_order = np.argsort(distances, kind="stable")
    folded_scores[order[distance_order]] = _compute_sorted_scores(distances[distance_order])
    return scores.reshape(draws.shape), folded_scores.reshape(draws.shape)
