"""Seeded random states of Priors and Estimates, and the comparison of their scripts with their reports."""

import contextlib
import io
import json

import numpy as np
import pytest

from explorer.core.arrays import suppress_float_warnings
from explorer.core.execution import run_inline
from explorer.core.query import Query
from explorer.stats.conjugate.registry import SCALAR_MODELS
from explorer.topics.registry import get_topic

LOSS_KEYS = (
    {"loss": "squared"},
    {"loss": "absolute"},
    {"loss": "quantile", "q": "0.9"},
    {"loss": "linex"},
    {"loss": "window"},
    {"loss": "drawn"},
    {"formula": "where(guess < theta, 3, 1) * (guess − theta)²"},
)


def draw_number(rng, low, high):
    """Return a log-uniform number with three significant digits."""
    return float(f"{np.exp(rng.uniform(np.log(low), np.log(high))):.3g}")


def draw_problem(rng, model=None):
    """Return the keys of a model, a conjugate prior and summary data, and the prior's density as a formula."""
    model, n = model or str(rng.choice(list(SCALAR_MODELS))), round(draw_number(rng, 3, 300))
    first, second, size = draw_number(rng, 0.6, 20), draw_number(rng, 0.6, 20), draw_number(rng, 0.2, 8)
    if model.startswith("beta"):
        prior, density = {"a": first, "b": second}, f"theta^({first}-1) * (1-theta)^({second}-1)"
    elif model == "normal-mean":
        prior, density = {"mu0": -first, "sd0": second}, f"exp(-((theta+{first})/{second})^2/2)"
    elif model == "pareto-uniform":
        prior, density = {"scale": first, "shape": second}, f"(theta>{first}) / theta^({second}+1)"
    else:
        prior, density = {"shape": first, "rate": second}, f"theta^({first}-1) * exp(-{second}*theta)"
    data = {
        "beta-binomial": {"successes": rng.integers(n + 1), "trials": n},
        "gamma-exponential": {"mean": size, "n": n},
        "normal-mean": {"mean": size, "sd": 1, "n": n, "sigma": 2},
        "normal-precision": {"mean": 0.2, "sd": size, "n": n, "mu": 0},
        "pareto-uniform": {"largest": size, "n": n},
    }.get(model, {"total": round(n * size), "n": n})
    return {"model": model} | {key: str(value) for key, value in (prior | data).items()}, density


def _draw_prior_form(rng):
    keys, density = draw_problem(rng)
    form = str(rng.choice(["conjugate", "between", "mixture", "drawn", "density", "density", "flat", "jeffreys"]))
    return keys | {"form": form} | ({"density": density} if form == "density" and rng.random() < 0.6 else {})


def draw_priors_keys(rng):
    return _draw_prior_form(rng) | {"priors": str(rng.integers(1, 4)), "level": str(rng.choice([0.5, 0.9, 0.99]))}


def draw_estimates_keys(rng):
    keys = _draw_prior_form(rng) | LOSS_KEYS[rng.integers(len(LOSS_KEYS))]
    return keys | ({"g": str(rng.choice(["theta^3", "exp(-theta/3)"]))} if rng.random() < 0.25 else {})


def run_script(code):
    with contextlib.redirect_stdout(io.StringIO()) as output, np.errstate():
        exec(code, {})
    return json.loads(output.getvalue())


def assert_script_agrees(printed, report, result):
    """Assert agreement to a thousandth of the posterior's standard deviation, and of each expected loss."""
    if "priors" in printed:
        for actual, expected in zip(printed["priors"], report["priors"], strict=True):
            for name, value in actual["posterior"].items():
                assert value == pytest.approx(expected["posterior"][name], abs=1e-3 * expected["posterior"]["sd"])
        return
    assert printed.keys() >= {"map", "bayes"}
    for name in printed.keys() - {"expected_loss"}:
        assert printed[name] == pytest.approx(report[name], abs=2e-3 * result.config.spread), (
            name,
            printed[name],
            report[name],
        )
    for name, value in printed["expected_loss"].items():
        assert value == pytest.approx(report["expected_loss"][name], rel=1e-3), (name, value, report["expected_loss"])


def check_script(slug, keys):
    """Return whether the page offers a script, having asserted that it prints the page's numbers."""
    topic = get_topic(slug)
    with suppress_float_warnings():
        result = topic.compute_result(topic.parse_config(Query(keys), None), run_inline)
        report, code = topic.build_report(result), topic.generate_script(result)
    if code:
        assert_script_agrees(run_script(code), report, result)
    return code is not None
