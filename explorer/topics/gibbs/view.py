"""The view of the Gibbs page."""

from explorer.i18n.translator import Translator
from explorer.topics.gibbs.analysis import GibbsResult
from explorer.topics.gibbs.changepoint.analysis import ChangepointResult
from explorer.topics.gibbs.changepoint.figures import ChangepointFigure
from explorer.topics.gibbs.changepoint.view import (
    build_changepoint_conditional,
    build_changepoint_controls,
    build_changepoint_model_link,
    build_jumps_select,
    describe_changepoint,
)
from explorer.topics.gibbs.config import MODEL, VARIABLES
from explorer.topics.gibbs.diagnostics import build_gibbs_diagnostics, build_gibbs_verdict
from explorer.topics.gibbs.documents.figures import DocumentsFigure
from explorer.topics.gibbs.documents.view import (
    build_documents_conditional,
    build_documents_controls,
    build_documents_findings,
    build_documents_settings,
)
from explorer.topics.gibbs.model_graph import GRAPHS, build_graph_figure
from explorer.topics.shared.runs.sizes import build_rerun_button, build_run_sliders
from explorer.views.controls import make_select, make_text_box
from explorer.views.elements import Element, Fold, Formula, Group, Markdown, Plot, Text
from explorer.views.palette import COLORS
from explorer.views.view import View


def _build_joint_formula(model_name: str, variable: str, translate: Translator) -> Formula:
    """Return the joint density, with the factors that contain `variable` boxed."""
    graph, factors = GRAPHS[model_name], []
    for name in graph.nodes:
        latex = translate.get_template(f"gibbs.{model_name}.factor.{name}")
        if name in graph.list_factors(variable):
            factors.append(rf"\textcolor{{{COLORS['posterior']}}}{{\boxed{{{latex}}}}}")
        else:
            factors.append(rf"\textcolor{{{COLORS['muted']}}}{{{latex}}}")
    return Formula(r"\quad\times ".join(factors))


def _build_conditionals(result: GibbsResult, translate: Translator) -> Group:
    model_name, variable, step = result.config.model_name, result.config.variable, max(result.config.playback.step, 1)
    if isinstance(result.sampling, ChangepointResult):
        conditional = build_changepoint_conditional(result.sampling, variable, step, translate)
    else:
        conditional = build_documents_conditional(result.sampling, variable, step, translate)
    graph = [
        make_select(VARIABLES[model_name], variable, f"gibbs.{model_name}.variable.{{}}", translate, layout="buttons"),
        Plot(build_graph_figure(GRAPHS[model_name], variable, translate), name="graph"),
    ]
    derivation = [
        Text(translate("gibbs.joint"), "label"),
        _build_joint_formula(model_name, variable, translate),
        Text(translate("gibbs.conditional", step=step), "label", "posterior"),
        *conditional,
        Markdown(translate.get_template(f"gibbs.{model_name}.about.{variable}")),
    ]
    columns = Group([Group(graph), Group(derivation)], "columns", (2, 3))
    return Group([Text(translate("gibbs.conditionals"), "heading"), columns], name="conditionals")


def build_view(result: GibbsResult, translate: Translator) -> View:
    """Return the player with its controls, the derivation of the conditionals, and the diagnostics."""
    config, sampling = result.config, result.sampling
    details: list[Element] = [_build_conditionals(result, translate)]
    main: list[Element]
    settings: list[Element]
    if isinstance(sampling, ChangepointResult):
        player = ChangepointFigure(sampling, translate).build_player(config.playback)
        main = [player, describe_changepoint(sampling, translate)]
        model_controls = build_changepoint_controls(sampling.config, translate)
        settings = [build_jumps_select(sampling.config, translate)]
        details.append(build_gibbs_diagnostics(result, translate))
        details += build_changepoint_model_link(sampling.run.model, translate)
    else:
        main = [DocumentsFigure(sampling, translate).build_player(config.playback)]
        model_controls = build_documents_controls(sampling.config, translate)
        settings = build_documents_settings(sampling.config, translate)
        details.append(build_documents_findings(sampling, translate))
        if len(sampling.config.model.unlabelled):
            details.append(build_gibbs_diagnostics(result, translate))
    controls = [
        make_select(MODEL, config.model_name, "gibbs.{}.name", translate, layout="buttons", hides_label=True),
        *model_controls,
        *build_run_sliders(sampling.config.sizes, translate),
        build_rerun_button(sampling.config.sizes, translate),
        Fold(translate("common.more"), [*settings, make_text_box("seed", translate)], name="more"),
    ]
    return View([*main, build_gibbs_verdict(sampling, translate)], controls, details)
