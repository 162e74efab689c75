"""A distribution's density and CDF, with a range and a histogram of draws."""

from dataclasses import replace

import numpy as np
from scipy import special

from explorer.core.arrays import Array, Span, Values
from explorer.i18n.number_format import format_exact_numbers, format_numbers, format_percents
from explorer.i18n.translator import Translator
from explorer.stats.conjugate.categorical import LETTERS
from explorer.stats.distributions.continuous import Distribution, Gamma, Normal
from explorer.stats.distributions.discrete import Poisson
from explorer.topics.distributions.config import MAX_DRAW_COUNT, DistributionsConfig
from explorer.topics.shared.simplex import TRIANGLE_PANEL, make_triangle_marks, project_to_triangle
from explorer.views.axes import round_span, round_up
from explorer.views.densities import (
    compute_axis_height,
    compute_count_range,
    compute_extent,
    list_integers,
    trace_density,
)
from explorer.views.figure import (
    Figure,
    Mark,
    Panel,
    Scene,
    fill_template,
    interpolate_ends,
    join_shapes,
    make_label,
    stack_columns,
)

_JOINT_FAMILIES = ("dirichlet", "normal-gamma")
_JOINT_POINT_COUNT, _MAX_BAR_COUNT, _BIN_COUNT = 80, 44, 40


def compute_x_range(distribution: Distribution) -> Span:
    """Return the range of the x axis for `distribution`."""
    start, end = distribution.support
    if distribution.is_discrete:
        return (start - 0.6, end + 0.6) if start < 0 else compute_count_range([distribution])
    low, high = compute_extent(distribution, 0.002)
    if (start, end) == (0, 1) and high - low > 0.08:
        return 0, 1
    margin = 0.25 * (high - low)
    starts_at_zero = 0 <= start < high - low + margin and low < 3 * margin
    return round_span(0 if starts_at_zero else low - margin, high + margin)


def _count_draws(distribution: Distribution, edges: Array, uniforms: Array, values: Values) -> Array:
    """Return the number of draws in each bin, from where their uniforms fall in the CDF."""
    cuts, draw_counts = np.atleast_2d(distribution.cdf(edges)), np.ravel(values["draws"]).astype(int)
    if len(draw_counts) == 1:
        return np.diff(np.searchsorted(np.sort(uniforms[: draw_counts[0]]), cuts))
    return np.diff(np.pad(np.cumsum(uniforms[:, None] < cuts, axis=0), ((1, 0), (0, 0)))[draw_counts])


def _draw_joint_points(config: DistributionsConfig, values: Values, uniforms: Array) -> tuple[Array, Array]:
    rows = uniforms[: 3 * _JOINT_POINT_COUNT].reshape(3, -1)
    if config.family == "dirichlet":
        pairs = zip(config.parameters, rows, strict=True)
        gammas = [Gamma(values[parameter.name], 1.0).ppf(row) for parameter, row in pairs]
        return project_to_triangle([gamma / sum(gammas) for gamma in gammas])
    tau = Gamma(values["shape"], values["rate"]).ppf(rows[0])
    return values["mu"] + special.ndtri(rows[1]) / np.sqrt(values["kappa"] * tau), tau


def _make_limit_marks(limit: str, distribution: Distribution, panel: Panel, translate: Translator) -> list[Mark]:
    label = make_label("likelihood", panel.x[1], 0.9 * panel.y[1], translate(f"distributions.limit.{limit}"))
    if limit == "poisson":
        integers = list_integers(panel.x)
        return [Mark("points", "mle", integers, Poisson(distribution.mean).pdf(integers)), label]
    return [Mark("curve", "likelihood", *trace_density(Normal(distribution.mean, distribution.sd), panel.x)), label]


def _make_discrete_marks(distribution: Distribution, span: Span, values: Values) -> list[Mark]:
    integers = list_integers(span)
    probabilities, style = distribution.pdf(integers), "bars" if len(integers) <= _MAX_BAR_COUNT else ""
    in_range = np.where((integers >= values["lower"]) & (integers <= values["upper"]), integers, np.nan)
    step_x = np.repeat(np.append(integers, span[1]), 2)[1:-1]
    return [
        Mark("stems", "muted", integers, probabilities, style=style),
        Mark("stems", "posterior", in_range, probabilities, style=style),
        Mark("line", "posterior", step_x, np.repeat(distribution.cdf(integers), 2, axis=-1), 1),
    ]


def _make_continuous_marks(distribution: Distribution, span: Span, values: Values) -> list[Mark]:
    ends, heights = trace_density(distribution, span)
    jumps = np.where((ends > span[0]) & (ends < span[1]), heights[:, [0, -1]], np.nan)
    axis_ends = stack_columns(*span)
    return [
        Mark("area", "posterior", ends, heights, between=stack_columns(values["lower"], values["upper"])),
        Mark("curve", "posterior", ends, heights),
        Mark("stems", "posterior", ends, jumps),
        Mark("curve", "posterior", axis_ends, distribution.cdf(interpolate_ends(axis_ends)), 1),
    ]


