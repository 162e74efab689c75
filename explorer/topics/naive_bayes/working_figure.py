"""The posterior log odds as the sum of the prior log odds and each attribute's log likelihood ratio."""

from dataclasses import replace
from functools import partial

import numpy as np

from explorer.core.arrays import Array, Span, Values
from explorer.i18n.number_format import format_exact, format_exact_numbers
from explorer.topics.naive_bayes.analysis import NaiveBayesResult, compute_log_terms, compute_posterior
from explorer.topics.naive_bayes.config import get_query_key
from explorer.topics.naive_bayes.display_names import DisplayNames, format_log_ratio
from explorer.topics.shared.decisions.figures import (
    DecisionBars,
    build_decision_fields,
    find_top_indices,
    shorten_label,
)
from explorer.views.axes import round_span
from explorer.views.figure import (
    Figure,
    Mark,
    Panel,
    RichText,
    Scene,
    fill_template,
    make_label,
    make_rectangle,
    stack_columns,
)
from explorer.views.palette import get_class_role

_MAX_ARROW_COUNT = 9


def _build_row_title(names: DisplayNames, index: int, values: Values) -> RichText:
    config = names.config
    value: str | list[str]
    if config.attributes[index].levels:
        value = names.format_level(index, config.query[index], 12)
    else:
        value = format_exact_numbers(values[get_query_key(index)], 4)
    is_duplicated = index == config.duplicated_index and config.settings["copies"]
    copies = f" (×{format_exact(config.settings['copies'] + 1)})" if is_duplicated else ""
    return fill_template("{name} = {value}{copies}", name=names.format_attribute(index, 14), value=value, copies=copies)


def _build_arrows(starts: Array, lengths: Array, first_row: int, roles: tuple[str, str], span: Span) -> list[Mark]:
    """Return one arrow for each row, in the colour of the class that it favours. An infinite one ends at the edge."""
    tails, heads = np.clip(starts, *span), np.clip(starts + lengths, *span)
    rows, marks = first_row + np.arange(lengths.shape[1]), []
    for role, is_favored in zip(roles, (lengths > 0, lengths < 0), strict=True):
        ends = np.stack([np.where(is_favored, tails, np.nan), heads, heads * np.nan], axis=-1)
        marks.append(Mark("arrow", role, ends.reshape(len(ends), -1), np.repeat(rows, 3), style="thick"))
    for column, row in enumerate(rows):
        text = fill_template("{ratio}", ratio=[format_log_ratio(length) for length in lengths[:, column].tolist()])
        x = np.fmax(tails, heads)[:, column, None]
        marks.append(make_label("plain", x, row, text, style="small after middle fixed"))
    return marks


def _build_connectors(totals: Array, span: Span) -> Mark:
    """Return the lines from the head of each arrow down to the next row."""
    x = np.clip(totals, *span)
    rows = np.arange(totals.shape[1])[:, None] + [0, 1, 0]
    return Mark("line", "muted", np.stack([x, x, x * np.nan], axis=-1).reshape(len(x), -1), rows.ravel(), style="thin")


