"""The interface of a conjugate model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from explorer.core.arrays import Array, Real, Span, Values
from explorer.core.parameters import MAX_COUNT, Number, define_count, define_positive
from explorer.stats.distributions.continuous import Distribution, Posterior
from explorer.stats.observations import DataKind, Observations, SufficientStatistics

SAMPLE_SIZE = define_count("n", 10, (0, 100))
SHAPE = define_positive("shape", 2, high=MAX_COUNT)


@dataclass(frozen=True)
class Moments:
    """A mean and a standard deviation."""

    mean: float
    sd: float


@dataclass(frozen=True)
class Prediction:
    """The total of the next `future` observations: averaged over the posterior, and with the MLE plugged in."""

    predictive: Distribution
    plug_in: Distribution


@dataclass(frozen=True)
class Example:
    """A small published data set. The strings `examples.<name>.*` describe and cite it.

    Attributes:
        defaults: The prior and the known constants that it opens with.
        summary: The values of the model's `summary_params`, if only totals were published.
    """

    name: str
    defaults: Mapping[str, float]
    observations: Observations | None = None
    summary: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class ScalarCode:
    """Python expressions for generated scripts, in the model's link keys and the fields of SufficientStatistics.

    Attributes:
        prior: A frozen `scipy.stats` distribution.
        posterior: Another one.
        log_likelihood: A function of `theta`, up to a constant.
        mle: The maximum likelihood estimate.
    """

    prior: str
    posterior: str
    log_likelihood: str
    mle: str


@dataclass(frozen=True)
class ModelText:
    """Statements in the Model page's language. Their {fields} are the model's link keys and its sufficient statistics.

    Attributes:
        prior: The prior.
        likelihood: The likelihood of a list `y`, with the predictor `x`.
        summary_likelihood: The sufficient statistics and their likelihood, for data that are not listed.
        names: The name in the text of each marginal.
    """

    prior: str
    likelihood: str
    summary_likelihood: str
    names: tuple[str, ...]


class ConjugateModel[Joint](ABC):
    """A likelihood with its conjugate prior. `Joint` is the type of the prior and the posterior.

    `values` holds each parameter by its link key. Any entry may be a column with one row per slider stop.

    Attributes:
        summary_params: The statistics that can stand for the data. Empty if there are none.
        truth_params: The parameters of simulated data.
        default_source: The source of the data for a link that names none.
        max_summarized_future: The most future observations, over all predictions, whose quantiles are quick to compute.
        examples: The built-in data sets. The first is the default.
        text: The model in the Model page's language, if that can express it.
    """

    name: ClassVar[str]
    kind: ClassVar[DataKind]
    prior_params: ClassVar[tuple[Number, ...]]
    known_params: ClassVar[tuple[Number, ...]] = ()
    summary_params: ClassVar[tuple[Number, ...]] = ()
    truth_params: ClassVar[tuple[Number, ...]]
    prediction_params: ClassVar[tuple[Number, ...]] = ()
    default_source: ClassVar[str] = "example"
    max_summarized_future: ClassVar[float] = 3e6
    examples: ClassVar[tuple[Example, ...]]
    text: ClassVar[ModelText | None] = None

    @property
    @abstractmethod
    def posterior_code(self) -> str:
        """Script lines that assign `posterior`: a frozen `scipy.stats` distribution, or a dict of the marginals."""

    @abstractmethod
    def get_prior(self, values: Values, stats: SufficientStatistics) -> Joint:
        """Return the prior. It may use the layout of `stats`, such as its categories, but none of its numbers."""

    @abstractmethod
    def compute_posterior(self, values: Values, stats: SufficientStatistics) -> Joint:
        """Return the posterior."""

    @abstractmethod
    def compute_likelihood(self, values: Values, stats: SufficientStatistics) -> Joint:
        """Return the likelihood scaled to unit area, with NaN parameters where that is impossible."""

    @abstractmethod
    def get_marginals(self, joint: Joint) -> dict[str, Distribution]:
        """Return the distribution of each parameter by name. A range refers to the first."""

    @abstractmethod
    def compute_log_evidence(self, values: Values, stats: SufficientStatistics) -> Real:
        """Return the log marginal likelihood."""

    @abstractmethod
    def compute_data_weight(self, values: Values, stats: SufficientStatistics) -> Real:
        """Return the weight of the data in the posterior. The prior's weight is its complement."""

    @abstractmethod
    def compute_predictions(self, values: Values, stats: SufficientStatistics) -> dict[str, Prediction]:
        """Return one prediction under the name "", or one for each category."""

    @abstractmethod
    def simulate_observations(self, values: Values, uniforms: Array) -> Observations:
        """Return one observation per row of two uniforms, by inversion, so that data vary smoothly with the truth."""

    @abstractmethod
    def compute_formula_values(self, values: Values, stats: SufficientStatistics) -> dict[str, Real]:
        """Return the numbers of the written update rule that are not in `values`."""

    def compute_stage(self, stage: str, values: Values, stats: SufficientStatistics) -> Joint:
        """Return the distribution that `stage` names: "prior", "likelihood" or "posterior"."""
        methods = {"prior": self.get_prior, "likelihood": self.compute_likelihood, "posterior": self.compute_posterior}
        return methods[stage](values, stats)

    def get_derived_marginals(self, joint: Joint) -> dict[str, Distribution]:
        """Return the distributions of the usual transformations of the parameters, such as σ for τ."""
        return {}

    def compute_weak_defaults(self, values: Values, samples: Sequence[SufficientStatistics]) -> dict[str, float]:
        """Return a weak prior and known constants on the scale of `samples`, the non-empty groups that share them.

        `values` holds only those that the user has set. The result is equivariant under a change of the data's unit.
        It is empty for a model whose fixed defaults are free of units.
        """
        return {}

    def from_summary(self, values: Values) -> SufficientStatistics:
        """Return the statistics that the `summary_params` in `values` stand for."""
        raise TypeError(f"{self.name} has no summary_params")

    def to_summary(self, stats: SufficientStatistics) -> dict[str, float]:
        """Return the values of `summary_params` for `stats`, or nothing if they cannot stand for it."""
        return {}

    def compute_slider_ranges(self, values: Values, stats: SufficientStatistics) -> dict[str, Span]:
        """Return slider ranges for the parameters that are measured in the data's units."""
        return {}


