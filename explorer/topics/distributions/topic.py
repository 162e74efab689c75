"""The Distributions page: the families from which the app's models are built."""

from collections.abc import Sequence

from explorer.core.execution import Executor
from explorer.core.number_text import parse_number
from explorer.core.query import Changes, Keys, Query
from explorer.data.tables import Table
from explorer.i18n.translator import Translator
from explorer.topics.base import Alternative, Preset, Report, Topic
from explorer.topics.distributions import analysis
from explorer.topics.distributions.analysis import DistributionsResult
from explorer.topics.distributions.config import DRAWS, FAMILY, MAX_DRAW_COUNT, DistributionsConfig, parse_config
lazy from explorer.topics.distributions.codegen import generate_script
lazy from explorer.topics.distributions.view import build_view
lazy from explorer.views.controls import Edit
lazy from explorer.views.view import View

_SAMPLE = Preset("sample", {DRAWS.name: str(MAX_DRAW_COUNT)}, keeps_state=True)
_LIMITS = (
    Preset("to_poisson", {"family": "binomial", "n": "6", "p": "0.5", "limit": "poisson"}),
    Preset("to_normal", {"family": "binomial", "n": "8", "p": "0.2", "limit": "normal"}),
)
_U_SHAPE = Preset("u_shape", {"family": "beta", "a": "0.5", "b": "0.5"})
_NO_MEAN = Preset("no_mean", {"family": "cauchy"})
_PRESETS_BY_FAMILY = {
    **dict.fromkeys(("binomial", "bernoulli", "poisson"), _LIMITS),
    "normal": _LIMITS[1:],
    **dict.fromkeys(("beta", "beta-binomial", "dirichlet"), (_U_SHAPE,)),
    **dict.fromkeys(("cauchy", "half-cauchy", "student-t", "pareto"), (_NO_MEAN,)),
}


class DistributionsTopic(Topic[DistributionsConfig, DistributionsResult]):
    """One distribution: its density, its CDF and the probability of a range."""

    slug = "distributions"
    presets = (*_LIMITS, _U_SHAPE, _NO_MEAN, _SAMPLE)
    alternatives = (Alternative(FAMILY.name, shared_keys=("level", "seed", DRAWS.name)),)

    def parse_config(self, query: Query, table: Table | None) -> DistributionsConfig:
        return parse_config(query)

    def compute_result(self, config: DistributionsConfig, executor: Executor) -> DistributionsResult:
        return analysis.compute_result(config)

    def build_report(self, result: DistributionsResult) -> Report:
        return analysis.build_report(result)

    def build_view(self, result: DistributionsResult, translate: Translator) -> View:
        return build_view(result, translate)

    def generate_script(self, result: DistributionsResult) -> str | None:
        return generate_script(result)

    def list_presets(self, config: DistributionsConfig) -> Sequence[Preset]:
        return (*_PRESETS_BY_FAMILY.get(config.family, ()), _SAMPLE)

    def apply_edit(self, config: DistributionsConfig, keys: Keys, edit: Edit) -> Changes:
        trial_count = parse_number(edit.changes.get("n") or "")
        if config.limit == "poisson" and edit.is_drag and trial_count > 0:
            # The binomial tends to the Poisson as n grows with n·p fixed.
            mean = config.values["n"] * config.values["p"]
            return {**edit.changes, "p": f"{min(mean / trial_count, 1):.8g}"}
        return edit.changes


TOPIC = DistributionsTopic()
