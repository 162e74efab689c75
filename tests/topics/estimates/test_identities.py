"""Identities that hold whatever the input, on seeded random problems."""

import numpy as np
import pytest

from explorer.core.query import build_link
from explorer.stats.conjugate.registry import SCALAR_MODELS
from tests.links import compute_numbers
from tests.topics.random_problems import LOSS_KEYS, draw_number, draw_problem

SEEDED_MODELS = list(enumerate(SCALAR_MODELS))
TYPED_TWINS = {
    "squared": "(guess - theta)^2",
    "absolute": "abs(guess - theta)",
    "quantile": "where(guess < theta, 0.8, 0.2) * abs(guess - theta)",
    "linex": "exp({c} * (guess - theta)) - {c} * (guess - theta) - 1",
    "window": "abs(guess - theta) > {width} / 2",
}


def compute_estimates(keys):
    return compute_numbers(build_link("estimates", keys))


def get_sd(report):
    return report["scores"]["squared"]["squared"] ** 0.5


@pytest.mark.parametrize(("seed", "model"), SEEDED_MODELS)
def test_a_typed_prior_equals_its_conjugate_twin(seed, model):
    keys, density = draw_problem(np.random.default_rng(seed), model)
    closed, typed = compute_estimates(keys), compute_estimates(keys | {"density": density})
    assert typed["map"] == pytest.approx(closed["map"], abs=1e-3 * get_sd(closed))
    assert typed["bayes_by_loss"] == pytest.approx(closed["bayes_by_loss"], abs=1e-3 * get_sd(closed))
    assert typed["expected_loss"] == pytest.approx(closed["expected_loss"], rel=1e-3)


@pytest.mark.parametrize("seed", range(10))
def test_a_typed_loss_equals_its_built_in_twin(seed):
    keys, loss = draw_problem(np.random.default_rng(100 + seed))[0], list(TYPED_TWINS)[seed % len(TYPED_TWINS)]
    sd = get_sd(compute_estimates(keys))
    settings = {"c": f"{0.7 / sd:.3g}", "width": f"{sd:.3g}"}
    closed = compute_estimates(keys | settings | {"loss": loss})
    typed = compute_estimates(keys | {"formula": TYPED_TWINS[loss].format(**settings)})
    assert typed["bayes"] == pytest.approx(closed["bayes"], abs=1e-3 * sd)
    assert typed["expected_loss"] == pytest.approx(closed["expected_loss"], rel=1e-5)


@pytest.mark.parametrize("seed", range(21))
def test_no_estimator_has_a_lower_bayes_risk_than_the_bayes_estimator(seed):
    keys = draw_problem(np.random.default_rng(200 + seed), SEEDED_MODELS[seed % 7][1])[0]
    if keys["model"] == "pareto-uniform":
        keys["shape"] = str(3 + float(keys["shape"]))  # Otherwise every Bayes risk may be infinite.
    keys |= LOSS_KEYS[(0, 1, 2, 4)[seed % 4]] | ({"form": "mixture"} if seed == 7 else {})
    risks = compute_estimates(keys | {"truth": "0.5"})["bayes_risk"]
    assert 0 < risks["bayes"] <= (1 + 1e-6) * min(risks["mle"] or np.inf, risks["map"])


@pytest.mark.parametrize("seed", range(6))
def test_a_mirrored_problem_gives_the_mirrored_answer(seed):
    keys, density = draw_problem(np.random.default_rng(300 + seed), "beta-binomial")
    failures, loss = (
        str(int(keys["trials"]) - int(keys["successes"])),
        "where(guess < theta, {}, {}) * (guess - theta)^2",
    )
    original = compute_estimates(keys | {"density": density, "formula": loss.format(4, 1)})
    mirrored = compute_estimates(
        keys | {"successes": failures, "density": density.replace("theta", "(1-theta)"), "formula": loss.format(1, 4)}
    )
    expected = 1 - np.array([original["bayes"], *original["map"]])
    assert [mirrored["bayes"], *mirrored["map"]] == pytest.approx(expected, abs=1e-3 * get_sd(original))
    assert mirrored["expected_loss"]["bayes"] == pytest.approx(original["expected_loss"]["bayes"], rel=1e-5)


@pytest.mark.parametrize(("seed", "model"), SEEDED_MODELS)
def test_the_mean_is_near_the_map_when_the_data_are_many(seed, model):
    keys = draw_problem(np.random.default_rng(400 + seed), model)[0] | {"density": "1 / (1 + theta^2)"}
    keys |= {key: str(100_000 * (int(keys[key]) + 1)) for key in keys.keys() & {"n", "total", "successes"}}
    keys |= {"trials": str(200_000 * (int(keys["trials"]) + 1))} if "trials" in keys else {}
    report = compute_estimates(keys)
    assert report["map"] == [pytest.approx(report["mle"], rel=1e-4)]
    assert report["bayes"] == pytest.approx(report["mle"], rel=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_a_change_of_units_changes_no_conclusion(seed):
    rng = np.random.default_rng(500 + seed)
    mean, centre = draw_number(rng, 0.5, 5), draw_number(rng, 0.5, 5)

    def analyze_in_units(unit):
        keys = {"model": "normal-mean", "n": "6", "mean": str(mean * unit), "sd": str(unit), "sigma": str(2 * unit)}
        keys["density"] = f"1 / (1 + (theta / {unit} - {centre})^2)"
        priors = compute_numbers(build_link("priors", keys))
        estimates = compute_estimates(keys | {"formula": "where(guess < theta, 3, 1) * abs(guess - theta)"})
        in_units = np.array([*priors["posterior"]["hdi"][0], estimates["bayes"], *estimates["map"]]) / unit
        return [priors["surprise"], *in_units]

    assert analyze_in_units(10.0 ** rng.choice([-12, -6, 5, 12])) == pytest.approx(analyze_in_units(1), abs=1e-3)
