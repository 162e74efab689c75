"""The Updating page's figure and controls."""

from collections.abc import Iterable
from dataclasses import replace

from explorer.core.arrays import Values
from explorer.core.errors import truncate_text
from explorer.core.parameters import LEVEL, Number
from explorer.i18n.translator import Translator
from explorer.stats.observations import SufficientStatistics
from explorer.topics.shared.problem.config import DATA2, MODEL, SEEN
from explorer.topics.shared.problem.controls import (
    build_data_controls,
    build_model_select,
    build_prior_controls,
    build_range_sliders,
    build_seen_slider,
)
from explorer.topics.shared.problem.ranges import FUTURE
from explorer.topics.updating.analysis import UpdatingResult
from explorer.topics.updating.config import SHADE, ZOOM, UpdatingConfig, get_view_choice
from explorer.topics.updating.details import build_details
from explorer.topics.updating.figures.groups import build_groups_figure
from explorer.topics.updating.figures.posterior import build_posterior_figure
from explorer.topics.updating.figures.prediction import build_prediction_figure
from explorer.topics.updating.formulas import fill_update_rule
from explorer.topics.updating.groups import GROUP_PRIORS, SECOND_SOURCE, SECOND_SUFFIX, Groups
from explorer.views.controls import Slider, make_select, make_slider, make_text_box
from explorer.views.elements import Element, Fold, Formula, Group, Plot, Text
from explorer.views.figure import Figure
from explorer.views.view import View


def _build_formula(
    config: UpdatingConfig, values: Values, stats: SufficientStatistics, translate: Translator
) -> Formula:
    return Formula("".join(map(str, fill_update_rule(config.problem.model, values, stats, translate))), reveals=True)


def _build_second_sliders(config: UpdatingConfig, parameters: Iterable[Number], translate: Translator) -> list[Slider]:
    """Return sliders of the second group, with the ranges of the first group's."""
    sliders = []
    for parameter in parameters:
        if parameter.at_most:
            span = 0.0, max(config.values[parameter.at_most], 1)
        else:
            (first_parameter,) = config.problem.fit_sliders(
                [replace(parameter, name=parameter.name.removesuffix(SECOND_SUFFIX))]
            )
            span = first_parameter.slider
        value = config.values[parameter.name]
        sliders.append(make_slider(parameter.with_slider(*span), value, translate, is_steady=not parameter.at_most))
    return sliders


def _build_group_controls(config: UpdatingConfig, groups: Groups, translate: Translator) -> list[Element]:
    is_one_table, second_name = groups.second_source == "file", truncate_text(groups.second.name)
    heading = "" if is_one_table else translate("updating.group", name=groups.first.name)
    choice = GROUP_PRIORS.options[1] if groups.prior_params else GROUP_PRIORS.default
    first_heading = (
        translate("updating.group_prior", name=truncate_text(groups.first.name)) if groups.prior_params else ""
    )
    controls = [
        make_select(GROUP_PRIORS, choice, "updating.group_priors.{}", translate, layout="buttons", hides_label=True),
        *build_prior_controls(config.problem, translate, heading=first_heading),
    ]
    if groups.prior_params:
        prior_heading = Text(translate("updating.group_prior", name=second_name), "heading", "prior")
        controls.append(
            Group([prior_heading, *_build_second_sliders(config, groups.prior_params, translate)], style="role-prior")
        )
    controls += build_data_controls(config.problem, translate, heading=heading, can_add=False)
    second_controls: list[Element] = [
        *_build_second_sliders(config, (*groups.data_params, *groups.known_params), translate)
    ]
    if groups.second_source == "typed":
        second_controls.insert(0, make_text_box(DATA2.name, translate, line_count=2))
    if not is_one_table:
        source = groups.second_source
        second_controls.insert(
            0, make_select(SECOND_SOURCE, source, "problem.source.{}", translate, layout="buttons", hides_label=True)
        )
    if second_controls:
        second_heading = Text(translate("updating.group", name=second_name), "heading", "likelihood")
        controls.append(Group([second_heading, *second_controls], style="role-likelihood"))
    return controls


def _build_shading_controls(config: UpdatingConfig, figure: Figure, translate: Translator) -> list[Element]:
    select = make_select(SHADE, config.shade, "updating.shade.{}", translate, layout="buttons")
    if config.shade != "range":
        return [select, make_slider(LEVEL, config.values[LEVEL.name], translate)]
    # In a regression the first panel is the scatter plot, and the second the slope's.
    span = figure.panels[1 if config.problem.compute_statistics().predictor else 0].x
    return [select, build_range_sliders(config.values, span, translate, reveals=True)]


def _build_group_formulas(config: UpdatingConfig, groups: Groups, translate: Translator) -> Group:
    columns = [
        Group([
            Text(translate("updating.group", name=truncate_text(group.name)), "label"),
            _build_formula(config, group.get_values(config.values), group.compute_statistics(config.values), translate),
        ])
        for group in (groups.first, groups.second)
    ]  # fmt: skip
    return Group(columns, "columns", (1, 1), name="formula", reveals=True)


def build_view(result: UpdatingResult, translate: Translator) -> View:
    """Return the view that the config selects: the posterior, the prediction, or two groups."""
    config, problem, values = result.config, result.config.problem, result.config.values
    future_slider = make_slider(FUTURE, values[FUTURE.name], translate)
    more_controls: list[Element] = [make_slider(LEVEL, values[LEVEL.name], translate)]
    controls: list[Element] = [
        build_model_select(MODEL, problem, translate),
        make_select(
            get_view_choice(problem.model),
            config.view,
            "updating.view.{}",
            translate,
            layout="buttons",
            hides_label=True,
        ),
    ]
    if config.groups:
        figure = build_groups_figure(config, config.groups, translate)
        below_figure: list[Element] = [_build_group_formulas(config, config.groups, translate)]
        controls += _build_group_controls(config, config.groups, translate)
        more_controls.append(future_slider)
    else:
        below_figure = [
            *build_seen_slider(values[SEEN.name], float(problem.compute_statistics().n), translate),
            replace(_build_formula(config, values, result.stats, translate), name="live-formula"),
        ]
        problem_controls = [*build_prior_controls(problem, translate), *build_data_controls(problem, translate)]
        if config.view == "prediction":
            figure = build_prediction_figure(config, translate)
            boxes = (make_text_box(parameter.name, translate) for parameter in problem.model.prediction_params)
            controls += [future_slider, *boxes, *problem_controls]
        else:
            figure = build_posterior_figure(config, translate)
            controls += [*problem_controls, *_build_shading_controls(config, figure, translate)]
            more_controls = more_controls if config.shade == "range" else []
            more_controls.append(make_select(ZOOM, config.zoom, "updating.zoom.{}", translate, layout="buttons"))
    main_keys = [parameter.name for parameter in problem.model.prior_params[:2]]
    return View(
        [Plot(figure, name="figure"), *below_figure],
        [*controls, Fold(translate("common.more"), more_controls, name="more")],
        build_details(result, translate),
        extras=[future_slider] if config.view == "posterior" else [],
        main_sliders=[*main_keys, SEEN.name]
        if result.config.groups is None and problem.compute_statistics().n
        else main_keys,
    )
