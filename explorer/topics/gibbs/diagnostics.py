"""The Gibbs page's verdict, and its section on whether the sweeps were enough."""

from collections.abc import Sequence

from explorer.i18n.number_format import format_number
from explorer.i18n.translator import Translator
from explorer.sampling.diagnostics import is_measurable
from explorer.topics.gibbs.analysis import GibbsResult
from explorer.topics.gibbs.changepoint.analysis import SYMBOLS, ChangepointResult
from explorer.topics.gibbs.changepoint.view import choose_changepoint_advice
from explorer.topics.gibbs.config import TABS, WATCH
from explorer.topics.gibbs.documents.analysis import DocumentsResult
from explorer.topics.gibbs.documents.figures import shorten_text
from explorer.topics.gibbs.documents.view import choose_documents_advice
from explorer.topics.gibbs.monitoring import MonitoredQuantity, list_varying_diagnoses
from explorer.topics.shared.runs.charts import build_autocorrelation_chart, choose_max_lag
from explorer.topics.shared.runs.diagnostics import build_diagnostic_charts
from explorer.topics.shared.runs.verdicts import build_verdict_note, format_ess, format_rhat
from explorer.views.controls import Select, make_select
from explorer.views.elements import ChartPlot, DataTable, Element, Group, Markdown, Note, Text


def _translate_advice(result: ChangepointResult | DocumentsResult, translate: Translator) -> str:
    if isinstance(result, DocumentsResult) and result.config.has_label_switching and not result.config.is_aligned:
        return translate("gibbs.advice.switching")
    if result.verdict.code != "ok":
        if isinstance(result, ChangepointResult):
            return translate(f"gibbs.advice.{choose_changepoint_advice(result)}")
        return translate(f"gibbs.advice.{choose_documents_advice(result)}")
    if result.verdict.reason == "misses_exact":
        return translate("gibbs.advice.missed")
    return translate("verdicts.advice.more_chains") if result.verdict.reason else ""


def build_gibbs_verdict(result: ChangepointResult | DocumentsResult, translate: Translator) -> Note:
    """Return the verdict with its advice."""
    if isinstance(result, DocumentsResult) and not len(result.config.model.unlabelled):
        return Note(translate("gibbs.all_known"), name="verdict")
    verdict, advice = result.verdict, _translate_advice(result, translate)
    diagnoses = list_varying_diagnoses(result.quantities)
    if diagnoses and verdict.code != "stuck":
        return build_verdict_note(verdict, diagnoses, advice, translate)
    reason = translate("gibbs.certain" if verdict.code == "ok" else "gibbs.frozen")
    role = "posterior" if verdict.code == "ok" and not advice else "rejected"
    text = translate("common.space").join(filter(None, (reason, advice)))
    return Note(text, role, translate(f"verdicts.{verdict.code}.name"), name="verdict", reveals=True)


def _format_quantity_name(quantity: MonitoredQuantity, translate: Translator) -> str:
    row, _, class_name = quantity.name.partition(":")
    if class_name:
        return translate("gibbs.documents.in_class", row=row, name=shorten_text(class_name, 20))
    return SYMBOLS.get(quantity.name) or translate("gibbs.log_joint")


def _list_chart_options(result: GibbsResult) -> tuple[dict[str, MonitoredQuantity], str]:
    """Return the quantities that can be charted, by the value of `watch`, and the chosen value."""
    sampling, requested_name = result.sampling, result.config.quantity_name
    options = {quantity.name: quantity for quantity in sampling.quantities}
    requested: MonitoredQuantity | None = None
    if isinstance(sampling, ChangepointResult):
        default = options["switch"]
    else:
        default = max(sampling.quantities[1:], key=lambda quantity: quantity.diagnosis.sd)
        requested = sampling.find_quantity(requested_name)
    if requested_name and requested_name not in options:
        # The monitored documents depend on the draws, so a link may name one that is not among them.
        chosen = requested or default
        options.pop(chosen.name, None)
        options[requested_name] = chosen
    return options, requested_name or default.name


