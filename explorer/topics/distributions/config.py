"""The keys of the Distributions page."""

from dataclasses import dataclass, replace

import numpy as np

from explorer.core.arrays import Values
from explorer.core.errors import InputError
from explorer.core.number_text import serialize_number
from explorer.core.parameters import LEVEL, SEED, Choice, Number, define_count
from explorer.core.query import Query
from explorer.stats.distributions.continuous import Distribution
from explorer.topics.distributions.catalog import CATALOG, SD, TAU, UNIFORM_END, UNIFORM_START
from explorer.topics.shared.problem.ranges import read_range

FAMILY = Choice("family", tuple(CATALOG))
LIMIT = Choice("limit", ("none", "poisson", "normal"))
MAX_DRAW_COUNT = 1000
DRAWS = replace(define_count("draws", 0, (0, MAX_DRAW_COUNT), high=MAX_DRAW_COUNT), label="piled_draws")


@dataclass(frozen=True)
class DistributionsConfig:
    """A family with its `parameters`, the page's numbers by key, and the `limit` that a binomial is shown with."""

    family: str
    parameters: tuple[Number, ...]
    values: dict[str, float]
    limit: str

    def build_distribution(self, values: Values) -> Distribution:
        """Return the family's member at `values`."""
        arguments = (
            np.float64(values[parameter.name]) ** -0.5 if parameter is TAU else np.float64(values[parameter.name])
            for parameter in self.parameters
        )
        return CATALOG[self.family].build(*arguments)


def parse_config(query: Query) -> DistributionsConfig:
    """Read and validate the page's keys."""
    family = query.read(FAMILY)
    parameters = CATALOG[family].parameters
    if SD in parameters and query.has(TAU.name):
        if query.has(SD.name):
            raise InputError("sd_and_tau", key=TAU.name)
        parameters = tuple(TAU if parameter is SD else parameter for parameter in parameters)
    values = query.read_all((*parameters, LEVEL, DRAWS, SEED))
    if UNIFORM_END in parameters and values[UNIFORM_START.name] >= values[UNIFORM_END.name]:
        start, end = (serialize_number(values[parameter.name]) for parameter in parameters)
        raise InputError("empty_support", key=UNIFORM_END.name, value=end, other=UNIFORM_START.name, limit=start)
    config = DistributionsConfig(family, parameters, values, query.read(LIMIT) if family == "binomial" else "none")
    ends = read_range(query, config.build_distribution(values), (0.25, 0.75), records_default=True)
    return replace(config, values=values | ends)
