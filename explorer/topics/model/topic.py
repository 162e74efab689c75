"""The Model page as a topic."""

from collections.abc import Collection, Mapping, Sequence

from explorer.core.arrays import Array
from explorer.core.execution import Executor
from explorer.core.query import Changes, Keys, Query
from explorer.data.tables import Table
from explorer.i18n.translator import Translator
from explorer.topics.base import Alternative, Preset, Report, TableRequest, Topic
from explorer.topics.model import analysis
from explorer.topics.model.analysis import ModelResult
from explorer.topics.model.config import (
    CODE,
    COPY_ACTION,
    EXAMPLE,
    SECOND_CODE,
    SOURCE,
    VIEW,
    ModelConfig,
    parse_config,
)
from explorer.topics.model.examples import OWN, generate_example_code
from explorer.topics.shared.tables.link_keys import COPY, FILE, FILE_ID, TABLE_KEYS
lazy from explorer.topics.model.codegen import generate_script
lazy from explorer.topics.model.graph_figure import PICK_KEY, find_picked_parameter
lazy from explorer.topics.model.prior_numbers import apply_prior_changes
lazy from explorer.topics.model.view import build_view
lazy from explorer.views.controls import Edit
lazy from explorer.views.view import View

# A change of one of these starts a new run, which plays from its beginning.
_RUN_KEYS = frozenset({CODE.name, "filter", "sampler", "parameterization", "walkers", "steps", "seed"})
_FUNNEL = {"example": "eight-schools", "view": "walkers", "sampler": "nuts"}


class ModelTopic(Topic[ModelConfig, ModelResult]):
    """A model that the user writes, sampled and explained."""

    slug = "model"
    presets = (
        Preset("pooling", {"example": "eight-schools"}),
        Preset("funnel", _FUNNEL | {"parameterization": "centered"}),
        Preset("offsets", {"example": "schools-offsets"}),
        Preset("gibbs", {"example": "midges", "sampler": "gibbs"}),
        Preset("outliers", {"example": "outliers", "statistic": "min", "code2": generate_example_code("robust")}),
        Preset(
            "improper", {"code": "a ~ Flat()\nb ~ Flat()\ny ~ Normal(a + b, 1)\n\ny = [1, 2, 3]", "view": "walkers"}
        ),
    )
    alternatives = (
        Alternative(EXAMPLE.name, shared_keys=("level", "seed")),
        Alternative(SOURCE.name, owned_keys=TABLE_KEYS, within=(EXAMPLE.name,)),
    )

    def parse_config(self, query: Query, table: Table | None) -> ModelConfig:
        return parse_config(query, table)

    def compute_result(self, config: ModelConfig, executor: Executor) -> ModelResult:
        return analysis.compute_result(config, executor)

    def build_report(self, result: ModelResult) -> Report:
        return analysis.build_report(result)

    def build_view(self, result: ModelResult, translate: Translator) -> View:
        return build_view(result, translate)

    def generate_script(self, result: ModelResult) -> str | None:
        return generate_script(result.posterior)

    def get_draws(self, result: ModelResult) -> Mapping[str, Array]:
        return result.posterior.chains

    def list_presets(self, config: ModelConfig) -> Sequence[Preset]:
        if config.example == OWN or config.model.source.code == generate_example_code(config.example):
            return self.presets
        return (Preset("original", {EXAMPLE.name: config.example}), *self.presets)

    def apply_edit(self, config: ModelConfig, keys: Keys, edit: Edit) -> Changes:
        code = keys.get(CODE.name, config.model.source.code)
        if edit.action == COPY_ACTION:
            return {SECOND_CODE.name: code}
        changes = dict(apply_prior_changes(CODE.name, code, edit.changes))
        if (point := changes.pop(PICK_KEY, None)) and (name := find_picked_parameter(config.model, point)):
            changes |= {VIEW.name: "conditional", "node": name}
        return {"at": None} | changes if changes.keys() & _RUN_KEYS else changes

    def request_table(self, keys: Keys) -> TableRequest | None:
        source = keys.get(SOURCE.name, "").strip().lower()
        names_table = any(keys.get(parameter.name) for parameter in (FILE, FILE_ID, COPY))
        return TableRequest() if source == "file" or (not source and names_table) else None

    def list_used_columns(self, config: ModelConfig) -> Collection[str]:
        return config.compiled.dataset.column_names


TOPIC = ModelTopic()
