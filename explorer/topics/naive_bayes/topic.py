"""The definition of the naive Bayes page."""

from collections.abc import Collection

from explorer.core.execution import Executor
from explorer.core.query import Changes, Keys, Query
from explorer.data.tables import File, Table
from explorer.i18n.translator import Translator
from explorer.stats.observations import DataKind
from explorer.topics.base import Alternative, ColumnRole, Preset, Report, TableRequest, Topic
from explorer.topics.naive_bayes.analysis import NaiveBayesResult, build_report, compute_result
from explorer.topics.naive_bayes.config import NaiveBayesConfig, parse_config
from explorer.topics.naive_bayes.training import infer_source
lazy from explorer.topics.naive_bayes.codegen import generate_script
lazy from explorer.topics.naive_bayes.edits import COLUMN_KEYS, DEPENDENT_KEYS, apply_edit, export_example
lazy from explorer.topics.naive_bayes.view import build_view
lazy from explorer.views.controls import Edit
lazy from explorer.views.view import View

_SHARED_KEYS = ("view", "smoothing", "folds", "seed", "others")


class NaiveBayesTopic(Topic[NaiveBayesConfig, NaiveBayesResult]):
    """Naive Bayes: the working for one query, smoothing, decision regions and cross-validation."""

    slug = "naive-bayes"
    presets = (
        Preset(
            "veto", {"view": "smoothing", "query": "green,curled,crisp,clear,hollow,hard,0.6,0.2", "smoothing": "0"}
        ),
        Preset("costly", {"view": "regions", "example": "iris", "loss": "0,1,1;1,0,1;1,10,0", "reject": "0.3"}),
        Preset("copies", {"view": "check", "example": "simulated", "copies": "5"}),
    )
    alternatives = (
        Alternative("source", shared_keys=_SHARED_KEYS),
        Alternative("example", shared_keys=_SHARED_KEYS, within=("source",)),
    )

    def parse_config(self, query: Query, table: Table | None) -> NaiveBayesConfig:
        return parse_config(query, table)

    def compute_result(self, config: NaiveBayesConfig, executor: Executor) -> NaiveBayesResult:
        return compute_result(config, executor)

    def build_report(self, result: NaiveBayesResult) -> Report:
        return build_report(result)

    def build_view(self, result: NaiveBayesResult, translate: Translator) -> View:
        return build_view(result, translate)

    def generate_script(self, result: NaiveBayesResult) -> str | None:
        return generate_script(result)

    def apply_edit(self, config: NaiveBayesConfig, keys: Keys, edit: Edit) -> Changes:
        return apply_edit(config, keys, edit)

    def request_table(self, keys: Keys) -> TableRequest | None:
        if (keys.get("source", "").strip().lower() or infer_source(keys)) != "file":
            return None
        roles = ColumnRole("label"), ColumnRole("weights", DataKind.COUNT, is_optional=True)
        return TableRequest(roles, DEPENDENT_KEYS, COLUMN_KEYS)

    def list_used_columns(self, config: NaiveBayesConfig) -> Collection[str]:
        training = config.training
        return {training.data.label_name, training.weights_name, *training.names} - {""}

    def get_example_table(self, config: NaiveBayesConfig, translate: Translator) -> tuple[File, Changes] | None:
        return export_example(config, translate) if config.source.example else None


TOPIC = NaiveBayesTopic()
