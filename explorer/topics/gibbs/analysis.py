"""The result of the Gibbs page."""

from dataclasses import dataclass

from explorer.core.execution import Executor
from explorer.topics.gibbs.changepoint.analysis import ChangepointResult, compute_changepoint_result
from explorer.topics.gibbs.changepoint.config import ChangepointConfig
from explorer.topics.gibbs.config import GibbsConfig
from explorer.views.player import list_steps_near
lazy from explorer.topics.gibbs.documents.analysis import (
    DocumentsResult,
    compute_documents_result,
    configure_other_sweep,
)


@dataclass(frozen=True)
class GibbsResult:
    """One model's result. `comparison` is the document model's run with the other sweep, if the page shows it."""

    config: GibbsConfig
    sampling: ChangepointResult | DocumentsResult
    comparison: DocumentsResult | None = None


def compute_result(config: GibbsConfig, executor: Executor) -> GibbsResult:
    """Run the sampler of the chosen model."""
    if isinstance(config.sampling, ChangepointConfig):
        return GibbsResult(config, compute_changepoint_result(config.sampling, executor))
    other_config = configure_other_sweep(config.sampling) if config.tab == "mixing" else None
    steps = list_steps_near(config.playback.step, config.sampling.sizes.step_count)
    result = compute_documents_result(config.sampling, executor, steps)
    return GibbsResult(config, result, compute_documents_result(other_config, executor) if other_config else None)
