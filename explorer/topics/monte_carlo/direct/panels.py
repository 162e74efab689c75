"""The panels that show each method's draws, beside the panel of the estimate."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from explorer.core.arrays import Array, Span, Values
from explorer.i18n.number_format import format_exact, format_number, format_percent
from explorer.i18n.translator import Translator
from explorer.topics.monte_carlo.direct import dimensions
from explorer.topics.monte_carlo.direct.analysis import PREVIEW_SIZE, Simulation
from explorer.topics.monte_carlo.direct.config import DirectConfig
from explorer.topics.monte_carlo.direct.draws import Draws, Estimate
from explorer.topics.monte_carlo.direct.hull import MAX_TANGENTS
from explorer.views.axes import round_span, round_up
from explorer.views.figure import Mark, Panel, make_label

MAX_DOTS = 700
_MAX_STEMS = 100
_REJECTED_ROLE, _WEIGHT_ROLE = "class-0", "class-5"
_DRAWS_PANEL = Panel((0, 1), (0, 1), cell=(0, 0, 0.56, 1), phone_cell=(0, 0, 1, 0.58))
_UPPER_PANEL = replace(
    _DRAWS_PANEL, cell=(0, 0, 0.56, 0.46), phone_cell=(0, 0, 1, 0.26), padding=(58, 10, 14, 12), ticks="y"
)
_LOWER_PANEL = replace(_DRAWS_PANEL, cell=(0, 0.46, 0.56, 0.54), phone_cell=(0, 0.26, 1, 0.32))
ESTIMATE_PANEL = Panel((0, 1), (0, 1), cell=(0.56, 0, 0.44, 1), phone_cell=(0, 0.58, 1, 0.42), padding=(62, 28, 22, 46))


@dataclass(frozen=True)
class Frame:
    """A run at `values` after `count` draws. Every frame's marks have `dot_count` points, of which `count` show."""

    values: Values
    simulation: Simulation
    count: int
    estimate: Estimate
    dot_count: int

    @property
    def draws(self) -> Draws:
        """The draws that have a dot."""
        draws, shown = self.simulation.first_draws, np.s_[: self.dot_count]
        return Draws(draws.x[shown], draws.y[shown], draws.values[shown], draws.weights[shown])

    def make_dots(self, role: str, y: Array, panel: int) -> Mark:
        """Return a dot for each draw at the height `y`. Their outlines are faint, so that they hide each other less."""
        return Mark("points", role, self.draws.x, y, panel, style="small faint", first=self.count)

    def make_outcome_dots(self, y: Array, is_accepted: Array, panel: int) -> list[Mark]:
        """Return the dots of the accepted draws and those of the rejected ones."""
        return [
            self.make_dots("accepted", np.where(is_accepted, y, np.nan), panel),
            self.make_dots(_REJECTED_ROLE, np.where(is_accepted, np.nan, y), panel),
        ]


class MethodPanels(NamedTuple):
    """A method's panels, and the function that gives a frame's marks and the fields of its sentence.

    Panel 0 of the figure is the estimate's, so these are numbered from 1.
    """

    panels: list[Panel]
    draw: Callable[[Frame], tuple[list[Mark], dict[str, str]]]
    dot_count: int = MAX_DOTS


def _label_curve(role: str, x: Array, y: Array, panel: Panel, text: str, index: int, side: str = "") -> Mark:
    """Return a label at the top of a curve, or with `side` "after", on its falling flank."""
    capped = np.minimum(np.nan_to_num(y), 0.92 * panel.y[1])
    point = np.flatnonzero(capped >= capped.max() * (0.6 if side else 1))[-1 if side else 0]
    return make_label(role, x[point], capped[point], text, index, side)


