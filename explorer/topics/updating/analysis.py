"""The numbers of the Updating page."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from explorer.core.errors import InputError
from explorer.stats.conjugate.base import Prediction
from explorer.stats.distributions.continuous import Distribution
from explorer.stats.distributions.difference import Difference
from explorer.stats.observations import SufficientStatistics
from explorer.stats.summaries import Summary, compute_equal_tailed_interval, summarize_distribution
from explorer.topics.base import Report
from explorer.topics.updating.config import UpdatingConfig, get_first_marginal
from explorer.topics.updating.groups import Group, Groups


@dataclass(frozen=True)
class Comparison:
    """The posteriors of two groups, that of the second less the first, and the probability that it is positive."""

    names: tuple[str, str]
    first: Summary
    second: Summary
    difference: Summary
    probability: float


@dataclass(frozen=True)
class UpdatingResult:
    """The prior and the posterior. Each summary is computed when it is first needed."""

    config: UpdatingConfig
    stats: SufficientStatistics
    prior: Any
    posterior: Any

    def get_marginals(self, joint: Any) -> dict[str, Distribution]:
        """Return the marginals of `joint`, followed by the derived ones."""
        model = self.config.problem.model
        return model.get_marginals(joint) | model.get_derived_marginals(joint)

    @property
    def log_evidence(self) -> float:
        """The log marginal likelihood."""
        return float(self.config.problem.model.compute_log_evidence(self.config.values, self.stats))

    @property
    def probability(self) -> float:
        """The posterior probability that the first parameter is between `lower` and `upper`."""
        marginal, values = get_first_marginal(self.config.problem.model, self.posterior), self.config.values
        return float(marginal.compute_interval_probability(values["lower"], values["upper"]))

    @property
    def predictions(self) -> dict[str, Prediction]:
        """The prediction of the total of the future observations, or of each category's count."""
        return self.config.problem.model.compute_predictions(self.config.values, self.stats)

    @property
    def has_predictive_quantiles(self) -> bool:
        """Whether the future observations are few enough for the predictive's quantiles to be computed."""
        prediction_count = max(len(self.stats.counts), 1)
        return self.config.values["future"] * prediction_count <= self.config.problem.model.max_summarized_future

    def summarize_predictive(self, distribution: Distribution) -> Summary:
        """Summarise a predictive distribution. If it has too many values to list, its mode is NaN and it has no HDI."""
        level, mean, sd = self.config.values["level"], float(distribution.mean), float(distribution.sd)
        if not self.has_predictive_quantiles:
            return Summary(mean, sd, np.nan, [np.nan], [np.nan, np.nan], [])
        try:
            return summarize_distribution(distribution, level)
        except InputError:
            eti = [float(end) for end in compute_equal_tailed_interval(distribution, level)]
            return Summary(mean, sd, float(distribution.ppf(0.5)), [np.nan], eti, [])

    def summarize_group_predictive(self, group: Group) -> Summary:
        """Summarise the posterior predictive distribution of the total of `group`'s future observations."""
        values = self.config.values
        predictions = group.problem.model.compute_predictions(
            group.get_values(values), group.compute_statistics(values)
        )
        return self.summarize_predictive(predictions[""].predictive)

    @cached_property
    def comparison(self) -> Comparison | None:
        """The comparison of the two groups, if there are two."""
        return _compare_groups(groups, self.config.values) if (groups := self.config.groups) else None


def _compare_groups(groups: Groups, values: dict[str, float]) -> Comparison:
    first, second = (group.compute_marginal("posterior", values) for group in (groups.first, groups.second))
    difference = Difference(first, second)
    summaries = [summarize_distribution(distribution, values["level"]) for distribution in (first, second, difference)]
    names = groups.first.name, groups.second.name
    return Comparison(names, summaries[0], summaries[1], summaries[2], float(difference.sf(0.0)))


def compute_result(config: UpdatingConfig) -> UpdatingResult:
    """Update the prior on the observations seen."""
    model, values = config.problem.model, config.values
    stats = config.problem.compute_statistics(values)
    return UpdatingResult(config, stats, model.get_prior(values, stats), model.compute_posterior(values, stats))


def _unwrap_single(entries: Mapping[str, Report]) -> Report:
    """Return the only entry itself, or several by name."""
    return dict(entries) if len(entries) > 1 else next(iter(entries.values()))


def build_report(result: UpdatingResult) -> Report:
    """Return the page's numbers."""
    config, problem, level = result.config, result.config.problem, result.config.values["level"]

    def summarize_all(marginals: Mapping[str, Distribution]) -> dict[str, Report]:
        return {name: asdict(summarize_distribution(marginal, level)) for name, marginal in marginals.items()}

    def summarize_joint(joint: Any) -> Report:
        derived = summarize_all(problem.model.get_derived_marginals(joint))
        return _unwrap_single(summarize_all(problem.model.get_marginals(joint))) | derived

    observations, predictions = problem.observations, result.predictions
    report = {
        "n": int(result.stats.n),
        "skipped": observations.skipped if observations else 0,
        "scaled_defaults": problem.report_scaled_defaults(),
        "prior": summarize_joint(result.prior),
        "posterior": summarize_joint(result.posterior),
        "log_evidence": result.log_evidence,
        "data_weight": float(problem.model.compute_data_weight(config.values, result.stats)),
        "range": [config.values["lower"], config.values["upper"]],
        "probability": result.probability,
        "predictive": _unwrap_single(
            {name: asdict(result.summarize_predictive(one.predictive)) for name, one in predictions.items()}
        ),
        "plug_in": _unwrap_single(
            {name: {"mean": float(one.plug_in.mean), "sd": float(one.plug_in.sd)} for name, one in predictions.items()}
        ),
    }
    if result.stats.predictor:
        report["centre"] = result.stats.predictor.centre
    if (groups := config.groups) and result.comparison:
        predictives = {"first": groups.first, "second": groups.second}
        report["comparison"] = asdict(result.comparison) | {
            "predictive": {key: asdict(result.summarize_group_predictive(group)) for key, group in predictives.items()}
        }
    return report
