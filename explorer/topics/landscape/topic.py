"""The Landscape page."""

from collections.abc import Sequence

from explorer.core.execution import Executor
from explorer.core.query import Changes, Keys, Query
from explorer.data.tables import Table
from explorer.i18n.translator import Translator
from explorer.topics.base import Preset, Report, TableRequest, Topic
from explorer.topics.landscape.analysis import LandscapeResult, build_report, compute_result
from explorer.topics.landscape.config import VIEW, LandscapeConfig, parse_config
from explorer.topics.shared.targets.binding import TargetBinding
from explorer.topics.shared.targets.posteriors import BIOASSAY, LOGISTIC, NORMAL_GAMMA, TWO_RATES
lazy from explorer.topics.landscape.codegen import generate_script
lazy from explorer.topics.landscape.view import build_view
lazy from explorer.views.controls import Edit
lazy from explorer.views.view import View

_BINDING = TargetBinding(shared_keys=(VIEW.name,))

_FROM_PRIOR = Preset("from_prior", {"seen": "0"}, keeps_state=True)
_TRUE_RATE_KEYS = {"truth1": "2.5", "truth2": "6.5", "simulate": "10"}
_EDGE_KEYS = {"target": TWO_RATES, "upper": "5", **_TRUE_RATE_KEYS}
_BIOASSAY_PRESET = Preset("bioassay", {"target": BIOASSAY})
_PRESETS_BY_TARGET = {
    TWO_RATES: (
        Preset("edge", _EDGE_KEYS),
        Preset("much_data", _EDGE_KEYS | {"simulate": "100"}),
        Preset("no_edge", {"target": TWO_RATES, "prior": "exponential", **_TRUE_RATE_KEYS}),
    ),
    NORMAL_GAMMA: (Preset("dependence", {"target": NORMAL_GAMMA, "source": "example", "seen": "2"}),),
    LOGISTIC: (Preset("shrinkage", {"target": LOGISTIC, "sd0": "0.3"}),),
    BIOASSAY: (),
}


class LandscapeTopic(Topic[LandscapeConfig, LandscapeResult]):
    """A prior and a likelihood over two parameters, and the posterior that they make."""

    slug = "landscape"
    presets = (_FROM_PRIOR, *(preset for group in _PRESETS_BY_TARGET.values() for preset in group), _BIOASSAY_PRESET)
    alternatives = _BINDING.alternatives

    def parse_config(self, query: Query, table: Table | None) -> LandscapeConfig:
        return parse_config(query, table)

    def compute_result(self, config: LandscapeConfig, executor: Executor) -> LandscapeResult:
        return compute_result(config)

    def build_report(self, result: LandscapeResult) -> Report:
        return build_report(result)

    def build_view(self, result: LandscapeResult, translate: Translator) -> View:
        return build_view(result, translate)

    def generate_script(self, result: LandscapeResult) -> str | None:
        return generate_script(result)

    def list_presets(self, config: LandscapeConfig) -> Sequence[Preset]:
        return (_FROM_PRIOR, *_PRESETS_BY_TARGET[config.spec.name], _BIOASSAY_PRESET)

    def apply_edit(self, config: LandscapeConfig, keys: Keys, edit: Edit) -> Changes:
        return _BINDING.apply_edit(config.spec, keys, edit)

    def request_table(self, keys: Keys) -> TableRequest | None:
        return _BINDING.request_table(keys)

    def export_problem(self, keys: Keys) -> Keys | None:
        return _BINDING.export_problem(keys)

    def import_problem(self, problem: Keys, own_keys: Keys) -> Keys:
        return _BINDING.import_problem(problem, own_keys)


TOPIC = LandscapeTopic()
