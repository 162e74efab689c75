"""The link keys of the Priors page."""

from dataclasses import dataclass

from explorer.core.parameters import LEVEL, Choice, define_count
from explorer.core.query import Query
from explorer.data.tables import Table
from explorer.stats.conjugate.base import ScalarModel
from explorer.stats.observations import SufficientStatistics
from explorer.topics.shared.prior_forms.config import PriorSpec, read_further_prior, read_prior
from explorer.topics.shared.problem.config import SEEN, Problem, read_scalar_problem, read_seen
from explorer.topics.shared.problem.ranges import FUTURE

PRIOR_COUNT = define_count("priors", 3, (1, 4), low=1, high=4)
AXIS = Choice("axis", ("plain", "log"))


@dataclass(frozen=True)
class PriorsConfig:
    """One problem under up to four priors. `values` holds every number by its link key."""

    problem: Problem
    model: ScalarModel
    specs: list[PriorSpec]
    values: dict[str, float]
    axis: str

    @property
    def stats(self) -> SufficientStatistics:
        """The statistics of the observations seen so far."""
        return self.problem.compute_statistics(self.values)


def parse_config(query: Query, table: Table | None) -> PriorsConfig:
    """Read the link. Raise InputError if a key is invalid, or if a prior has no posterior given all the data."""
    problem, model = read_scalar_problem(query, table)
    first, stats = read_prior(query, problem, model), problem.compute_statistics()
    count = int(query.read(PRIOR_COUNT if first.form == "conjugate" else PRIOR_COUNT.with_default(1)))
    specs = [first, *(read_further_prior(query, problem, model, number) for number in range(2, count + 1))]
    values = problem.values | {
        LEVEL.name: query.read(LEVEL),
        FUTURE.name: query.read(FUTURE) if query.has(FUTURE.name) else FUTURE.default,
        SEEN.name: read_seen(query, stats.n),
    }
    for spec in specs:
        values |= spec.values
        spec.prior.check_posterior(values, stats)
    return PriorsConfig(problem, model, specs, values, query.read(AXIS) if model.support[0] == 0 else AXIS.default)
