"""The view of the MCMC page."""

from collections.abc import Sequence
from itertools import pairwise

from explorer.core.shared_results import get_cached
from explorer.i18n.number_format import format_exact, format_number, format_percent
from explorer.i18n.translator import Translator
from explorer.sampling.samplers.tempering import get_ladder
from explorer.topics.mcmc.analysis import McmcResult, summarize_quantiles
from explorer.topics.mcmc.config import TAB
from explorer.topics.mcmc.controls import build_controls
from explorer.topics.mcmc.figures import build_mcmc_player
from explorer.topics.mcmc.remedies import find_remedy
from explorer.topics.shared.runs.assessment import Assessment
from explorer.topics.shared.runs.charts import build_tuning_charts
from explorer.topics.shared.runs.diagnostics import arrange_charts, build_diagnostic_charts
from explorer.topics.shared.runs.verdicts import describe_assessment, format_ess, format_rhat
from explorer.topics.shared.targets.controls import build_target_notes
from explorer.views.controls import Button, make_select
from explorer.views.elements import DataTable, Element, Group, Note, Text
from explorer.views.view import View

_EFFICIENCY_COLUMN = 2


def _build_remedy(result: McmcResult, translate: Translator) -> list[Element]:
    assessment = result.assessments[0]
    if (cure := find_remedy(result.config, assessment)) is None:
        return []
    code, changes = cure
    text = Text(translate("mcmc.cure_lead", steps=f"{assessment.step_count:,}"), "label")
    button = Button(translate(f"mcmc.cure.{code}", **changes), changes, kind="primary", name="apply_cure")
    return [Group([text, button], "row", name="cure", reveals=True)]


def _build_scoreboard(assessments: Sequence[Assessment], translate: Translator) -> Group:
    """Return the efficiency of each run in a race. Only a run that passes its checks can be starred."""
    rows = [
        [
            translate(f"samplers.{assessment.run.sampler.name}.name"),
            format_ess(assessment.min_bulk_ess),
            f"{assessment.evaluation_count:,}",
            format_number(1000 * assessment.ess_per_evaluation),
            translate(f"verdicts.{assessment.verdict.code}.name"),
        ]
        for assessment in assessments
    ]
    trusted_rows = [row for row, assessment in enumerate(assessments) if assessment.is_trusted]
    best_rows = sorted(trusted_rows, key=lambda row: assessments[row].ess_per_evaluation)[-1:]
    header = ["", *(translate(f"mcmc.column.{name}") for name in ("ess", "evaluations", "efficiency", "verdict"))]
    table = DataTable(header, rows, [(row, _EFFICIENCY_COLUMN) for row in best_rows], name="scoreboard")
    return Group([table, Text(translate("mcmc.race_note"), "aside")], reveals=True)


def _build_estimates(result: McmcResult, translate: Translator) -> DataTable:
    config, assessment, target = result.config, result.assessments[0], result.config.spec.target
    medians, intervals = summarize_quantiles(assessment, config.level)
    laplace = target.laplace if config.shows_laplace else None
    columns = []
    for axis, diagnosis in enumerate(assessment.diagnoses):
        exact_mean, exact_sd = (moments[axis] for moments in target.moments)
        low, high = (format_number(end, diagnosis.sd) for end in intervals[axis])
        column = {
            "runs.column.mean": format_number(diagnosis.mean, diagnosis.mcse),
            "runs.column.exact_mean": format_number(exact_mean, diagnosis.mcse),
            "runs.column.sd": format_number(diagnosis.sd),
            "runs.column.exact_sd": format_number(exact_sd),
            "common.summary.median": format_number(medians[axis], diagnosis.sd),
            "common.summary.eti": translate("common.span", low=low, high=high),
        }
        if laplace:
            mode, sd = laplace.mean[axis], laplace.sd[axis]
            # The optimiser finds a mode at zero only to within its tolerance.
            column["mcmc.column.laplace_mean"] = format_number(0 if abs(mode) < 1e-5 * sd else mode, sd)
            column["mcmc.column.laplace_sd"] = format_number(sd)
        columns.append(column)
    level = format_percent(config.level)
    rows = [[translate(key, level=level), *(column[key] for column in columns)] for key in columns[0]]
    return DataTable([translate("mcmc.estimates"), *target.parameter_names], rows, name="estimates")


