"""The layout of the Model page."""

from dataclasses import replace

import numpy as np

from explorer.core.parameters import MAX_MAGNITUDE
from explorer.i18n.number_format import format_number, format_percent
from explorer.i18n.translator import Translator
from explorer.modeling.fitting import AUTO
from explorer.modeling.loo import MAX_PARETO_K, compute_standard_error
from explorer.modeling.posterior import Posterior
from explorer.topics.model.analysis import ModelResult, compare_models, get_loo, get_verdict_code
from explorer.topics.model.check_figure import build_check_figure
from explorer.topics.model.config import COPY_ACTION, SECOND_CODE, VIEW
from explorer.topics.model.controls import build_controls, build_editor, build_view_controls
from explorer.topics.model.derivation import build_derivation
from explorer.topics.model.fit_figure import build_fit_figure
from explorer.topics.model.groups_figure import build_groups_figure
from explorer.topics.model.marginals_figure import build_marginals_figure
from explorer.topics.shared.draws import build_estimates_keys
from explorer.topics.shared.runs.assessment import DrawFilter
from explorer.topics.shared.runs.diagnostics import TAB, build_diagnostic_charts
from explorer.topics.shared.runs.verdicts import (
    SEPARATED_RHAT,
    build_verdict_note,
    format_ess,
    format_rhat,
    get_max_rhat,
)
from explorer.topics.shared.runs.walker_layout import Plane
from explorer.topics.shared.runs.walker_player import build_walker_player
from explorer.views.controls import Button, Select, make_select
from explorer.views.elements import DataTable, Element, Fold, Group, Link, Note, Plot, Text
from explorer.views.player import compute_run_id
from explorer.views.view import View

_MAX_TABLE_ROWS = 16
_MAX_ESTIMATE_LINKS = 12
# Chains are taken to be in separate regions above this R-hat.
_FIGURE_BUILDERS = {
    "posterior": build_marginals_figure,
    "groups": build_groups_figure,
    "fit": build_fit_figure,
    "check": build_check_figure,
}


def _choose_advice(result: ModelResult) -> str:
    """Return the code, under `model.advice`, of the likeliest cure for a run that does not pass."""
    settings, fit = result.config.settings, result.posterior.fit
    assert fit
    if fit.verdict.code == "divergent" and settings.parameterization == "centered":
        return "noncentered"
    if settings.step_count or settings.sampler != AUTO:
        return "default_run"
    if not all(one.law.is_proper for one in result.posterior.model.parameters):
        return "flat"
    if fit.verdict.code == "divergent":
        return "priors"
    return "modes" if get_max_rhat(fit.diagnosed.diagnoses) > SEPARATED_RHAT else "budget"


def _build_verdict(result: ModelResult, translate: Translator) -> Element:
    if not (fit := result.posterior.fit):
        return Note(translate("model.no_parameters"), "prior", name="verdict")
    if fit.improper_name:
        text = translate("model.improper", name=fit.improper_name)
        return Note(text, "rejected", translate("model.improper_lead"), name="verdict", reveals=True)
    diagnosed = fit.diagnosed
    diagnoses = [diagnosis for diagnosis in diagnosed.diagnoses if diagnosis.sd != 0] or diagnosed.diagnoses
    return build_verdict_note(
        fit.verdict,
        diagnoses,
        "" if fit.verdict.code == "ok" else translate(f"model.advice.{_choose_advice(result)}"),
        translate,
        divergence_count=diagnosed.divergence_count,
        acceptance_rate=float(diagnosed.run.acceptance_rates.mean()),
    )


def _describe_run(result: ModelResult, translate: Translator) -> list[Element]:
    model, fit = result.posterior.model, result.posterior.fit
    sentences = [translate("model.rows", count=f"{model.row_count:,}")] if model.observations else []
    if skipped_count := result.config.compiled.dataset.skipped_count:
        sentences.append(translate("model.skipped", count=f"{skipped_count:,}"))
    if fit:
        run = fit.diagnosed.run
        sizes = {"chains": run.chain_count, "steps": f"{run.step_count:,}", "warm_up": fit.warm_up_step_count}
        sentences.append(translate("model.run", sampler=translate(f"samplers.{run.sampler.name}.name"), **sizes))
        if fit.retry_count:
            sentences.append(translate("model.retries", count=fit.retry_count))
    return [Text(translate("common.space").join(sentences), "aside", name="run")] if sentences else []


def _build_player(result: ModelResult, translate: Translator) -> tuple[Element, list[Element]]:
    """Return the player, and the diagnostic charts of its two parameters."""
    config, fit = result.config, result.posterior.fit
    assert fit and config.playback
    run, (x_name, y_name) = fit.diagnosed.run, (config.selections[key].value for key in ("x_axis", "y_axis"))
    names = run.parameters.target.parameter_names
    plane = Plane((names.index(x_name), names.index(y_name)), (x_name, y_name))
    step = run.step_count if config.playback.autoplays else min(config.playback.step, run.step_count)
    run_id = compute_run_id(config.compiled.identity[:3], replace(config.settings, burn=0))
    playback = replace(config.playback, step=step)
    player = build_walker_player(
        run, DrawFilter(fit.diagnosed.burn), plane, playback, translate, run_id=run_id, executor=result.executor
    )
    chains = {name: fit.diagnosed.draws[names.index(name)] for name in (x_name, y_name)}
    select = make_select(TAB, config.tab, "runs.tab.{}", translate, layout="buttons")
    return player, [Group([select, *build_diagnostic_charts(config.tab, chains, translate)], name="diagnostics")]


