"""The runs of the MCMC page, their diagnostics, and the report."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from explorer.core.execution import Executor
from explorer.core.shared_results import get_cached, get_or_compute
from explorer.sampling.diagnostics import REPORTED_FIELDS, compute_quantile_summary
from explorer.sampling.plan import RunPlan, TuningCurve, compute_tuning_curve, run_plan
from explorer.sampling.targets.base import Target
from explorer.topics.base import Report
from explorer.topics.mcmc.config import McmcConfig
from explorer.topics.shared.runs.assessment import Assessment, assess_run
from explorer.topics.shared.targets.config import report_target


@dataclass(frozen=True)
class McmcResult:
    """The assessment of each run, and the first run's tuning curve if the page shows it.

    The view uses `executor` for the diagnostics at the player's checkpoints, which a report does not need.
    """

    config: McmcConfig
    assessments: Sequence[Assessment]
    executor: Executor
    tuning_curve: TuningCurve | None = None


def _assess_plan(config: McmcConfig, plan: RunPlan, executor: Executor) -> Assessment:
    run = get_or_compute(plan, lambda: executor(partial(run_plan, plan)))
    return assess_run(run, config.draw_filter, executor, config.spec.target.moments)


def compute_result(config: McmcConfig, executor: Executor) -> McmcResult:
    """Run each plan, unless an equal run is alive, and diagnose its draws."""
    assessments, plan = [_assess_plan(config, plan, executor) for plan in config.plans], config.plans[0]
    if config.tab != "tuning" or config.step_parameter is None:
        return McmcResult(config, assessments, executor)
    curve = get_cached(assessments[0].run, "tuning", lambda: executor(partial(compute_tuning_curve, plan)))
    return McmcResult(config, assessments, executor, curve)


def compute_downhill_fraction(assessment: Assessment, target: Target) -> float:
    """Return the fraction of the moves after burn-in that lower the density."""
    path = assessment.run.path[:, assessment.draw_filter.burn :]
    changes = np.diff(target.compute_log_density(path), axis=0)
    return int(np.count_nonzero(changes < 0)) / max(int(np.count_nonzero(changes)), 1)


def summarize_quantiles(assessment: Assessment, level: float) -> tuple[list[float], list[list[float]]]:
    """Return each parameter's median and equal-tailed interval."""
    summaries = [compute_quantile_summary(chains, level) for chains in assessment.chains]
    return [median for median, _ in summaries], [list(interval) for _, interval in summaries]


def _report_run(assessment: Assessment, config: McmcConfig) -> Report:
    medians, intervals = summarize_quantiles(assessment, config.level)
    return {
        **{name: [getattr(diagnosis, name) for diagnosis in assessment.diagnoses] for name in REPORTED_FIELDS},
        "median": medians,
        "eti": intervals,
        "acceptance": assessment.acceptance_rate,
        "downhill": compute_downhill_fraction(assessment, config.spec.target),
        "divergences": assessment.divergence_count,
        "evaluations": assessment.evaluation_count,
        "ess_per_evaluation": assessment.ess_per_evaluation,
        "verdict": assessment.verdict.code,
    }


def build_report(result: McmcResult) -> Report:
    """Return the first run's numbers, the target's exact answers, and any rival's numbers."""
    report, *rival_reports = (_report_run(assessment, result.config) for assessment in result.assessments)
    return report | report_target(result.config.spec) | ({"rival": rival_reports[0]} if rival_reports else {})
