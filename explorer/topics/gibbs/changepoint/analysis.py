"""The draws of the changepoint model, beside its exact posterior."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from explorer.core.arrays import Array
from explorer.core.execution import Executor
from explorer.core.shared_results import get_cached, get_or_compute
from explorer.sampling.verdict import Verdict
from explorer.topics.base import Report
from explorer.topics.gibbs.changepoint.config import ChangepointConfig
from explorer.topics.gibbs.changepoint.sampler import ChangepointRun, run_changepoint_sampler
from explorer.topics.gibbs.monitoring import MonitoredQuantity, compute_sweep_verdict, diagnose_quantities

# The name of each variable in a report, and its symbol.
SYMBOLS = {"before": "λ₁", "after": "λ₂", "switch": "k"}


@dataclass(frozen=True, eq=False)
class ChangepointResult:
    """A run with the config that it answers. `quantities` are λ₁, λ₂ and k after burn-in."""

    config: ChangepointConfig
    run: ChangepointRun
    quantities: list[MonitoredQuantity]

    @cached_property
    def verdict(self) -> Verdict:
        """Whether the draws can be trusted."""
        return compute_sweep_verdict(self.quantities)

    @cached_property
    def switch_frequencies(self) -> Array:
        """The fraction of the draws at each switch."""
        draws = self.quantities[2].chains.astype(int).ravel()
        return np.bincount(draws - 1, minlength=len(self.run.model.switches)) / len(draws)

    def to_report(self) -> Report:
        """Return the numbers that `report` prints."""
        model, rates = self.run.model, self.quantities[:2]
        means, sds = model.moments

        def map_by_switch(probabilities: Array) -> dict[str, float]:
            return dict(zip(map(str, model.switches.tolist()), probabilities.tolist(), strict=True))

        exact_rates = {
            rate.name: {"mean": float(means[index]), "sd": float(sds[index])} for index, rate in enumerate(rates)
        }
        return {
            "n": len(model.counts),
            "skipped": self.config.skipped_count,
            **{rate.name: {"mean": rate.diagnosis.mean, "sd": rate.diagnosis.sd} for rate in rates},
            "verdict": self.verdict.code,
            "diagnostics": {quantity.name: quantity.to_report() for quantity in self.quantities},
            "switch": map_by_switch(self.switch_frequencies),
            "exact": {**exact_rates, "switch": map_by_switch(model.switch_probabilities)},
        }


def _build_quantities(run: ChangepointRun, burn: int) -> list[MonitoredQuantity]:
    draws = run.path[:, burn + 1 :].transpose(0, 2, 1)
    return [
        MonitoredQuantity(name, chains, float(mean), is_discrete=name == "switch")
        for name, chains, mean in zip(SYMBOLS, draws, run.model.moments[0], strict=True)
    ]


def compute_changepoint_result(config: ChangepointConfig, executor: Executor) -> ChangepointResult:
    """Return the result of `config`, sampling only if no equal run is alive."""
    sizes = config.sizes
    job = partial(
        run_changepoint_sampler, config.model, sizes.chain_count, sizes.step_count, sizes.seed, config.has_jumps
    )
    run = get_or_compute(config.run_key, lambda: replace(executor(job), model=config.model))
    quantities = get_cached(
        run,
        ("quantities", sizes.burn),
        lambda: executor(partial(diagnose_quantities, _build_quantities(run, sizes.burn))),
    )
    return ChangepointResult(replace(config, model=run.model), run, quantities)
