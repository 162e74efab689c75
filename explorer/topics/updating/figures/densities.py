"""Prior, likelihood and posterior for one parameter, and for a normal's mean and precision."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from explorer.core.arrays import Values
from explorer.i18n.number_format import format_exact_numbers
from explorer.i18n.translator import Translator
from explorer.stats.conjugate.normal_gamma import NormalGamma
from explorer.topics.updating.config import UpdatingConfig
from explorer.topics.updating.figures.common import (
    BODY_HEIGHT,
    ROLES,
    WEIGHT_PANEL,
    build_density_panel,
    complete_scene,
    find_shaded_intervals,
    make_density_marks,
)
from explorer.views.densities import choose_label_sides, make_curve_label, make_stem, trace_density
from explorer.views.figure import Figure, Mark, Panel, RichText, Scene, fill_template, make_label, stack_columns


def _name_curve(role: str, distribution: Any, translate: Translator) -> RichText:
    """Return a label such as "Prior Beta(2, 2)"."""
    name = translate(f"common.{role}")
    if role == "likelihood":
        return [name]
    numbers = {field.name: format_exact_numbers(getattr(distribution, field.name), 4) for field in fields(distribution)}
    return fill_template(
        f"{name} {translate.get_template(f'updating.notation.{type(distribution).__name__}')}", **numbers
    )


def build_scalar_figure(
    config: UpdatingConfig, final_stages: dict[str, Any], translate: Translator, is_neutral: bool
) -> Figure:
    """Return the three curves of a model with one parameter, on axes that fit `final_stages`."""
    problem, title = config.problem, translate(f"models.{config.problem.model.name}.axis")
    panel = build_density_panel(final_stages, config.zoom, title, 1.3, is_neutral=is_neutral)
    panel = replace(panel, y_title=translate("common.density"), cell=(0, 0, 1, BODY_HEIGHT))
    prior_side, likelihood_side = choose_label_sides(*(final_stages[role].ppf(0.5) for role in ROLES[:2]))
    sides = {"posterior": "", "likelihood": likelihood_side, "prior": prior_side}

    def draw(values: Values) -> Scene:
        stages = config.compute_stages(values)
        intervals = find_shaded_intervals(config, stages["posterior"], values)
        traces = {role: trace_density(stages[role], panel.x) for role in ROLES}
        marks = make_density_marks(traces, intervals, 0)
        if final_stages["posterior"].support[0] > 0:
            # The density jumps from 0 at the start of its support.
            marks += [
                Mark("stems", role, stack_columns(stages[role].support[0]), traces[role][1][:, :1]) for role in ROLES
            ]
        for role, side in sides.items():
            label = _name_curve(role, stages[role], translate)
            marks.append(make_curve_label(role, *traces[role], panel, label, side=side))
        if problem.source == "simulate":
            marks += make_stem("truth", values["truth"], 0.92 * panel.y[1], translate("common.truth"))
        return complete_scene(config, values, marks, stages, intervals, 1, translate)

    return Figure([panel, WEIGHT_PANEL], draw, config.values, 440, 330)


def _make_contour_marks(role: str, distribution: NormalGamma, panel: Panel, translate: Translator) -> list[Mark]:
    is_posterior = role == "posterior"
    contours = [distribution.compute_contour(sd_count) for sd_count in ((0.8, 1.6, 2.4) if is_posterior else (1.4,))]
    marks = [
        Mark("curve", role, *contour, style="filled" if is_posterior else "", trails=index == 1)
        for index, contour in enumerate(contours)
    ]
    top = np.minimum(np.atleast_2d(contours[-1][1])[:, :1], 0.9 * panel.y[1])
    return [*marks, make_label(role, distribution.centre, top, translate(f"common.{role}"))]


def build_joint_figure(
    config: UpdatingConfig, final_stages: dict[str, NormalGamma], translate: Translator, is_neutral: bool
) -> Figure:
    """Return contours of the mean and the precision, with each one's marginal densities beside them."""
    mu, tau = (
        build_density_panel(
            {role: getattr(joint, name) for role, joint in final_stages.items()},
            config.zoom,
            "",
            1.1,
            is_neutral=is_neutral,
        )
        for name in ("mu", "tau")
    )
    titles = translate("models.normal-mean.axis"), translate("models.normal-precision.axis")
    joint_cell = (0, 0.24, 0.8, BODY_HEIGHT - 0.24)
    joint_panel = Panel(
        mu.x, tau.x, *titles, cell=joint_cell, padding=(58, 24, 4, 46), title=translate("updating.panel.joint")
    )
    mu_panel = replace(
        mu, cell=(0, 0, 0.8, 0.24), padding=(58, 24, 4, 2), ticks="", title=translate("updating.panel.mu")
    )
    tau_panel = Panel(
        tau.y,
        tau.x,
        cell=(0.8, 0.24, 0.2, joint_cell[3]),
        padding=(2, 24, 4, 46),
        ticks="",
        title=translate("updating.panel.tau"),
    )

    def draw(values: Values) -> Scene:
        stages = config.compute_stages(values)
        intervals = find_shaded_intervals(config, stages["posterior"].mu, values)
        marks = [mark for role in ROLES for mark in _make_contour_marks(role, stages[role], joint_panel, translate)]
        marks += make_density_marks(
            {role: trace_density(joint.mu, mu.x) for role, joint in stages.items()}, intervals, 1
        )
        marks += [Mark("curve", role, *trace_density(joint.tau, tau.x)[::-1], 2) for role, joint in stages.items()]
        if config.problem.source == "simulate":
            truth = values["truth"], values["truth_tau"]
            marks += [Mark("points", "truth", *truth), make_label("truth", *truth, translate("common.truth"))]
        return complete_scene(config, values, marks, stages, intervals, 3, translate)

    return Figure([joint_panel, mu_panel, tau_panel, WEIGHT_PANEL], draw, config.values, 460, 440)