class _TargetCurve:
    """The target's density on axes that do not depend on the current proposal."""

    def __init__(self, config: DirectConfig, translate: Translator, *, fits_proposal: bool = False) -> None:
        self.density, self._translate = config.expectation.target, translate
        low, high = self.density.ppf([0.002, 0.998])
        low, high = low - 0.12 * (high - low), high + 0.12 * (high - low)
        if fits_proposal:
            proposal = config.expectation.default_proposal
            low, high = (
                min(low, proposal.centre - 2.6 * proposal.scale),
                max(high, proposal.centre + 2.6 * proposal.scale),
            )
        self.view: Span = round_span(low, high)
        self.x = np.union1d(np.linspace(*self.view, 161), self.density.ppf(np.linspace(0.005, 0.995, 80)))
        self.y = np.exp(self.density.logpdf(self.x))
        typical = np.exp(self.density.logpdf(self.density.ppf(np.linspace(0.01, 0.99, 99))))
        self.peak = float(typical.max() if self.density.is_bounded else np.quantile(typical, 0.85))

    def build_panel(self, layout: Panel, height: float) -> Panel:
        x_title, y_title = "x" if "x" in layout.ticks else "", self._translate("common.density")
        return replace(layout, x=self.view, y=(0, round_up(height)), x_title=x_title, y_title=y_title)

    def make_marks(self, panel: Panel, index: int) -> list[Mark]:
        label = _label_curve("posterior", self.x, self.y, panel, self._translate("monte-carlo.curve.target"), index)
        return [Mark("line", "posterior", self.x, self.y, index), label]


def _build_pi_panels(config: DirectConfig, translate: Translator) -> MethodPanels:
    angles, title = np.linspace(0, 2 * np.pi, 121), translate("monte-carlo.square")
    square = replace(
        _DRAWS_PANEL, x=(-1, 1), y=(-1, 1), padding=(16, 28, 16, 14), ticks="", title=title, has_equal_scale=True
    )
    outline = Mark("line", "guide", np.array([-1, 1, 1, -1, -1]), np.array([-1, -1, 1, 1, -1]), 1)
    circle = Mark("line", "posterior", np.cos(angles), np.sin(angles), 1, style="filled")

    def draw(frame: Frame) -> tuple[list[Mark], dict[str, str]]:
        dots = frame.make_outcome_dots(frame.draws.y, frame.draws.values > 0, 1)
        return [outline, circle, *dots], {"inside": f"{round(frame.estimate.mean * frame.count / 4):,}"}

    return MethodPanels([square], draw, PREVIEW_SIZE)


def _build_average_panels(config: DirectConfig, translate: Translator) -> MethodPanels:
    target, function = _TargetCurve(config, translate), config.expectation.function
    curve = np.where(target.y > 0, function(target.x), np.nan)
    typical = function(target.density.ppf(np.linspace(0.002, 0.998, 300)))
    low, high = np.quantile(np.append(typical[np.isfinite(typical)], config.expectation.mean), [0, 1])
    margin = 0.1 * (high - low) or 1
    upper = replace(_UPPER_PANEL, x=target.view, y=round_span(low - margin, high + margin), y_title="f(x)")
    lower = target.build_panel(_LOWER_PANEL, 1.3 * target.peak)
    jitter = np.random.default_rng(0).random(MAX_DOTS)

    def draw(frame: Frame) -> tuple[list[Mark], dict[str, str]]:
        mean = frame.estimate.mean
        return [
            Mark("line", "guide", target.x, curve, 1),
            frame.make_dots("accepted", frame.draws.values, 1),
            Mark("line", "proposal", np.array(target.view), np.array([mean, mean]), 1, style="thin"),
            make_label("proposal", target.view[0], mean, translate("monte-carlo.curve.average"), 1, "small"),
            frame.make_dots("accepted", jitter * np.exp(target.density.logpdf(frame.draws.x)), 2),
            *target.make_marks(lower, 2),
        ], {}

    return MethodPanels([upper, lower], draw)


