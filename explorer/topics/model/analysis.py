"""The result of the Model page, and its report."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from explorer.core.arrays import suppress_float_warnings
from explorer.core.execution import Executor, run_inline
from explorer.core.shared_results import get_cached, get_or_compute
from explorer.modeling.checks import PredictiveCheck, run_predictive_check
from explorer.modeling.conjugacy import Conditional, find_conditional
from explorer.modeling.fitting import AUTO, FitSettings, choose_chain_count
from explorer.modeling.loo import Loo, compute_loo, compute_standard_error
from explorer.modeling.model import RandomVariable
from explorer.modeling.posterior import Posterior, compute_posterior
from explorer.modeling.simulation import Draws, complete_draws, evaluate_nodes
from explorer.modeling.tokens import locate_errors
from explorer.topics.base import Report
from explorer.topics.model.config import CODE, SECOND_CODE, ModelConfig

PRIOR_DRAW_COUNT = 4000


@dataclass(frozen=True, eq=False)
class ModelResult:
    """The posterior of the model, and of any second model. Everything else is computed on demand."""

    config: ModelConfig
    posterior: Posterior
    second_posterior: Posterior | None
    executor: Executor

    @property
    def observation(self) -> RandomVariable:
        """The observed variable on show."""
        name = self.config.selections["observed"].value
        return next(one for one in self.posterior.model.observations if one.name == name)

    @property
    def prior_draws(self) -> Draws:
        """PRIOR_DRAW_COUNT draws of each random or reported variable from the prior."""
        model, variables, seed = self.posterior.model, self.posterior.variables, self.config.settings.seed

        def simulate_prior() -> Draws:
            with suppress_float_warnings():
                draws = complete_draws(model, {}, PRIOR_DRAW_COUNT, np.random.default_rng([seed, 3]))
                derived = {one.name: one.node for one in variables if one.role == "derived"}
                values = evaluate_nodes(model, list(derived.values()), draws, PRIOR_DRAW_COUNT)
            # A comparison would hide the NaN that marks an improper prior.
            improper = {name for name in draws if np.isnan(draws[name]).all()}
            for (name, node), value in zip(derived.items(), values, strict=True):
                draws[name] = np.full(value.shape, np.nan) if node.inputs & improper else value
            return draws

        return get_cached(self.posterior, "prior", simulate_prior)

    def check_predictions(self, *, is_prior: bool = False) -> PredictiveCheck:
        """Return the prior or posterior predictive check of the observed variable on show."""
        posterior, statistic = self.posterior, self.config.statistic
        draws = (self.prior_draws, PRIOR_DRAW_COUNT) if is_prior else (posterior.draws, posterior.draw_count)
        check = partial(run_predictive_check, posterior.model, self.observation, statistic, *draws)
        key = ("check", self.observation.name, statistic, is_prior)
        return get_cached(posterior, key, lambda: check(self.config.settings.seed))

    def find_conditional(self, parameter: RandomVariable) -> Conditional | None:
        """Return the full conditional of `parameter`, or None if it has no closed form."""
        with locate_errors(CODE.name, parameter.statement.line):
            return find_conditional(self.posterior.model, parameter)


def get_loo(posterior: Posterior, executor: Executor = run_inline) -> Loo | None:
    """Return the PSIS-LOO of `posterior`, computing it with `executor` on first use."""
    draws = {one.name: posterior.draws[one.name] for one in posterior.model.parameters}
    job = partial(compute_loo, posterior.model, draws, posterior.draw_count)
    return get_cached(posterior, "loo", lambda: executor(job))


def _get_posterior(config: ModelConfig, key: str, settings: FitSettings, executor: Executor) -> Posterior:
    model, dataset = config.compiled.models[key], config.compiled.dataset
    # The other model matters only through the columns that it adds, which decide the skipped rows.
    identity = (key, model.source.code, *config.compiled.identity[:2], dataset.column_names, settings)
    return get_or_compute(identity, lambda: executor(partial(compute_posterior, model, settings)))


def compute_result(config: ModelConfig, executor: Executor) -> ModelResult:
    """Sample the models of `config`. The second one always gets the default run."""
    posterior, second_posterior = _get_posterior(config, CODE.name, config.settings, executor), None
    if SECOND_CODE.name in config.compiled.models:
        target = config.compiled.targets.get(SECOND_CODE.name)
        settings = FitSettings(choose_chain_count(target, AUTO) if target else 1, seed=config.settings.seed)
        second_posterior = _get_posterior(config, SECOND_CODE.name, settings, executor)
    if config.view == "check" or second_posterior:
        for one in filter(None, (posterior, second_posterior)):
            get_loo(one, executor)
    return ModelResult(config, posterior, second_posterior, executor)


def get_verdict_code(posterior: Posterior) -> str:
    """Return the verdict of the run. Independent forward draws need no run, and are "ok"."""
    return posterior.fit.verdict.code if posterior.fit else "ok"


def _report_element(posterior: Posterior, name: str, level: float) -> Report:
    diagnosis, summary = posterior.diagnoses[name], posterior.summarize(name, level)
    diagnostics = {field: float(getattr(diagnosis, field)) for field in ("mcse", "ess_bulk", "ess_tail", "rhat")}
    intervals = {"median": summary.median, "eti": list(summary.eti), "hdi": [list(summary.hdi)]}
    return {"mean": diagnosis.mean, "sd": diagnosis.sd, **intervals, **diagnostics}


def _report_loo(loo: Loo | None) -> Report | None:
    if not loo:
        return None
    standard_error = compute_standard_error(loo.pointwise)
    return {"elpd": loo.elpd, "se": standard_error, "p": loo.parameter_count, "max_pareto_k": loo.max_pareto_k}


def compare_models(result: ModelResult) -> tuple[float, float] | None:
    """Return the second model's elpd less the first's, and its standard error, if both have one."""
    first, second = (posterior and get_loo(posterior) for posterior in (result.posterior, result.second_posterior))
    if not first or not second:
        return None
    return second.elpd - first.elpd, compute_standard_error(second.pointwise - first.pointwise)


def build_report(result: ModelResult) -> Report:
    """Return the numbers of the page."""
    config, posterior, fit = result.config, result.posterior, result.posterior.fit
    conditionals = {one.name: result.find_conditional(one) for one in posterior.model.parameters}
    report: Report = {
        "n": posterior.model.row_count,
        "skipped": config.compiled.dataset.skipped_count,
        "posterior": {name: _report_element(posterior, name, config.level) for name in posterior.chains},
        "verdict": get_verdict_code(posterior),
        "divergences": fit.diagnosed.divergence_count if fit else 0,
        "walkers": posterior.shape[0],
        "steps": fit.diagnosed.run.step_count if fit else posterior.shape[1],
        "improper": fit.improper_name or None if fit else None,
        "conditionals": {name: conditional and conditional.family for name, conditional in conditionals.items()},
        "loo": _report_loo(get_loo(posterior)),
    }
    if posterior.model.observations:
        check = result.check_predictions()
        report["check"] = {
            "statistic": config.statistic,
            "observed": check.observed_statistic,
            "p_value": check.p_value,
        }
    if second := result.second_posterior:
        comparison = compare_models(result)
        report["comparison"] = comparison and {"elpd_difference": comparison[0], "se": comparison[1]}
        report |= {"loo2": _report_loo(get_loo(second)), "verdict2": get_verdict_code(second)}
    return report
