"""The diagnostic charts of a run, as elements."""

import math
from collections.abc import Mapping, Sequence
from itertools import batched
from types import MappingProxyType

from explorer.core.arrays import Array
from explorer.core.parameters import Choice
from explorer.i18n.translator import Translator
from explorer.sampling.diagnostics import is_measurable
lazy from explorer.topics.shared.runs.charts import (
    build_autocorrelation_chart,
    build_rank_chart,
    build_running_mean_chart,
)
lazy from explorer.views.charts import Chart
lazy from explorer.views.elements import ChartPlot, Element, Group, Text

TAB = Choice("tab", ("autocorrelation", "ranks", "means"))


def arrange_charts(charts: Sequence[Chart], explanation: str) -> list[Element]:
    """Return `charts` two to a row, followed by `explanation`."""
    rows = [
        Group([ChartPlot(chart, explanation, reveals=True) for chart in pair], "columns")
        for pair in batched(charts, 2, strict=False)
    ]
    return [*rows, Text(explanation, "aside")]


def build_diagnostic_charts(
    tab: str,
    chains: Mapping[str, Array],
    translate: Translator,
    exact_means: Mapping[str, float] = MappingProxyType({}),
) -> list[Element]:
    """Return the chart named `tab` for each quantity in `chains` that varies, with its explanation."""

    def build_chart(name: str) -> Chart:
        if tab == "ranks":
            return build_rank_chart(chains[name], name, translate)
        if tab == "means":
            title = translate("runs.axis.mean", name=name)
            return build_running_mean_chart(chains[name], exact_means.get(name, math.nan), title, translate)
        return build_autocorrelation_chart(chains[name], name, translate)

    if charts := [build_chart(name) for name in chains if is_measurable(chains[name])]:
        return arrange_charts(charts, translate(f"runs.about.{tab}"))
    return [Text(translate("runs.nothing_to_chart"), "aside")]
