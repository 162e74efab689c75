"""The tables and the chart under the Estimates figure."""

from functools import partial

import numpy as np
lazy import altair as alt

from explorer.core.arrays import Array
from explorer.i18n.number_format import format_exact, format_number, format_percent
from explorer.i18n.translator import Translator
from explorer.stats.estimators import ESTIMATOR_NAMES
from explorer.topics.estimates.analysis import EstimatesResult, compare_transformations, compute_estimates_by_size
from explorer.topics.estimates.config import EstimatesConfig, Inference
from explorer.topics.estimates.repeated_sampling import RepeatedSampling
from explorer.topics.shared.problem.summary_table import format_modes
from explorer.views.charts import Chart, build_role_encodings, build_rows, cache_spec
from explorer.views.elements import ChartPlot, DataTable, Element, Fold, Markdown, Note, Text


def _find_column_minima(scores: Array, first_column: int) -> list[tuple[int, int]]:
    """Return the row and the column of each cell that is finite and the least of its column."""
    least = np.where(np.isnan(scores), np.inf, scores).min(axis=0)
    is_least = np.isfinite(scores) & (scores <= least + 1e-7 * np.abs(least))
    return [(row, column + first_column) for row, column in np.argwhere(is_least).tolist()]


def build_scores_section(result: EstimatesResult, translate: Translator) -> list[Element]:
    """Return the expected loss of each estimate under each loss."""
    config, losses = result.config, list(result.scores)
    labels = {name: translate(f"estimates.{name}") for name in (("mle", "map") if config.inference else ("map",))}
    labels |= {name: translate(f"losses.{name}.estimate") for name in losses}
    labels["guess"] = translate("estimates.your_guess")
    texts = {name: format_number(x, config.spread, 4) for name, x in (result.estimates | result.best_guesses).items()}
    texts["map"] = format_modes(result.modes, config.spread / 10, translate)
    scores = np.array([[result.scores[loss][name] for loss in losses] for name in labels])
    rows = [
        [label, texts[name], *(format_number(score, digits=4) for score in row)]
        for (name, label), row in zip(labels.items(), scores, strict=True)
    ]
    settings = {key: format_exact(value) for key, value in config.values.items()}
    header = ["", translate("estimates.value"), *(translate(f"losses.{name}.column", **settings) for name in losses)]
    return [
        Text(translate("estimates.scores"), "heading"),
        DataTable(header, rows, _find_column_minima(scores, 1), name="scores", reveals=True),
        Text(translate("estimates.scores_note"), "aside"),
    ]


def build_transformation_section(result: EstimatesResult, inference: Inference, translate: Translator) -> list[Element]:
    """Return g of each estimate of θ beside the same estimate of g(θ)."""
    spread, rows = result.config.spread, []
    for name, (before, after) in compare_transformations(result, inference).items():
        label = translate(f"estimates.{name}" if name in ESTIMATOR_NAMES else f"common.summary.{name}")
        is_same = before == after or abs(before - after) < 2e-3 * spread
        verdict = (
            "—" if np.isnan([before, after]).any() else translate("estimates.same" if is_same else "estimates.differs")
        )
        rows.append([label, format_number(before, spread), format_number(after, spread), verdict])
    header = ["", translate("estimates.before_g"), translate("estimates.after_g"), ""]
    return [
        Text(translate("estimates.through_g"), "heading"),
        DataTable(header, rows, name="transformation", reveals=True),
        Text(translate("estimates.through_g_note"), "aside"),
    ]


@cache_spec
def _build_growth_spec(translate: Translator, axis_title: str) -> alt.TopLevelMixin:
    size = alt.X("n:Q", scale=alt.Scale(type="log", nice=False), title=translate("estimates.size_axis")).axis(
        grid=False
    )
    lines = alt.Chart(alt.NamedData("rows"), height=320).mark_line(strokeWidth=3, strokeCap="round")
    lines = lines.encode(
        x=size,
        y=alt.Y("value:Q", scale=alt.Scale(zero=False), title=axis_title),
        **build_role_encodings({name: translate(f"estimates.{name}") for name in ESTIMATOR_NAMES}),
    )
    current = alt.Chart(alt.NamedData("current")).encode(x="n:Q")
    label = current.mark_text(text=translate("estimates.your_sample"), y=-8, color="gray", fontSize=13)
    return lines + current.mark_rule(color="gray") + label


