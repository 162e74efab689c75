"""The home page: a live figure to try at once, and a gallery of the other pages. It is not in the registry."""

from explorer.core.execution import Executor
from explorer.core.query import Changes, Keys, Query
from explorer.data.tables import Table
from explorer.i18n.translator import Translator
from explorer.topics.base import Report, Topic
from explorer.topics.home.view import build_view
from explorer.topics.updating import analysis
from explorer.topics.updating.analysis import UpdatingResult
from explorer.topics.updating.config import BINDING, UpdatingConfig, parse_config
from explorer.views.controls import Edit
from explorer.views.view import View


class HomeTopic(Topic[UpdatingConfig, UpdatingResult]):
    """Takes the keys of the Updating page, and leaves the shared problem alone."""

    slug = "home"

    def parse_config(self, query: Query, table: Table | None) -> UpdatingConfig:
        return parse_config(query, None)

    def compute_result(self, config: UpdatingConfig, executor: Executor) -> UpdatingResult:
        return analysis.compute_result(config)

    def build_report(self, result: UpdatingResult) -> Report:
        return analysis.build_report(result)

    def build_view(self, result: UpdatingResult, translate: Translator) -> View:
        return build_view(result.config, translate)

    def apply_edit(self, config: UpdatingConfig, keys: Keys, edit: Edit) -> Changes:
        return BINDING.apply_edit(config.problem, keys, edit)


TOPIC = HomeTopic()
