"""The size of a grid against the number of parameters."""

import numpy as np
lazy import altair as alt

from explorer.i18n.translator import Translator
from explorer.views.charts import Chart, build_rows, cache_spec
from explorer.views.palette import COLORS

POINTS_PER_AXIS = 100
_POINTS_PER_SECOND = 1e9
# By number of parameters: the unit in which the time is labelled, and its length in seconds.
_TIME_UNITS = {5: ("seconds", 1), 7: ("hours", 3600), 10: ("years", 3600 * 24 * 365.25)}


@cache_spec
def _build_spec(translate: Translator) -> alt.LayerChart:
    y = alt.Y("points:Q", title=translate("landscape.cost.points")).scale(type="log", domain=[1, 1e24])
    base = alt.Chart(alt.NamedData("rows"), height=260).encode(
        x=alt.X("dimension:Q", title=translate("landscape.cost.dimension")).axis(format="d"),
        y=y.axis(format=".0e", values=[1, 1e6, 1e12, 1e18, 1e24]),
    )
    colour = COLORS["rejected"]
    labels = base.mark_text(align="right", dx=-6, dy=-12, fontSize=14, color="gray").encode(text="time:N")
    return base.mark_line(color=colour, strokeWidth=3, point=alt.OverlayMarkDef(color=colour, size=50)) + labels


def build_cost_chart(translate: Translator) -> Chart:
    """Return the chart, with some points labelled by the time that their grid would take."""
    dimensions = np.arange(1, 11)
    point_counts, times = float(POINTS_PER_AXIS) ** dimensions, [""] * len(dimensions)
    for dimension, (unit, unit_seconds) in _TIME_UNITS.items():
        count = point_counts[dimension - 1] / _POINTS_PER_SECOND / unit_seconds
        times[dimension - 1] = translate(f"landscape.cost.{unit}", count=f"{count:,.0f}")
    return Chart(_build_spec(translate), {"rows": build_rows(dimension=dimensions, points=point_counts, time=times)})
