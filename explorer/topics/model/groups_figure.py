"""The forest plot of a grouped quantity, with the shrinkage from each group's own estimate."""

import numpy as np

from explorer.core.shared_results import get_cached
from explorer.i18n.number_format import format_number, format_percent
from explorer.i18n.translator import Translator
from explorer.modeling.shrinkage import compute_raw_estimates
from explorer.topics.model.analysis import ModelResult
from explorer.topics.model.densities import find_extent, pad_range
from explorer.views.figure import Figure, Mark, Panel, Scene, fill_template, join_shapes, make_label

# More groups are sorted by their posterior means, and not named.
_MAX_NAMED_GROUPS = 20


def build_groups_figure(result: ModelResult, translate: Translator, *, is_neutral: bool = False) -> Figure:
    """Return each group's credible interval beside its raw estimate. With `is_neutral`, only those set the axis."""
    posterior, level = result.posterior, result.config.level
    variable = posterior.model.variables[result.config.selections["group"].value]
    assert variable.groups
    draws, count = posterior.draws[variable.name], variable.size
    raw = get_cached(
        posterior, ("raw", variable.name), lambda: compute_raw_estimates(posterior.model, variable, posterior.draws)
    )
    is_named = count <= _MAX_NAMED_GROUPS
    order = np.arange(count) if is_named or is_neutral else np.argsort(draws.mean(axis=1))
    raw, means = raw[order], draws.mean(axis=1)[order]
    low, high = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=1, method="inverted_cdf")[:, order]
    has_raw = np.isfinite(raw)
    shown = (
        [raw]
        if is_neutral and has_raw.any()
        else [result.prior_draws[variable.name]]
        if is_neutral
        else [raw, low, high]
    )
    start, end = find_extent(np.concatenate(shown, axis=None), 0)
    y_range = pad_range(start - 0.05 * (end - start), end + 0.12 * (end - start))
    x, offset, size = np.arange(count), 0.22 if is_named else 0, "" if is_named else "small"
    marks = [
        Mark("line", "muted", [-1, count], [means.mean()] * 2, style="thin dashed"),
        Mark("line", "posterior", join_shapes(x, x), join_shapes(low, high), style="" if is_named else "faint"),
        Mark(
            "arrow" if is_named else "line",
            "muted",
            join_shapes(x - offset, x - offset),
            join_shapes(raw, means),
            style="thin",
        ),
        Mark("points", "mle", x - offset, raw, style=size),
        Mark("points", "posterior", x, means, style=size),
    ]
    if np.isfinite(high).any():
        highest = np.nanargmax(np.where(high < y_range[1], high, -np.inf))
        marks.append(make_label("posterior", x[highest], high[highest], translate("common.posterior"), style="small"))
    if has_raw.any():
        lowest = np.nanargmin(raw)
        side = "after" if lowest < count / 2 else "before"
        marks.append(
            make_label(
                "mle", x[lowest] - offset, raw[lowest], translate("model.groups.raw"), style=f"small middle {side}"
            )
        )
    fields = {"name": variable.name, "level": format_percent(level), "count": str(count)}
    key = "model.sentence.groups"
    if has_raw.sum() > 1:
        key = "model.sentence.shrinkage"
        fields |= {"raw_sd": format_number(raw[has_raw].std(ddof=1)), "sd": format_number(means[has_raw].std(ddof=1))}
    scene = Scene(marks, fill_template(translate.get_template(key), **fields))
    column = variable.statement.index if variable.statement else ""
    panel = Panel(
        (-0.6, count - 0.4),
        y_range,
        column if is_named else translate("model.groups.unnamed", name=column),
        variable.name,
        ticks="xy" if is_named else "y",
        x_labels=variable.groups.names if is_named else (),
        revealing_axes="" if is_neutral else "y",
    )
    build_neutral = None if is_neutral else lambda: build_groups_figure(result, translate, is_neutral=True)
    return Figure([panel], lambda values: scene, {}, 400, 330, build_neutral=build_neutral)
