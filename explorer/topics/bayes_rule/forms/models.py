"""Bayes' rule with discrete or continuous data and a discrete or continuous parameter: one example of each."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from explorer.core.arrays import Array, Real, Values
from explorer.core.parameters import Number, define_positive
from explorer.stats.distributions.continuous import Beta, Distribution, Normal
from explorer.stats.distributions.discrete import BetaBinomial, Binomial
from explorer.stats.hypotheses import normalize_log_kernel

_TOSSES = (
    Number("heads", 7, 0, 1e9, is_integer=True, slider=(0, 20), at_most="tosses", label="rule_heads"),
    Number("tosses", 10, 0, 1e9, is_integer=True, slider=(0, 20), label="rule_tosses"),
)


def _compute_binomial_log_likelihood(theta: Real, values: Values) -> Real:
    return Binomial(values["tosses"], theta).logpdf(values["heads"])


class Form(ABC):
    """A worked example of Bayes' rule. `values` holds its parameters by link key."""

    name: ClassVar[str]
    prior_params: ClassVar[tuple[Number, ...]]
    data_params: ClassVar[tuple[Number, ...]]

    @abstractmethod
    def log_prior(self, theta: Real, values: Values) -> Real:
        """Return the log prior probability or density of `theta`."""

    @abstractmethod
    def log_likelihood(self, theta: Real, values: Values) -> Real:
        """Return the log likelihood of `theta`."""

    @abstractmethod
    def compute_log_evidence(self, values: Values) -> Real:
        """Return the log marginal likelihood."""

    def log_kernel(self, theta: Real, values: Values) -> Real:
        """Return the log of prior × likelihood at `theta`."""
        return self.log_prior(theta, values) + self.log_likelihood(theta, values)


class DiscreteForm(Form):
    """The parameter takes one of a few values, so the evidence is a sum."""

    thetas: ClassVar[Array]

    def compute_log_evidence(self, values: Values) -> Real:
        return normalize_log_kernel(self.log_kernel(self.thetas, values)[..., None])[1]

    def compute_posterior(self, values: Values) -> Array:
        """Return the posterior probability of each of `thetas`."""
        return normalize_log_kernel(self.log_kernel(self.thetas, values)[..., None])[0][..., 0]


class ContinuousForm(Form):
    """The parameter is continuous, so the evidence is an integral."""

    @abstractmethod
    def compute_distributions(self, values: Values) -> tuple[Distribution, Distribution, Distribution]:
        """Return the prior, the likelihood scaled to unit area, and the posterior."""

    def log_prior(self, theta: Real, values: Values) -> Real:
        return self.compute_distributions(values)[0].logpdf(theta)


class Coins(DiscreteForm):
    """Discrete data and a discrete parameter: which kind of coin was tossed."""

    name = "coins"
    thetas = np.array([0.25, 0.5, 0.75])
    prior_params = (Number("fair", 0.6, 0, 1, slider=(0, 1), label="rule_fair"),)
    data_params = _TOSSES

    def log_prior(self, theta: Real, values: Values) -> Real:
        return np.log(np.where(theta == 0.5, values["fair"], (1 - values["fair"]) / 2))

    def log_likelihood(self, theta: Real, values: Values) -> Real:
        return _compute_binomial_log_likelihood(theta, values)


class Signal(DiscreteForm):
    """Continuous data and a discrete parameter: which bit was sent through noise."""

    name = "signal"
    thetas = np.array([0.0, 1.0])
    prior_params = (Number("ones", 0.3, 0, 1, slider=(0, 1), label="rule_ones"),)
    data_params = (
        Number("x", 0.8, -1e6, 1e6, slider=(-0.5, 1.5), label="rule_voltage"),
        Number("sigma", 0.4, 1e-6, 1e6, slider=(0.2, 1.2), label="rule_noise"),
    )

    def log_prior(self, theta: Real, values: Values) -> Real:
        return np.log(np.where(theta == 1, values["ones"], 1 - values["ones"]))

    def log_likelihood(self, theta: Real, values: Values) -> Real:
        return Normal(theta, values["sigma"]).logpdf(values["x"])


class Bias(ContinuousForm):
    """Discrete data and a continuous parameter: a coin's probability of heads."""

    name = "bias"
    prior_params = (define_positive("a", 4, (1, 30), 1e9), define_positive("b", 4, (1, 30), 1e9))
    data_params = _TOSSES

    def compute_distributions(self, values: Values) -> tuple[Beta, Beta, Beta]:
        a, b, heads, tails = values["a"], values["b"], values["heads"], values["tosses"] - values["heads"]
        return Beta(a, b), Beta(heads + 1, tails + 1), Beta(a + heads, b + tails)

    def log_likelihood(self, theta: Real, values: Values) -> Real:
        return _compute_binomial_log_likelihood(theta, values)

    def compute_log_evidence(self, values: Values) -> Real:
        prior = self.compute_distributions(values)[0]
        return BetaBinomial(values["tosses"], prior.a, prior.b).logpdf(values["heads"])


class Score(ContinuousForm):
    """Continuous data and a continuous parameter: the true ability behind a test score."""

    name = "score"
    prior_params = (
        Number("mu0", 100, -1e6, 1e6, slider=(70, 130)),
        Number("sd0", 15, 1e-6, 1e6, slider=(5, 30)),
    )
    data_params = (
        Number("x", 120, -1e6, 1e6, slider=(60, 140), label="rule_score"),
        Number("sigma", 10, 1e-6, 1e6, slider=(5, 30), label="rule_noise"),
    )

    def compute_distributions(self, values: Values) -> tuple[Normal, Normal, Normal]:
        mu0, sd0, x, sigma = (values[key] for key in ("mu0", "sd0", "x", "sigma"))
        marginal_sd = np.hypot(sd0, sigma)
        centre = mu0 + (x - mu0) * np.square(sd0 / marginal_sd)
        return Normal(mu0, sd0), Normal(x, sigma), Normal(centre, sd0 * sigma / marginal_sd)

    def log_likelihood(self, theta: Real, values: Values) -> Real:
        return Normal(theta, values["sigma"]).logpdf(values["x"])

    def compute_log_evidence(self, values: Values) -> Real:
        return Normal(values["mu0"], np.hypot(values["sd0"], values["sigma"])).logpdf(values["x"])


FORMS: dict[str, DiscreteForm | ContinuousForm] = {form.name: form for form in (Coins(), Signal(), Bias(), Score())}