class ScalarModel(ConjugateModel[Posterior]):
    """A model with one parameter. It accepts any prior, and its estimators can be studied.

    Attributes:
        jeffreys: The density of the Jeffreys prior, as a formula in theta.
        max_closed_form_size: The largest sample for which `compute_predictive` quickly gives the tails of the
            sufficient statistic. It is 0 if that statistic is not the total.
    """

    parameter_name: ClassVar[str]
    support: ClassVar[Span]
    # The flat prior and Jeffreys' prior as limits of the conjugate prior, in the order of `prior_params`.
    reference_priors: ClassVar[dict[str, tuple[float, float]]]
    jeffreys: ClassVar[str]
    code: ClassVar[ScalarCode]
    max_closed_form_size: ClassVar[float] = 0

    @property
    def posterior_code(self) -> str:
        return f"posterior = {self.code.posterior}\n"

    @abstractmethod
    def compute_mle(self, values: Values, stats: SufficientStatistics) -> Real:
        """Return the maximum likelihood estimate, or NaN where the likelihood has no maximum."""

    @abstractmethod
    def log_likelihood(self, theta: Real, values: Values, stats: SufficientStatistics) -> Real:
        """Return the log likelihood of `theta`."""

    @abstractmethod
    def get_outcome_distribution(self, theta: Real, values: Values, future: Real) -> Distribution:
        """Return the distribution of the total of the next `future` observations, given `theta`."""

    @abstractmethod
    def compute_predictive(self, distribution: Posterior, values: Values, future: Real) -> Distribution:
        """Return the distribution of the same total, averaged over a conjugate `distribution` of the parameter."""

    @abstractmethod
    def fit_prior_to_interval(self, low: Real, high: Real, tail: Real) -> dict[str, Real]:
        """Return the parameters of the prior that has mass `tail` below `low` and as much above `high`."""

    def get_sampling_distribution(self, theta: Real, values: Values, n: Real) -> Distribution:
        """Return the distribution of the sufficient statistic over samples of size `n`."""
        return self.get_outcome_distribution(theta, values, n)

    def get_statistic(self, values: Values, stats: SufficientStatistics) -> Real:
        """Return the scalar sufficient statistic."""
        return stats.total

    def build_statistics(self, statistic: Real, values: Values, n: Real) -> SufficientStatistics:
        """Return the statistics of a sample of size `n`, the inverse of `get_statistic`."""
        return SufficientStatistics(n, statistic, log_factorials=0.0)

    def get_marginals(self, joint: Posterior) -> dict[str, Distribution]:
        return {self.parameter_name: joint}

    def compute_predictions(self, values: Values, stats: SufficientStatistics) -> dict[str, Prediction]:
        predictive = self.compute_predictive(self.compute_posterior(values, stats), values, values["future"])
        plug_in = self.get_outcome_distribution(self.compute_mle(values, stats), values, values["future"])
        return {"": Prediction(predictive, plug_in)}


def parse_example_values(text: str) -> Observations:
    """Return the observations in `text`, a list of numbers separated by spaces."""
    return Observations.from_values(np.array(text.split(), float))


def compute_decade_range(value: float) -> Span:
    """Return a range of three whole decades with `value` in the middle one."""
    start = 10.0 ** np.floor(np.log10(value) - 1) if 0 < value < np.inf else 0.1
    return start, 1000 * start


def mask_undefined(is_defined: Real, value: Real) -> Real:
    """Return `value` where `is_defined`, and NaN elsewhere."""
    return np.where(is_defined, value, np.nan)
