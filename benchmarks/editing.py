"""From an edit of a model to 4 × 1,000 draws and their diagnostics, beside PyMC with the same kind of sampler.

Both sides have sampled the model before the edit. PyMC holds the edited numbers as `pm.Data`, so that its compiler's
cache serves every edit, and runs in one process. Ours is `report`, whose caches no edit can hit. Times are CPU times.
"""

import logging
import time
import warnings
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import pymc as pm
from arviz_stats.base import array_stats
from scipy import special

from benchmarks import Row, compare_times
from explorer.core.query import Query
from explorer.data.tables import File
from explorer.topics.report import compute_report

CHAIN_COUNT, DRAW_COUNT, BURN_IN_STEPS, TUNING_STEPS, REPEAT_COUNT = 4, 1000, 100, 1000, 1
# Without a step method, PyMC sets up NUTS itself, as most users let it.
STEP_METHODS = {"metropolis": pm.Metropolis, "slice": pm.Slice, "hmc": pm.HamiltonianMC, "nuts": lambda: None}

_edit_seeds = count(1)


class EditedModel(NamedTuple):
    """One posterior, as a link's keys and as the body of a PyMC model whose parameters are x and y."""

    keys: dict[str, str]
    declare_variables: Callable[[], object]
    file: File | None = None


def _build_typed_model(text: str, formula: Callable[[Any, Any, Any], Any], number: float, bound: float) -> EditedModel:
    def declare_variables() -> None:
        x, y = (pm.Uniform(name, -bound, bound) for name in "xy")
        pm.Potential("formula", formula(x, y, pm.Data("number", number)))

    return EditedModel(
        {"target": "formula", "logp": text, "bounds": f"{-bound},{bound},{-bound},{bound}"}, declare_variables
    )


def build_ripples(rng: np.random.Generator) -> EditedModel:
    """Return the MCMC page's default formula with a random amplitude."""
    amplitude = rng.uniform(1.4, 1.6)
    return _build_typed_model(
        f"-(x^2 + y^2)/8 + {amplitude}*sin(2*x)*cos(2*y)",
        lambda x, y, amplitude: -(x**2 + y**2) / 8 + amplitude * pm.math.sin(2 * x) * pm.math.cos(2 * y),
        amplitude,
        5,
    )


def build_skewed_ridge(rng: np.random.Generator) -> EditedModel:
    """Return a formula that is none of the app's examples, with a random slope."""
    slope = rng.uniform(0.7, 0.9)
    return _build_typed_model(
        f"2*x - exp(x) - 3*log(1 + (y - {slope}*x)^2/5)",
        lambda x, y, slope: 2 * x - pm.math.exp(x) - 3 * pm.math.log(1 + (y - slope * x) ** 2 / 5),
        slope,
        10,
    )


def build_normal_gamma(rng: np.random.Generator) -> EditedModel:
    """Return a Normal–Gamma model of 20 simulated observations."""
    data = rng.normal(5, 2, 20).round(2)

    def declare_variables() -> None:
        precision = pm.Gamma("y", alpha=1, beta=1)
        mean = pm.Normal("x", 0, tau=0.01 * precision)
        pm.Normal("observations", mean, tau=precision, observed=pm.Data("data", data))

    prior = {"mu0": "0", "kappa0": "0.01", "shape": "1", "rate": "1"}
    return EditedModel({"target": "normal-gamma", "data": ",".join(map(str, data)), **prior}, declare_variables)


def build_logistic(rng: np.random.Generator) -> EditedModel:
    """Return a logistic regression on 200 simulated rows."""
    doses = rng.normal(size=200).round(3)
    outcomes = rng.binomial(1, special.expit(0.5 + 1.2 * doses))

    def declare_variables() -> None:
        logits = pm.Normal("x", 0, 10) + pm.Normal("y", 0, 10) * pm.Data("doses", doses - doses.mean())
        pm.Bernoulli("observations", logit_p=logits, observed=pm.Data("outcomes", outcomes))

    table = "dose,outcome\n" + "".join(f"{dose},{outcome}\n" for dose, outcome in zip(doses, outcomes, strict=True))
    keys = {"target": "logistic", "x": "dose", "column": "outcome", "sd0": "10"}
    return EditedModel(keys, declare_variables, File("table.csv", table.encode()))


MODELS = {
    "The page's formula": build_ripples,
    "Another formula": build_skewed_ridge,
    "Normal–Gamma, 20 values": build_normal_gamma,
    "Logistic, 200 rows": build_logistic,
}


class Timing(NamedTuple):
    """A run's CPU time, its least bulk ESS, and each parameter's mean and Monte Carlo standard error."""

    seconds: float
    min_ess: float
    mean: np.ndarray
    mcse: np.ndarray


def run_explorer(model: EditedModel, sampler: str) -> Timing:
    """Time `report` on `model` with `sampler`."""
    sizes = {
        "sampler": sampler,
        "walkers": str(CHAIN_COUNT),
        "steps": str(BURN_IN_STEPS + DRAW_COUNT),
        "burn": str(BURN_IN_STEPS),
    }
    start_time = time.process_time()
    report = compute_report("mcmc", Query(model.keys | sizes), model.file)
    return Timing(
        time.process_time() - start_time, min(report["ess_bulk"]), np.array(report["mean"]), np.array(report["mcse"])
    )


def run_pymc(model: EditedModel, sampler: str) -> Timing:
    """Time PyMC on `model` with the step method that matches `sampler`."""
    start_time = time.process_time()
    with pm.Model(), warnings.catch_warnings(action="ignore"):
        model.declare_variables()
        step = STEP_METHODS[sampler]()
        trace = pm.sample(
            DRAW_COUNT, tune=TUNING_STEPS, chains=CHAIN_COUNT, cores=1, step=step, progressbar=False, random_seed=1
        )
    seconds, chains = time.process_time() - start_time, np.array([trace.posterior[name] for name in "xy"])
    return Timing(seconds, array_stats.ess(chains).min(), chains.mean(axis=(1, 2)), array_stats.mcse(chains))


def compare_sampler(name: str, sampler: str) -> Row:
    """Return the row for `MODELS[name]`. Raise AssertionError if the means differ by over six standard errors."""
    initial_model, *edits = (MODELS[name](np.random.default_rng(next(_edit_seeds))) for _ in range(1 + REPEAT_COUNT))
    run_explorer(initial_model, sampler)
    run_pymc(initial_model, sampler)
    sides = [[run(model, sampler) for model in edits] for run in (run_explorer, run_pymc)]
    for ours, baseline in zip(*sides, strict=True):
        if (np.abs(ours.mean - baseline.mean) > 6 * np.hypot(ours.mcse, baseline.mcse)).any():
            raise AssertionError(f"{name}, {sampler}: the means differ, {ours.mean} beside {baseline.mean}")
    row = compare_times(f"{name}: {sampler}", *(min(timing.seconds for timing in side) for side in sides), 5)
    our_ess, baseline_ess = (np.median([timing.min_ess for timing in side]) for side in sides)
    return row._replace(
        ours=f"{row.ours} (ESS {our_ess:,.0f}; a pilot and {BURN_IN_STEPS} of burn-in)",
        baseline=f"{row.baseline} (ESS {baseline_ess:,.0f}; tune={TUNING_STEPS})",
    )


def run_benchmark() -> Iterator[Row]:
    """Yield a row for each model and sampler."""
    logging.getLogger("pymc").setLevel(logging.CRITICAL)
    for name in MODELS:
        for sampler in STEP_METHODS:
            yield compare_sampler(name, sampler)
