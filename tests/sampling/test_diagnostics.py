"""The diagnostics against plain ArviZ, and the verdict that follows from them."""

import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import signal

from explorer.sampling import diagnostics
from explorer.sampling.plan import RunPlan, get_default_step_count, run_plan
from explorer.sampling.samplers.registry import SAMPLERS
from explorer.sampling.targets.shapes import Banana, Funnel, Mixture
from explorer.sampling.verdict import compute_verdict


def simulate_autoregression(chain_count, draw_count, coefficient):
    return signal.lfilter([1], [1, -coefficient], np.random.default_rng(5).normal(size=(chain_count, draw_count)))


CHAINS = {
    "fast": simulate_autoregression(4, 1000, 0.3),
    "slow": simulate_autoregression(4, 8000, 0.995),
    "alternating": simulate_autoregression(4, 1000, -0.7),
    "odd": simulate_autoregression(3, 501, 0.8),
    "short": simulate_autoregression(2, 9, 0),
    "tied": simulate_autoregression(4, 300, 0.5).repeat(3, axis=1).round(1),
    "separated": simulate_autoregression(4, 400, 0.5) + np.array([[0], [0], [0], [1e4]]),
    "unequal variances": simulate_autoregression(4, 400, 0.5) * np.array([[1], [1], [1], [5]]),
    "heavy-tailed": np.exp(4 * simulate_autoregression(4, 1000, 0.8)),
    "far from zero": simulate_autoregression(4, 1000, 0.8) + 1e9,
    "huge": simulate_autoregression(4, 1000, 0.8) * 1e100,
}


@pytest.mark.parametrize("chains", CHAINS.values(), ids=CHAINS)
def test_a_diagnosis_agrees_with_arviz(chains):
    diagnosis = diagnostics.diagnose_chains(chains)
    bulk, tail = array_stats.ess(chains, method="bulk"), array_stats.ess(chains, method="tail", prob=0.05)
    assert diagnosis.ess_bulk == diagnostics.compute_bulk_ess(chains)
    assert (diagnosis.ess_bulk, diagnosis.ess_tail) == pytest.approx(np.array([bulk, tail]), rel=1e-9)
    assert diagnosis.mcse == pytest.approx(array_stats.mcse(chains), rel=1e-5)
    assert diagnosis.rhat == pytest.approx(array_stats.rhat(chains), rel=1e-12)


def test_rhat_compares_ensembles_and_the_halves_of_a_single_chain():
    chains = simulate_autoregression(4, 400, 0.9)
    ensembles = np.array([chains[::2].T.ravel(), chains[1::2].T.ravel()])
    assert diagnostics.diagnose_chains(chains, np.arange(4) % 2).rhat == pytest.approx(array_stats.rhat(ensembles))
    assert diagnostics.diagnose_chains(chains[:1]).rhat == pytest.approx(array_stats.rhat(chains[0].reshape(2, -1)))


def test_a_discrete_diagnosis_agrees_with_arviz():
    chains = (simulate_autoregression(4, 1000, 0.9) > 3).astype(float)
    diagnosis = diagnostics.diagnose_discrete(chains)
    expected = np.array([array_stats.ess(chains, method="mean"), array_stats.rhat(chains, method="split")])
    assert (diagnosis.ess_bulk, diagnosis.rhat) == pytest.approx(expected)


def test_independent_normal_draws_have_their_known_summaries():
    chains = simulate_autoregression(4, 10_000, 0)
    median, interval = diagnostics.compute_quantile_summary(chains, 0.9)
    assert (median, *interval) == pytest.approx((0, -1.645, 1.645), abs=0.03)
    assert diagnostics.diagnose_chains(chains).mcse_sd == pytest.approx((2 * chains.size) ** -0.5, rel=0.1)


def compute_chain_verdict(chains, exact_moments=None, divergence_count=0):
    has_moved = np.diff(chains).T != 0
    return compute_verdict([diagnostics.diagnose_chains(chains)], has_moved, divergence_count, exact_moments)


@pytest.mark.parametrize(
    ("chains", "exact_moments", "expected"),
    [
        (simulate_autoregression(4, 1000, 0), ([0], [1]), ("ok", "")),
        (simulate_autoregression(4, 1000, 0), ([np.nan], [np.inf]), ("ok", "")),
        (simulate_autoregression(1, 4000, 0), None, ("ok", "single_chain")),
        (simulate_autoregression(1, 4000, 0) + np.linspace(0, 3, 4000), None, ("unconverged", "single_chain")),
        (simulate_autoregression(4, 1000, 0), ([0], [0.88]), ("ok", "misses_exact")),
        (simulate_autoregression(4, 1000, 0), ([0], [2]), ("too-short", "tails")),
        (simulate_autoregression(4, 90, -0.1), None, ("too-short", "")),
        (CHAINS["separated"], None, ("unconverged", "")),
        (np.ones((4, 1000)), None, ("stuck", "")),
        (simulate_autoregression(4, 1000, 0) * np.array([[1], [1], [1], [0]]), None, ("stuck", "")),
    ],
)
def test_verdicts(chains, exact_moments, expected):
    assert compute_chain_verdict(chains, exact_moments) == expected


def test_a_divergence_outranks_good_diagnostics():
    assert compute_chain_verdict(simulate_autoregression(4, 1000, 0), divergence_count=1).code == "divergent"


def compute_default_verdict(target, name, **options):
    step_count = get_default_step_count(target, SAMPLERS[name])
    run, burn = run_plan(RunPlan(target, SAMPLERS[name], 8, step_count, **options)), step_count // 10
    diagnoses = [diagnostics.diagnose_chains(path[burn + 1 :].T) for path in run.path]
    return compute_verdict(diagnoses, run.has_moved[burn:], run.is_divergent[burn:].sum(), target.moments)


def test_verdicts_of_default_runs():
    assert compute_default_verdict(Banana(), "metropolis") == ("ok", "")
    assert compute_default_verdict(Funnel(), "metropolis") == ("too-short", "tails")
    assert compute_default_verdict(Mixture(12), "metropolis", start="map", step_size=1.5) == ("ok", "misses_exact")
