"""The probabilities of several categories: each one's marginal and, for three, the joint density on a triangle."""

from dataclasses import replace

import numpy as np

from explorer.core.arrays import Real, Values
from explorer.i18n.number_format import format_exact_numbers
from explorer.i18n.translator import Translator
from explorer.stats.conjugate.categorical import Dirichlet
from explorer.topics.shared.simplex import (
    TRIANGLE_PANEL,
    compute_dirichlet_contour,
    make_triangle_marks,
    project_to_triangle,
)
from explorer.topics.updating.config import UpdatingConfig
from explorer.topics.updating.figures.common import (
    BODY_HEIGHT,
    ROLES,
    WEIGHT_PANEL,
    complete_scene,
    find_shaded_intervals,
)
from explorer.views.axes import round_up
from explorer.views.densities import compute_axis_height, make_curve_label, trace_density
from explorer.views.figure import Figure, Mark, Panel, Scene, fill_template, make_label, stack_columns
from explorer.views.palette import get_class_role

_MAX_MARGINAL_COUNT, _MAX_LABEL_LENGTH = 8, 16
# How far below its peak the log density is at each contour, and the index of the point that bears the label.
_CONTOUR_DROPS = {"prior": (1.5,), "likelihood": (1.5,), "posterior": (0.5, 1.5, 3)}
_LABEL_INDICES = {"prior": 30, "likelihood": 12, "posterior": 0}
# A posterior with a larger total concentration is too small to see on the triangle, and gets a magnified inset.
_MIN_INSET_CONCENTRATION = 400
_INSET_CENTER, _INSET_RADIUS = (0.92, 0.68), 0.13

type Contour = tuple[Real, Real]


def _make_inset_marks(posterior: Dirichlet, contours: list[Contour], panel: int, translate: Translator) -> list[Mark]:
    """Return the posterior's contours magnified about its mean, joined by a line to where they lie."""
    mean = project_to_triangle([alpha / posterior.total for alpha in posterior.alphas.values()])
    offsets = [(np.atleast_2d(x - mean[0]), np.atleast_2d(y - mean[1])) for x, y in contours]
    magnification = _INSET_RADIUS / np.hypot(*offsets[-1]).max(axis=1, keepdims=True)
    x, y = _INSET_CENTER
    factors = format_exact_numbers(magnification, 2)
    return [
        Mark("line", "muted", stack_columns(mean[0], x), stack_columns(mean[1], y), panel, style="thin"),
        Mark("points", "posterior", *mean, panel, style="small"),
        *(
            Mark("curve", "posterior", x + magnification * dx, y + magnification * dy, panel, style="filled")
            for dx, dy in offsets
        ),
        make_label(
            "posterior",
            x,
            y + _INSET_RADIUS,
            fill_template(translate.get_template("updating.magnified"), factor=factors),
            panel,
            "small",
        ),
    ]


def _make_joint_marks(stages: dict[str, Dirichlet], has_inset: bool, panel: int, translate: Translator) -> list[Mark]:
    marks = make_triangle_marks(list(stages["prior"].alphas), panel)
    for role in ROLES:
        contours = [compute_dirichlet_contour(stages[role], drop) for drop in _CONTOUR_DROPS[role]]
        style = "filled" if role == "posterior" else ""
        marks += [
            Mark("curve", role, *contour, panel, style=style, trails=index == 1)
            for index, contour in enumerate(contours)
        ]
        if role == "posterior" and has_inset:
            marks += _make_inset_marks(stages[role], contours, panel, translate)
        else:
            x, y = (np.atleast_2d(coordinate)[:, [_LABEL_INDICES[role]]] for coordinate in contours[-1])
            marks.append(make_label(role, x, y, translate(f"common.{role}"), panel, "small"))
    return marks


def build_dirichlet_figure(
    config: UpdatingConfig, final_stages: dict[str, Dirichlet], translate: Translator, is_neutral: bool
) -> Figure:
    """Return the marginals of the first category and of the most probable others, and the triangle for three."""
    marginals = final_stages["posterior"].get_marginals()
    first, *others = marginals
    has_triangle = len(marginals) == 3
    if not has_triangle:
        others = sorted(others, key=lambda name: -float(marginals[name].mean))[: _MAX_MARGINAL_COUNT - 1]
    names = [first, *others]
    if is_neutral:
        marginals = final_stages["likelihood"].get_marginals()
    end = 1.0 if has_triangle or is_neutral else max(marginals[name].compute_visible_range()[1] for name in names)
    span = (0, min(round_up(end), 1.0))
    fitted = [final_stages["prior"].get_marginals()[first], *(marginals[name] for name in names)]
    panel = Panel(
        span,
        (0, compute_axis_height(fitted, span)),
        translate("updating.category_axis"),
        translate("common.density"),
        (0, 0, 1, BODY_HEIGHT),
        padding=(58, 24, 14, 46),
        title=translate("updating.panel.marginals"),
    )
    panels = [panel, WEIGHT_PANEL]
    if has_triangle:
        panels[0] = replace(panel, cell=(0.48, 0, 0.52, BODY_HEIGHT), phone_cell=(0, 0.5, 1, BODY_HEIGHT - 0.5))
        title = translate("updating.panel.joint")
        panels.append(replace(TRIANGLE_PANEL, cell=(0, 0, 0.48, BODY_HEIGHT), phone_cell=(0, 0, 1, 0.5), title=title))
    has_inset = final_stages["posterior"].total > _MIN_INSET_CONCENTRATION

    def draw(values: Values) -> Scene:
        stages = config.compute_stages(values)
        posteriors = stages["posterior"].get_marginals()
        intervals = find_shaded_intervals(config, posteriors[first], values)
        # While the posterior is hidden, each category's scaled likelihood shows the data.
        curves = stages["likelihood"].get_marginals() if is_neutral else posteriors
        prior_trace = trace_density(stages["prior"].get_marginals()[first], span)
        first_trace = trace_density(posteriors[first], span)
        marks = [Mark("area", get_class_role(0), *first_trace, between=stack_columns(*ends)) for ends in intervals]
        marks.append(Mark("curve", "prior", *prior_trace))
        for index, name in enumerate(names):
            role, trace = "likelihood" if is_neutral else get_class_role(index), trace_density(curves[name], span)
            marks.append(Mark("curve", role, *trace, trails=not has_triangle and index == 0))
            marks.append(make_curve_label(role, *trace, panel, name[:_MAX_LABEL_LENGTH]))
        marks.append(make_curve_label("prior", *prior_trace, panel, translate("common.prior"), side="after"))
        if has_triangle:
            marks += _make_joint_marks(stages, has_inset, 2, translate)
        return complete_scene(config, values, marks, stages, intervals, 1, translate)

    if is_neutral:
        panels[0] = replace(panels[0], title=translate("updating.panel.clues"))
    return Figure(panels, draw, config.values, 440, 600 if has_triangle else 340)
