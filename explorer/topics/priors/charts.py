"""The chart of the data that each prior predicted."""

import json

import numpy as np
lazy import altair as alt

from explorer.i18n.number_format import format_exact
from explorer.i18n.translator import Translator
from explorer.topics.priors.analysis import DEFAULT_SAMPLE_SIZE, PriorsResult
from explorer.topics.priors.figures import ROLES, list_prior_names
from explorer.views.charts import Chart, build_rows, cache_spec
from explorer.views.palette import COLORS

# Stands for a title that names the sample size, so that the chart is not built again for each size.
_TITLE_PLACEHOLDER = "<title>"
_BIN_COUNT = 40


@cache_spec
def _build_predictive_spec(translate: Translator, names: tuple[str, ...], roles: tuple[str, ...]) -> alt.TopLevelMixin:
    lines = alt.Chart(alt.NamedData("rows"), height=300).mark_line(strokeWidth=3, interpolate="step")
    lines = lines.encode(
        x=alt.X("value:Q", title=_TITLE_PLACEHOLDER).scale(nice=False, zero=False).axis(grid=False),
        y=alt.Y("probability:Q", title=translate("priors.probability")).axis(format="~%"),
        color=alt.Color("prior:N", scale=alt.Scale(domain=list(names), range=[COLORS[role] for role in roles])),
        strokeDash=alt.StrokeDash("prior:N", scale=alt.Scale(domain=list(names))),
    )
    observed, colour = alt.Chart(alt.NamedData("observed")).encode(x="value:Q"), COLORS["likelihood"]
    label = observed.mark_text(text=translate("priors.your_data"), y=-8, color=colour, fontSize=14)
    return lines + observed.mark_rule(color=colour, strokeWidth=3) + label


def build_predictive_chart(result: PriorsResult, translate: Translator) -> Chart | None:
    """Return the prior predictive distributions of the sufficient statistic, or None if no prior is proper."""
    config, stats = result.config, result.config.stats
    triples = zip(list_prior_names(config, translate), ROLES, result.predictives, strict=False)
    shown = [(name, role, predictive) for name, role, predictive in triples if predictive]
    observed = [float(config.model.get_statistic(config.values, stats))] if stats.n else []
    ends = [*observed, *(end for *_, one in shown for end in one.compute_typical_range() if np.isfinite(end))]
    if not shown or not ends:
        return None
    low, high = min(ends), max(ends)
    if config.model.kind.is_discrete:
        width, start = (high - low) // _BIN_COUNT + 1, low - 0.5
    else:
        width, start = (high - low) / _BIN_COUNT or 1, low
    edges = start + width * np.arange((high - low) // width + 2)
    rows = [
        row
        for name, _, one in shown
        for row in build_rows(value=edges[:-1] + width / 2, probability=np.diff(one.compute_tails(edges)), prior=name)
    ]
    title = translate(f"models.{config.model.name}.statistic", n=format_exact(stats.n or DEFAULT_SAMPLE_SIZE))
    names, roles, _ = zip(*shown, strict=True)
    template = _build_predictive_spec(translate, names, roles).replace(
        json.dumps(_TITLE_PLACEHOLDER), json.dumps(title)
    )
    return Chart(template, {"rows": rows, "observed": build_rows(value=observed)})