def _build_growth_chart(config: EstimatesConfig, inference: Inference, translate: Translator) -> list[Element]:
    n = inference.problem.compute_statistics().n
    sizes, estimates = compute_estimates_by_size(config, inference)
    rows = [
        row
        for name in ESTIMATOR_NAMES
        for row in build_rows(n=sizes, value=estimates[name], role=translate(f"estimates.{name}"))
    ]
    axis_title = "g(θ)" if inference.g else translate(f"models.{inference.model.name}.axis")
    chart = Chart(_build_growth_spec(translate, axis_title), {"rows": rows, "current": build_rows(n=[n])})
    return [
        ChartPlot(chart, translate("estimates.growth"), name="growth", reveals=True),
        Text(translate("estimates.growth_note"), "aside"),
    ]


def build_growth_section(config: EstimatesConfig, inference: Inference, translate: Translator) -> list[Element]:
    """Return the chart of the estimates against the sample size. Without closed forms it is costly, and so folded."""
    heading, build_chart = translate("estimates.growth"), partial(_build_growth_chart, config, inference, translate)
    if not inference.problem.compute_statistics().n:
        return [Text(heading, "heading"), Text(translate("estimates.no_data"))]
    if config.get_estimators(inference).is_closed_form:
        return [Text(heading, "heading"), *build_chart()]
    return [Fold(heading, load=build_chart, name="growth-fold", reveals=True)]


def _build_risk_notes(repeated: RepeatedSampling, numbers: Array, translate: Translator) -> list[Element]:
    notes: list[Element] = []
    for name, performance in repeated.performances.items():
        if performance.risk == np.inf:
            text = translate("estimates.infinite_risk", name=translate(f"estimates.{name}"))
            notes.append(Note(text, name, reveals=True))
    if repeated.bayes_risks is None:
        notes.append(Text(translate("estimates.improper"), "aside"))
    if not repeated.experiment.n:
        notes.append(Text(translate("estimates.empty_samples"), "aside"))
    elif np.isnan(numbers if repeated.bayes_risks else numbers[:, :-1]).any() or np.isnan(repeated.coverage):
        notes.append(Text(translate("estimates.missing_risk"), "aside", name="not-converged"))
    return notes


def build_risk_section(repeated: RepeatedSampling, level: float, translate: Translator) -> list[Element]:
    """Return each estimator's bias, variance, risk and Bayes risk, and the interval's coverage."""
    bayes_risks = repeated.bayes_risks or {}
    numbers = np.array([
        [one.bias, one.variance, one.risk, bayes_risks.get(name, np.nan)] for name, one in repeated.performances.items()
    ])  # fmt: skip
    rows = [
        [
            translate(f"estimates.{name}"),
            # A bias this far below the standard error is within the tolerance of the integration.
            format_number(0 if abs(bias) < 1e-6 * variance**0.5 < np.inf else bias),
            *map(format_number, (variance, *risks)),
        ]
        for name, (bias, variance, *risks) in zip(repeated.performances, numbers, strict=True)
    ]
    header = ["", *(translate(f"estimates.column.{name}") for name in ("bias", "variance", "risk", "bayes_risk"))]
    coverage = translate("estimates.coverage", level=format_percent(level), coverage=format_percent(repeated.coverage))
    return [
        DataTable(header, rows, _find_column_minima(numbers[:, 2:], 2), name="risks", reveals=True),
        *_build_risk_notes(repeated, numbers, translate),
        Markdown(coverage, name="coverage", reveals=True),
    ]