def _make_range_marks(distribution: Distribution, span: Span, values: Values) -> list[Mark]:
    """Return the range's ends on the x axis, and the rise of the CDF between them."""
    lower, upper = values["lower"], values["upper"]
    ends = np.clip(stack_columns(lower, upper), *span)
    below = np.ceil(lower) - 1 if distribution.is_discrete else lower
    levels = stack_columns(distribution.cdf(below), distribution.cdf(upper))
    return [
        Mark("line", "guess", join_shapes(ends, ends, span[0]), join_shapes(0, levels, levels), 1, style="faint"),
        Mark("line", "guess", stack_columns(span[0]), levels, 1, style="bars"),
        Mark("points", "guess", ends, 0),
    ]


def _build_panels(config: DistributionsConfig, uniforms: Array, translate: Translator) -> list[Panel]:
    distribution = config.build_distribution(config.values)
    span, axis_key = compute_x_range(distribution), f"families.{config.family}.axis"
    if distribution.is_discrete:
        top = round_up(1.25 * np.max(distribution.pdf(list_integers(span))))
        y_title, title = translate("distributions.probability_axis"), translate("distributions.panel.mass")
    else:
        top = compute_axis_height([distribution], span)
        y_title, title = translate("common.density"), translate("distributions.panel.density")
    x_title = translate(axis_key) if translate.has(axis_key) else "x"
    density = Panel(
        span,
        (0, top),
        x_title,
        y_title,
        (0, 0, 0.6, 1),
        (0, 0, 1, 0.56),
        (58, 24, 14, 46),
        title=title,
        drags="upper",
        integer_axes="x" if distribution.is_discrete else "",
    )
    cdf = replace(
        density,
        y=(0, 1.05),
        y_title=translate("distributions.cdf_axis"),
        cell=(0.6, 0, 0.4, 1),
        phone_cell=(0, 0.56, 1, 0.44),
        title=translate("distributions.panel.cdf"),
    )
    if config.family not in _JOINT_FAMILIES:
        return [density, cdf]
    max_y = _draw_joint_points(config, config.values, uniforms)[1].max()
    joint = Panel(span, (0, round_up(1.2 * max_y)), "μ", "τ", padding=density.padding)
    return [
        replace(density, phone_cell=(0, 0, 1, 0.36)),
        replace(cdf, cell=(0.6, 0.56, 0.4, 0.44), phone_cell=(0, 0.72, 1, 0.28)),
        replace(
            TRIANGLE_PANEL if config.family == "dirichlet" else joint,
            cell=(0.6, 0, 0.4, 0.56),
            phone_cell=(0, 0.36, 1, 0.36),
            title=translate("distributions.panel.joint"),
        ),
    ]


def build_distribution_figure(config: DistributionsConfig, translate: Translator) -> Figure:
    """Return the density or mass function beside the CDF, and joint draws for a family of several variables."""
    uniforms = np.random.default_rng(int(config.values["seed"])).random(MAX_DRAW_COUNT)
    panels, current = _build_panels(config, uniforms, translate), config.build_distribution(config.values)
    span = panels[0].x
    if current.is_discrete:
        integers = list_integers(span)
        bin_width = integers[1] - integers[0] if len(integers) > 1 else 1
        edges = np.append(integers, integers[-1] + bin_width) - bin_width / 2
    else:
        edges = np.linspace(*span, _BIN_COUNT + 1)

    def draw(values: Values) -> Scene:
        distribution = config.build_distribution(values)
        # The histogram is scaled for the largest number of draws, so that it grows up to the density.
        heights = _count_draws(distribution, edges, uniforms, values) / (MAX_DRAW_COUNT * (edges[1] - edges[0]))
        make_marks = _make_discrete_marks if current.is_discrete else _make_continuous_marks
        marks = [
            Mark("region", "muted", np.repeat(edges, 2), np.pad(np.repeat(heights, 2, axis=1), ((0, 0), (1, 1)))),
            *make_marks(distribution, span, values),
            *_make_range_marks(distribution, span, values),
        ]
        if config.limit != "none":
            marks += _make_limit_marks(config.limit, distribution, panels[0], translate)
        if config.family == "dirichlet":
            marks += make_triangle_marks(list(LETTERS), 2)
        if config.family in _JOINT_FAMILIES:
            marks.append(Mark("points", "posterior", *_draw_joint_points(config, values, uniforms), 2, style="small"))
        ends = {
            end: [text.replace("inf", "∞") for text in format_exact_numbers(values[end])] for end in ("lower", "upper")
        }
        sentence = fill_template(
            translate.get_template("distributions.sentence"),
            probability=format_percents(distribution.compute_interval_probability(values["lower"], values["upper"])),
            mean=format_numbers(distribution.mean, float(current.sd)),
            sd=format_numbers(distribution.sd),
            **ends,
        )
        return Scene(marks, sentence)

    return Figure(panels, draw, config.values, 440, 700 if config.family in _JOINT_FAMILIES else 500)
