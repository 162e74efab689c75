"""The Updating page: from prior to posterior, and on to prediction."""

from collections.abc import Sequence
from dataclasses import replace

from explorer.core.execution import Executor
from explorer.core.query import Changes, Keys, Query, get_option
from explorer.data.tables import Table
from explorer.i18n.translator import Translator
from explorer.topics.base import ColumnRole, Preset, Report, TableRequest, Topic
from explorer.topics.shared.problem.config import GROUP, MODEL
from explorer.topics.updating import analysis
from explorer.topics.updating.analysis import UpdatingResult
from explorer.topics.updating.config import BINDING, VIEW, UpdatingConfig, parse_config
from explorer.topics.updating.presets import PRESETS
lazy from explorer.topics.updating.codegen import generate_script
lazy from explorer.topics.updating.view import build_view
lazy from explorer.views.controls import Edit
lazy from explorer.views.view import View


class UpdatingTopic(Topic[UpdatingConfig, UpdatingResult]):
    """Conjugate updating, prediction and the comparison of two groups."""

    slug = "updating"
    presets = PRESETS[MODEL.default]
    alternatives = BINDING.alternatives

    def parse_config(self, query: Query, table: Table | None) -> UpdatingConfig:
        return parse_config(query, table)

    def compute_result(self, config: UpdatingConfig, executor: Executor) -> UpdatingResult:
        return analysis.compute_result(config)

    def build_report(self, result: UpdatingResult) -> Report:
        return analysis.build_report(result)

    def build_view(self, result: UpdatingResult, translate: Translator) -> View:
        return build_view(result, translate)

    def generate_script(self, result: UpdatingResult) -> str | None:
        return generate_script(result)

    def list_presets(self, config: UpdatingConfig) -> Sequence[Preset]:
        return PRESETS[config.problem.model.name]

    def apply_edit(self, config: UpdatingConfig, keys: Keys, edit: Edit) -> Changes:
        return BINDING.apply_edit(config.problem, keys, edit)

    def request_table(self, keys: Keys) -> TableRequest | None:
        request = BINDING.request_table(keys)
        view = get_option(keys, VIEW.name) or ("groups" if GROUP.name in keys else "")
        if request is None or view != "groups":
            return request
        return replace(request, roles=[*request.roles, ColumnRole(GROUP.name, is_optional=True)])

    def export_problem(self, keys: Keys) -> Keys:
        return BINDING.export_problem(keys)

    def import_problem(self, problem: Keys, own_keys: Keys) -> Keys:
        return BINDING.import_problem(problem, own_keys)


TOPIC = UpdatingTopic()
