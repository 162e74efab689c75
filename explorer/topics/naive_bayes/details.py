"""The formulas, tables and notes that write out the arithmetic of naive Bayes."""

import re

import numpy as np
from scipy import special

from explorer.core.errors import truncate_text
from explorer.i18n.number_format import format_exact, format_from_log, format_number, format_percent, format_probability
from explorer.topics.naive_bayes.analysis import NaiveBayesResult
from explorer.topics.naive_bayes.classifier import CategoricalLikelihood
from explorer.topics.naive_bayes.config import NaiveBayesConfig
from explorer.topics.naive_bayes.cross_validation import Validation
from explorer.topics.naive_bayes.display_names import DisplayNames, format_log_ratio
from explorer.topics.shared.decisions.figures import find_top_indices, shorten_label
from explorer.views.elements import DataTable, Element, Formula, Note, Text

_MAX_COLUMN_COUNT = 10
_MAX_NOTE_COUNT = 20
_MAX_TRAINING_ROWS, _MAX_TRAINING_COLUMNS = 50, 20
_FREQUENCY_NAME = re.compile(r"freq(?:uency)?|counts?|n|频数|人数|次数", re.IGNORECASE)


def _format_log_latex(log_value: float) -> str:
    text = format_from_log(log_value).replace("−", "-")
    return re.sub(r"(?<=\d)e(-?)0*(\d+)$", r"{\\times}10^{\1\2}", text).replace("exp", r"\exp")


def build_posterior_formula(result: NaiveBayesResult, names: DisplayNames) -> list[Element]:
    """Return Bayes' rule with the numbers of the most probable class, and a line that names that class."""
    mode, log_kernel = int(result.posterior.argmax()), result.log_terms.sum(axis=0)
    logs = result.log_terms[0, mode], result.log_terms[1:, mode].sum(), special.logsumexp(log_kernel)
    prior, likelihood, evidence = map(_format_log_latex, logs)
    probability = format_probability(float(result.posterior[mode]))
    latex = (
        r"P(c \mid x) = \frac{P(c) \prod_i P(x_i \mid c)}{P(x)} "
        rf"= \frac{{{prior} \times {likelihood}}}{{{evidence}}} {'' if '>' in probability else '='} {probability}"
    )
    caption = names.translate("naive-bayes.formula_note", name=shorten_label(names.classes[mode], 40))
    return [Formula(latex, name="formula", reveals=True), Text(caption, "aside", reveals=True)]


def _format_fraction(count: int, total: int, level_count: int, smoothing: float) -> str:
    if smoothing:
        return f"({count} + {format_exact(smoothing)}) / ({total} + {format_exact(smoothing * level_count)})"
    return f"{count} / {total}" if total else f"1 / {level_count}"


def _format_factor(config: NaiveBayesConfig, index: int, label: int) -> str:
    """Return how the attribute at `index` gives its factor for the class `label`."""
    likelihood, copies = config.training.classifier.likelihoods[index], config.settings["copies"]
    if isinstance(likelihood, CategoricalLikelihood):
        count, total = likelihood.counts[label, int(config.query[index])], likelihood.known_counts[label]
        factor, relation = (
            _format_fraction(count, total, int(likelihood.is_seen.sum()), config.settings["smoothing"]),
            "=",
        )
    else:
        mean, sd = likelihood.mean[label], likelihood.sd[label]
        factor, relation = f"N({format_number(mean, sd)}, {format_number(sd)}²)", "→"
    if index == config.duplicated_index and copies:
        factor = f"[{factor}]^{format_exact(copies + 1)}"
    return f"{factor} {relation}"


def build_working_table(result: NaiveBayesResult, names: DisplayNames) -> list[Element]:
    """Return the table of every factor of the posterior, for the most probable classes."""
    config, translate, logs, classes = result.config, names.translate, result.log_terms, names.classes
    labels, sizes = find_top_indices(result.posterior, _MAX_COLUMN_COUNT), config.training.classifier.class_sizes
    fractions = [_format_fraction(size, sizes.sum(), len(sizes), config.settings["smoothing"]) for size in sizes]
    cells = [f"{fractions[label]} = {format_probability(np.exp(logs[0, label]))}" for label in labels]
    rows = [[translate("naive-bayes.class_prior"), *cells, format_log_ratio(result.log_ratios[0])]]
    for index in result.used_indices:
        value = config.query[index]
        text = names.format_level(index, value) if config.attributes[index].levels else format_exact(value)
        factors = [np.exp(logs[index + 1, label]) for label in labels]
        cells = [
            f"{_format_factor(config, index, label)} "
            + (format_number(factor, digits=4) if 0 < factor < np.inf else format_from_log(logs[index + 1, label]))
            for label, factor in zip(labels, factors, strict=True)
        ]
        rows.append(
            [f"{names.format_attribute(index)} = {text}", *cells, format_log_ratio(result.log_ratios[index + 1])]
        )
    products = [format_from_log(logs[:, label].sum()) for label in labels]
    rows.append([translate("naive-bayes.product"), *products, format_log_ratio(result.log_ratios.sum())])
    rows.append(
        [translate("decisions.posterior"), *(format_probability(result.posterior[label]) for label in labels), ""]
    )
    header = ["", *(shorten_label(classes[label]) for label in labels), translate("naive-bayes.log_ratio")]
    first, second = (shorten_label(classes[label]) for label in result.compared_classes)
    return [
        Text(translate("naive-bayes.working"), "heading", reveals=True),
        DataTable(header, rows, name="working", reveals=True),
        Text(translate("naive-bayes.working_note", first=first, second=second), "aside", reveals=True),
    ]