def _build_checks(result: McmcResult, translate: Translator) -> Group:
    assessment = result.assessments[0]
    diagnoses = assessment.diagnoses
    rows = [
        [translate("runs.column.rhat"), *(format_rhat(diagnosis.rhat) for diagnosis in diagnoses)],
        [translate("runs.column.ess_bulk"), *(format_ess(diagnosis.ess_bulk) for diagnosis in diagnoses)],
        [translate("runs.column.ess_tail"), *(format_ess(diagnosis.ess_tail) for diagnosis in diagnoses)],
        [translate("runs.column.mcse"), *(format_number(diagnosis.mcse, digits=2) for diagnosis in diagnoses)],
    ]
    totals = translate(
        "mcmc.totals",
        draws=f"{assessment.chains[0].size:,}",
        acceptance=format_percent(assessment.acceptance_rate),
        divergences=f"{assessment.divergence_count:,}",
    )
    table = DataTable([translate("mcmc.checks"), *result.config.spec.target.parameter_names], rows, name="checks")
    return Group([table, Text(totals, "aside")])


def _build_ladder_table(assessment: Assessment, translate: Translator) -> list[Element]:
    if assessment.run.sampler.name != "tempering":
        return []
    ladder = get_ladder(assessment.run)
    rows = [
        [f"{format_exact(colder, 3)} ↔ {format_exact(hotter, 3)}", format_percent(rate)]
        for (colder, hotter), rate in zip(pairwise(ladder.temperatures), ladder.swap_rates, strict=True)
    ]
    table = DataTable([translate("mcmc.column.temperatures"), translate("mcmc.column.swap_rate")], rows, name="ladder")
    return [Group([table, Text(translate("mcmc.ladder_note"), "aside")], "columns")]


def _build_charts(result: McmcResult, translate: Translator) -> list[Element]:
    tab, assessment, target = result.config.tab, result.assessments[0], result.config.spec.target
    if result.tuning_curve:
        return arrange_charts(build_tuning_charts(result.tuning_curve, translate), translate("runs.about.tuning"))
    if tab == "tuning":
        return [Text(translate("mcmc.nothing_to_tune"), "aside")]
    chains = dict(zip(target.parameter_names, assessment.chains, strict=True))
    exact_means = dict(zip(target.parameter_names, target.moments[0].tolist(), strict=True))
    return build_diagnostic_charts(tab, chains, translate, exact_means)


def _build_details(result: McmcResult, translate: Translator) -> list[Element]:
    config, assessment = result.config, result.assessments[0]
    name = translate(f"samplers.{assessment.run.sampler.name}.name")
    tabs = make_select(TAB, config.tab, "runs.tab.{}", translate, layout="buttons", hides_label=True)
    return [
        Text(translate("mcmc.diagnostics", name=name, steps=f"{assessment.step_count:,}"), "heading"),
        describe_assessment(assessment, translate),
        Group([_build_estimates(result, translate), _build_checks(result, translate)], "columns", reveals=True),
        *_build_ladder_table(assessment, translate),
        Group([tabs, *_build_charts(result, translate)], name="diagnostics", reveals=True),
    ]


def build_view(result: McmcResult, translate: Translator) -> View:
    """Return the player with its controls, and the estimates and diagnostics of the whole run."""
    config, spec = result.config, result.config.spec
    main: list[Element] = [build_mcmc_player(result, translate)]
    if len(result.assessments) > 1:
        main.append(_build_scoreboard(result.assessments, translate))
    else:
        main += _build_remedy(result, translate)
    main += build_target_notes(spec, translate)
    if config.shows_laplace and spec.target.laplace is None:
        main.append(Note(translate("mcmc.no_laplace"), "map", name="no_laplace"))
    description = translate("common.space").join(
        map(translate, (f"targets.{spec.name}.description", "player.hint", "mcmc.legend"))
    )
    # The details do not depend on the playhead, which changes far more often than anything else.
    details_key = "details", config.draw_filter, config.tab, config.level, config.shows_laplace, translate
    details = get_cached(result.assessments[0].run, details_key, lambda: _build_details(result, translate))
    return View(main, build_controls(config, translate), [Text(description, "aside"), *details], is_wide=True)
