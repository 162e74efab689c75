"""The Gibbs page."""

from collections.abc import Collection, Mapping, Sequence

from explorer.core.arrays import Array
from explorer.core.execution import Executor
from explorer.core.parameters import parse_numbers
from explorer.core.query import Changes, Keys, Query
from explorer.data.tables import Table
from explorer.i18n.translator import Translator
from explorer.stats.observations import DataKind
from explorer.topics.base import Alternative, ColumnRole, Preset, Report, TableRequest, Topic
from explorer.topics.gibbs.analysis import GibbsResult, compute_result
from explorer.topics.gibbs.changepoint.config import EXAMPLE, ChangepointConfig
from explorer.topics.gibbs.config import GibbsConfig, parse_config
from explorer.topics.gibbs.examples import SERIES
from explorer.topics.gibbs.model_graph import GRAPHS, PICK_KEY
from explorer.topics.shared.runs.sizes import apply_playhead_rule, apply_run_edit
from explorer.topics.shared.tables.link_keys import TABLE_KEYS
lazy from explorer.topics.gibbs.changepoint.codegen import generate_changepoint_script
lazy from explorer.topics.gibbs.documents.codegen import generate_documents_script
lazy from explorer.topics.gibbs.view import build_view
lazy from explorer.views.controls import Edit
lazy from explorer.views.view import View

# Keys whose values suit one data set.
_DATA_DEPENDENT_KEYS = ("rate", "walkers", "steps", "burn", "at", "watch", "words", "document", "classes", "known")
_COLUMN_KEYS = ("column", "label", "weights")
# Changing one of these makes a new run, which plays from its start.
_RESTART_KEYS = frozenset({"model", "source", "data", "example", "known", "words", "jumps", "seed"})
_RISE_AND_FALL = ",".join(["1,0,2,1,1,2,0,1,1,1"] * 2 + ["9,7,8,10,8,7,9,8,6,8"] * 2 + ["1,2,0,1,1,0,2,1,1,1"] * 2)


class GibbsTopic(Topic[GibbsConfig, GibbsResult]):
    """Gibbs samplers for a changepoint and for the classes of documents."""

    slug = "gibbs"
    presets = (
        Preset("slow_sweep", {"model": "changepoint", "speed": "slow", "at": "0"}),
        Preset("too_few", {"model": "changepoint", "steps": "30", "burn": "0", "at": "30"}),
        Preset("two_changes", {"model": "changepoint", "data": _RISE_AND_FALL, "jumps": "off", "speed": "300"}),
        Preset("jumps", {"model": "changepoint", "data": _RISE_AND_FALL, "steps": "3000", "speed": "300"}),
        Preset("one_document", {"model": "documents", "speed": "slow", "at": "0", "document": "11"}),
        Preset(
            "switching", {"model": "documents", "known": "none", "align": "off", "word_prior": "0.3", "speed": "300"}
        ),
        Preset(
            "sticky", {"model": "documents", "words": "sampled", "word_prior": "0.2", "tab": "mixing", "speed": "60"}
        ),
    )
    alternatives = (
        Alternative("model"),
        Alternative(
            "source", {"data", "example", "split", *_COLUMN_KEYS, *TABLE_KEYS, *_DATA_DEPENDENT_KEYS}, within=("model",)
        ),
    )

    def parse_config(self, query: Query, table: Table | None) -> GibbsConfig:
        return parse_config(query, table)

    def compute_result(self, config: GibbsConfig, executor: Executor) -> GibbsResult:
        return compute_result(config, executor)

    def build_report(self, result: GibbsResult) -> Report:
        return result.sampling.to_report()

    def build_view(self, result: GibbsResult, translate: Translator) -> View:
        return build_view(result, translate)

    def generate_script(self, result: GibbsResult) -> str | None:
        config = result.config.sampling
        if isinstance(config, ChangepointConfig):
            return generate_changepoint_script(config)
        return generate_documents_script(config)

    def get_draws(self, result: GibbsResult) -> Mapping[str, Array]:
        return {quantity.name: quantity.chains for quantity in result.sampling.quantities}

    def list_presets(self, config: GibbsConfig) -> Sequence[Preset]:
        return [preset for preset in self.presets if preset.keys["model"] == config.model_name]

    def apply_edit(self, config: GibbsConfig, keys: Keys, edit: Edit) -> Changes:
        if point := edit.changes.get(PICK_KEY):
            position = complex(*parse_numbers(PICK_KEY, point, 2))
            return {"variable": GRAPHS[config.model_name].find_nearest_variable(position)}
        changes = apply_run_edit(config.sampling.sizes, edit.changes, edit.is_drag)
        changes = apply_playhead_rule(changes, config.playback, _RESTART_KEYS)
        if changes.get("source") == "typed":
            return {"data": SERIES[EXAMPLE.default].counts, **changes}
        return changes

    def request_table(self, keys: Keys) -> TableRequest | None:
        if source := keys.get("source", "").strip().lower():
            uses_table = source == "file"
        else:
            uses_table = not keys.keys().isdisjoint({*_COLUMN_KEYS, *TABLE_KEYS})
        if not uses_table:
            return None
        if keys.get("model", "").strip().lower() == "documents":
            roles = [ColumnRole("column", label="text_column"), ColumnRole("label", None, True, "label_column")]
        else:
            roles = [ColumnRole("column", DataKind.COUNT), ColumnRole("weights", DataKind.COUNT, is_optional=True)]
        return TableRequest(roles, _DATA_DEPENDENT_KEYS)

    def list_used_columns(self, config: GibbsConfig) -> Collection[str] | None:
        sampling = config.sampling
        return None if isinstance(sampling, ChangepointConfig) else [column.name for column in sampling.corpus.columns]


TOPIC = GibbsTopic()
