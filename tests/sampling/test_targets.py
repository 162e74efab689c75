import pickle

import numpy as np
import pytest
from scipy import integrate, special
from sklearn.linear_model import LogisticRegression

from explorer.core.arrays import suppress_float_warnings
from explorer.core.formula import FormulaParameter
from explorer.core.query import Query
from explorer.data.tables import File, read_file
from explorer.sampling.targets.base import Target
from explorer.sampling.targets.logistic import BinomialData, Logistic, build_bioassay
from explorer.sampling.targets.shapes import Funnel
from explorer.sampling.targets.softplus import SoftplusSum
from explorer.sampling.targets.typed import TypedTarget
from explorer.topics.shared.targets.config import TARGET, read_target_spec
from tests.sampling.exact_targets import MultivariateNormal


@pytest.mark.parametrize("name", sorted(set(TARGET.options) - {"funnel"}))
@suppress_float_warnings()
def test_exact_moments_and_marginals_match_a_plain_grid(name):
    target = read_target_spec(Query({"target": name}), None).target
    ranges = zip(target.view, target.support, strict=True)
    box = [np.clip([2 * low - high, 2 * high - low], *bounds) for (low, high), bounds in ranges]
    x, y = (np.linspace(*span, 1201)[1::2] for span in box)
    log_density = target.compute_log_density((x[:, None], y))
    density = np.exp(log_density - log_density.max())
    for axis, values in enumerate((x, y)):
        weights = density.sum(axis=1 - axis) / density.sum()
        mean = weights @ values
        sd = np.sqrt(weights @ (values - mean) ** 2)
        assert [moment[axis] for moment in target.moments] == pytest.approx([mean, sd], abs=0.005 * sd)
        marginal = weights / (values[1] - values[0])
        assert target.compute_marginal_density(axis, values) == pytest.approx(marginal, abs=0.01 * marginal.max())


def test_the_marginals_of_the_funnel():
    target, normalizer = Funnel(), 2 * np.pi * 3
    x_density = integrate.quad(lambda y: np.exp(target.compute_log_density((1.5, y))), -30, 30)[0]
    y_density = integrate.quad(lambda x: np.exp(target.compute_log_density((x, 1.5))), -30, 30)[0]
    actual = [target.compute_marginal_density(axis, np.array([1.5]))[0] * normalizer for axis in (0, 1)]
    assert actual == pytest.approx([x_density, y_density])


def test_the_default_gradient_matches_the_exact_one():
    target = MultivariateNormal()
    position = target.transform_normals(np.random.default_rng(0).standard_normal((5, 7)))
    for actual, expected in zip(
        Target.compute_log_density_and_gradient(target, position),
        target.compute_log_density_and_gradient(position),
        strict=True,
    ):
        assert actual == pytest.approx(expected, abs=1e-4)


def test_condensed_rows_give_the_full_likelihood_and_its_maximum():
    rng = np.random.default_rng(3)
    x = rng.lognormal(size=20_000)
    outcomes = (rng.random(len(x)) < special.expit(1.5 * x - 2)).astype(float)
    data, logits = BinomialData.from_rows(x, outcomes, np.ones(len(x)), x.mean()), 0.4 + 1.5 * (x - x.mean())
    expected = outcomes @ logits - np.logaddexp(0, logits).sum()
    assert data.compute_log_likelihood((0.4, 1.5)) == pytest.approx(expected, abs=0.01)
    fit = LogisticRegression(alpha=0, tol=1e-10).fit((x - x.mean())[:, None], outcomes)
    assert data.mle == pytest.approx([fit.intercept_[0], fit.coef_[0, 0]], rel=1e-4)


@pytest.mark.parametrize("distribution", ["normal", "lognormal", "standard_cauchy"])
def test_short_rules_give_the_whole_sum_at_any_slope(distribution):
    rng = np.random.default_rng(3)
    x, weights = getattr(rng, distribution)(size=150), rng.integers(1, 1000, 150).astype(float)
    alpha, beta = np.linspace(-20, 20, 41)[:, None], np.geomspace(1e-3, 100, 60) * np.tile([1, -1], 30)
    expected = pytest.approx(np.logaddexp(0, alpha[..., None] + beta[:, None] * x) @ weights, abs=2e-6, rel=1e-13)
    softplus_sum = SoftplusSum(x, weights)
    assert softplus_sum(alpha, beta) == expected
    assert np.column_stack([softplus_sum(alpha[:, 0], slope) for slope in beta]) == expected


@pytest.mark.parametrize("outcomes", ["00101101", "11010010", "00001111", "00010111", "11111111", "10000000"])
def test_the_logistic_search_box_omits_no_mass(outcomes):
    target = Logistic(
        BinomialData.from_rows(np.arange(8.0) ** 2, np.array(list(outcomes), float), np.full(8, 3.0), 17.5), 10
    )
    box = np.array(target.search_box)
    x, y = np.linspace(box[:, 0], box[:, 1], 5001).T
    sides = [target.compute_log_density((box[0, :, None], y)), target.compute_log_density((x, box[1, :, None]))]
    assert np.max(sides) < target.compute_log_density(target.mode) - 29


@pytest.mark.parametrize("threshold", [0, 2.9])
@pytest.mark.parametrize("direction", [1, -1])
def test_condensed_rows_keep_the_likelihood_of_separated_outcomes(threshold, direction):
    x = np.random.default_rng(0).normal(size=5000)
    outcomes = direction * (x - threshold) > 0
    data = BinomialData.from_rows(x, outcomes.astype(float), np.ones(len(x)), 0)
    for slope in direction * np.array([1, 30, 1e3, 1e5]):
        logits = slope * (x - threshold)
        expected = special.log_expit(np.where(outcomes, logits, -logits)).sum()
        assert data.compute_log_likelihood((-slope * threshold, slope)) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(
    "target",
    [build_bioassay(), TypedTarget(FormulaParameter("logp", "", ("x", "y")).compile("-x-y"), ((0, 9), (0, 9)))],
)
def test_an_integral_can_be_computed_once_in_another_process(target):
    fractions = []

    def run_job(job):
        return pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(job))(fractions.append)))

    target.cache_integral(run_job)
    target.cache_integral(run_job)
    assert fractions == sorted(fractions)
    assert fractions[0] < 0.5 <= fractions[-1] < 1
    assert target.moments[0] == pytest.approx(target.compute_integral().mean)


def test_a_table_with_a_cached_logistic_target_can_be_pickled():
    table = read_file(File("doses.csv", b"dose,died\n1,0\n2,1\n3,0\n4,1\n"))
    keys = {"target": "logistic", "source": "file", "column": "died", "x": "dose"}
    expected = read_target_spec(Query(keys), table).target
    assert read_target_spec(Query(keys), pickle.loads(pickle.dumps(table))).target == expected