def _build_rejection_panels(config: DirectConfig, translate: Translator) -> MethodPanels:
    target = _TargetCurve(config, translate, fits_proposal=True)

    def compute_envelope(values: Values) -> Array:
        proposal = config.get_proposal(values)
        return values["envelope"] * np.exp(np.minimum(proposal.log_max_ratio + proposal.logpdf(target.x), 600))

    height = 1.2 * compute_envelope({**config.values, "envelope": 1}).max()
    panel = target.build_panel(_DRAWS_PANEL, np.clip(height, 1.6 * target.peak, 4 * target.peak))

    def draw(frame: Frame) -> tuple[list[Mark], dict[str, str]]:
        envelope, draws = compute_envelope(frame.values), frame.draws
        uncovered = np.concatenate([target.y, np.minimum(target.y, envelope)[::-1]])
        return [
            Mark("region", "rejected", np.concatenate([target.x, target.x[::-1]]), uncovered, 1, style="solid"),
            *frame.make_outcome_dots(np.where(draws.y > panel.y[1], np.nan, draws.y), draws.weights > 0, 1),
            Mark("line", "proposal", target.x, envelope, 1),
            *target.make_marks(panel, 1),
            _label_curve("proposal", target.x, envelope, panel, translate("monte-carlo.curve.envelope"), 1, "after"),
        ], {"rate": format_percent(frame.estimate.accepted_count / frame.count)}

    return MethodPanels([panel], draw)


def _build_adaptive_panels(config: DirectConfig, translate: Translator) -> MethodPanels:
    target = _TargetCurve(config, translate)
    log_view = round_span(np.log(target.peak) - 6, np.log(target.peak) + 3)
    upper = replace(_UPPER_PANEL, x=target.view, y=log_view, y_title=translate("monte-carlo.log_density"))
    lower = target.build_panel(_LOWER_PANEL, 1.8 * target.peak)

    def draw(frame: Frame) -> tuple[list[Mark], dict[str, str]]:
        history, draws = frame.simulation.history, frame.draws
        hull = history.get_hull_after(frame.count)
        log_envelope = hull.compute_log_envelope(target.x)
        tangent_points = np.full((2, MAX_TANGENTS), np.nan)
        tangent_points[:, : len(hull.points)] = hull.points, hull.log_densities
        label_point = target.x[log_envelope.argmax()], min(log_envelope.max(), log_view[1])
        return [
            Mark("line", "muted", target.x, history.hulls[0].compute_log_envelope(target.x), 1, style="thin"),
            Mark("line", "posterior", target.x, np.log(target.y), 1),
            Mark("line", "proposal", target.x, log_envelope, 1, style="thin"),
            Mark("points", "proposal", tangent_points[0], tangent_points[1], 1, style="small"),
            make_label("proposal", *label_point, translate("monte-carlo.curve.hull"), 1),
            *frame.make_outcome_dots(np.minimum(draws.y, 0.98 * lower.y[1]), draws.weights > 0, 2),
            *target.make_marks(lower, 2),
            Mark("line", "proposal", target.x, np.exp(log_envelope), 2, style="thin"),
        ], {"tangents": str(len(hull.points)), "rate": format_percent(hull.acceptance_rate)}

    return MethodPanels([upper, lower], draw)