def _build_number_table(quantities: Sequence[MonitoredQuantity], translate: Translator) -> DataTable:
    def build_row(quantity: MonitoredQuantity) -> list[str]:
        diagnosis = quantity.diagnosis
        return [
            _format_quantity_name(quantity, translate),
            format_number(diagnosis.mean, diagnosis.mcse),
            format_number(quantity.exact_mean, diagnosis.mcse),
            format_number(diagnosis.mcse, digits=2),
            format_ess(diagnosis.ess_bulk),
            format_rhat(diagnosis.rhat),
        ]

    header = ["", *(translate(f"runs.column.{name}") for name in ("mean", "exact_mean", "mcse", "ess_bulk", "rhat"))]
    return DataTable(header, [build_row(quantity) for quantity in quantities], name="numbers")


def _build_comparison(
    result: DocumentsResult, comparison: DocumentsResult, quantity: MonitoredQuantity, translate: Translator
) -> list[Element]:
    """Return the autocorrelation of `quantity` under each sweep, on the same lags."""
    quantities = {
        result.config.sweep_name: quantity,
        comparison.config.sweep_name: comparison.find_quantity(quantity.name) or comparison.quantities[0],
    }
    max_lag = max(choose_max_lag(quantity.chains) for quantity in quantities.values())
    name, explanation, columns = _format_quantity_name(quantity, translate), translate("gibbs.about_mixing"), []
    for sweep_name, compared in sorted(quantities.items()):
        words, ess = translate(f"gibbs.words.{sweep_name}"), format_ess(compared.diagnosis.ess_bulk)
        chart: Element = Text(translate("runs.nothing_to_chart"), "aside")
        if is_measurable(compared.chains):
            chart = ChartPlot(build_autocorrelation_chart(compared.chains, name, translate, max_lag), explanation)
        columns.append(Group([Text(translate("gibbs.mixing_score", words=words, ess=ess), "label"), chart]))
    return [Group(columns, "columns"), Text(explanation, "aside")]


def _build_chart(result: GibbsResult, quantity: MonitoredQuantity, translate: Translator) -> list[Element]:
    tab, name, diagnosis = result.config.tab, _format_quantity_name(quantity, translate), quantity.diagnosis
    chains = quantity.jittered_chains if tab == "ranks" else quantity.chains
    elements = build_diagnostic_charts(tab, {name: chains}, translate, {name: quantity.exact_mean})
    if result.sampling.verdict.code == "ok" and is_measurable(quantity.chains):
        text = translate(
            "gibbs.error_now",
            mean=format_number(diagnosis.mean, diagnosis.mcse),
            error=format_number(2 * diagnosis.mcse, digits=2),
            more=f"{4 * result.config.sampling.sizes.step_count:,}",
        )
        elements.append(Markdown(text))
    return elements


def build_gibbs_diagnostics(result: GibbsResult, translate: Translator) -> Group:
    """Return the chart of one quantity beside the diagnostics of all."""
    config, sampling = result.config, result.sampling
    options, chosen_name = _list_chart_options(result)
    labels = {name: _format_quantity_name(quantity, translate) for name, quantity in options.items()}
    choices = [
        Select(WATCH.name, translate("params.watch"), labels, text=chosen_name),
        make_select(TABS[config.model_name], config.tab, "gibbs.tab.{}", translate, layout="buttons"),
    ]
    if result.comparison and isinstance(sampling, DocumentsResult):
        body = _build_comparison(sampling, result.comparison, options[chosen_name], translate)
    else:
        chart = Group(_build_chart(result, options[chosen_name], translate))
        body = [Group([chart, _build_number_table(sampling.quantities, translate)], "columns")]
    heading = Text(translate("gibbs.enough", steps=f"{config.sampling.sizes.step_count:,}"), "heading")
    return Group([heading, Group(choices, "row"), *body], name="diagnostics", reveals=True)