def _build_summary_table(result: ModelResult, names: list[str], translate: Translator) -> DataTable:
    posterior, level, rows = result.posterior, result.config.level, []
    for name in names:
        diagnosis, summary = posterior.diagnoses[name], posterior.summarize(name, level)
        values = (diagnosis.mean, diagnosis.sd, summary.median, *summary.eti)
        mean, sd, median, low, high = (format_number(value, diagnosis.sd) for value in values)
        interval = translate("common.span", low=low, high=high)
        rows.append([name, mean, sd, median, interval, format_ess(diagnosis.ess_bulk), format_rhat(diagnosis.rhat)])
    header = [
        translate(f"common.summary.{key}", level=format_percent(level)) for key in ("mean", "sd", "median", "eti")
    ]
    return DataTable(["", *header, translate("model.ess"), "R-hat"], rows, reveals=True)


def _build_numbers(result: ModelResult, translate: Translator) -> list[Element]:
    if not (posterior := result.posterior).chains:
        return []
    scalars = [variable.name for variable in posterior.variables if not variable.size]
    names = list(dict.fromkeys([*scalars, *posterior.chains]))
    elements: list[Element] = [
        Text(translate("common.numbers"), "heading", reveals=True),
        replace(_build_summary_table(result, names[:_MAX_TABLE_ROWS], translate), name="summary"),
    ]
    if rest := names[_MAX_TABLE_ROWS:]:
        title = translate("model.more_rows", count=f"{len(rest):,}")
        elements.append(
            Fold(title, load=lambda: [_build_summary_table(result, rest, translate)], name="rows", reveals=True)
        )
    links = [
        Link(name, "estimates", build_estimates_keys(posterior.chains[name].ravel(), name))
        for name in list(dict.fromkeys([*result.config.shown_names, *names]))[:_MAX_ESTIMATE_LINKS]
        if (np.abs(posterior.chains[name]) <= MAX_MAGNITUDE).all() and posterior.diagnoses[name].sd > 0
    ]
    if links:
        elements.append(Group([Text(translate("model.estimates")), *links], "row", name="estimates", reveals=True))
    return elements


def _list_loo_cells(posterior: Posterior, label: str) -> list[str]:
    if not (loo := get_loo(posterior)):
        return [label, *[format_number(np.nan)] * 4]
    standard_error = compute_standard_error(loo.pointwise)
    numbers = (standard_error, loo.parameter_count, loo.max_pareto_k)
    return [label, format_number(loo.elpd, 1), *(format_number(number, digits=2) for number in numbers)]


def _build_comparison(result: ModelResult, translate: Translator) -> list[Element]:
    posteriors = list(filter(None, (result.posterior, result.second_posterior)))
    header = ["", *(translate(f"model.loo.{key}") for key in ("elpd", "se", "p", "k"))]
    rows = [_list_loo_cells(one, translate(f"model.labels.{one.model.source.key}")) for one in posteriors]
    elements: list[Element] = [DataTable(header, rows, name="loo", reveals=True)]
    if comparison := compare_models(result):
        difference, standard_error = comparison
        key = "close" if abs(difference) <= 2 * standard_error else "second" if difference > 0 else "first"
        numbers = {"difference": format_number(difference, 1), "se": format_number(standard_error, digits=2)}
        text = translate("model.loo.difference", **numbers) + translate("common.space") + translate(f"model.loo.{key}")
        elements.append(Note(text, name="comparison", reveals=True))
    if any((loo := get_loo(posterior)) and loo.max_pareto_k > MAX_PARETO_K for posterior in posteriors):
        elements.append(Note(translate("model.loo.unreliable", limit=MAX_PARETO_K), "likelihood", reveals=True))
    if result.second_posterior and get_verdict_code(result.second_posterior) != "ok":
        elements.append(Note(translate("model.loo.second_failed"), "rejected", reveals=True))
    return [*elements, Text(translate("model.loo.about"), "aside")]


def build_view(result: ModelResult, translate: Translator) -> View:
    """Return the figure of the chosen view, with the editor beside it and the numbers below."""
    config, details = result.config, list[Element]()
    options = {view: translate(f"model.views.{view}") for view in config.views}
    tabs = Select(VIEW.name, translate("params.view"), options, "buttons", text=config.view, hides_label=True)
    if config.view == "walkers":
        player, details = _build_player(result, translate)
        picture = [player]
    elif config.view == "conditional":
        picture = build_derivation(result, translate)
    elif config.view == "posterior" and not config.shown_names:
        picture = [Text(translate("model.no_unknowns"))]
    else:
        picture = [Plot(_FIGURE_BUILDERS[config.view](result, translate), name="figure")]
    main = [tabs, *picture, _build_verdict(result, translate), Group(build_view_controls(result, translate), "row")]
    if config.view == "check" or result.second_posterior:
        editor: list[Element] = [build_editor(config, SECOND_CODE.name, translate)]
        if not result.second_posterior:
            editor.append(Button(translate("model.loo.copy"), action=COPY_ACTION, icon="copy"))
        columns = [Group(_build_comparison(result, translate)), Group(editor)]
        details += [Text(translate("model.loo.title"), "heading"), Group(columns, "columns", widths=(3, 2))]
    details += [*_build_numbers(result, translate), *_describe_run(result, translate)]
    return View(main, build_controls(result, translate), details, has_wide_controls=True)
