"""The document model's controls, findings and full conditionals."""

from itertools import zip_longest

import numpy as np

from explorer.i18n.number_format import format_exact, format_from_log, format_number, format_percent
from explorer.i18n.translator import Translator
from explorer.topics.gibbs.documents.analysis import DocumentsResult
from explorer.topics.gibbs.documents.config import ALIGN, KNOWN, PRIORS, SOURCE, WORDS, DocumentsConfig
from explorer.topics.gibbs.documents.corpus import EXAMPLE, SPLIT
from explorer.topics.gibbs.documents.figures import shorten_text
from explorer.views.controls import make_select, make_slider, make_sliders
from explorer.views.elements import DataTable, Download, Element, Group, TableSlot, Text, make_formula

_MAX_WORD_COLUMNS = 6
_MAX_LISTED_DOCUMENTS = 30


def build_documents_controls(config: DocumentsConfig, translate: Translator) -> list[Element]:
    """Return the controls of the corpus and the sampler."""
    controls: list[Element] = [
        make_select(SOURCE, config.source, "gibbs.source.{}", translate, layout="buttons", hides_label=True)
    ]
    if config.source == "example":
        controls.append(make_select(EXAMPLE, EXAMPLE.default, "gibbs.example.{}", translate, hides_label=True))
    else:
        controls += [TableSlot(), Text(translate("gibbs.documents.file_help"), "aside")]
    controls += [
        make_select(KNOWN, config.known, "gibbs.known.{}", translate, layout="buttons"),
        make_select(WORDS, config.sweep_name, "gibbs.words.{}", translate, layout="buttons"),
    ]
    if config.has_label_switching:
        value = "on" if config.is_aligned else "off"
        controls.append(make_select(ALIGN, value, "gibbs.align.{}", translate, layout="buttons"))
    row = config.corpus.rows[config.document]
    return [*controls, make_slider(config.document_parameter, row, translate, is_steady=False)]


def build_documents_settings(config: DocumentsConfig, translate: Translator) -> list[Element]:
    """Return the controls under "More settings"."""
    model = config.model
    values = {"class_prior": model.class_prior, "word_prior": model.word_prior, "classes": model.class_count}
    settings: list[Element] = [
        Group(make_sliders([*PRIORS, config.classes_parameter], values, translate), name="prior", style="role-prior")
    ]
    if config.source == "file":
        settings.append(make_select(SPLIT, SPLIT.default, "gibbs.split.{}", translate))
    return settings


def choose_documents_advice(result: DocumentsResult) -> str:
    """Return the code, under `gibbs.advice`, of the cure for a run that fails its checks."""
    if result.verdict.code == "too-short":
        return "longer"
    return "integrate" if result.config.sweep_name == "sampled" else "label_more"


def build_documents_conditional(
    result: DocumentsResult, variable: str, step: int, translate: Translator
) -> list[Element]:
    """Return the full conditional of `variable` with the first chain's values in sweep `step`."""
    config, model, update = result.config, result.config.model, result.replay_update(step)
    if variable == "label":
        header = [translate(f"gibbs.documents.column.{name}") for name in ("size", "words", "probability")]
        rows = [
            [format_exact(size + model.class_prior), format_from_log(log_likelihood), format_percent(probability)]
            for size, log_likelihood, probability in zip(
                update.other_sizes, update.log_likelihoods, update.probabilities, strict=True
            )
        ]
    elif variable == "theta":
        vocabulary, shapes = config.corpus.word_counts.vocabulary, model.word_prior + update.other_counts
        shapes[update.old_label] += update.word_counts
        header = [shorten_text(vocabulary[word], 12) for word in update.words[:_MAX_WORD_COLUMNS]]
        rows = [[format_exact(shape) for shape in row[:_MAX_WORD_COLUMNS]] for row in shapes]
    else:
        shapes = model.class_prior + update.other_sizes
        shapes[update.old_label] += 1
        header, rows = ["γ + N"], [[format_exact(shape)] for shape in shapes]
    key = f"gibbs.documents.conditional.{config.sweep_name if variable == 'label' else variable}"
    named_rows = [[name, *cells] for name, cells in zip(config.class_names, rows, strict=True)]
    return [make_formula(translate, key, {}, reveals=False), DataTable(["", *header], named_rows, reveals=True)]


def _build_word_table(result: DocumentsResult, translate: Translator) -> Group:
    word_counts = result.config.corpus.word_counts
    columns = [
        [f"{shorten_text(word, 20)} ×{format_number(ratio, digits=2)}" for word, ratio in words]
        for words in result.list_distinctive_words()
    ]
    rows = [[str(rank), *cells] for rank, cells in enumerate(zip_longest(*columns, fillvalue=""), 1)]
    split = translate(f"gibbs.split.{word_counts.split}")
    return Group(
        [
            Text(translate("gibbs.documents.distinctive"), "heading"),
            DataTable(["", *result.config.class_names], rows),
            Text(translate("gibbs.documents.distinctive_note", size=len(word_counts.vocabulary), split=split), "aside"),
        ]
    )


def _build_label_table(result: DocumentsResult, translate: Translator) -> Group:
    config, exact, unlabelled = result.config, result.alignment.exact_probabilities, result.config.model.unlabelled
    indices, rows = np.sort(np.argsort(result.posterior.max(axis=1))[:_MAX_LISTED_DOCUMENTS]), []
    for index in indices:
        label, document = result.posterior[index].argmax(), unlabelled[index]
        name = f"{config.corpus.rows[document]}. {shorten_text(config.corpus.texts[document], 40)}"
        exact_cells = [] if exact is None else [format_percent(exact[index, label])]
        rows.append([name, config.class_names[label], format_percent(result.posterior[index, label]), *exact_cells])
    header = ["", *(translate(f"gibbs.documents.column.{name}") for name in ("class", "frequency", "exact"))]
    children: list[Element] = [
        Text(translate("gibbs.documents.labels"), "heading"),
        DataTable(header[: len(rows[0])], rows),
    ]
    if len(indices) < len(unlabelled):
        text = translate("gibbs.documents.most_uncertain", shown=len(indices), all=len(unlabelled))
        children.append(Text(text, "aside"))
    title = translate("gibbs.documents.download")
    download = Download(title, "posterior.csv", "text/csv", result.write_posterior_csv, name="labels_csv")
    return Group([*children, download])


def build_documents_findings(result: DocumentsResult, translate: Translator) -> Group:
    """Return the distinctive words of each class, and the class of each unlabelled document."""
    columns = [_build_word_table(result, translate)]
    if len(result.config.model.unlabelled):
        columns.append(_build_label_table(result, translate))
    return Group(columns, "columns", (2, 3)[: len(columns)], name="findings", reveals=True)
