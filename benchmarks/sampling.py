"""Sampling speed beside vectorised emcee, on the same density and for the same number of steps."""

from collections.abc import Iterator
from itertools import count

import emcee
import numpy as np
from arviz_stats.base import array_stats

from benchmarks import Row, compare_times, measure_best_seconds
from explorer.core.query import split_link
from explorer.sampling.plan import RunPlan, run_plan
from explorer.sampling.samplers.registry import SAMPLERS
from explorer.sampling.targets.shapes import Banana
from explorer.topics.report import compute_report

STEP_COUNT, LONG_STEP_COUNT = 5000, 60_000


def run_emcee(sampler_name: str, chain_count: int, step_count: int) -> emcee.EnsembleSampler:
    """Sample the banana with the emcee move that matches `sampler_name`."""
    target = Banana()
    # emcee gets the same kind of move as ours.
    moves = emcee.moves.GaussianMove(1.0) if sampler_name == "metropolis" else emcee.moves.StretchMove()
    sampler = emcee.EnsembleSampler(
        chain_count, 2, lambda points: target.compute_log_density(points.T), moves=moves, vectorize=True
    )
    sampler.run_mcmc(np.random.default_rng(1).normal(size=(chain_count, 2)), step_count)
    return sampler


def compare_sampling(sampler_name: str, chain_count: int) -> Row:
    """Return the row for sampling alone, without diagnostics."""
    ours = measure_best_seconds(lambda: run_plan(RunPlan(Banana(), SAMPLERS[sampler_name], chain_count, STEP_COUNT)))
    baseline = measure_best_seconds(lambda: run_emcee(sampler_name, chain_count, STEP_COUNT))
    return compare_times(f"{sampler_name}, {chain_count} walkers × {STEP_COUNT:,} steps", ours, baseline, 5)


def compare_with_diagnostics(sampler_name: str) -> Row:
    """Return the row for `report` beside emcee followed by ArviZ's bulk and tail ESS, R-hat and MCSE."""
    link, seeds = f"mcmc?target=banana&sampler={sampler_name}&walkers=8&steps={LONG_STEP_COUNT}", count(1)

    def run_baseline() -> None:
        chains = run_emcee(sampler_name, 8, LONG_STEP_COUNT).get_chain(discard=LONG_STEP_COUNT // 10).T.copy()
        array_stats.ess(chains, method="bulk")
        array_stats.ess(chains, method="tail", prob=0.05)
        array_stats.rhat(chains)
        array_stats.mcse(chains)

    # A new seed each time, or the run would come from the cache.
    ours = measure_best_seconds(lambda: compute_report(*split_link(f"{link}&seed={next(seeds)}")))
    return compare_times(
        f"{sampler_name}, 8 walkers × {LONG_STEP_COUNT:,} steps, with diagnostics",
        ours,
        measure_best_seconds(run_baseline, 1),
        3,
    )


def run_benchmark() -> Iterator[Row]:
    """Yield the rows for Metropolis and the ensemble sampler."""
    for sampler_name in ("metropolis", "ensemble"):
        for chain_count in (8, 64):
            yield compare_sampling(sampler_name, chain_count)
        yield compare_with_diagnostics(sampler_name)
