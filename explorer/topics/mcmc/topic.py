"""The MCMC page."""

from collections.abc import Mapping

from explorer.core.arrays import Array
from explorer.core.execution import Executor
from explorer.core.parameters import parse_numbers
from explorer.core.query import Changes, Keys, Query
from explorer.data.tables import Table
from explorer.i18n.translator import Translator
from explorer.sampling.plan import check_start
from explorer.topics.base import Alternative, Preset, Report, TableRequest, Topic
from explorer.topics.mcmc.analysis import McmcResult, build_report, compute_result
from explorer.topics.mcmc.config import (
    OPENING_KEYS,
    PICK_KEY,
    START,
    McmcConfig,
    fit_sizes_to_edit,
    parse_config,
)
from explorer.topics.shared.runs.sizes import apply_playhead_rule, apply_run_edit
from explorer.topics.shared.targets.binding import TargetBinding
lazy from explorer.topics.mcmc.codegen import generate_script
lazy from explorer.topics.mcmc.view import build_view
lazy from explorer.views.controls import Edit
lazy from explorer.views.view import View

# The settings of a run, which suit one sampler on one target.
_RUN_KEYS = ("walkers", "steps", "burn", "step", "step_factor", "at")
# Changing one of these plays the new run from its start.
_RESTART_KEYS = frozenset({"target", "sampler", "rival", "start", "seed", "source", "example", "logp", "bounds"})
_BINDING = TargetBinding(
    shared_keys=("sampler", "rival", "speed", "view", "tab", "laplace", *_RUN_KEYS),
    dependent_keys=("start", "step", "at"),
)
_TWO_MODES = {"target": "mixture", "gap": "12", "start": "map"}


class McmcTopic(Topic[McmcConfig, McmcResult]):
    """Walkers on a two-dimensional target, and whether to trust them."""

    slug = "mcmc"
    presets = (
        Preset("slow_motion", {"speed": "slow", "at": "0", "walkers": "4"}),
        Preset("far_start", {**OPENING_KEYS, "steps": "1000", "burn": "0"}),
        Preset("small_step", {"step": "0.05", "steps": "4000", "speed": "300"}),
        Preset("large_step", {"step": "12", "steps": "4000", "speed": "300"}),
        Preset("missed_mode", {**_TWO_MODES, "step": "1.5", "speed": "300", "at": "6000"}),
        Preset("tempering", {**_TWO_MODES, "sampler": "tempering", "speed": "15", "at": "2000"}),
        Preset("funnel", {"target": "funnel", "sampler": "hmc", "step": "0.6", "at": "800"}),
        Preset(
            "dropped", {"rho": "0", "step": "4", "walkers": "64", "rejections": "drop", "speed": "1500", "at": "6000"}
        ),
        Preset("laplace", {"target": "banana", "sampler": "gibbs", "laplace": "on"}),
        Preset("race", {"target": "donut", "sampler": "metropolis", "rival": "hmc", "speed": "15"}),
    )
    alternatives = (
        *_BINDING.alternatives,
        Alternative("target", _RUN_KEYS, within=("sampler",)),
        Alternative("sampler", _RUN_KEYS, within=("target",)),
    )

    def parse_config(self, query: Query, table: Table | None) -> McmcConfig:
        return parse_config(query, table)

    def compute_result(self, config: McmcConfig, executor: Executor) -> McmcResult:
        return compute_result(config, executor)

    def build_report(self, result: McmcResult) -> Report:
        return build_report(result)

    def build_view(self, result: McmcResult, translate: Translator) -> View:
        return build_view(result, translate)

    def generate_script(self, result: McmcResult) -> str | None:
        return generate_script(result)

    def get_draws(self, result: McmcResult) -> Mapping[str, Array]:
        return dict(zip(result.config.spec.target.parameter_names, result.assessments[0].chains, strict=True))

    def apply_edit(self, config: McmcConfig, keys: Keys, edit: Edit) -> Changes:
        if point := edit.changes.get(PICK_KEY):
            check_start(config.spec.target, parse_numbers(START.name, point, 2))
            return {START.name: point, "at": None}
        changes = fit_sizes_to_edit(config, _BINDING.apply_edit(config.spec, keys, edit), edit.is_drag)
        return apply_playhead_rule(apply_run_edit(config.sizes, changes, edit.is_drag), config.playback, _RESTART_KEYS)

    def request_table(self, keys: Keys) -> TableRequest | None:
        return _BINDING.request_table(keys)

    def export_problem(self, keys: Keys) -> Keys | None:
        return _BINDING.export_problem(keys)

    def import_problem(self, problem: Keys, own_keys: Keys) -> Keys:
        return _BINDING.import_problem(problem, own_keys)


TOPIC = McmcTopic()