def _build_importance_panels(config: DirectConfig, translate: Translator) -> MethodPanels:
    target = _TargetCurve(config, translate, fits_proposal=True)
    upper = target.build_panel(_UPPER_PANEL, 1.7 * target.peak)
    max_weight = round_up(np.clip(1.1 * np.exp(min(config.get_proposal(config.values).log_max_ratio, 9)), 4, 20))
    lower = replace(
        _LOWER_PANEL, x=target.view, y=(0, max_weight), x_title="x", y_title=translate("monte-carlo.weight")
    )

    def draw(frame: Frame) -> tuple[list[Mark], dict[str, str]]:
        proposal, x = config.get_proposal(frame.values), frame.draws.x
        density, weights = np.exp(proposal.logpdf(target.x)), np.minimum(frame.draws.y, max_weight)
        weight_curve = np.where(target.y > 0, np.exp(proposal.compute_log_ratio(target.x)), np.nan)
        return [
            Mark("line", "proposal", target.x, density, 1),
            *target.make_marks(upper, 1),
            _label_curve("proposal", target.x, density, upper, translate("monte-carlo.curve.proposal"), 1, "after"),
            Mark("line", "guide", target.x, weight_curve, 2),
            Mark("stems", _WEIGHT_ROLE, x[:_MAX_STEMS], weights[:_MAX_STEMS], 2, style="thin", first=frame.count),
            frame.make_dots(_WEIGHT_ROLE, weights, 2),
        ], {"ess": format_number(frame.estimate.ess, 10)}

    return MethodPanels([upper, lower], draw)


def build_dimension_panels(config: DirectConfig, translate: Translator) -> MethodPanels:
    """Return both panels of the method "dimensions". Its panel 0 shows the efficiency in place of the estimate."""
    max_dimension = max(60, config.values["dimensions"])
    radii = np.linspace(0, round_up(max(1.5, config.values["spread"]) * (np.sqrt(max_dimension) + 2)), 241)
    distance_title, density_title = translate("monte-carlo.distance"), translate("common.density")
    distances = replace(_DRAWS_PANEL, x=(0, radii[-1]), y=(0, 0.9), x_title=distance_title, y_title=density_title)
    x_title, y_title = translate("params.dimensions"), translate("monte-carlo.efficiency")
    efficiency = replace(ESTIMATE_PANEL, x=(0, max_dimension), y=(0, 100), x_title=x_title, y_title=y_title)
    dimension_axis = np.linspace(0, max_dimension, 61)
    curves = (
        ("accepted", "acceptance", dimensions.compute_acceptance_rate),
        ("likelihood", "ess", dimensions.compute_ess_fraction),
    )

    def draw(frame: Frame) -> tuple[list[Mark], dict[str, str]]:
        dimension, spread, draws = frame.values["dimensions"], frame.values["spread"], frame.draws
        target, proposal = dimensions.compute_distance_density(radii, dimension, np.array([[1], [spread]]))
        heights = draws.y * dimensions.compute_distance_density(draws.x, dimension, spread)
        acceptance_rate = dimensions.compute_acceptance_rate(dimension, spread)
        marks = [
            *frame.make_outcome_dots(heights, draws.weights > 0, 1),
            Mark("line", "proposal", radii, proposal, 1),
            Mark("line", "posterior", radii, target, 1),
            Mark("line", "posterior", radii, target * acceptance_rate, 1, style="filled"),
            _label_curve("posterior", radii, target, distances, translate("monte-carlo.curve.target"), 1),
            _label_curve("proposal", radii, proposal, distances, translate("monte-carlo.curve.proposal"), 1, "after"),
        ]
        for role, name, compute_fraction in curves:
            point = dimension, 100 * compute_fraction(dimension, spread)
            marks += [
                Mark("line", role, dimension_axis, 100 * compute_fraction(dimension_axis, spread)),
                Mark("points", role, *point),
                make_label(role, *point, translate(f"monte-carlo.curve.{name}"), style="after"),
            ]
        return marks, {
            "dimensions": format_exact(dimension),
            "accepted": f"{frame.estimate.accepted_count:,.0f}",
            "rate": format_percent(acceptance_rate),
            "ess": format_percent(dimensions.compute_ess_fraction(dimension, spread)),
        }

    return MethodPanels([efficiency, distances], draw)


PANEL_BUILDERS = {
    "pi": _build_pi_panels,
    "average": _build_average_panels,
    "rejection": _build_rejection_panels,
    "adaptive-rejection": _build_adaptive_panels,
    "importance": _build_importance_panels,
}
