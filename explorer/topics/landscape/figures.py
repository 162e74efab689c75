"""The prior, the likelihood and the posterior as three maps, or the posterior as a surface beside its map."""

from dataclasses import replace

import numpy as np

from explorer.core.arrays import Array, Span, Values
from explorer.i18n.number_format import format_exact, format_number
from explorer.i18n.translator import Translator
from explorer.sampling.grid import Grid
from explorer.sampling.targets.planar import PosteriorTarget
from explorer.topics.landscape.config import LandscapeConfig
from explorer.topics.shared.targets.maps import (
    get_axis_titles,
    make_contour_marks,
    make_region_marks,
    make_surface_mark,
)
from explorer.topics.shared.targets.posteriors import TWO_RATES
from explorer.views.figure import Figure, Mark, Panel, RichText, Scene, fill_template, make_label, vectorize_draw

# The posterior's map is panel 0 in both views.
_POSTERIOR, _PRIOR, _LIKELIHOOD, _SURFACE = 0, 1, 2, 1
# The cells across the axes, and again across the posterior: during a drag, and at rest.
_FRAME_CELL_COUNT, _STILL_CELL_COUNT = 24, 48
_SURFACE_CELL_COUNT = 64
# Two rates share one range unless that would be this many times as wide as one of their own.
_MAX_SHARED_RANGE_RATIO = 5
# The prior and the likelihood share a row, so that the posterior is on a phone's first screen.
_PHONE_CELLS = ((0, 0, 0.5, 0.4), (0.5, 0, 0.5, 0.4), (0, 0.4, 1, 0.6))
_LABEL_SIDES = {"mle": "before", "map": "before", "bayes": "after", "truth": "after"}


def _extend_past_bounds(low: float, high: float, support: Span) -> Span:
    """Return the range with a margin of zero density beyond a nearby upper bound, and little below a lower one."""
    width = high - low
    if high - 0.1 * width < support[1] < high + 0.9 * width:
        high = max(high, support[1] + 0.12 * width)
    return max(low, support[0] - 0.02 * (high - low)), high


def _compute_range(config: LandscapeConfig, axis: int) -> Span:
    """Return a range with the prior, the posterior and the marked points, unless the posterior would be a dot in it."""
    final, prior = config.get_target_after(np.inf), config.get_target_after(0)
    low, high = final.view[axis]
    width, mle = high - low, final.mle[axis]
    max_margin = (4 if np.isfinite(final.support[axis]).all() else 1) * width
    prior_range = np.clip(prior.view[axis], low - max_margin, high + max_margin)
    margin = 0.7 * max(width, 2 * np.nan_to_num(abs(mle - (low + high) / 2)))
    marked = [mle, *(config.values[key] for key in config.spec.truth_keys[axis : axis + 1])]
    nearby = [value for value in marked if low - 12 * width < value < high + 12 * width]
    ends = [low, high, *prior_range, *(value + shift for value in nearby for shift in (-margin, margin))]
    return _extend_past_bounds(min(ends), max(ends), final.support[axis])


def _compute_neutral_range(config: LandscapeConfig, axis: int) -> Span:
    """Return a range with the prior and the MLE, which does not depend on the posterior."""
    prior, mle = config.get_target_after(0), config.get_target_after(np.inf).mle[axis]
    low, high = prior.view[axis]
    margin = 0.25 * (np.fmax(high, mle) - np.fmin(low, mle))
    return _extend_past_bounds(np.fmin(low, mle - margin), np.fmax(high, mle + margin), prior.support[axis])


def _list_edges(axis_range: Span, posterior_range: Span, support: Span, cell_count: int) -> Array:
    """Return even cells, finer ones under the posterior, and a thin one on each side of a bound."""
    thin_width = 0.002 * (axis_range[1] - axis_range[0])
    spans = np.clip([axis_range, posterior_range], axis_range[0], axis_range[1])
    even, fine = (np.linspace(low, high, cell_count + 1) for low, high in spans)
    outer = even[(even < fine[0] - thin_width) | (even > fine[-1] + thin_width)]
    bounds = [bound for bound in support if axis_range[0] < bound < axis_range[1]]
    return np.unique([*outer, *fine, *(bound + shift for bound in bounds for shift in (-thin_width, 0, thin_width))])


def _build_panels(config: LandscapeConfig, ranges: list[Span], translate: Translator) -> list[Panel]:
    has_equal_scale = False
    if config.spec.name == TWO_RATES:
        shared = min(ranges[0][0], ranges[1][0]), max(ranges[0][1], ranges[1][1])
        if has_equal_scale := bool(np.ptp(shared) < _MAX_SHARED_RANGE_RATIO * np.ptp(ranges, axis=1).min()):
            ranges = [shared, shared]
    x_title, y_title = get_axis_titles(config.target, translate)
    panel = Panel(ranges[0], ranges[1], x_title, y_title, padding=(50, 28, 8, 46), has_equal_scale=has_equal_scale)
    if config.view == "surface":
        title = translate("common.posterior")
        surface = replace(panel, cell=(0, 0, 0.56, 1), phone_cell=(0, 0, 1, 0.5), z_title=title, has_equal_scale=False)
        return [replace(panel, cell=(0.56, 0, 0.44, 1), phone_cell=(0, 0.5, 1, 0.5), title=title), surface]
    return [
        replace(panel, cell=(index / 3, 0, 1 / 3, 1), phone_cell=_PHONE_CELLS[index], title=translate(key))
        for index, key in ((2, "landscape.posterior"), (0, "common.prior"), (1, "landscape.likelihood"))
    ]


