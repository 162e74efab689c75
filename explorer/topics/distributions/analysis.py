"""One distribution's summary, and the probability of a range."""

from dataclasses import asdict, dataclass

from explorer.stats.distributions.continuous import Distribution
from explorer.stats.summaries import Summary, summarize_distribution
from explorer.topics.base import Report
from explorer.topics.distributions.config import DistributionsConfig


@dataclass(frozen=True)
class DistributionsResult:
    """A distribution, its summary, and its `probability` between `lower` and `upper`."""

    config: DistributionsConfig
    distribution: Distribution
    summary: Summary
    probability: float


def compute_result(config: DistributionsConfig) -> DistributionsResult:
    """Summarise the distribution that `config` selects."""
    values, distribution = config.values, config.build_distribution(config.values)
    probability = float(distribution.compute_interval_probability(values["lower"], values["upper"]))
    return DistributionsResult(config, distribution, summarize_distribution(distribution, values["level"]), probability)


def build_report(result: DistributionsResult) -> Report:
    """Return the page's numbers."""
    ends = [result.config.values[end] for end in ("lower", "upper")]
    return asdict(result.summary) | {"range": ends, "probability": result.probability}
