"""The layout of the naive Bayes page."""

from functools import partial

from explorer.i18n.number_format import format_exact
from explorer.i18n.translator import Translator
from explorer.topics.naive_bayes.analysis import NaiveBayesResult, compute_map_posterior
from explorer.topics.naive_bayes.config import COPIES, SMOOTHING, VIEW
from explorer.topics.naive_bayes.controls import NEEDS_TABLE_STYLE, build_column_controls, build_controls
from explorer.topics.naive_bayes.cross_validation import Validation
from explorer.topics.naive_bayes.details import (
    build_notes,
    build_posterior_formula,
    build_training_table,
    build_validation_tables,
    build_working_table,
)
from explorer.topics.naive_bayes.display_names import DisplayNames
from explorer.topics.naive_bayes.edits import ZERO_COUNT_ACTION, find_zero_count
from explorer.topics.naive_bayes.regions_figure import MAX_POINT_COUNT, build_regions_figure
from explorer.topics.naive_bayes.smoothing_figure import build_smoothing_figure, find_smallest_count
from explorer.topics.naive_bayes.validation_figure import build_validation_figure
from explorer.topics.naive_bayes.working_figure import build_working_figure
from explorer.topics.shared.decisions.config import REJECT
from explorer.topics.shared.decisions.controls import build_risk_elements
from explorer.views.controls import Button, make_select
from explorer.views.elements import Element, Fold, Group, Markdown, Note, Plot, Text, make_formula
from explorer.views.view import View

type _Sections = tuple[list[Element], list[Element]]


def _build_working_sections(result: NaiveBayesResult, names: DisplayNames) -> _Sections:
    config, translate = result.config, names.translate
    main = [Plot(build_working_figure(result, names), name="figure"), *build_posterior_formula(result, names)]
    risks = build_risk_elements(config.costs, names.classes, result.posterior, translate)
    return main, [Markdown(translate("naive-bayes.odds_note")), *build_working_table(result, names), *risks]


def _build_smoothing_sections(result: NaiveBayesResult, names: DisplayNames) -> _Sections:
    translate, smallest = names.translate, find_smallest_count(result, names)
    smoothing = result.config.settings["smoothing"]
    numbers = {"count": smallest.count, "total": smallest.total, "levels": smallest.likelihood.is_seen.sum()}
    numbers |= {"s": smoothing, "estimate": smallest.compute_marginal(smoothing).mean}
    main: list[Element] = [
        Plot(build_smoothing_figure(result, names), name="figure"),
        make_formula(translate, "naive-bayes.dirichlet", numbers),
    ]
    if smallest.count and find_zero_count(result.config):
        button = Button(translate("naive-bayes.find_zero"), action=ZERO_COUNT_ACTION, kind="primary")
        main.append(Group([button], "row", style=NEEDS_TABLE_STYLE))
    return main, [Markdown(translate("naive-bayes.dirichlet_note")), *build_working_table(result, names)]


def _build_regions_sections(result: NaiveBayesResult, names: DisplayNames) -> _Sections:
    config, translate = result.config, names.translate
    posterior = compute_map_posterior(config, config.values)
    definition, formula, table = build_risk_elements(config.costs, names.classes, posterior, translate)
    main = [Plot(build_regions_figure(names), name="figure"), formula]
    main.append(Text(translate("naive-bayes.map_note", limit=MAX_POINT_COUNT), "aside"))
    return main, [definition, table, *build_working_table(result, names)]


def _build_validation_sections(result: NaiveBayesResult, validation: Validation, names: DisplayNames) -> _Sections:
    config, translate, size = result.config, names.translate, result.config.training.data.size
    numbers = {"total": validation.mean_loss * size, "n": size, "loss": validation.mean_loss}
    main: list[Element] = [
        Plot(build_validation_figure(result, validation, names), name="figure"),
        make_formula(translate, "naive-bayes.mean_loss", numbers),
    ]
    if validation.ruled_out_count:
        main.append(Note(translate("naive-bayes.ruled_out_rows", count=validation.ruled_out_count), "likelihood"))
    explanation = translate("naive-bayes.validation_note", folds=format_exact(min(config.settings["folds"], size)))
    return main, [Markdown(explanation), *build_validation_tables(validation, names)]


def build_view(result: NaiveBayesResult, translate: Translator) -> View:
    """Return the view that `config.view` selects."""
    config, names = result.config, DisplayNames(result.config, translate)
    if result.validation:
        main, details = _build_validation_sections(result, result.validation, names)
    elif config.view == "regions":
        main, details = _build_regions_sections(result, names)
    else:
        main, details = (_build_smoothing_sections if config.view == "smoothing" else _build_working_sections)(
            result, names
        )
    label = translate("naive-bayes.view_label")
    tabs = make_select(
        VIEW, config.view, "naive-bayes.view.{}", translate, layout="buttons", label=label, hides_label=True
    )
    rows_title = translate("naive-bayes.training_rows", count=f"{len(config.training.data.labels):,}")
    details += [build_column_controls(names), Fold(rows_title, load=partial(build_training_table, names), name="rows")]
    if example := config.source.example:
        main.append(Text(translate(f"naive-bayes.examples.{example}.story"), "aside", name="story"))
    sliders = {"smoothing": [SMOOTHING.name], "check": [COPIES.name, REJECT.name]}
    return View(
        main=[tabs, *main, *build_notes(result, names)],
        controls=build_controls(result, names),
        details=details,
        main_sliders=sliders.get(config.view) or [*config.costs.slider_cells, REJECT.name],
    )
