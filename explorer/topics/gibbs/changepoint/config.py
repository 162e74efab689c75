"""The link keys of the changepoint model."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Array
from explorer.core.errors import InputError
from explorer.core.number_text import round_significant
from explorer.core.parameters import Choice, Number, define_positive
from explorer.core.query import Query
from explorer.data.tables import Table
from explorer.data.typed import read_typed
from explorer.stats.observations import DataKind, Observations
from explorer.topics.gibbs.changepoint.sampler import ChangepointModel
from explorer.topics.gibbs.examples import SERIES
from explorer.topics.gibbs.monitoring import read_sweep_sizes
from explorer.topics.shared.problem.config import COLUMN, DATA, WEIGHTS, read_source
from explorer.topics.shared.runs.sizes import RunSizes
from explorer.topics.shared.tables.link_keys import build_missing_file_error

MAX_SERIES_LENGTH = 200_000
# Past this, double precision cannot tell the probabilities of neighbouring switches apart.
MAX_TOTAL = 1e11
_DEFAULT_RUN_SECONDS = 3

SOURCE = Choice("source", ("example", "typed", "file"))
EXAMPLE = Choice("example", tuple(SERIES))
JUMPS = Choice("jumps", ("on", "off"))
SHAPE = define_positive("shape", 1, (0.1, 100), high=1e9)


@dataclass(frozen=True, eq=False)
class ChangepointConfig:
    """A series, its prior and the sizes of the run.

    Attributes:
        first_year: The year of the first count, or 0 if the counts are only numbered.
        table: The user's table, if the counts are from it.
        column_names: Its column of counts, and its column of weights or "".
    """

    model: ChangepointModel
    sizes: RunSizes
    has_jumps: bool
    source: str
    prior_parameters: tuple[Number, ...]
    first_year: int
    skipped_count: int
    table: Table | None
    column_names: tuple[str, str]

    @property
    def run_key(self) -> tuple[object, ...]:
        """Everything that the run depends on."""
        model, sizes = self.model, self.sizes
        prior = float(model.shape), float(model.rate)
        return model.counts.tobytes(), prior, sizes.chain_count, sizes.step_count, sizes.seed, self.has_jumps


def _read_observations(query: Query, table: Table | None, source: str) -> Observations:
    if source == "example":
        return read_typed(EXAMPLE.name, SERIES[query.read(EXAMPLE)].counts, DataKind.COUNT)
    if source == "typed":
        return read_typed(DATA.name, query.read(DATA), DataKind.COUNT)
    if table is None:
        raise build_missing_file_error(query)
    return table.read_observations(query.read(COLUMN), DataKind.COUNT, "", query.read(WEIGHTS))


def _expand_counts(observations: Observations, key: str) -> Array:
    if not 2 <= (size := int(observations.weights.sum())) <= MAX_SERIES_LENGTH:
        raise InputError("series_length", key=key, size=size, limit=MAX_SERIES_LENGTH)
    counts = np.repeat(observations.values, observations.weights.astype(int))
    if counts.sum() > MAX_TOTAL:
        raise InputError("series_total", key=key, limit=f"{MAX_TOTAL:.0e}")
    return counts


def parse_changepoint_config(query: Query, table: Table | None) -> ChangepointConfig:
    """Read the series, the prior and the sizes."""
    source = read_source(query, table, SOURCE, {"example": [EXAMPLE.name], "typed": [DATA.name]})
    observations = _read_observations(query, table, source)
    counts = _expand_counts(observations, COLUMN.name if source == "file" else DATA.name)

    # The default prior is vague, with its mean near the data's: a fixed one would swamp large counts.
    default_rate = round_significant(1 / max(counts.mean(), 0.1), 1)
    rate = define_positive("rate", default_rate, (default_rate / 10, default_rate * 100), label="gamma_rate")
    # With the user's data, the default stays out of the address, so that it follows the data.
    read_rate = query.read if source == "example" or query.has(rate.name) else query.peek
    model = ChangepointModel(counts, query.read(SHAPE), read_rate(rate))

    sizes = read_sweep_sizes(query, lambda chain_count: 6e-5 + 8e-9 * chain_count * len(counts), _DEFAULT_RUN_SECONDS)
    return ChangepointConfig(
        model,
        sizes,
        has_jumps=query.read(JUMPS) == "on",
        source=source,
        prior_parameters=(SHAPE, rate),
        first_year=SERIES[query.read(EXAMPLE)].first_year if source == "example" else 0,
        skipped_count=observations.skipped,
        table=table,
        column_names=(query.get_text(COLUMN.name).strip(), query.get_text(WEIGHTS.name).strip()),
    )
