"""The forms of a prior on one parameter, and how each is updated."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from explorer.core.arrays import Array, Real, Span, Values
from explorer.core.errors import InputError
from explorer.core.formula import Formula
from explorer.stats.conjugate.base import ScalarModel
from explorer.stats.distributions.continuous import Posterior
from explorer.stats.distributions.numerical import Mixture
from explorer.stats.distributions.unnormalized import UnnormalizedDensity
from explorer.stats.log_formula import evaluate_log, list_landmarks
from explorer.stats.observations import SufficientStatistics
from explorer.stats.quadrature import integrate

NO_DATA = SufficientStatistics(0.0, 0.0, log_factorials=0.0)
_STATISTIC_FIELDS = ("n", "total", "scatter", "log_factorials", "largest", "relative_exposure")


def _drop_unknown_constant(stats: SufficientStatistics) -> SufficientStatistics:
    """Return `stats` without the likelihood's constant factor if that is unknown. It is the same under every prior."""
    return replace(stats, log_factorials=np.nan_to_num(stats.log_factorials))


@dataclass(frozen=True)
class Prior(ABC):
    """A prior on the parameter of `model`. Its methods take the values of link keys, which may include its own."""

    model: ScalarModel

    @abstractmethod
    def compute_posterior(self, values: Values, stats: SufficientStatistics) -> Posterior:
        """Return the posterior given `stats`."""

    @abstractmethod
    def compute_log_evidence(self, values: Values, stats: SufficientStatistics) -> Real:
        """Return the log marginal likelihood, or NaN for an improper prior."""

    def get_distribution(self, values: Values) -> Posterior | None:
        """Return the prior as a distribution, or None if it cannot be normalised."""
        return self.compute_posterior(values, NO_DATA)

    def compute_relative_log_evidence(self, values: Values, stats: SufficientStatistics) -> Real:
        """Return the log evidence up to a constant that all priors share."""
        return self.compute_log_evidence(values, _drop_unknown_constant(stats))

    def compute_log_prior(self, theta: Array, values: Values) -> Real:
        """Return the prior's log density, up to a constant if it is improper."""
        return self.compute_posterior(values, NO_DATA).logpdf(theta)

    def compute_log_posterior(self, theta: Array, values: Values, stats: SufficientStatistics) -> Real:
        """Return the posterior's log density. Under any prior, the arguments may be columns of slider positions."""
        return self.compute_posterior(values, stats).logpdf(theta)

    def check_posterior(self, values: Values, stats: SufficientStatistics) -> None:
        """Raise InputError if there is no posterior given `stats`."""
        self.compute_posterior(values, stats)


@dataclass(frozen=True)
class ConjugatePrior(Prior):
    """The model's conjugate prior. `suffix` distinguishes its keys from those of other priors on the same page."""

    suffix: str = ""

    def get_parameters(self, values: Values) -> Values:
        """Return `values` with this prior's parameters under the model's names for them."""
        return {**values, **{one.name: values[one.name + self.suffix] for one in self.model.prior_params}}

    def compute_posterior(self, values: Values, stats: SufficientStatistics) -> Posterior:
        return self.model.compute_posterior(self.get_parameters(values), stats)

    def compute_log_evidence(self, values: Values, stats: SufficientStatistics) -> Real:
        return self.model.compute_log_evidence(self.get_parameters(values), stats)


@dataclass(frozen=True)
class IntervalPrior(ConjugatePrior):
    """The conjugate prior with probability `between_level` from `between_low` to `between_high`, and equal tails.

    `fitted` holds its parameters for the interval in the link.
    """

    fitted: tuple[tuple[str, float], ...] = ()

    def get_parameters(self, values: Values) -> Values:
        low, high, level = values["between_low"], values["between_high"], values["between_level"]
        if np.ndim(low + high + level) == 0:
            return {**values, **dict(self.fitted)}
        return {**values, **self.model.fit_prior_to_interval(np.where(low < high, low, np.nan), high, (1 - level) / 2)}


