"""Default runs against closed forms and direct summation."""

import pickle

import numpy as np
import pytest
from scipy import special, stats

from explorer.modeling.fitting import FitSettings, fit_model
from explorer.sampling.samplers.registry import SAMPLERS
from explorer.topics.model.examples import generate_example_code
from tests.links import compute_numbers, get_refusal
from tests.modeling.helpers import build_model_link, compile_text, sample_text


def assert_moments(posterior, name, mean, sd):
    diagnosis = posterior.diagnoses[name]
    assert posterior.fit.verdict.code == "ok"
    assert diagnosis.ess_bulk >= 1000
    assert diagnosis.mean == pytest.approx(mean, abs=0.12 * sd)
    assert diagnosis.sd == pytest.approx(sd, rel=0.12)


def compute_moments(values, log_weights):
    weights = special.softmax(log_weights)
    mean = weights @ values
    return mean, np.sqrt(weights @ (values - mean) ** 2)


@pytest.mark.parametrize("sampler", ["auto", "gibbs"])
@pytest.mark.parametrize(
    ("code", "exact"),
    [
        ("t ~ Beta(2, 3); y ~ Binomial(9, t)", stats.beta(9, 23)),
        ("t ~ Beta(2, 3); y ~ Geometric(t)", stats.beta(5, 10)),
        ("t ~ Gamma(2, 3); y ~ Poisson(t)", stats.gamma(9, scale=1 / 6)),
        ("t ~ Gamma(2, 3); y ~ Exponential(t)", stats.gamma(5, scale=1 / 10)),
        ("t ~ Normal(0, 1); y ~ Normal(t, 1)", stats.norm(7 / 4, 0.5)),
        ("t ~ Gamma(2, 3); y ~ Normal(0, 1 / sqrt(t))", stats.gamma(3.5, scale=1 / 13.5)),
        ("t ~ Pareto(1, 12); y ~ Uniform(0, t)", stats.pareto(15, scale=4)),
        (
            "k ~ Gamma(5, 3); t ~ Normal(0, 1 / sqrt(k)); y ~ Normal(t, 1 / sqrt(k))",
            stats.t(13, 7 / 4, np.sqrt((3 + (21 - 49 / 4) / 2) / 6.5 / 4)),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_conjugate_model_gives_its_closed_form(code, exact, sampler):
    assert_moments(sample_text(f"y = [1, 2, 4]; {code}", sampler=sampler), "t", exact.mean(), exact.std())


@pytest.mark.parametrize("unit", [1e-8, 1e9])
def test_a_regression_on_raw_years_needs_no_tuning_in_any_unit(unit):
    x = np.arange(2000.0, 2030)
    y = unit * (0.1 * x + np.random.default_rng(0).normal(size=30))
    posterior = sample_text(
        f"x = {x.tolist()}; y = {y.tolist()}; a ~ Flat(); b ~ Flat(); s ~ Flat(); y ~ Normal(a + b * x, exp(s))"
    )
    fit = stats.linregress(x, y)
    assert_moments(posterior, "b", fit.slope, fit.stderr * np.sqrt(28 / 26))


@pytest.mark.parametrize("divisor", [1, 20])
def test_a_hierarchy_as_the_book_writes_it_is_right_with_weak_and_strong_data(divisor):
    y, se = np.array([28, 8, -3, 7, -1, 1, 18, 12]), np.array([15, 10, 16, 11, 9, 11, 10, 18]) / divisor
    tau = np.linspace(0.01, 60, 600)
    log_weights = [stats.multivariate_normal(cov=25 + np.diag(se**2 + value**2)).logpdf(y) for value in tau]
    code = f"y = {y.tolist()}; se = {se.tolist()}; mu ~ Normal(0, 5); tau ~ HalfNormal(10)\n"
    posterior = sample_text(code + "theta[row] ~ Normal(mu, tau); y ~ Normal(theta[row], se)")
    assert_moments(posterior, "tau", *compute_moments(tau, log_weights + stats.halfnorm(0, 10).logpdf(tau)))


@pytest.mark.parametrize("high", [60, 20_000])
def test_an_unknown_number_of_trials_matches_direct_summation(high):
    n = np.arange(12, high + 1)
    posterior = sample_text(f"y = 12; n ~ DiscreteUniform(1, {high}); p ~ Beta(20, 20); y ~ Binomial(n, p)")
    assert_moments(posterior, "n", *compute_moments(n, stats.betabinom(n, 20, 20).logpmf(12)))


def test_a_changepoint_matches_direct_summation():
    y, k = np.array([4, 6, 3, 5, 4, 2, 3, 1, 0, 2, 1, 1]), np.arange(1, 12)
    before = y.cumsum()[:-1]
    parts = ((before, k), (y.sum() - before, 12 - k))
    log_weights = sum(special.gammaln(2 + total) - (2 + total) * np.log(1 + count) for total, count in parts)
    code = "k ~ DiscreteUniform(1, 11); a ~ Gamma(2, 1); b ~ Gamma(2, 1); y ~ Poisson(where(row <= k, a, b))"
    assert_moments(sample_text(f"y = {y.tolist()}; {code}"), "k", *compute_moments(k, log_weights))


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_every_sampler_runs_a_model(sampler):
    posterior = sample_text("y = 4; p ~ Beta(2, 2); y ~ Binomial(10, p)", sampler=sampler, steps="200")
    assert posterior.diagnoses["p"].mean == pytest.approx(6 / 14, abs=0.03)


@pytest.mark.parametrize(
    "code",
    [
        "a ~ Flat(); b ~ Flat(); y ~ Normal(a + b, 1)",
        "m ~ Flat(); s ~ Flat(); t[row] ~ Normal(m, exp(s)); y ~ Normal(t[row], 0.01)",
        "df ~ HalfFlat(); y ~ StudentT(df, 0, 0.001)",
    ],
)
def test_an_improper_posterior_is_never_ok(code, monkeypatch):
    monkeypatch.setattr("explorer.modeling.fitting.BUDGET_SECONDS", 1.0)
    assert sample_text(f"y = [1, 2, 4, 9, -3, 0]; {code}").fit.verdict.code != "ok"


def test_two_equal_modes_are_not_hidden_by_the_start():
    assert sample_text("y = 4; a ~ Normal(0, 5); y ~ Normal(a^2, 0.1)", steps="100").fit.verdict.code == "unconverged"


def test_a_run_is_reproducible_survives_pickling_and_can_be_canceled():
    model, settings = compile_text(generate_example_code("changepoint")), FitSettings(4, step_count=20)
    first, second = fit_model(model, settings), pickle.loads(pickle.dumps(fit_model(model, settings)))
    assert np.array_equal(first.diagnosed.draws, second.diagnosed.draws)
    assert len(list(second.diagnosed.run.annotate_steps(0, 3, axes=(1, 2)))) == 3

    def cancel(fraction):
        raise InterruptedError

    with pytest.raises(InterruptedError):
        fit_model(model, settings, cancel)


@pytest.mark.parametrize("smoothed_count", [1500, 3])
def test_loo_matches_exact_leave_one_out(smoothed_count, monkeypatch):
    monkeypatch.setattr("explorer.modeling.loo.MAX_SMOOTHED_COUNT", smoothed_count)
    y = np.random.default_rng(1).normal(1, 1, 25).round(2)
    data, exact = f"y = {y.tolist()}; ", stats.norm((y.sum() - y) / 24, np.sqrt(1 + 1 / 24)).logpdf(y)
    link = build_model_link(
        data + "m ~ Flat(); y ~ Normal(m, 1)", code2=data + "y ~ Normal(0, 1)", seed=str(smoothed_count)
    )
    report, differences = compute_numbers(link), stats.norm.logpdf(y) - exact
    assert report["loo"]["elpd"] == pytest.approx(exact.sum(), abs=0.15)
    expected = {"elpd_difference": differences.sum(), "se": 5 * differences.std()}
    assert report["comparison"] == pytest.approx(expected, abs=0.15)


def test_predictions_and_the_predictive_p_value_follow_the_beta_binomial():
    report = compute_numbers(
        build_model_link("y = 4; p ~ Beta(2, 2); y ~ Binomial(10, p); z ~ Binomial(10, p); many = z > 5")
    )
    exact = stats.betabinom(10, 6, 8)
    assert report["posterior"]["z"]["sd"] == pytest.approx(exact.std(), rel=0.06)
    assert report["posterior"]["many"]["mean"] == pytest.approx(exact.sf(5), abs=0.03)
    assert report["check"]["p_value"] == pytest.approx(exact.sf(3), abs=0.04)


def test_a_sampler_too_slow_for_the_model_is_refused_before_it_runs(monkeypatch):
    monkeypatch.setattr("explorer.sampling.work_budget.MAX_WORK_SECONDS", 1.0)
    code = f"y = {[0] * 200}; a[row] ~ Normal(0, 1); y ~ Normal(a[row], 1)"
    assert "too long" in get_refusal(build_model_link(code, sampler="slice"))


def test_progress_is_a_fraction_of_the_expected_work_and_not_of_the_limit():
    fractions = []
    fit_model(
        compile_text("y = 1; m ~ Normal(0, 1); y ~ Normal(m, 1)"), FitSettings(16, step_count=3000), fractions.append
    )
    assert 0 <= min(fractions) < 0.1
    assert 0.6 < fractions[-1] <= 1