def _make_support_outline(target: PosteriorTarget, panel: int) -> Mark:
    """Return the boundary of a bounded prior, and otherwise an empty line."""
    (x_low, x_high), (y_low, y_high) = target.support if np.isfinite(target.support).all() else np.full((2, 2), np.nan)
    x, y = np.array([x_low, x_high, x_high, x_low, x_low]), np.array([y_low, y_low, y_high, y_high, y_low])
    return Mark("line", "prior", x, y, panel, style="thin")


def _build_sentence(target: PosteriorTarget, count: float, translate: Translator) -> RichText:
    """Return the sentence. Every variant has the same fields, so that the frames of a slider can mix them."""
    if np.isnan(mle := target.mle).any():
        key, point = "landscape.no_mle", ""
    else:
        key = "landscape.mle_inside" if np.isfinite(target.compute_log_prior(mle)) else "landscape.mle_outside"
        point = f"({format_number(mle[0])},\N{NO-BREAK SPACE}{format_number(mle[1])})"
    template = translate.get_template("landscape.sentence") + translate("common.space") + translate.get_template(key)
    return fill_template(template, n=format_exact(count), mle=point)


def _make_point_marks(role: str, point: Array, panel: int, translate: Translator) -> list[Mark]:
    label = make_label(
        role, point[0], point[1], translate(f"landscape.{role}"), panel, f"small middle {_LABEL_SIDES[role]}"
    )
    return [Mark("points", role, point[0], point[1], panel), label]


def _build_figure(
    config: LandscapeConfig, ranges: list[Span], translate: Translator, *, is_neutral: bool = False
) -> Figure:
    panels, final = _build_panels(config, ranges, translate), config.get_target_after(np.inf)
    box, is_surface = (panels[_POSTERIOR].x, panels[_POSTERIOR].y), config.view == "surface"
    if is_surface and is_neutral:
        panels[_POSTERIOR] = replace(panels[_POSTERIOR], title=translate("landscape.prior_and_likelihood"))
    frame_edges, still_edges = (
        [_list_edges(box[axis], final.view[axis], final.support[axis], count) for axis in (0, 1)]
        for count in (_FRAME_CELL_COUNT, _STILL_CELL_COUNT)
    )
    last_contours: dict[int, tuple[bytes, list[Mark]]] = {}

    def get_contours(role: str, grid: Grid, panel: int) -> list[Mark]:
        """A slider changes either the prior or the likelihood, so the other's contours are reused."""
        content = grid.log_density.tobytes()
        if panel not in last_contours or last_contours[panel][0] != content:
            last_contours[panel] = content, make_contour_marks(role, grid, panel)
        return last_contours[panel][1]

    def draw(values: Values) -> Scene:
        is_current = values == config.values
        target, edges = (config.target, still_edges) if is_current else (config.build_target(values), frame_edges)
        prior = Grid.from_edges(target.compute_log_prior, *edges)
        likelihood = Grid.from_edges(target.compute_log_likelihood, *edges)
        posterior = Grid(prior.edges, prior.log_density + likelihood.log_density)
        points = {
            "map": target.mode if is_current else posterior.peak,
            "bayes": (target.moments if is_current else posterior.compute_moments())[0],
        }
        if config.spec.truth_keys:
            points["truth"] = np.array([values[key] for key in config.spec.truth_keys])
        marks = [_make_support_outline(target, _POSTERIOR), *make_region_marks(posterior, _POSTERIOR)]
        if is_surface:
            # The cells are even, because Plotly resamples an uneven surface to many times the triangles.
            surface = Grid.from_box(target.compute_log_density, box, _SURFACE_CELL_COUNT)
            marks.append(make_surface_mark(surface, _SURFACE))
            if is_neutral:
                # This view has no panels for the prior and the likelihood, so they replace the hidden posterior.
                marks += make_contour_marks("prior", prior, _POSTERIOR)
                marks += make_contour_marks("likelihood", likelihood, _POSTERIOR)
            points["mle"] = target.mle
            for role, point in points.items():
                height = np.exp(target.compute_log_density(point) - posterior.log_density.max())
                marks.append(Mark("points", role, point[0], point[1], _SURFACE, z=height, reveals=True))
        else:
            marks += get_contours("prior", prior, _PRIOR) + get_contours("likelihood", likelihood, _LIKELIHOOD)
            marks += _make_point_marks("mle", target.mle, _LIKELIHOOD, translate)
        for role, point in points.items():
            marks += _make_point_marks(role, point, _POSTERIOR, translate)
        return Scene(marks, _build_sentence(target, min(values["seen"], config.spec.observation_count), translate))

    heights = (450, 560) if is_surface else (380, 510)
    return Figure(panels, vectorize_draw(draw), config.values, *heights, is_costly=True)


def build_landscape_figure(config: LandscapeConfig, translate: Translator) -> Figure:
    """Return the figure, which follows the sliders of the prior and the data."""

    def build_neutral() -> Figure:
        ranges = [_compute_neutral_range(config, axis) for axis in (0, 1)]
        return _build_figure(config, ranges, translate, is_neutral=True)

    figure = _build_figure(config, [_compute_range(config, axis) for axis in (0, 1)], translate)
    return replace(figure, build_neutral=build_neutral)
