"""The keys that ask about a distribution: the probability of a range, and the number of future observations."""

import numpy as np

from explorer.core.arrays import Span
from explorer.core.parameters import Number, define_count
from explorer.core.query import Query
from explorer.stats.distributions.continuous import Distribution

LOWER = Number("lower", np.nan, at_most="upper")
UPPER = Number("upper", np.nan)
FUTURE = define_count("future", 1, (1, 60), low=1, high=1e6)


def round_to_spread(value: float, distribution: Distribution) -> float:
    """Round `value` to the two leading digits of the width of the central 80% of `distribution`."""
    if distribution.is_discrete:
        return float(value)
    width = float(distribution.ppf(0.9) - distribution.ppf(0.1))
    return round(float(value), 1 - int(np.floor(np.log10(width)))) if 0 < width < np.inf else float(value)


def has_range(query: Query) -> bool:
    """Return whether the link gives either end of a range."""
    return query.has(LOWER.name) or query.has(UPPER.name)


def read_range(
    query: Query, distribution: Distribution, default_quantiles: Span = (0.6, 0.995), *, records_default: bool = False
) -> dict[str, float]:
    """Return `lower` and `upper`. A single missing end is that of the support; two are the `default_quantiles`.

    With `records_default`, those quantiles enter the address, so that the range stays put when the distribution moves.
    """
    ends = query.read_all((LOWER, UPPER))
    if has_range(query):
        return {
            name: float(bound) if np.isnan(end) else end
            for (name, end), bound in zip(ends.items(), distribution.support, strict=True)
        }
    low, high = (round_to_spread(distribution.ppf(p), distribution) for p in default_quantiles)
    if records_default and LOWER.low <= low <= high <= UPPER.high:
        query.read_all((LOWER.with_default(low), UPPER.with_default(high)))
    return {LOWER.name: low, UPPER.name: high}
