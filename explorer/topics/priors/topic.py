"""The Priors page: choosing a prior, and seeing how much the choice matters."""

from collections.abc import Sequence

from explorer.core.execution import Executor
from explorer.core.query import Changes, Keys, Query
from explorer.data.tables import Table
from explorer.i18n.translator import Translator
from explorer.stats.conjugate.registry import SCALAR_MODELS
from explorer.topics.base import Preset, Report, TableRequest, Topic
from explorer.topics.priors.analysis import PriorsResult, build_report, compute_result
from explorer.topics.priors.config import PRIOR_COUNT, PriorsConfig, parse_config
from explorer.topics.shared.prior_forms.config import FORM_KEYS
from explorer.topics.shared.prior_forms.edits import (
    FORM_ALTERNATIVE,
    add_fitted_parameters,
    apply_prior_edit,
    remove_fitted_parameters,
)
from explorer.topics.shared.problem.binding import ProblemBinding
lazy from explorer.topics.priors.codegen import generate_script
lazy from explorer.topics.priors.view import build_view
lazy from explorer.views.controls import Edit
lazy from explorer.views.view import View

_BINDING = ProblemBinding(SCALAR_MODELS, extra_prior_keys=FORM_KEYS, shared_keys=(PRIOR_COUNT.name,))
_COIN_PRESETS = (
    Preset("agree", {"successes": "120", "trials": "300", "seen": "0"}),
    Preset(
        "ruled_out", {"density": "theta > 0.5", "priors": "2", "form_2": "flat", "successes": "30", "trials": "100"}
    ),
    Preset("sure_between", {"between": "0.2,0.6", "between_level": "0.9"}),
    Preset(
        "flat_elsewhere", {"form": "flat", "priors": "3", "form_2": "jeffreys", "a_3": "8", "b_3": "8", "axis": "log"}
    ),
    Preset("spun_coin", {"mixture": "0.5:10:20,0.2:15:15,0.3:20:10", "successes": "3", "trials": "10"}),
)
_REFERENCE_PRESET = Preset("reference", {"priors": "3", "form_2": "flat", "form_3": "jeffreys"}, keeps_state=True)
_FORM_PRESETS = (
    Preset("two_beliefs", {"form": "mixture"}, keeps_state=True),
    Preset("draw", {"form": "drawn", "priors": "1"}, keeps_state=True),
)


class PriorsTopic(Topic[PriorsConfig, PriorsResult]):
    """Up to four priors on the same data."""

    slug = "priors"
    presets = (*_COIN_PRESETS, _REFERENCE_PRESET, *_FORM_PRESETS)
    alternatives = (*_BINDING.alternatives, FORM_ALTERNATIVE)

    def parse_config(self, query: Query, table: Table | None) -> PriorsConfig:
        return parse_config(query, table)

    def compute_result(self, config: PriorsConfig, executor: Executor) -> PriorsResult:
        return compute_result(config)

    def build_report(self, result: PriorsResult) -> Report:
        return build_report(result)

    def build_view(self, result: PriorsResult, translate: Translator) -> View:
        return build_view(result, translate)

    def generate_script(self, result: PriorsResult) -> str | None:
        return generate_script(result)

    def list_presets(self, config: PriorsConfig) -> Sequence[Preset]:
        if config.model.name == "beta-binomial":
            return (*_COIN_PRESETS, _FORM_PRESETS[-1])
        # With fewer observations, an improper prior may have no posterior.
        return (_REFERENCE_PRESET, *_FORM_PRESETS) if config.problem.compute_statistics().n > 1 else _FORM_PRESETS

    def apply_edit(self, config: PriorsConfig, keys: Keys, edit: Edit) -> Changes:
        return apply_prior_edit(config.specs[0], keys, edit) or _BINDING.apply_edit(config.problem, keys, edit)

    def request_table(self, keys: Keys) -> TableRequest | None:
        return _BINDING.request_table(keys)

    def export_problem(self, keys: Keys) -> Keys:
        return add_fitted_parameters(_BINDING.export_problem(keys))

    def import_problem(self, problem: Keys, own_keys: Keys) -> Keys:
        return _BINDING.import_problem(remove_fitted_parameters(problem), own_keys)


TOPIC = PriorsTopic()
