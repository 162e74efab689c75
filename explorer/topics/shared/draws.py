"""The link keys that carry a quantity's posterior draws to Estimates, as a table of quantiles."""

import math

import numpy as np

from explorer.core.arrays import Array
from explorer.core.errors import InputError
from explorer.core.number_text import parse_number, round_significant, serialize_number
from explorer.core.parameters import MAX_MAGNITUDE, Text
from explorer.core.query import Keys, Query
from explorer.stats.distributions.sampled import SampledPosterior, tabulate_draws

QUANTILES = Text("quantiles", max_length=6000)
QUANTITY = Text("quantity", max_length=60)


def build_estimates_keys(draws: Array, name: str) -> Keys:
    """Return the keys that open Estimates on the posterior of `draws`, at least one of which is finite."""
    values, probabilities = tabulate_draws(draws)
    spread = np.ptp(np.quantile(values, [0.3, 0.7])) or np.ptp(values)
    digits = 4 + (math.ceil(math.log10(max(abs(np.median(values)) / spread, 1))) if spread else 8)
    entries = (
        f"{serialize_number(round_significant(value, min(digits + 1, 15)))}:{serialize_number(round(probability, 5))}"
        for value, probability in zip(values.tolist(), probabilities.tolist(), strict=True)
    )
    return {QUANTILES.name: ",".join(entries), QUANTITY.name: name[: QUANTITY.max_length]}


def read_sampled_posterior(query: Query) -> SampledPosterior:
    """Return the posterior in `quantiles`: pairs value:probability, both ascending, from probability 0 to 1."""
    entries = [entry.partition(":") for entry in query.read(QUANTILES).split(",")]
    values, probabilities = (np.array([parse_number(entry[index]) for entry in entries]) for index in (0, 2))
    is_ascending = np.all(np.diff(values) >= 0) and np.all(np.diff(probabilities) >= 0)
    if not (is_ascending and np.all(np.abs(values) <= MAX_MAGNITUDE) and probabilities[[0, -1]].tolist() == [0, 1]):
        raise InputError("bad_quantiles", key=QUANTILES.name)
    return SampledPosterior(values, probabilities)
