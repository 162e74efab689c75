"""The Estimates page: one number from the posterior, and how it behaves over repeated samples."""

from collections.abc import Sequence

from explorer.core.execution import Executor
from explorer.core.parameters import SEED, serialize_next_seed
from explorer.core.query import Changes, Keys, Query
from explorer.data.tables import Table
from explorer.i18n.translator import Translator
from explorer.stats.conjugate.registry import SCALAR_MODELS
from explorer.topics.base import Preset, Report, TableRequest, Topic
from explorer.topics.estimates.analysis import EstimatesResult, build_report, compute_result
from explorer.topics.estimates.config import GUESS, REDRAW_ACTION, TRUTH_KEY, VIEW, EstimatesConfig, parse_config
from explorer.topics.shared.draws import QUANTILES
from explorer.topics.shared.prior_forms.config import FORM_KEYS
from explorer.topics.shared.prior_forms.edits import (
    FORM_ALTERNATIVE,
    add_fitted_parameters,
    apply_prior_edit,
    remove_fitted_parameters,
)
from explorer.topics.shared.problem.binding import ProblemBinding
lazy from explorer.topics.estimates.codegen import generate_script
lazy from explorer.topics.estimates.view import build_view
lazy from explorer.views.controls import Edit
lazy from explorer.views.view import View

_BINDING = ProblemBinding(
    SCALAR_MODELS,
    extra_prior_keys=FORM_KEYS,
    dependent_keys=(GUESS.name, TRUTH_KEY),
    shared_keys=(VIEW.name,),
)
_COIN_PRESETS = (
    Preset("three_heads", {"a": "2", "b": "2", "data": "HHH"}),
    Preset("narrow_window", {"a": "1", "b": "1", "data": "HTTTTTTT", "loss": "window", "width": "0.05"}),
    Preset("log_odds", {"a": "1", "b": "1", "g": "log(theta / (1 - theta))"}),
    Preset("shrinkage", {"a": "4", "b": "4", "view": "repeat", "truth": "0.45"}),
)
_DECISION_PRESETS = (
    Preset(
        "stock",
        {"model": "normal-mean", "mu0": "120", "sd0": "40", "sigma": "25", "data": "96,131,108"}
        | {"loss": "quantile", "q": "0.75"},
    ),
    Preset(
        "bid",
        {"model": "normal-mean", "mu0": "35000", "sd0": "7500", "sigma": "3000", "data": "15000"}
        | {"formula": "where(guess > theta, 30000, theta - guess)"},
    ),
    Preset(
        "flood",
        {"model": "pareto-uniform", "scale": "2", "shape": "2", "data": "2.1,3.4,1.8,2.9,3.1"}
        | {"formula": "guess + 40 * (theta > guess)"},
    ),
)
_LOSS_PRESETS = (
    Preset("asymmetric", {"view": "decide", "loss": "quantile", "q": "0.9"}, keeps_state=True),
    Preset("draw_loss", {"view": "decide", "loss": "drawn"}, keeps_state=True),
)
_REPEAT_PRESET = Preset("repeat", {"view": "repeat"}, keeps_state=True)


class EstimatesTopic(Topic[EstimatesConfig, EstimatesResult]):
    """Point estimates under a loss."""

    slug = "estimates"
    presets = (*_COIN_PRESETS, *_DECISION_PRESETS, *_LOSS_PRESETS, _REPEAT_PRESET)
    alternatives = (*_BINDING.alternatives, FORM_ALTERNATIVE)

    def parse_config(self, query: Query, table: Table | None) -> EstimatesConfig:
        return parse_config(query, table)

    def compute_result(self, config: EstimatesConfig, executor: Executor) -> EstimatesResult:
        return compute_result(config, executor)

    def build_report(self, result: EstimatesResult) -> Report:
        return build_report(result)

    def build_view(self, result: EstimatesResult, translate: Translator) -> View:
        return build_view(result, translate)

    def generate_script(self, result: EstimatesResult) -> str | None:
        return generate_script(result)

    def list_presets(self, config: EstimatesConfig) -> Sequence[Preset]:
        if config.inference is None:
            return _LOSS_PRESETS
        name = config.inference.model.name
        if name == "beta-binomial":
            return (*_COIN_PRESETS, *_DECISION_PRESETS)
        return (
            *(preset for preset in _DECISION_PRESETS if preset.keys["model"] == name),
            *_LOSS_PRESETS,
            _REPEAT_PRESET,
        )

    def apply_edit(self, config: EstimatesConfig, keys: Keys, edit: Edit) -> Changes:
        if (inference := config.inference) is None:
            return edit.changes
        if edit.action == REDRAW_ACTION:
            return {SEED.name: serialize_next_seed(config.values.get(SEED.name, SEED.default))}
        return apply_prior_edit(inference.spec, keys, edit) or _BINDING.apply_edit(inference.problem, keys, edit)

    def request_table(self, keys: Keys) -> TableRequest | None:
        return None if QUANTILES.name in keys else _BINDING.request_table(keys)

    def export_problem(self, keys: Keys) -> Keys | None:
        return None if QUANTILES.name in keys else add_fitted_parameters(_BINDING.export_problem(keys))

    def import_problem(self, problem: Keys, own_keys: Keys) -> Keys:
        return _BINDING.import_problem(
            remove_fitted_parameters(problem), {} if QUANTILES.name in own_keys else own_keys
        )


TOPIC = EstimatesTopic()
