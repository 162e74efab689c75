"""Bayes' rule for a list of hypotheses. They lie along the second-last axis; the last holds separate cases."""

import numpy as np

from explorer.core.arrays import Array


def normalize_log_kernel(log_kernel: Array) -> tuple[Array, Array]:
    """Return the posterior and the log evidence. Both are NaN where every hypothesis is ruled out."""
    peak = log_kernel.max(axis=-2, keepdims=True)
    kernel = np.exp(log_kernel - peak)
    total = kernel.sum(axis=-2, keepdims=True)
    return kernel / total, (np.log(total) + peak)[..., 0, :]


def update_sequentially(prior: Array, likelihood: Array, outcomes: Array) -> tuple[Array, Array]:
    """Return the probabilities and the log evidence before any test and after each. `outcomes` are booleans."""
    steps = np.where(outcomes, np.log(likelihood)[..., None], np.log1p(-likelihood)[..., None])
    steps = np.concatenate([np.zeros_like(steps[..., :1]), steps], axis=-1)
    return normalize_log_kernel(np.log(prior)[..., None] + np.cumsum(steps, axis=-1))


def replace_probability(probabilities: Array, index: int, probability: Array) -> Array:
    """Return one row for each new `probability` of hypothesis `index`. The others keep their ratios."""
    others = np.where(np.arange(probabilities.shape[-1]) == index, 0, probabilities)
    is_empty = others.sum(axis=-1, keepdims=True) == 0
    others = np.where(is_empty, np.arange(probabilities.shape[-1]) != index, others)
    probability = np.reshape(probability, (-1, 1))
    rescaled = (1 - probability) * others / others.sum(axis=-1, keepdims=True)
    return np.where(np.arange(probabilities.shape[-1]) == index, probability, rescaled)