@dataclass(frozen=True)
class ReferencePrior(ConjugatePrior):
    """The flat prior or Jeffreys' prior, by `form`, with its `density`. It is a conjugate prior or a limit of one."""

    form: str = field(kw_only=True)
    density: Formula = field(kw_only=True)

    def get_parameters(self, values: Values) -> Values:
        pairs = zip(self.model.prior_params, self.model.reference_priors[self.form], strict=True)
        return {**values, **{parameter.name: np.float64(value) for parameter, value in pairs}}

    @property
    def is_proper(self) -> bool:
        """Whether its integral is finite."""
        return all(0 < value < np.inf for value in self.model.reference_priors[self.form])

    def get_distribution(self, values: Values) -> Posterior | None:
        return super().get_distribution(values) if self.is_proper else None

    def compute_log_evidence(self, values: Values, stats: SufficientStatistics) -> Real:
        return super().compute_log_evidence(values, stats) if self.is_proper else np.nan

    def compute_log_prior(self, theta: Array, values: Values) -> Real:
        return super().compute_log_prior(theta, values) if self.is_proper else np.log(self.density(theta))

    def check_posterior(self, values: Values, stats: SufficientStatistics) -> None:
        posterior = self.compute_posterior(values, stats)
        if not np.isfinite(posterior.logpdf(posterior.ppf(0.5))):
            raise InputError("posterior_improper", key=f"form{self.suffix}")


@dataclass(frozen=True)
class MixturePrior(Prior):
    """A mixture of conjugate priors. Each component is a weight followed by the conjugate prior's parameters.

    The value `first_weight` sets the normalised weight of the first, and the others share the rest in proportion.
    """

    components: tuple[tuple[float, ...], ...]

    def _list_parameters(self, values: Values) -> list[Values]:
        names = [parameter.name for parameter in self.model.prior_params]
        return [{**values, **dict(zip(names, component[1:], strict=True))} for component in self.components]

    def compute_weights(self, values: Values) -> list[Real]:
        """Return the normalised prior weights."""
        first, others = values["first_weight"], [component[0] for component in self.components[1:]]
        return [first, *((1 - first) * (weight / sum(others) if any(others) else 1 / len(others)) for weight in others)]

    def _compute_log_joints(self, values: Values, stats: SufficientStatistics) -> Array:
        pairs = zip(self.compute_weights(values), self._list_parameters(values), strict=True)
        terms = (np.log(weight) + self.model.compute_log_evidence(parameters, stats) for weight, parameters in pairs)
        return np.array(np.broadcast_arrays(*terms))

    def compute_log_evidence(self, values: Values, stats: SufficientStatistics) -> Real:
        return np.logaddexp.reduce(self._compute_log_joints(values, stats))

    def compute_posterior(self, values: Values, stats: SufficientStatistics) -> Mixture:
        log_joints = self._compute_log_joints(values, _drop_unknown_constant(stats))
        weights = np.exp(log_joints - log_joints.max(axis=0))
        components = (self.model.compute_posterior(parameters, stats) for parameters in self._list_parameters(values))
        return Mixture(tuple(weights / weights.sum(axis=0)), tuple(components))


@dataclass(frozen=True)
class DrawnDensity:
    """A piecewise linear density with `heights` at even steps across `span`, and zero outside it."""

    heights: tuple[float, ...]
    span: Span

    @property
    def knots(self) -> Array:
        """The points at which the heights are given."""
        return np.linspace(*self.span, len(self.heights))

    def __call__(self, theta: Real) -> Real:
        return np.interp(theta, self.knots, self.heights, left=0, right=0)


