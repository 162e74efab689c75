"""Several priors on the same data: their posteriors, their predictions, and how well each predicted."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from explorer.core.arrays import Array, Values
from explorer.core.errors import InputError
from explorer.stats.conjugate.base import ScalarModel
from explorer.stats.distributions.continuous import Distribution, Posterior
from explorer.stats.distributions.numerical import Mixture
from explorer.stats.prior_predictive import PriorPredictive, build_prior_predictive, is_likelihood_excluded
from explorer.stats.priors import DensityPrior, Prior
from explorer.stats.quadrature import integrate
from explorer.stats.summaries import Summary, summarize_distribution
from explorer.topics.priors.config import PriorsConfig

# A prior predictive p-value below this is reported as a conflict.
CONFLICT_THRESHOLD = 0.02
# The sample size whose data the priors predict before there are any.
DEFAULT_SAMPLE_SIZE = 10


@dataclass(frozen=True)
class PriorEvaluation:
    """One prior and its posterior. The field names are those of the report.

    Attributes:
        prior: Its summary, or None if it is improper.
        posterior: The posterior's summary, or None while too few observations have been seen to make it proper.
        bayes_factor: Its evidence divided by that of the first prior.
        surprise: The prior predictive p-value.
        piled: Whether it is zero over most of the likelihood, so that the posterior is piled against its bounds.
        converged: Whether every integral behind these numbers converged. One that did not leaves a NaN.
    """

    prior: Summary | None
    posterior: Summary | None
    log_evidence: float
    bayes_factor: float
    surprise: float
    conflict: bool
    piled: bool
    converged: bool


@dataclass(frozen=True)
class PriorsResult:
    """The evaluation of each prior, with the distributions behind it. None stands for an improper one."""

    config: PriorsConfig
    evaluations: list[PriorEvaluation]
    posteriors: list[Posterior | None]
    predictives: list[PriorPredictive | None]
    log_bayes_factors: list[float]

    @property
    def mixture_weights(self) -> list[float]:
        """The posterior weights of the first prior's components, if it is a mixture."""
        first = self.posteriors[0]
        return [float(weight) for weight in first.weights] if isinstance(first, Mixture) else []


def _find_posterior(config: PriorsConfig, prior: Prior) -> Posterior | None:
    try:
        prior.check_posterior(config.values, config.stats)
    except InputError:
        return None
    return prior.compute_posterior(config.values, config.stats)


def _has_failed_moment(summary: Summary | None) -> bool:
    """Return whether a moment is missing for any reason other than an infinite variance."""
    return summary is not None and bool(np.isnan(summary.sd))


def _evaluate_prior(
    config: PriorsConfig,
    prior: Prior,
    posterior: Posterior | None,
    predictive: PriorPredictive | None,
    log_bayes_factor: float,
) -> PriorEvaluation:
    values, stats, p_value = config.values, config.stats, np.nan
    prior_summary, posterior_summary = (
        None if distribution is None else summarize_distribution(distribution, values["level"])
        for distribution in (predictive.distribution if predictive else None, posterior)
    )
    has_failed = _has_failed_moment(prior_summary) or _has_failed_moment(posterior_summary)
    if predictive and stats.n:
        p_value = predictive.compute_p_value(config.model.get_statistic(values, stats))
        has_failed |= bool(np.isnan(p_value))
    return PriorEvaluation(
        prior=prior_summary,
        posterior=posterior_summary,
        log_evidence=np.nan if posterior is None else float(prior.compute_log_evidence(values, stats)),
        bayes_factor=float(np.exp(log_bayes_factor)),
        surprise=p_value,
        conflict=bool(p_value < CONFLICT_THRESHOLD),
        piled=is_likelihood_excluded(prior, values, stats),
        converged=not has_failed and (not isinstance(prior, DensityPrior) or prior.kernel.is_converged),
    )


def compute_result(config: PriorsConfig) -> PriorsResult:
    """Update and evaluate each prior."""
    values, stats, priors = config.values, config.stats, [spec.prior for spec in config.specs]
    posteriors = [_find_posterior(config, prior) for prior in priors]
    predictives = [build_prior_predictive(prior, values, stats.n or DEFAULT_SAMPLE_SIZE) for prior in priors]
    log_evidences = [
        np.nan if posterior is None else float(prior.compute_relative_log_evidence(values, stats))
        for prior, posterior in zip(priors, posteriors, strict=True)
    ]
    log_factors = [log_evidence - log_evidences[0] for log_evidence in log_evidences]
    evaluations = [
        _evaluate_prior(config, *parts) for parts in zip(priors, posteriors, predictives, log_factors, strict=True)
    ]
    return PriorsResult(config, evaluations, posteriors, predictives, log_factors)


def compute_overlap(posteriors: list[Posterior]) -> float:
    """Return the area under the lowest of the densities, or NaN if its integral does not converge."""
    supports = np.array([posterior.support for posterior in posteriors], float)
    integral = integrate(
        lambda x, _: np.minimum.reduce([posterior.logpdf(x) for posterior in posteriors]),
        supports[:, 0].max(),
        supports[:, 1].min(),
        np.concatenate([posterior.breakpoints for posterior in posteriors]),
        rtol=1e-6,
    )
    return float(np.minimum(integral.value[0], 1))


def _compute_predictive_moments(model: ScalarModel, posterior: Posterior, values: Values) -> dict[str, float]:
    """Return the mean and the standard deviation of the next observations' total, by the law of total variance."""

    def get_outcome(theta: Array) -> Distribution:
        return model.get_outcome_distribution(theta, values, values["future"])

    mean = posterior.integrate(lambda theta, _: get_outcome(theta).mean + 0 * theta).value[0]
    variance = posterior.integrate(lambda x, _: get_outcome(x).variance + np.square(get_outcome(x).mean - mean)).value[
        0
    ]
    return {"mean": float(mean), "sd": float(np.sqrt(variance))}


def build_report(result: PriorsResult) -> dict[str, Any]:
    """Return each prior's evaluation, with the first one's fields also at the top level."""
    config, priors = result.config, [asdict(evaluation) for evaluation in result.evaluations]
    values, model, posterior = config.values, config.model, result.posteriors[0]
    observations = config.problem.observations
    plug_in = model.get_outcome_distribution(model.compute_mle(values, config.stats), values, values["future"])
    return {
        "n": int(config.stats.n),
        "skipped": observations.skipped if observations else 0,
        **{name: value for name, value in priors[0].items() if name != "bayes_factor"},
        "predictive": None if posterior is None else _compute_predictive_moments(model, posterior, values),
        "plug_in": {"mean": float(plug_in.mean), "sd": float(plug_in.sd)},
        **({"mixture_weights": result.mixture_weights} if result.mixture_weights else {}),
        "priors": priors,
        "scaled_defaults": config.problem.report_scaled_defaults(),
    }
