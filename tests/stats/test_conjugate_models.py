"""Every conjugate pair, held to prior × likelihood as scipy.stats gives them."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from explorer.core.arrays import suppress_float_warnings
from explorer.stats.conjugate.registry import MODELS, SCALAR_MODELS
from explorer.stats.observations import Observations
from tests.links import compute_numbers


def freeze_gamma(distribution):
    return stats.gamma(distribution.shape, scale=1 / distribution.rate)


def compute_line_logpdf(line, point):
    precision = point[2] * np.array([[line.p, line.q], [line.q, line.r]], float)
    normal = stats.multivariate_normal([line.intercept, line.slope], np.linalg.inv(precision))
    return normal.logpdf(point[:2]) + freeze_gamma(line.tau).logpdf(point[2])


# Per kind of distribution, its log density at a point. Per model, a point and the log likelihood of each datum.
DENSITIES = {
    "Beta": lambda distribution, point: stats.beta.logpdf(point, distribution.a, distribution.b),
    "Gamma": lambda distribution, point: freeze_gamma(distribution).logpdf(point),
    "Normal": lambda distribution, point: stats.norm.logpdf(point, distribution.centre, distribution.scale),
    "Pareto": lambda distribution, point: stats.pareto.logpdf(point, distribution.shape, scale=distribution.scale),
    "NormalGamma": lambda b, point: (
        freeze_gamma(b).logpdf(point[1]) + stats.norm.logpdf(point[0], b.centre, (b.kappa * point[1]) ** -0.5)
    ),
    "Dirichlet": lambda distribution, point: stats.dirichlet.logpdf(point, list(distribution.alphas.values())),
    "LineDistribution": compute_line_logpdf,
}
LIKELIHOODS = {
    "beta-binomial": (0.3, lambda point, data, _: stats.bernoulli.logpmf(data.values, point)),
    "beta-geometric": (0.3, lambda point, data, _: stats.geom.logpmf(data.values + 1, point)),
    "gamma-poisson": (2.5, lambda point, data, known: stats.poisson.logpmf(data.values, point * known["exposure"])),
    "gamma-exponential": (2.5, lambda point, data, _: stats.expon.logpdf(data.values, scale=1 / point)),
    "normal-mean": (0.7, lambda point, data, known: stats.norm.logpdf(data.values, point, known["sigma"])),
    "normal-precision": (0.7, lambda point, data, known: stats.norm.logpdf(data.values, known["mu"], point**-0.5)),
    "pareto-uniform": (25.0, lambda point, data, _: stats.uniform.logpdf(data.values, 0, point)),
    "normal-gamma": ((0.4, 1.7), lambda point, data, _: stats.norm.logpdf(data.values, point[0], point[1] ** -0.5)),
    "dirichlet-categorical": ((0.2, 0.5, 0.3), lambda point, data, _: np.log(point)[data.values.astype(int)]),
    "regression": (
        (0.4, 0.6, 1.7),
        lambda point, data, _: stats.norm.logpdf(
            data.values, point[0] + point[1] * (data.x - data.x.mean()), point[2] ** -0.5
        ),
    ),
}


@st.composite
def draw_problems(draw, models=MODELS):
    model = draw(st.sampled_from(list(models.values())))
    params = (*model.prior_params, *model.known_params, *model.truth_params)
    values = {p.name: p.default if p in model.truth_params else draw(st.floats(0.3, 20)) for p in params}
    uniforms = np.random.default_rng(draw(st.integers(0, 999))).random((draw(st.integers(1, 12)), 2))
    return model, values, model.simulate_observations(values, uniforms)


@given(draw_problems())
def test_the_posterior_is_prior_times_likelihood_at_every_stage(problem):
    """Holding after each observation in turn is the same as one at a time equalling all at once."""
    model, values, data = problem
    point, likelihood = LIKELIHOODS[model.name]
    prior = model.get_prior(values, data.summarize_first(0))
    density = DENSITIES[type(prior).__name__]
    joint = density(prior, point)
    for seen, term in enumerate(likelihood(point, data, values), 1):
        joint += term
        prefix = data.summarize_first(seen)
        assert density(model.compute_posterior(values, prefix), point) + model.compute_log_evidence(
            values, prefix
        ) == pytest.approx(joint)


@given(draw_problems(SCALAR_MODELS))
def test_a_posterior_taken_as_the_next_prior_gives_the_same_end(problem):
    model, values, data = problem
    stepwise = dict(values)
    for value in data.values:
        distribution = model.compute_posterior(stepwise, Observations.from_values(np.array([value])).summarize_first(1))
        stepwise |= dict(zip((p.name for p in model.prior_params), vars(distribution).values(), strict=True))
    assert list(vars(distribution).values()) == pytest.approx(
        list(vars(model.compute_posterior(values, data.summarize_first(np.inf))).values())
    )


@given(draw_problems(SCALAR_MODELS))
@suppress_float_warnings()  # The MLE of no data is NaN.
def test_the_likelihood_and_the_predictive_agree_with_the_evidence(problem):
    model, values, data = problem
    point, likelihood = LIKELIHOODS[model.name]
    before, after = data.summarize_first(data.n - 1), data.summarize_first(data.n)
    assert model.log_likelihood(point, values, after) == pytest.approx(likelihood(point, data, values).sum())
    increment = model.compute_log_evidence(values, after) - model.compute_log_evidence(values, before)
    assert model.compute_predictions(values | {"future": 1}, before)[""].predictive.logpdf(
        data.values[-1]
    ) == pytest.approx(increment)


@given(draw_problems())
def test_weights_equal_repeats(problem):
    model, values, data = problem
    doubled = replace(data, values=np.repeat(data.values, 2), weights=np.ones(2 * len(data.values)))
    doubled = replace(doubled, x=None if data.x is None else np.repeat(data.x, 2))
    weighted = replace(data, weights=2 * data.weights)
    expected = model.compute_log_evidence(values, doubled.summarize_first(np.inf))
    for seen in (np.inf, np.array([2 * data.n])):
        assert model.compute_log_evidence(values, weighted.summarize_first(seen)) == pytest.approx(expected)


@pytest.mark.parametrize("name", SCALAR_MODELS)
def test_predictive_moments_match_averaging_the_outcome_over_the_posterior(name):
    keys = f"model={name}&simulate=12&future=3"
    closed, averaged = (compute_numbers(f"{page}?{keys}&priors=1") for page in ("updating", "priors"))
    for moment in ("mean", "sd"):
        assert averaged["predictive"][moment] == pytest.approx(closed["predictive"][moment], rel=1e-4, abs=1e-6)
        assert averaged["plug_in"][moment] == pytest.approx(closed["plug_in"][moment])


@pytest.mark.parametrize("name", SCALAR_MODELS)
def test_the_mle_is_the_likelihoods_peak_and_the_statistic_has_the_stated_distribution(name):
    model = SCALAR_MODELS[name]
    values = {p.name: p.default for p in (*model.known_params, *model.truth_params)}
    samples = [
        model.simulate_observations(values, rows).summarize_first(np.inf)
        for rows in np.random.default_rng(1).random((600, 9, 2))
    ]
    mle = model.compute_mle(values, samples[0])
    assert all(
        model.log_likelihood(mle * factor, values, samples[0]) < model.log_likelihood(mle, values, samples[0])
        for factor in (0.999, 1.001)
    )
    distribution, statistics = (
        model.get_sampling_distribution(values["truth"], values, 9),
        [model.get_statistic(values, sample) for sample in samples],
    )
    assert (np.mean(statistics), np.std(statistics)) == pytest.approx(
        (distribution.mean, distribution.sd), abs=0.15 * distribution.sd
    )