def build_working_figure(result: NaiveBayesResult, names: DisplayNames, *, is_neutral: bool = False) -> Figure:
    """Return the figure. If `is_neutral`, each arrow starts at 0, so that their sum is not shown."""
    config, translate, (first, second) = result.config, names.translate, result.compared_classes
    classes, used = names.classes, result.used_indices
    arrow_count = len(used) if len(used) <= _MAX_ARROW_COUNT + 1 else _MAX_ARROW_COUNT
    shown = [used[position] for position in find_top_indices(np.abs(result.log_ratios[1:][used]), arrow_count)]
    merged = sorted(set(used) - set(shown))

    def compute_log_ratios(log_terms: list[Array]) -> Array:
        ratios = [term[..., first, :] - term[..., second, :] for term in log_terms]
        remainder = [sum(ratios[index + 1] for index in merged)] if merged else []
        return stack_columns(ratios[0], *(ratios[index + 1] for index in shown), *remainder)

    ends = np.nan_to_num(compute_log_ratios(compute_log_terms(config, config.values)), posinf=0, neginf=0)[0]
    ends = np.append(ends, -ends) if is_neutral else np.cumsum(ends)
    low, high, last_row = min(ends.min(), 0), max(ends.max(), 0), 1 + len(shown) + bool(merged)
    margin = max(0.25 * (high - low), 1)
    axis_title = translate(
        "naive-bayes.odds_axis", first=shorten_label(classes[first], 14), second=shorten_label(classes[second], 14)
    )
    arrows_panel = Panel(
        round_span(low - margin, high + margin), (last_row + 0.6, -0.6), axis_title, cell=(0.18, 0, 0.54, 1),
        phone_cell=(0.38, 0, 0.62, 0.64), padding=(8, 30, 10, 46), ticks="x", title=translate("naive-bayes.odds_title"),
    )  # fmt: skip
    titles_panel = Panel(
        (0, 1), arrows_panel.y, cell=(0, 0, 0.18, 1), phone_cell=(0, 0, 0.38, 0.64), padding=(0, 30, 0, 46), ticks="",
        title=translate("naive-bayes.query"),
    )  # fmt: skip
    bars = DecisionBars(classes, result.posterior[:, None], config.costs.matrix, translate)
    term_names = [translate("naive-bayes.the_prior"), *map(names.format_attribute, shown)]
    roles, span = (get_class_role(first), get_class_role(second)), arrows_panel.x

    def draw(values: Values) -> Scene:
        log_terms, matrix = compute_log_terms(config, values), config.costs.build_matrix(values)
        ratios, posterior = compute_log_ratios(log_terms), compute_posterior(log_terms).reshape(-1, len(classes), 1)
        totals = np.cumsum(ratios, axis=1)
        starts = np.zeros_like(ratios) if is_neutral else np.pad(totals[:, :-1], ((0, 0), (1, 0)))
        titles: list[RichText] = [[translate("naive-bayes.class_prior")]]
        titles += [_build_row_title(names, index, values) for index in shown]
        titles += [[translate("naive-bayes.the_rest", count=len(merged))]] if merged else []
        clues = [
            make_rectangle("muted", span, (last_row - 0.45, last_row + 0.45)),
            Mark("line", "guide", stack_columns(0, 0), stack_columns(*arrows_panel.y)),
            *(make_label("plain", 1, row, text, 1, "small before middle fixed") for row, text in enumerate(titles)),
            make_label("posterior", 1, last_row, translate("naive-bayes.posterior"), 1, "before middle fixed"),
        ]
        term_arrows = _build_arrows(starts, ratios, 0, roles, span)
        marks = [
            *(replace(mark, reveals=False) for mark in clues),
            _build_connectors(totals, span),
            *(replace(mark, reveals=not is_neutral) for mark in term_arrows),
            *_build_arrows(np.zeros((len(totals), 1)), totals[:, -1:], last_row, roles, span),
            *bars.build_marks(posterior, matrix, 2),
        ]
        fields = build_decision_fields(posterior, matrix, classes, translate)
        strengths = np.nan_to_num(np.abs(ratios[:, : len(term_names)]))
        fields["strongest"] = [term_names[index] for index in strengths.argmax(axis=1)]
        template = translate.get_template("naive-bayes.odds_sentence") + translate.get_template("decisions.sentence")
        return Scene(marks, fill_template(template, **fields))

    panels = [arrows_panel, titles_panel, *bars.build_panels((0.72, 0, 0.28, 1), (0, 0.64, 1, 0.36))]
    build_neutral = partial(build_working_figure, result, names, is_neutral=True)
    return Figure(panels, draw, config.values, 420, 580, build_neutral=build_neutral)
