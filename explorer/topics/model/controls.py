"""The controls of the Model page."""

import math
from dataclasses import replace

from explorer.core.lists import join_entries
from explorer.core.parameters import LEVEL, SEED
from explorer.i18n.translator import Translator
from explorer.modeling.expressions import FUNCTION_NAMES
from explorer.modeling.families import FAMILIES, MIXTURE_NAME
from explorer.modeling.fitting import AUTO
from explorer.topics.model import config as keys
from explorer.topics.model.analysis import ModelResult
from explorer.topics.model.config import ModelConfig
from explorer.topics.model.examples import generate_example_code
from explorer.topics.model.graph_figure import MAX_NODE_COUNT, build_graph_figure
from explorer.topics.model.prior_numbers import list_prior_numbers
from explorer.topics.shared.model_links import quote_name
from explorer.views.axes import extend_slider
from explorer.views.controls import Button, MultiSelect, Select, TextBox, make_select, make_slider
from explorer.views.elements import Code, Element, Fold, Group, Markdown, Plot, TableSlot, Text

_MAX_INSERTIONS = 40
_MAX_LISTED_OPTIONS = 1000
_EDITOR_LINE_RANGE = 8, 14


def build_editor(config: ModelConfig, key: str, translate: Translator) -> TextBox:
    """Return the code editor of `key`, with the table's columns as insertions."""
    model = config.compiled.models.get(key)
    code = model.source.code if model else ""
    columns = [name for name in config.table.columns if "`" not in name][:_MAX_INSERTIONS] if config.table else []
    return TextBox(
        key,
        translate(f"model.labels.{key}"),
        line_count=min(max(code.count("\n") + 2, _EDITOR_LINE_RANGE[0]), _EDITOR_LINE_RANGE[1]),
        max_length=keys.CODE.max_length,
        is_code=True,
        insertions=[quote_name(name) for name in columns],
        text=code,
    )


def _build_prior_sliders(config: ModelConfig, translate: Translator) -> list[Element]:
    model = config.model
    statements = [variable.statement for variable in model.parameters or model.predictions]
    numbers = list_prior_numbers(sorted(statements, key=lambda one: one.expression.start), model.source.code)
    sliders = [
        make_slider(
            extend_slider(number.parameter, number.parameter.default),
            number.parameter.default,
            translate,
            label=translate(
                "model.labels.prior_number",
                name=number.statement.name,
                family=number.statement.expression.text,
                argument=number.argument,
            ),
            has_frames=False,
        )
        for number in numbers
    ]
    return [Group(sliders, style="role-prior", name="prior")] if sliders else []


def _build_graph_and_priors(config: ModelConfig, translate: Translator) -> list[Element]:
    """Return the graph and the prior sliders as tabs, so that either fits beside the figure."""
    tabs = {translate("model.labels.priors"): _build_prior_sliders(config, translate)}
    if config.view != "conditional":
        graph: list[Element] = [Text(translate("model.no_graph", limit=MAX_NODE_COUNT), "aside")]
        if figure := build_graph_figure(config.model, []):
            graph = [Plot(figure, name="graph"), Text(translate("model.graph_caption"), "aside")]
        tabs = {translate("model.labels.graph"): graph} | tabs
    titles = [title for title in tabs if tabs[title]]
    return [Group([Group(tabs[title]) for title in titles], "tabs", titles=titles, name="parts")] if titles else []


def _build_sampler_controls(result: ModelResult, translate: Translator) -> list[Element]:
    config, fit = result.config, result.posterior.fit
    settings, controls = config.settings, list[Element]()
    if fit:
        options = {
            name: translate("model.labels.auto" if name == AUTO else f"samplers.{name}.name")
            for name in keys.SAMPLER.options
        }
        controls.append(Select(keys.SAMPLER.name, translate("params.sampler"), options, text=settings.sampler))
        if config.has_parameterization:
            label, pattern = translate("model.labels.parameterization"), "model.parameterizations.{}"
            controls.append(
                make_select(keys.PARAMETERIZATION, settings.parameterization, pattern, translate, label=label)
            )
        step_count = fit.diagnosed.run.step_count
        sizes = (
            (config.run_parameters["walkers"], settings.chain_count),
            (extend_slider(keys.STEP_COUNT, step_count), step_count),
            (keys.BURN.with_slider(0, math.floor(0.9 * step_count)), settings.burn),
        )
        controls += [make_slider(one, value, translate, has_frames=False, is_steady=False) for one, value in sizes]
        if settings.step_count:
            controls.append(
                Button(translate("model.labels.automatic_length"), {"steps": None, "burn": None}, kind="quiet")
            )
    sliders = ((LEVEL, config.level), (SEED, settings.seed))
    return controls + [make_slider(parameter, value, translate, has_frames=False) for parameter, value in sliders]


def _build_reference(translate: Translator) -> list[Element]:
    signatures = [f"{family.name}({', '.join(family.domains)})" for family in FAMILIES.values()]
    signatures.append(f"{MIXTURE_NAME}(weight, first, second)")
    functions = translate("model.reference.functions", names=", ".join(FUNCTION_NAMES))
    return [
        Markdown(translate.get_template("model.reference.statements")),
        Code("\n".join(signatures), "text"),
        Text(functions, "aside"),
    ]


def build_controls(result: ModelResult, translate: Translator) -> list[Element]:
    """Return the editor, the graph, and the controls of the priors, the data and the sampler."""
    config = result.config
    controls: list[Element] = [
        make_select(keys.EXAMPLE, config.example, "model.examples.{}.name", translate),
        build_editor(config, keys.CODE.name, translate),
    ]
    if config.model.source.code == generate_example_code(config.example):
        controls.append(Text(translate(f"model.examples.{config.example}.story"), "aside", name="story"))
    label = translate("model.labels.filter")
    return [
        *controls,
        *_build_graph_and_priors(config, translate),
        make_select(keys.SOURCE, config.source, "model.sources.{}", translate, layout="buttons"),
        TableSlot(),
        TextBox(keys.FILTER.name, label, translate("model.labels.filter_hint"), max_length=keys.FILTER.max_length),
        Fold(translate("common.more"), _build_sampler_controls(result, translate), name="sampler_settings"),
        Fold(translate("model.reference.title"), _build_reference(translate), name="reference"),
    ]


def build_view_controls(result: ModelResult, translate: Translator) -> list[Element]:
    """Return the choices that belong to the current view."""
    config, controls = result.config, list[Element]()
    for key, selection in config.selections.items():
        if len(selection.options) > 1 and (key != "observed" or config.view in ("fit", "check")):
            options = {name: name for name in selection.options}
            controls.append(Select(key, translate(f"model.labels.{key}"), options, text=selection.value))
    if config.view == "fit":
        select = make_select(keys.CURVES, config.curves, "common.{}", translate, label=translate("model.labels.curves"))
        controls.append(replace(select, layout="buttons"))
    if config.view == "check":
        label = translate("model.labels.statistic")
        controls.append(make_select(keys.STATISTIC, config.statistic, "model.statistics.{}", translate, label=label))
    if config.view == "posterior" and len(result.posterior.chains) > 1:
        options = {name: name for name in (*list(result.posterior.chains)[:_MAX_LISTED_OPTIONS], *config.shown_names)}
        label = translate("model.labels.show", limit=keys.MAX_PANEL_COUNT)
        controls.append(MultiSelect(keys.SHOW.name, label, options, text=join_entries(config.shown_names)))
    return controls
