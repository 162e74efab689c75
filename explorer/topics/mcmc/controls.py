"""The controls of the MCMC page."""

from explorer.core.parameters import LEVEL
from explorer.i18n.translator import Translator
from explorer.topics.mcmc.config import LAPLACE, REJECTIONS, RIVAL, SAMPLER, START, START_MODES, STEP, VIEW, McmcConfig
from explorer.topics.shared.runs.sizes import THIN, build_rerun_button, build_run_sliders
from explorer.topics.shared.targets.config import POSTERIOR_TARGET, TARGET
from explorer.topics.shared.targets.controls import build_target_controls, build_target_select
from explorer.views.controls import Button, Select, Toggle, make_select, make_slider, make_text_box
from explorer.views.elements import Element, Fold, Group, Text


def _build_target_controls(config: McmcConfig, translate: Translator) -> list[Element]:
    spec, controls = config.spec, build_target_controls(config.spec, translate)
    if controls and spec.name in POSTERIOR_TARGET.options:
        is_open = spec.source == "file"
        controls = [Fold(translate("mcmc.prior_and_data"), controls, is_open, name="prior_and_data")]
    return [build_target_select(TARGET, spec, translate), *controls]


def _build_step_slider(config: McmcConfig, translate: Translator) -> list[Element]:
    plan, parameter = config.plans[0], config.step_parameter
    if parameter is None:
        return []
    value = plan.step_size_factor if plan.step_size is None else plan.step_size
    return [make_slider(parameter, value, translate, is_steady=False)]


def _build_start_select(config: McmcConfig, translate: Translator) -> Select:
    options = {mode: translate(f"mcmc.start.{mode}") for mode in START_MODES}
    if not isinstance(config.plans[0].start, str):
        options[config.start_text] = translate("mcmc.start.point")
    return Select(START.name, translate("params.start"), options, "buttons", text=config.start_text)


def _build_settings(config: McmcConfig, translate: Translator) -> Fold:
    rival = config.plans[1].sampler.name if len(config.plans) > 1 else RIVAL.default
    settings: list[Element] = [
        make_slider(THIN, config.draw_filter.thin, translate, is_steady=False),
        make_select(RIVAL, rival, "samplers.{}.name", translate),
    ]
    if any(plan.sampler.can_reject for plan in config.plans):
        value = "drop" if config.draw_filter.drops_rejections else "repeat"
        settings.append(make_select(REJECTIONS, value, "mcmc.rejections.{}", translate))
    if config.step_parameter is STEP:
        settings.append(Button(translate("mcmc.cure.tuned"), {STEP.name: None}, name="tuned_step"))
    elif config.step_parameter:
        settings.append(make_text_box(STEP.name, translate, label_key="own_step"))
    settings += [
        make_text_box(START.name, translate, label_key="own_start"),
        make_slider(LEVEL, config.level, translate),
        make_text_box("seed", translate),
    ]
    return Fold(translate("common.more"), settings, name="more")


def build_controls(config: McmcConfig, translate: Translator) -> list[Element]:
    """Return the controls, those that a lecture needs most first."""
    walkers, steps, burn = build_run_sliders(config.sizes, translate)
    view = make_select(
        VIEW,
        config.view,
        "mcmc.view.{}",
        translate,
        layout="buttons",
        label=translate("mcmc.view_label"),
        hides_label=True,
    )
    return [
        *_build_target_controls(config, translate),
        make_select(SAMPLER, config.plans[0].sampler.name, "samplers.{}.name", translate),
        *_build_step_slider(config, translate),
        burn,
        steps,
        walkers,
        _build_start_select(config, translate),
        Text(translate("mcmc.click_to_start"), "aside"),
        Group([view, build_rerun_button(config.sizes, translate)], "row"),
        Toggle(LAPLACE.name, translate("mcmc.laplace"), text="on" if config.shows_laplace else ""),
        _build_settings(config, translate),
    ]
