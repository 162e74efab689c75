"""The figure of a run of independent draws: the draws, and the estimate as their number grows."""

from dataclasses import replace
from functools import cache

import numpy as np

from explorer.core.arrays import Array, Values
from explorer.i18n.number_format import format_number
from explorer.i18n.translator import Translator
from explorer.topics.monte_carlo.direct.analysis import (
    BLOCK_SIZE,
    DirectResult,
    Simulation,
    list_draw_stops,
    simulate_draws,
)
from explorer.topics.monte_carlo.direct.config import DirectConfig
from explorer.topics.monte_carlo.direct.draws import Estimate
from explorer.topics.monte_carlo.direct.panels import ESTIMATE_PANEL, PANEL_BUILDERS, Frame, build_dimension_panels
from explorer.views.axes import round_span
from explorer.views.figure import Figure, Mark, Scene, fill_template, make_label, vectorize_draw

# While a proposal is dragged, each frame is a run of its own, which is cut to this many draws.
_MAX_DRAWS_PER_FRAME = 10_000
_PLUS_MINUS = "\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}"
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷"


class _EstimatePanel:
    """The running estimate against the logarithm of the number of draws, with its error band."""

    def __init__(self, config: DirectConfig, sizes: Array, translate: Translator) -> None:
        (exact, sd), self._x = config.exact_moments, np.log10(sizes)
        self._has_variance = not np.isinf(sd)
        radius = 0.9 * sd if 0 < sd < np.inf else max(abs(exact), 1)
        decades = max(int(np.ceil(self._x[-1])), 1)
        self.panel = replace(
            ESTIMATE_PANEL,
            x=(0, decades),
            y=round_span(exact - radius, exact + radius),
            x_labels=tuple(
                "10" + _SUPERSCRIPTS[power] if power > 3 else str(10**power) for power in range(decades + 1)
            ),
            x_title=translate("params.draws"),
            y_title=translate("monte-carlo.number.estimate"),
            title=translate("monte-carlo.running_estimate"),
        )
        name = "π" if config.method == "pi" else translate("monte-carlo.curve.exact")
        # If every draw has the same weight, the width of the band is known in advance.
        sides = (-1, 1) if config.method in ("pi", "average") and np.isfinite(sd) else ()
        self._fixed_marks = [
            *(
                Mark("line", "posterior", self._x, exact + side * 2 * sd / np.sqrt(sizes), style="faint")
                for side in sides
            ),
            Mark("line", "posterior", np.array(self.panel.x), np.array([exact, exact]), style="thin"),
            make_label("posterior", decades, exact + 0.12 * radius, f"{name} = {format_number(exact, sd / 100)}"),
            make_label("proposal", decades, self.panel.y[0], translate("monte-carlo.band"), style="small"),
        ]

    def make_marks(self, estimates: Estimate, last: int) -> list[Mark]:
        """Return the marks of `estimates` up to the index `last`."""
        # Later points repeat the last one, so that every frame has the same number of points.
        x, shown = self._x, np.minimum(np.arange(len(self._x)), last)
        banded = np.maximum(shown, np.isfinite(estimates.se[: last + 1]).argmax())
        mean, error = estimates.mean[banded], np.where(self._has_variance, 2 * estimates.se[banded], np.nan)
        band = np.concatenate([x[banded], x[banded][::-1]]), np.concatenate([mean + error, (mean - error)[::-1]])
        return [
            Mark("region", "prior", *band),
            *self._fixed_marks,
            Mark("line", "proposal", x[shown], estimates.mean[shown]),
            Mark("points", "proposal", x[last], estimates.mean[last]),
        ]


def build_draws_figure(result: DirectResult, translate: Translator) -> Figure:
    """Return the figure, which follows `draws` and the method's own sliders."""
    config, sizes = result.config, list_draw_stops(result.config)
    keys, has_variance = [parameter.name for parameter in config.parameters], not np.isinf(config.exact_moments[1])
    if config.method == "dimensions":
        estimate_panel, method = None, build_dimension_panels(config, translate)
    else:
        estimate_panel = _EstimatePanel(config, sizes, translate)
        method = PANEL_BUILDERS[config.method](config, translate)

    @cache
    def simulate_frame(settings: tuple[float, ...], max_count: int) -> Simulation:
        return simulate_draws(config, config.values | dict(zip(keys, settings, strict=True)), sizes[sizes <= max_count])

    def get_simulation(values: Values) -> Simulation:
        settings = tuple(values[key] for key in keys)
        if settings != tuple(config.values[key] for key in keys):
            return simulate_frame(settings, min(int(values["draws"]), _MAX_DRAWS_PER_FRAME))
        return result.simulation if values["draws"] <= config.draw_count else simulate_frame(settings, BLOCK_SIZE)

    def draw_frame(values: Values) -> Scene:
        simulation = get_simulation(values)
        last = min(int(np.searchsorted(sizes, values["draws"])), len(simulation.sizes) - 1)
        estimate, count = simulation.estimates.select(last), int(sizes[last])
        se = estimate.se if has_variance else np.nan
        marks, fields = method.draw(Frame(values, simulation, count, estimate, method.dot_count))
        fields |= {
            "n": f"{count:,}",
            "estimate": format_number(estimate.mean, 2 * se, 1 if se > 0 else 3),
            "exact": format_number(config.exact_moments[0], se),
        }
        if np.isfinite(se):
            fields["estimate"] += _PLUS_MINUS + format_number(2 * se, digits=2)
        sentence = fill_template(translate.get_template(f"monte-carlo.sentence.{config.method}"), **fields)
        return Scene(
            marks + (estimate_panel.make_marks(simulation.estimates, last) if estimate_panel else []), sentence
        )

    def draw(values: Values) -> Scene:
        scene, frame_count = vectorize_draw(draw_frame)(values), max(map(np.size, values.values()))
        if config.draw_count <= _MAX_DRAWS_PER_FRAME:
            return scene
        # The shortened runs end at another size than the whole one, so their x is sent although it does not move.
        marks = [
            replace(mark, x=np.tile(mark.x, (frame_count, 1))) if mark.panel == 0 and np.ndim(mark.x) < 2 else mark
            for mark in scene.marks
        ]
        return replace(scene, marks=marks)

    panels = [estimate_panel.panel, *method.panels] if estimate_panel else method.panels
    return Figure(panels, draw, config.values, 430, 560)
