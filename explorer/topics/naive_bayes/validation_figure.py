"""The confusion matrix and the calibration curve of a cross-validation."""

from dataclasses import replace

import numpy as np

from explorer.core.arrays import Array, Values
from explorer.i18n.number_format import format_exact, format_number, format_percent
from explorer.topics.naive_bayes.analysis import NaiveBayesResult
from explorer.topics.naive_bayes.cross_validation import BIN_COUNT, Calibration, Validation, summarize_blocks
from explorer.topics.naive_bayes.display_names import DisplayNames
from explorer.topics.shared.decisions.figures import find_top_indices, shorten_label
from explorer.views.figure import (
    Figure,
    Mark,
    Panel,
    Scene,
    fill_template,
    make_label,
    make_rectangle,
    stack_columns,
    vectorize_draw,
)

_MAX_CLASS_COUNT = 5
_CALIBRATION_PANEL = 2


def _build_confusion_marks(counts: Array, indices: list[int]) -> list[Mark]:
    """Return one square for each cell, with an area in proportion to its fraction of the row."""
    marks = []
    for row, truth in enumerate(indices):
        for column, decision in enumerate([*indices, -1]):
            count = counts[truth, decision]
            half = 0.47 * np.sqrt(count / max(counts[truth].sum(), 1))
            role = "muted" if decision < 0 else "accepted" if decision == truth else "rejected"
            marks.append(make_rectangle(role, (column - half, column + half), (row - half, row + half), style="half"))
            marks.append(make_label("plain", column, row, format_exact(count), style="middle fixed"))
    return marks


def _list_points(calibration: Calibration) -> list[tuple[float, float, float]]:
    """Return the bins that have rows, padded with NaN so that every frame has the same number of marks."""
    bins = calibration.list_bins()
    return [*bins, *[(0, np.nan, np.nan)] * (BIN_COUNT - len(bins))]


def _build_curve(calibration: Calibration, role: str, style: str = "") -> list[Mark]:
    _, x, y = np.array(_list_points(calibration)).T
    return [Mark(shape, role, x, y, _CALIBRATION_PANEL, style=style) for shape in ("line", "points")]


def build_validation_figure(result: NaiveBayesResult, validation: Validation, names: DisplayNames) -> Figure:
    """Return the figure of the validation view. It follows a drag only if `result` has kept the held-out scores."""
    config, translate, classes = result.config, names.translate, names.classes
    indices = find_top_indices(config.training.classifier.class_sizes, _MAX_CLASS_COUNT)
    ticks = [shorten_label(classes[index], 30 // len(indices)) for index in indices]
    confusion_panel = Panel(
        (-0.5, len(indices) + 0.5), (len(indices) - 0.5, -0.5), translate("decisions.decision"),
        cell=(0.11, 0, 0.41, 1), phone_cell=(0.22, 0, 0.78, 0.45), padding=(4, 30, 14, 46), ticks="x",
        x_labels=(*ticks, translate("decisions.abstaining")), title=translate("naive-bayes.confusion_title"),
    )  # fmt: skip
    truth_panel = Panel(
        (0, 1), confusion_panel.y, cell=(0, 0, 0.11, 1), phone_cell=(0, 0, 0.22, 0.45), padding=(0, 30, 0, 46),
        ticks="", title=translate("naive-bayes.truth_axis"),
    )  # fmt: skip
    low = np.floor(BIN_COUNT / len(classes)) / BIN_COUNT
    calibration_panel = Panel(
        (low, 1), (0, 1.04), translate("naive-bayes.confidence_axis"), translate("naive-bayes.accuracy_axis"),
        (0.52, 0, 0.48, 1), (0, 0.45, 1, 0.55), (58, 30, 14, 46), title=translate("naive-bayes.calibration_title"),
    )  # fmt: skip
    label_x = low + 0.3 * (1 - low)
    clues = [
        *(make_label("plain", 1, row, tick, 1, "small before middle fixed") for row, tick in enumerate(ticks)),
        Mark("line", "truth", stack_columns(low, 1), stack_columns(low, 1), _CALIBRATION_PANEL, style="thin"),
        make_label("plain", label_x, label_x + 0.1, translate("naive-bayes.calibrated"), _CALIBRATION_PANEL, "small"),
        make_label("muted", 1, 0.02, translate("naive-bayes.overconfident"), _CALIBRATION_PANEL, "small before"),
    ]

    def draw(values: Values) -> Scene:
        frame = validation
        if result.held_out:
            frame = summarize_blocks([result.held_out], float(values["copies"]), config.costs.build_matrix(values))
        marks = [
            *_build_confusion_marks(frame.confusion, indices),
            *(replace(mark, reveals=False) for mark in clues),
            *_build_curve(frame.baseline, "muted", "thin small"),
            *_build_curve(frame.calibration, "posterior"),
        ]
        for count, confidence, accuracy in _list_points(frame.calibration):
            y = accuracy + (0.02 if accuracy < 0.2 else -0.1)
            marks.append(make_label("posterior", confidence, y, format_exact(count), _CALIBRATION_PANEL, "small"))
        sentence = fill_template(
            translate.get_template("naive-bayes.validation_sentence"),
            n=format_exact(config.training.data.size),
            confidence=format_percent(frame.calibration.confidence),
            accuracy=format_percent(frame.calibration.accuracy),
            loss=format_number(frame.mean_loss),
        )
        return Scene(marks, sentence)

    values = config.costs.values | {"copies": config.settings["copies"]} if result.held_out else {}
    return Figure([confusion_panel, truth_panel, calibration_panel], vectorize_draw(draw), values, 420, 600)
