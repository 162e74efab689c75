"""The Monte Carlo page."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from explorer.core.arrays import Array
from explorer.core.execution import Executor
from explorer.core.parameters import SEED, serialize_next_seed
from explorer.core.query import Changes, Keys, Query
from explorer.data.tables import Table
from explorer.i18n.translator import Translator
from explorer.topics.base import Alternative, Preset, Report, Topic
from explorer.topics.monte_carlo.config import (
    METHOD,
    REDRAW_ACTION,
    TARGET_KEYS,
    MonteCarloConfig,
    apply_direct_edit,
    get_method,
    parse_config,
)
from explorer.topics.monte_carlo.direct.analysis import DirectResult, compute_direct_result
from explorer.topics.monte_carlo.direct.config import TARGET, DirectConfig
lazy from explorer.topics.monte_carlo.direct.codegen import generate_direct_script
lazy from explorer.topics.monte_carlo.markov.analysis import MarkovResult
lazy from explorer.topics.monte_carlo.markov.codegen import generate_markov_script
lazy from explorer.topics.monte_carlo.markov.edits import apply_markov_edit
lazy from explorer.topics.monte_carlo.view import build_view
lazy from explorer.views.controls import Edit
lazy from explorer.views.view import View

type MonteCarloResult = DirectResult | MarkovResult

_PRESET_KEYS = {
    "pi": {"few_points": {"draws": "100"}, "many_points": {"draws": "10000"}},
    "average": {
        "probability": {"target": "normal", "f": "x > 1"},
        "rare": {"target": "normal", "f": "x > 3.5"},
        "variance": {"target": "normal", "f": "x^2"},
    },
    "rejection": {
        "wide_envelope": {"centre": "0", "scale": "8"},
        "narrow_envelope": {"target": "normal", "centre": "0", "scale": "0.85"},
        "low_envelope": {"envelope": "0.4", "draws": "20000"},
    },
    "adaptive-rejection": {"first_tangents": {"draws": "1"}, "many_tangents": {"target": "beta", "draws": "1000"}},
    "importance": {
        "narrow_proposal": {"centre": "-1.5", "scale": "0.4"},
        "tail": {"target": "normal", "f": "x > 3.5", "centre": "2", "scale": "2", "draws": "10000"},
    },
    "dimensions": {"fifty": {"dimensions": "50"}, "nearly_right": {"dimensions": "1000", "spread": "1.01"}},
    "markov": {
        "reversible": {"matrix": "1/2,1/2,0\n1/4,1/2,1/4\n0,1/2,1/2"},
        "periodic": {"matrix": "0,1,0\n0.5,0,0.5\n0,1,0"},
        "reducible": {"matrix": "1,0,0,0\n0.5,0,0.5,0\n0,0.5,0,0.5\n0,0,0,1", "state": "2"},
    },
}


class MonteCarloTopic(Topic[MonteCarloConfig, MonteCarloResult]):
    """Estimates from independent draws, and a small Markov chain."""

    slug = "monte-carlo"
    presets = tuple(
        Preset(name, {METHOD.name: method, **keys})
        for method, presets in _PRESET_KEYS.items()
        for name, keys in presets.items()
    )
    alternatives = (
        Alternative(METHOD.name, shared_keys=(SEED.name,)),
        Alternative(TARGET.name, TARGET_KEYS, within=(METHOD.name,)),
    )

    def parse_config(self, query: Query, table: Table | None) -> MonteCarloConfig:
        return parse_config(query)

    def compute_result(self, config: MonteCarloConfig, executor: Executor) -> MonteCarloResult:
        return compute_direct_result(config, executor) if isinstance(config, DirectConfig) else MarkovResult(config)

    def build_report(self, result: MonteCarloResult) -> Report:
        return result.build_report()

    def build_view(self, result: MonteCarloResult, translate: Translator) -> View:
        return build_view(result, translate)

    def generate_script(self, result: MonteCarloResult) -> str | None:
        if isinstance(result, DirectResult):
            return generate_direct_script(result)
        return generate_markov_script(result.config)

    def get_draws(self, result: MonteCarloResult) -> Mapping[str, Array] | None:
        return result.get_draws() if isinstance(result, DirectResult) else None

    def list_presets(self, config: MonteCarloConfig) -> Sequence[Preset]:
        return [preset for preset in self.presets if preset.keys[METHOD.name] == get_method(config)]

    def apply_edit(self, config: MonteCarloConfig, keys: Keys, edit: Edit) -> Changes:
        if edit.action == REDRAW_ACTION:
            edit = replace(edit, changes={SEED.name: serialize_next_seed(config.values[SEED.name])})
        if isinstance(config, DirectConfig):
            return apply_direct_edit(config, keys, edit.changes)
        return apply_markov_edit(config, keys, edit)


TOPIC = MonteCarloTopic()
