"""The Distributions page's figure, controls and numbers."""

from dataclasses import replace
from string import Template

import numpy as np

from explorer.core.arrays import Array, Values
from explorer.core.parameters import LEVEL, SEED
from explorer.i18n.number_format import format_latex, format_number, format_probability
from explorer.i18n.translator import Translator
from explorer.topics.distributions.analysis import DistributionsResult
from explorer.topics.distributions.catalog import CATALOG, load_notation
from explorer.topics.distributions.codegen import fill_code
from explorer.topics.distributions.config import DRAWS, FAMILY, LIMIT
from explorer.topics.distributions.figures import build_distribution_figure
from explorer.topics.shared.problem.controls import build_range_sliders
from explorer.topics.shared.problem.summary_table import build_summary_table
from explorer.views.controls import Slider, make_select, make_slider, make_sliders
from explorer.views.elements import Code, Element, Fold, Formula, Group, Link, Plot, Text
from explorer.views.view import View


def _build_parameter_sliders(result: DistributionsResult, translate: Translator) -> list[Slider]:
    config = result.config
    sliders = make_sliders(config.parameters, config.values, translate)

    def keep_mean(trial_counts: Array) -> Values:
        return {"p": np.minimum(result.distribution.mean / trial_counts, 1)}

    if config.limit == "poisson":
        sliders[0] = replace(sliders[0], link_values=keep_mean)
    return sliders


def _build_formula(result: DistributionsResult) -> Formula:
    template = Template(load_notation()[result.config.family]["formula"])
    values = {"sd": float(result.distribution.sd), **result.config.values}
    return Formula(template.substitute({key: format_latex(values[key]) for key in template.get_identifiers()}))


def _build_details(result: DistributionsResult, translate: Translator) -> Group:
    family, variance = result.config.family, float(result.distribution.variance)
    notation, model = load_notation()[family], CATALOG[family].model
    table = build_summary_table(
        {translate(f"families.{family}.name"): result.summary},
        result.config.values[LEVEL.name],
        translate,
        label_pattern="distributions.interval.{}",
        is_integer=result.distribution.is_discrete,
        reveals=False,
    )
    if family == "normal":
        note = translate(
            "distributions.precision",
            variance=format_number(variance, digits=4),
            tau=format_number(1 / variance, digits=4),
        )
    else:
        note = translate("distributions.variance", variance=format_number(variance, digits=4))
    if model:
        link = Link(translate("distributions.to_updating"), "updating", {"model": model})
    else:
        link = Link(translate("distributions.to_model"), "model")
    numbers = [Text(translate("common.numbers"), "heading"), *table, Text(note, "aside")]
    code = [
        Text(translate("distributions.code"), "heading"),
        Code(fill_code(notation["scipy"], result)),
        Code(fill_code(notation["r"], result), "r"),
        link,
    ]
    return Group([Group(numbers, name="numbers"), Group(code, name="notation")], "columns", (1, 1))


def build_view(result: DistributionsResult, translate: Translator) -> View:
    """Return the page for one distribution."""
    config, values = result.config, result.config.values
    figure = build_distribution_figure(config, translate)
    controls: list[Element] = [
        make_select(FAMILY, config.family, "families.{}.name", translate),
        Text(translate(f"families.{config.family}.story"), "aside"),
        *_build_parameter_sliders(result, translate),
    ]
    if config.family == "binomial":
        controls.append(make_select(LIMIT, config.limit, "distributions.limit.{}", translate, layout="buttons"))
    controls += [
        Text(translate("distributions.range"), "heading", "posterior"),
        build_range_sliders(values, figure.panels[0].x, translate, is_integer=result.distribution.is_discrete),
        Text(f"P = {format_probability(result.probability)}", "aside", name="probability"),
        Fold(
            translate("common.more"),
            [
                make_slider(LEVEL, values[LEVEL.name], translate, label=translate("distributions.level")),
                make_slider(SEED, values[SEED.name], translate, has_frames=False),
            ],
            name="more",
        ),
    ]
    return View(
        [
            Plot(figure, name="figure"),
            make_slider(DRAWS, values[DRAWS.name], translate, plays=True),
            _build_formula(result),
        ],
        controls,
        [_build_details(result, translate)],
        main_sliders=[parameter.name for parameter in config.parameters[:3]],
        has_posterior=False,
    )
