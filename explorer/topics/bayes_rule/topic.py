"""The page on Bayes' rule: as areas and frequencies, with a loss matrix, and in its four forms."""

from collections.abc import Sequence

from explorer.core.execution import Executor
from explorer.core.query import Changes, Keys, Query
from explorer.data.tables import Table
from explorer.i18n.translator import Translator
from explorer.topics.base import Alternative, Preset, Report, Topic
from explorer.topics.bayes_rule import analysis
from explorer.topics.bayes_rule.analysis import EvidenceResult
from explorer.topics.bayes_rule.config import EXAMPLE, FOCUS_KEY, LIST_KEYS, RESULTS, EvidenceConfig, parse_config
from explorer.topics.bayes_rule.forms.analysis import (
    FORM,
    FORM_PARAMETER_KEYS,
    FormConfig,
    FormResult,
    build_form_report,
    compute_form_result,
)
from explorer.topics.shared.decisions.config import LOSS_KEYS
lazy from explorer.topics.bayes_rule.codegen import generate_script
lazy from explorer.topics.bayes_rule.edits import apply_edit
lazy from explorer.topics.bayes_rule.view import build_view
lazy from explorer.views.controls import Edit
lazy from explorer.views.view import View

type BayesRuleConfig = EvidenceConfig | FormConfig
type BayesRuleResult = EvidenceResult | FormResult

_PRESETS_BY_VIEW = {
    "evidence": (
        Preset("rare", {"prior": "0.001,0.999", "likelihood": "0.99,0.05"}),
        Preset("twice", {"results": "yes,yes"}),
        Preset("monty", {"example": "monty-hall", "focus": "2"}),
    ),
    "decide": (
        Preset("costly_miss", {"loss": "0,10;0.5,0"}),
        Preset("abstain", {"example": "cabs", "reject": "0.25"}),
    ),
    "forms": (
        Preset("by_steps", {"form": "coins", "step": "1"}),
        Preset("above_one", {"form": "signal", "x": "1", "sigma": "0.2"}),
        Preset("many_tosses", {"form": "bias", "heads": "140", "tosses": "200"}),
    ),
}


class BayesRuleTopic(Topic[BayesRuleConfig, BayesRuleResult]):
    """Bayes' rule for a list of hypotheses, the Bayes decision, and the rule for continuous quantities."""

    slug = "bayes-rule"
    presets = tuple(preset for presets in _PRESETS_BY_VIEW.values() for preset in presets)
    alternatives = (
        Alternative(EXAMPLE.name, (*LIST_KEYS, RESULTS.name, FOCUS_KEY, *LOSS_KEYS)),
        Alternative(FORM.name, FORM_PARAMETER_KEYS),
    )

    def parse_config(self, query: Query, table: Table | None) -> BayesRuleConfig:
        return parse_config(query)

    def compute_result(self, config: BayesRuleConfig, executor: Executor) -> BayesRuleResult:
        return compute_form_result(config) if isinstance(config, FormConfig) else analysis.compute_result(config)

    def build_report(self, result: BayesRuleResult) -> Report:
        return build_form_report(result) if isinstance(result, FormResult) else analysis.build_report(result)

    def build_view(self, result: BayesRuleResult, translate: Translator) -> View:
        return build_view(result, translate)

    def generate_script(self, result: BayesRuleResult) -> str:
        return generate_script(result.config)

    def list_presets(self, config: BayesRuleConfig) -> Sequence[Preset]:
        return _PRESETS_BY_VIEW["forms" if isinstance(config, FormConfig) else config.view]

    def apply_edit(self, config: BayesRuleConfig, keys: Keys, edit: Edit) -> Changes:
        return edit.changes if isinstance(config, FormConfig) else apply_edit(config, keys, edit)


TOPIC = BayesRuleTopic()
