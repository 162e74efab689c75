"""Bars for the posterior probability of each class and the conditional risk of each decision."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Array, Real
from explorer.i18n.number_format import format_numbers, format_percents
from explorer.i18n.translator import Translator
from explorer.stats.loss_matrix import ABSTAIN, LossMatrix
from explorer.views.figure import Mark, Panel, Rect, RichText, fill_template, make_label, make_rectangle
from explorer.views.palette import get_class_role

_MAX_BARS = 4
_BAR_PADDING = (16, 30, 8, 6)


def shorten_label(name: str, max_length: int = 22) -> str:
    """Truncate `name` to `max_length` characters, the ellipsis included."""
    return name if len(name) <= max_length else name[: max_length - 1] + "…"


def find_top_indices(scores: Array, count: int) -> list[int]:
    """Return the indices of the `count` highest scores, in ascending order of index."""
    return sorted(np.argsort(-np.ravel(scores), kind="stable")[:count].tolist())


def format_action(index: int, names: Sequence[str], translate: Translator) -> str:
    """Return the verb phrase for deciding the class `index`, or for abstaining."""
    if index == ABSTAIN:
        return translate("decisions.abstain")
    return translate("decisions.decide", name=shorten_label(names[index], 40))


def build_decision_fields(
    posterior: Array, matrix: LossMatrix, names: Sequence[str], translate: Translator
) -> dict[str, list[str]]:
    """Return the fields of the string `decisions.sentence` for each frame. `posterior` is (frames, classes, 1)."""
    choices = np.ravel(matrix.decide(posterior))
    min_risks = np.fmin(matrix.compute_risks(posterior).min(axis=-2), matrix.reject)
    is_defined = np.broadcast_to(np.isfinite(posterior).all(axis=-2), min_risks.shape).ravel()
    modes = np.ravel(posterior.argmax(axis=-2))
    return {
        "likeliest": [shorten_label(names[mode], 40) if is_defined[frame] else "—" for frame, mode in enumerate(modes)],
        "probability": format_percents(posterior.max(axis=-2)),
        "action": [
            format_action(choice, names, translate) if is_defined[frame] else "—"
            for frame, choice in enumerate(choices)
        ],
        "risk": format_numbers(np.where(is_defined, min_risks.ravel(), np.nan)),
    }


def _build_bar(role: str, row: int, start: Real, end: Array, text: RichText, panel: int) -> list[Mark]:
    """Return a bar with its track and label. A NaN `end` hides all three."""
    y_span = (row + 0.58, row + 0.9)
    return [
        make_rectangle("muted", (0, np.where(np.isnan(end), np.nan, 1)), y_span, panel),
        make_rectangle(role, (start, end), y_span, panel, "solid"),
        make_label(role, np.where(np.isnan(end), np.nan, 0), row + 0.56, text, panel, "small after"),
    ]


@dataclass(frozen=True)
class DecisionBars:
    """Two panels of bars. `posterior` and `matrix`, at the sliders' current values, select which classes are shown."""

    names: Sequence[str]
    posterior: Array
    matrix: LossMatrix
    translate: Translator

    def build_panels(self, cell: Rect, phone_cell: Rect) -> list[Panel]:
        """Return the posterior panel and the risk panel: stacked in `cell`, and side by side in `phone_cell`."""
        (left, top, width, height), (_, phone_top, _, phone_height) = cell, phone_cell
        row_count = max(min(len(self.names), _MAX_BARS) + 1, 4)
        return [
            Panel(
                (0, 1),
                (row_count, 0),
                cell=(left, top + index * height / 2, width, height / 2),
                phone_cell=(index / 2, phone_top, 0.5, phone_height),
                padding=_BAR_PADDING,
                ticks="",
                title=self.translate(title_key),
            )
            for index, title_key in enumerate(("decisions.posterior", "decisions.risk"))
        ]

    def build_marks(self, posterior: Array, matrix: LossMatrix, first_panel: int) -> list[Mark]:
        """Return the bars for each frame of `posterior` and `matrix`, in `first_panel` and the next."""
        marks = []
        for row, index in enumerate(find_top_indices(self.posterior, _MAX_BARS)):
            probability, name = posterior[..., index, :], shorten_label(self.names[index], 16)
            text = fill_template("{name}: {probability}", name=name, probability=format_percents(probability))
            marks += _build_bar(get_class_role(index), row, 0, probability, text, first_panel)
        return marks + self._build_risk_marks(posterior, matrix, first_panel + 1)

    def _build_risk_marks(self, posterior: Array, matrix: LossMatrix, panel: int) -> list[Mark]:
        current_risks = self.matrix.compute_risks(self.posterior)
        indices = find_top_indices(-current_risks, _MAX_BARS)
        risks, choices = matrix.compute_risks(posterior), np.ravel(matrix.decide(posterior))
        options = {index: risks[..., index, :] for index in indices} | {ABSTAIN: matrix.reject}
        # The scale is fixed unless a drag takes a risk outside it.
        bounds = 1.3 * np.append(current_risks[..., indices, :], self.matrix.reject)
        ends = np.array(np.broadcast_arrays(0, np.nanmin(bounds), np.nanmax(bounds), *options.values()))
        low = np.nanmin(ends, axis=0)
        span = np.nanmax(ends, axis=0) - low + 1e-300
        marks = []
        for row, (index, risk) in enumerate(options.items()):
            name = self.translate("decisions.abstaining") if index == ABSTAIN else shorten_label(self.names[index], 16)
            stars = ["★ " if choice == index else "" for choice in choices]
            text = fill_template("{star}{name}: {risk}", star=stars, name=name, risk=format_numbers(risk))
            role = "muted" if index == ABSTAIN else get_class_role(index)
            marks += _build_bar(role, row, -low / span, (risk - low) / span, text, panel)
        return marks
