"""The view of the Landscape page."""

from dataclasses import asdict

import numpy as np

from explorer.core.parameters import LEVEL
from explorer.i18n.number_format import format_number, format_percent
from explorer.i18n.translator import Translator
from explorer.sampling.targets.logistic import Logistic
from explorer.sampling.targets.normal_gamma import MeanAndPrecision
from explorer.sampling.targets.planar import PosteriorTarget
from explorer.sampling.targets.two_rates import TwoRates
from explorer.topics.landscape.analysis import LandscapeResult
from explorer.topics.landscape.config import VIEW, LandscapeConfig
from explorer.topics.landscape.cost_chart import POINTS_PER_AXIS, build_cost_chart
from explorer.topics.landscape.figures import build_landscape_figure
from explorer.topics.landscape.model_text import write_model
from explorer.topics.shared.model_links import build_model_link
from explorer.topics.shared.targets.config import POSTERIOR_TARGET
from explorer.topics.shared.targets.controls import (
    build_seen_slider,
    build_target_controls,
    build_target_notes,
    build_target_select,
)
from explorer.topics.shared.targets.maps import REGION_PROBABILITIES
from explorer.views.controls import make_select, make_slider
from explorer.views.elements import (
    ChartPlot,
    DataTable,
    Element,
    Formula,
    Group,
    Link,
    Markdown,
    Plot,
    Text,
    make_formula,
)
from explorer.views.view import View


def _build_formula(target: PosteriorTarget, translate: Translator) -> Formula:
    """Return the posterior's kernel with the current numbers."""
    if isinstance(target, TwoRates):
        name, values = "exponential" if target.rates[0].prior_rate else "uniform", {"upper": target.rates[0].upper}
        for index, rate in enumerate(target.rates, 1):
            values |= {f"{field}{index}": value for field, value in asdict(rate).items()}
    elif isinstance(target, MeanAndPrecision):
        name, values = "normal_gamma", asdict(target.posterior)
    else:
        assert isinstance(target, Logistic)
        name = "logistic" if np.isfinite(target.prior_sd) else "bioassay"
        values = {"n": target.data.trials.sum(), "sd": target.prior_sd}
    return make_formula(translate, f"landscape.formula.{name}", values)


def _build_summary_table(result: LandscapeResult, translate: Translator) -> DataTable:
    config = result.config
    points = {
        translate("landscape.mle"): result.mle,
        translate("landscape.map"): result.map,
        translate("landscape.posterior_mean"): result.mean,
        translate("landscape.posterior_median"): result.median,
    }
    if config.spec.truth_keys:
        points[translate("landscape.truth")] = np.array([config.values[key] for key in config.spec.truth_keys])
    rows = [[name, *map(format_number, point, result.sd, strict=True)] for name, point in points.items()]
    intervals = [
        translate("common.span", low=format_number(low, sd), high=format_number(high, sd))
        for (low, high), sd in zip(result.eti, result.sd, strict=True)
    ]
    rows += [
        [translate("common.summary.sd"), *map(format_number, result.sd)],
        [translate("common.summary.eti", level=format_percent(config.level)), *intervals],
    ]
    return DataTable(["", *config.target.parameter_names], rows, name="summary", reveals=True)


def _build_links(config: LandscapeConfig, translate: Translator) -> Group:
    links: list[Element] = [Link(translate("landscape.send_walkers"), "mcmc", config.target_keys, name="send_walkers")]
    if model := write_model(config):
        links += build_model_link(model[0], translate, exact=model[1])
    return Group(links, "row", name="links", reveals=True)


def _build_details(result: LandscapeResult, translate: Translator) -> list[Element]:
    probabilities = translate("targets.comma").join(map(format_percent, REGION_PROBABILITIES))
    numbers = [
        Text(translate("common.numbers"), "heading"),
        _build_summary_table(result, translate),
        make_slider(LEVEL, result.config.level, translate, has_frames=False),
        Markdown(translate("landscape.regions", probabilities=probabilities)),
    ]
    cost_note = translate("landscape.cost.note", count=POINTS_PER_AXIS)
    cost = [
        Text(translate("landscape.cost.heading"), "heading"),
        ChartPlot(build_cost_chart(translate), cost_note, name="grid_cost"),
        Text(cost_note),
    ]
    return [Group([Group(numbers), Group(cost)], "columns", (1, 1))]


def build_view(result: LandscapeResult, translate: Translator) -> View:
    """Return the page's view."""
    config, spec = result.config, result.config.spec
    seen_sliders = build_seen_slider(spec, translate)
    main = [
        Plot(build_landscape_figure(config, translate), name="figure"),
        *seen_sliders,
        *build_target_notes(spec, translate),
        _build_formula(config.target, translate),
    ]
    controls = [
        build_target_select(POSTERIOR_TARGET, spec, translate),
        Text(translate(f"targets.{spec.name}.description"), "aside"),
        *build_target_controls(spec, translate, shows_seen=False),
        make_select(
            VIEW, config.view, "landscape.view.{}", translate, layout="buttons", label=translate("landscape.view.label")
        ),
        _build_links(config, translate),
    ]
    main_sliders = [*(slider.key for slider in seen_sliders), *(parameter.name for parameter in spec.parameters[:1])]
    return View(main, controls, _build_details(result, translate), main_sliders=main_sliders)