@dataclass(frozen=True)
class DensityPrior(Prior):
    """A typed or drawn density, updated numerically. It may be improper if the posterior is not."""

    density: Formula | DrawnDensity

    @property
    def _key(self) -> str:
        return "density" if isinstance(self.density, Formula) else "over"

    @property
    def knots(self) -> Array:
        """The corners of a drawn density."""
        return np.empty(0) if isinstance(self.density, Formula) else self.density.knots

    @property
    def kernel(self) -> UnnormalizedDensity:
        """The density with its integral, which may be infinite."""
        return _integrate_prior(self)

    def compute_log_kernel(self, theta: Real) -> Real:
        """Return the logarithm of the density as it was given."""
        if isinstance(self.density, DrawnDensity):
            return np.log(self.density(theta))
        log_magnitude, sign = evaluate_log(self.density, theta)
        return np.where(sign > 0, log_magnitude, -np.inf)

    def get_distribution(self, values: Values) -> UnnormalizedDensity | None:
        return self.kernel if self.kernel.is_proper else None

    def build_log_joint(self, values: Values, stats: SufficientStatistics) -> Callable[[Real], Real]:
        """Return the log of the prior's kernel times the likelihood."""
        stats = _drop_unknown_constant(stats)
        return lambda theta: self.compute_log_kernel(theta) + self.model.log_likelihood(theta, values, stats)

    def compute_posterior(self, values: Values, stats: SufficientStatistics) -> UnnormalizedDensity:
        known = tuple((parameter.name, float(values[parameter.name])) for parameter in self.model.known_params)
        fields = (getattr(_drop_unknown_constant(stats), name) for name in _STATISTIC_FIELDS)
        numbers = tuple(None if value is None else float(value) for value in fields)
        posterior = _integrate_posterior(self, known, numbers)
        if not posterior.is_converged:
            raise InputError("posterior_not_converged", key=self._key)
        if not posterior.is_proper:
            raise InputError("posterior_improper" if posterior.has_mass else "density_zero", key=self._key)
        return posterior

    def compute_log_evidence(self, values: Values, stats: SufficientStatistics) -> Real:
        posterior = self.compute_posterior(values, stats)
        full, relative = (
            self.model.log_likelihood(posterior.ppf(0.5), values, one) for one in (stats, _drop_unknown_constant(stats))
        )
        return posterior.log_normalizer - self.kernel.log_normalizer + (full - relative)

    def compute_log_prior(self, theta: Array, values: Values) -> Real:
        return self.kernel.compute_log_kernel(theta) - np.nan_to_num(self.kernel.log_normalizer)

    def compute_log_posterior(self, theta: Array, values: Values, stats: SufficientStatistics) -> Real:
        log_joints = self.build_log_joint(values, stats)(theta)
        if np.ndim(log_joints) < 2:
            try:
                return self.compute_posterior(values, stats).logpdf(theta)
            except InputError:
                return np.full(np.shape(theta), np.nan)
        frame_count = len(log_joints)

        def compute_log_joint(x: Array, frames: Array) -> Array:
            def select(value: Real) -> Real:
                return np.ravel(value)[frames] if np.size(value) > 1 else value

            frame_stats = replace(stats, **{name: select(getattr(stats, name)) for name in _STATISTIC_FIELDS})
            return self.build_log_joint({key: select(value) for key, value in values.items()}, frame_stats)(x)

        parts = [self.model.compute_likelihood(values, stats).breakpoints, np.atleast_1d(stats.largest)]
        parts += [self.kernel.breakpoints] if self.kernel.is_proper else []
        points = np.column_stack([np.broadcast_to(part, (frame_count, part.shape[-1])) for part in parts])
        integral = integrate(compute_log_joint, *self.model.support, points, row_count=frame_count, rtol=1e-6)
        return log_joints - integral.log_value[:, None]


@lru_cache(maxsize=16)
def _integrate_prior(prior: DensityPrior) -> UnnormalizedDensity:
    """Return the prior's kernel. Raise InputError if a typed density is negative somewhere."""
    if isinstance(prior.density, DrawnDensity):
        return UnnormalizedDensity(prior.compute_log_kernel, prior.model.support, knots=prior.knots)
    kernel = UnnormalizedDensity(prior.compute_log_kernel, prior.model.support, list_landmarks(prior.density))
    log_magnitudes, signs = evaluate_log(prior.density, kernel.scanned_points)
    # Rounding can make a density that touches zero very slightly negative.
    if np.any((signs < 0) & (log_magnitudes > np.fmin(np.fmax.reduce(log_magnitudes), 0) - 27)):
        raise InputError("density_negative", key="density")
    return kernel


@lru_cache(maxsize=128)
def _integrate_posterior(
    prior: DensityPrior, known: tuple[tuple[str, float], ...], numbers: tuple[Real, ...]
) -> UnnormalizedDensity:
    """Return the posterior's kernel. It depends on the arguments alone, so that the cache is safe to share."""
    values, stats = dict(known), SufficientStatistics(**dict(zip(_STATISTIC_FIELDS, numbers, strict=True)))
    hints = np.append(prior.model.compute_likelihood(values, stats).breakpoints, prior.kernel.scanned_points)
    knots = np.append(prior.knots, stats.largest)
    return UnnormalizedDensity(prior.build_log_joint(values, stats), prior.model.support, hints, knots)
