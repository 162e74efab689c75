"""Observations from columns of aggregated counts: successes with their trials, and events with their exposure."""

import numpy as np

from explorer.core.arrays import Array
from explorer.core.errors import InputError, truncate_text
from explorer.core.parameters import MAX_COUNT
from explorer.data.cells import Column
from explorer.data.values import to_values, to_weights
from explorer.stats.observations import DataKind, Observations


def _read_weights(column: Column, weights: Column | None) -> Array:
    return np.ones(len(column.cells)) if weights is None else to_weights(weights)


def _split_rows(columns: list[Array], column: Column, group: Column | None) -> list[tuple[Array, int]]:
    """Return each group's mask of complete rows and its count of skipped ones. Rows without a group go to the first."""
    is_complete = ~np.isnan(np.sum(columns, axis=0))
    if not is_complete.any():
        raise InputError("column_empty", name=truncate_text(column.name))
    if group is None:
        return [(is_complete, int(np.count_nonzero(~is_complete)))]
    codes, names = group.labels.codes, group.labels.names
    if len(names) != 2:
        options = truncate_text(", ".join(names[:6]))
        raise InputError("not_two_groups", key="group", name=truncate_text(group.name), options=options)
    skipped_counts = np.count_nonzero((codes < 0) | ((codes == 0) & ~is_complete)), np.sum((codes == 1) & ~is_complete)
    return [(is_complete & (codes == code), int(skipped)) for code, skipped in enumerate(skipped_counts)]


def _check_size(observations: Observations) -> Observations:
    if observations.n > MAX_COUNT:
        raise InputError("too_many_observations", limit=f"{MAX_COUNT:.0e}")
    return observations


def read_binomial_counts(
    column: Column, trials_column: Column, weights: Column | None, group: Column | None
) -> list[Observations]:
    """Return the Bernoulli trials of each group, from the successes in `column` and the trials in `trials_column`."""
    successes, trials = to_values(column, DataKind.COUNT), to_values(trials_column, DataKind.COUNT)
    if (is_excess := successes > trials).any():
        column.raise_cell_error("more_than_trials", is_excess)
    row_weights, samples = _read_weights(column, weights), []
    for mask, skipped in _split_rows([successes, trials, row_weights], column, group):
        counts = np.array([successes[mask], trials[mask] - successes[mask]]) @ row_weights[mask]
        samples.append(_check_size(Observations(np.array([1.0, 0.0])[counts > 0], counts[counts > 0], skipped)))
    return samples


def read_exposed_counts(
    column: Column, exposure_column: Column, weights: Column | None, group: Column | None
) -> list[Observations]:
    """Return the counts in `column` with their exposures, for each group."""
    counts, exposures = to_values(column, DataKind.COUNT), to_values(exposure_column, DataKind.TIME)
    if (is_impossible := (exposures == 0) & (counts > 0)).any():
        exposure_column.raise_cell_error("no_exposure", is_impossible)
    row_weights, samples = _read_weights(column, weights), []
    for is_complete, skipped in _split_rows([counts, exposures, row_weights], column, group):
        mask = is_complete & (row_weights > 0) & (exposures > 0)
        samples.append(_check_size(Observations(counts[mask], row_weights[mask], skipped, exposures=exposures[mask])))
    return samples
