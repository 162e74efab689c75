"""What both Gibbs models share: the limits on a run's size, and the quantities whose draws are diagnosed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from explorer.core.arrays import Array
from explorer.core.execution import Progress
from explorer.core.query import Query
from explorer.sampling.diagnostics import (
    MIN_DRAWS,
    MIN_ESS,
    REPORTED_FIELDS,
    Diagnosis,
    diagnose_chains,
    diagnose_discrete,
)
from explorer.sampling.verdict import Verdict, compute_verdict
from explorer.topics.shared.runs.sizes import MAX_DRAWS, STEPS, WALKERS, RunSizes, read_sizes

# Costs are nominal seconds, computed from the sizes alone, so that a link gives the same run on every machine.
MAX_RUN_SECONDS = 120
_MAX_STORED_BYTES = 400_000_000
_DEFAULT_SWEEP_RANGE = (200, 1000)


def track_progress[T](items: Sequence[T], progress: Progress | None) -> Iterator[T]:
    """Yield `items`, reporting the completed fraction before each."""
    for index, item in enumerate(items):
        if progress:
            progress(index / len(items))
        yield item


def read_sweep_sizes(
    query: Query, estimate_sweep_seconds: Callable[[int], float], default_seconds: float, bytes_per_draw: int = 1
) -> RunSizes:
    """Read the sizes of a run, which by default takes about `default_seconds`.

    `estimate_sweep_seconds` gives the cost of one sweep by a number of chains.
    """
    max_draws = min(MAX_DRAWS, _MAX_STORED_BYTES // max(bytes_per_draw, 1))

    def get_max_steps(chain_count: int) -> int:
        return max(int(min(max_draws // chain_count, MAX_RUN_SECONDS / estimate_sweep_seconds(chain_count))), 2)

    def get_default_steps(chain_count: int) -> float:
        return float(np.clip(default_seconds / estimate_sweep_seconds(chain_count) // 100 * 100, *_DEFAULT_SWEEP_RANGE))

    is_cheap = estimate_sweep_seconds(8) * _DEFAULT_SWEEP_RANGE[0] < 2 * default_seconds
    walkers = WALKERS.with_default(8 if is_cheap else 4).with_slider(1, 32)
    steps = replace(STEPS, slider=(10, 10_000), label="sweeps")
    return read_sizes(query, walkers, steps, get_default_steps, get_max_steps)


@dataclass(frozen=True, eq=False)
class MonitoredQuantity:
    """A quantity's draws after burn-in, as (chains, draws), with its exact mean if that is known."""

    name: str
    chains: Array
    exact_mean: float = np.nan
    is_discrete: bool = False

    @cached_property
    def diagnosis(self) -> Diagnosis:
        """The mean, its error, ESS and R-hat."""
        if self.is_discrete:
            return diagnose_discrete(self.chains)
        return diagnose_chains(self.chains, np.arange(len(self.chains)))

    @property
    def jittered_chains(self) -> Array:
        """The draws with ties between integers broken at random, so that their ranks can be uniform."""
        return self.chains + np.random.default_rng(0).random(self.chains.shape) if self.is_discrete else self.chains

    @property
    def misses_exact(self) -> bool:
        """Whether the mean differs from the exact one by more than its Monte Carlo error allows."""
        tolerance = 0.01 * (self.diagnosis.sd + 1 if self.is_discrete else self.diagnosis.sd)
        return bool(abs(self.diagnosis.mean - self.exact_mean) > 5 * np.nan_to_num(self.diagnosis.mcse) + tolerance)

    def to_report(self) -> dict[str, float]:
        """Return the quantity's entry under "diagnostics"."""
        return {name: getattr(self.diagnosis, name) for name in REPORTED_FIELDS} | {"exact": self.exact_mean}


def diagnose_quantities(quantities: list[MonitoredQuantity], progress: Progress | None) -> list[MonitoredQuantity]:
    """Return `quantities` with each `diagnosis` cached. This is a job for an Executor."""
    for quantity in track_progress(quantities, progress):
        _ = quantity.diagnosis
    return quantities


def list_varying_diagnoses(quantities: Sequence[MonitoredQuantity]) -> list[Diagnosis]:
    """Return the diagnoses of the quantities that are not constant."""
    return [quantity.diagnosis for quantity in quantities if np.ptp(quantity.chains)]


def compute_sweep_verdict(quantities: Sequence[MonitoredQuantity]) -> Verdict:
    """Return the verdict on the draws of `quantities`."""
    chain_count, draw_count = quantities[0].chains.shape
    if draw_count < MIN_DRAWS:
        return Verdict("too-short")
    if diagnoses := list_varying_diagnoses(quantities):
        has_moved = any(np.ptp(quantity.chains, axis=1).any() for quantity in quantities)
        verdict = compute_verdict(diagnoses, np.array([[has_moved]]), 0, group_count=chain_count)
    elif chain_count == 1:
        verdict = Verdict("stuck")
    else:
        # Chains that started apart and all stay in one state have found an answer that is certain.
        verdict = Verdict("ok" if chain_count * draw_count > MIN_ESS else "too-short")
    if verdict.code == "ok" and any(quantity.misses_exact for quantity in quantities):
        return Verdict("ok", "misses_exact")
    return verdict