def build_validation_tables(validation: Validation, names: DisplayNames) -> list[Element]:
    """Return the confusion matrix and the calibration as tables."""
    translate, classes = names.translate, [shorten_label(name) for name in names.classes]
    confusion_rows = [
        [name, *map(str, counts)] for name, counts in zip(classes, validation.confusion.tolist(), strict=True)
    ]
    bins = validation.calibration.list_bins()
    return [
        Text(translate("naive-bayes.confusion_title"), "heading", reveals=True),
        DataTable(
            [translate("decisions.corner"), *classes, translate("decisions.abstaining")], confusion_rows, reveals=True
        ),
        Text(translate("naive-bayes.calibration_title"), "heading", reveals=True),
        DataTable(
            [translate(f"naive-bayes.{key}") for key in ("confidence_axis", "accuracy_axis", "rows")],
            [
                [format_percent(confidence), format_percent(accuracy), str(count)]
                for count, confidence, accuracy in bins
            ],
            reveals=True,
        ),
        Text(
            translate("naive-bayes.brier", score=format_number(validation.calibration.brier_score)),
            "aside",
            reveals=True,
        ),
    ]


def build_training_table(names: DisplayNames) -> list[Element]:
    """Return the first training rows."""
    training, data = names.config.training, names.config.training.data
    header = [*training.names[:_MAX_TRAINING_COLUMNS], data.label_name]
    rows = [
        [*training.format_row(index)[:_MAX_TRAINING_COLUMNS], data.classes[label]]
        for index, label in enumerate(data.labels[:_MAX_TRAINING_ROWS])
    ]
    if data.weights is not None:
        header.append(training.weights_name)
        rows = [[*row, format_exact(weight)] for row, weight in zip(rows, data.weights, strict=False)]
    header, *rows = [[truncate_text(names.translate_word(cell)) for cell in row] for row in (header, *rows)]
    elements: list[Element] = [DataTable(header, rows, row_styles=["used"] * len(rows))]
    if len(data.labels) > _MAX_TRAINING_ROWS or len(data.attributes) > _MAX_TRAINING_COLUMNS:
        note = names.translate("naive-bayes.first_rows", rows=_MAX_TRAINING_ROWS, columns=_MAX_TRAINING_COLUMNS)
        elements.append(Text(note, "aside"))
    return elements


def build_notes(result: NaiveBayesResult, names: DisplayNames) -> list[Element]:
    """Return what was left out or substituted. Notes that differ only in their attribute are joined."""
    translate, training = names.translate, result.config.training
    groups: dict[tuple[str, str], list[str]] = {}
    for code, feature, value in result.notes:
        groups.setdefault((code, "" if code == "unknown" else value), []).append(feature)
    for attribute in training.data.attributes:
        if not (attribute.levels or training.weights_name) and _FREQUENCY_NAME.fullmatch(attribute.name):
            groups["frequency", ""] = [attribute.name]
    elements: list[Element] = []
    if training.data.skipped_count:
        elements.append(Text(translate("naive-bayes.note.skipped", count=training.data.skipped_count), "aside"))
    for (code, value), features in list(groups.items())[:_MAX_NOTE_COUNT]:
        labels = [shorten_label(names.translate_word(name), 40) for name in features[:_MAX_COLUMN_COUNT]]
        listed = translate("naive-bayes.comma").join(labels if len(labels) == len(features) else [*labels, "…"])
        message = translate(f"naive-bayes.note.{code}", names=listed, value=truncate_text(names.translate_word(value)))
        is_warning = code in ("unseen", "id_kept", "frequency")
        elements.append(Note(message, "likelihood") if is_warning else Text(message, "aside"))
    if len(groups) > _MAX_NOTE_COUNT:
        elements.append(Text(translate("naive-bayes.note.more", count=len(groups) - _MAX_NOTE_COUNT), "aside"))
    return elements
