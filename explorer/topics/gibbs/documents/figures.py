"""The document player: each document's class, the counts that decide one of them, and the log joint probability."""

from dataclasses import replace

import numpy as np

from explorer.core.arrays import Array, Values
from explorer.core.shared_results import get_cached
from explorer.i18n.number_format import format_percent
from explorer.i18n.translator import Translator
from explorer.topics.gibbs.documents.analysis import DocumentsResult
from explorer.topics.gibbs.documents.model import UNKNOWN, split_into_blocks
from explorer.topics.gibbs.documents.runner import LabelUpdate
from explorer.views.axes import round_span, round_up
from explorer.views.elements import Player
from explorer.views.figure import Figure, Mark, Panel, Scene, join_shapes, make_bars, make_label, make_rectangle
from explorer.views.palette import get_class_role
from explorer.views.player import (
    Histogram,
    Lane,
    PackedPhase,
    Playback,
    PlayerLabels,
    Series,
    Trace,
    build_player,
    compute_frame_stops,
    compute_run_id,
    pack_phase,
    pack_run,
)

_ROWS_PANEL, _COUNTS_PANEL, _TRACE_PANEL, _HISTOGRAM_PANEL = range(4)
_MAX_ROWS = 12
_MAX_WORDS = 6
_MAX_NAMED_CLASSES = 4
_MAX_FRAMES = 4000
_BIN_COUNT = 24
_FIXED_LABEL_STYLE = "small middle after fixed"
_LABELS = PlayerLabels("gibbs.documents.picture", "gibbs.documents.hint", "gibbs.count_sweeps", "gibbs.per_second")


def shorten_text(text: str, width: int) -> str:
    """Return `text` cut to `width` columns, where a Chinese character takes two."""
    text = " ".join(text[: 4 * width].split())
    widths = np.cumsum([2 if character > "\u2e7f" else 1 for character in text])
    length = int(np.searchsorted(widths, width, side="right"))
    return text if length == len(text) else text[:length] + "…"


class DocumentsFigure:
    """The panels, marks and step annotations of one run."""

    def __init__(self, result: DocumentsResult, translate: Translator) -> None:
        self._result, self._translate = result, translate
        self._config, self._model = result.config, result.config.model
        self._classes = range(self._model.class_count)
        self._names = [shorten_text(name, 14) for name in self._config.class_names]
        self._documents, self._words = self._select_documents(), self._select_words()
        self._word_columns = self._model.words[:, self._words]
        self._log_joint = result.run.log_joint - result.run.log_joint.max()
        self._panels = self._build_panels()

    def _select_documents(self) -> Array:
        """Return the chosen document, the most uncertain ones, and evenly spaced others."""
        size, certainties = len(self._model.labels), self._result.posterior.max(axis=1)
        uncertain = self._model.unlabelled[np.argsort(certainties)[: _MAX_ROWS // 2]]
        spaced = np.linspace(0, size - 1, min(size, _MAX_ROWS)).round().astype(int)
        return np.sort(list(dict.fromkeys([self._config.document, *uncertain, *spaced]))[:_MAX_ROWS])

    def _select_words(self) -> Array:
        """Return the chosen document's words with the greatest tf–idf weight, preferring those that others use."""
        row = self._model.words[[self._config.document]]
        totals = self._model.words[:, row.indices].sum(axis=0)
        weights = np.where(totals > row.data, row.data * np.log((self._model.words.sum() + 1) / totals), 0)
        return np.asarray(row.indices[np.sort(np.argsort(-weights, kind="stable")[:_MAX_WORDS])])

    def _build_panels(self) -> list[Panel]:
        translate, corpus = self._translate, self._config.corpus
        low = np.quantile(self._log_joint[1:], 0.002)
        span = round_span(1.1 * low - 1, 1)
        rows = Panel(
            (-0.08, 1.01),
            (-len(self._documents) - 0.1, 0.8),
            cell=(0, 0, 0.48, 1),
            phone_cell=(0, 0, 1, 0.56),
            padding=(4, 26, 10, 2),
            ticks="",
            title=translate("gibbs.documents.rows_title"),
        )
        counts = Panel(
            (-0.5, max(len(self._words), 1) - 0.5),
            (0, round_up(1.6 * self._word_columns.sum(axis=0).max(initial=1))),
            y_title=translate("gibbs.count"),
            cell=(0.48, 0, 0.52, 0.6),
            phone_cell=(0, 0.56, 1, 0.26),
            padding=(52, 26, 6, 34),
            title=translate("gibbs.documents.counts_title", row=corpus.rows[self._config.document]),
            x_labels=tuple(shorten_text(corpus.word_counts.vocabulary[word], 9) for word in self._words),
        )
        trace = Panel(
            (0, self._config.sizes.step_count),
            span,
            cell=(0.48, 0.6, 0.36, 0.4),
            phone_cell=(0, 0.82, 0.68, 0.18),
            padding=(52, 26, 14, 24),
            title=translate("gibbs.documents.trace_title"),
            drags="burn",
        )
        histogram = Panel(
            span,
            (0, 1),
            cell=(0.84, 0.6, 0.16, 0.4),
            phone_cell=(0.68, 0.82, 0.32, 0.18),
            padding=(12, 26, 8, 24),
            ticks="x",
            title=translate("gibbs.documents.histogram_title"),
        )
        return [rows, counts, trace, histogram]

    def _gather_labels(self, steps: Array) -> Array:
        """Return the known or drawn labels of the documents on show, as (steps, chains, documents)."""
        model, chain_count = self._model, self._config.sizes.chain_count
        labels = np.tile(model.labels[self._documents], (len(steps), chain_count, 1))
        is_drawn = model.labels[self._documents] == UNKNOWN
        indices = np.searchsorted(model.unlabelled, self._documents[is_drawn])
        labels[:, :, is_drawn] = self._result.select_labels(steps, indices, chain_count)
        return labels

    def _make_count_bars(self, tops: Array, bottoms: Array | float = 0, style: str = "solid") -> list[Mark]:
        """Return grouped bars. The last two axes of `tops` are classes and words."""
        width, bottoms = 0.76 / len(self._classes), np.broadcast_to(bottoms, tops.shape)
        lefts = np.arange(len(self._words)) - 0.38 + width * np.array(self._classes)[:, None]
        return [
            make_bars(
                get_class_role(label),
                (lefts[label], lefts[label] + 0.92 * width),
                (bottoms[..., label, :], tops[..., label, :]),
                _COUNTS_PANEL,
                style,
            )
            for label in (self._classes if len(self._words) else ())
        ]

    def _compute_first_chain_counts(self, steps: Array) -> Array:
        rows = self._word_columns[self._model.unlabelled]
        indices = np.flatnonzero(np.diff(rows.indptr))
        word_counts, drawn = rows[indices].T, []
        for block in split_into_blocks(len(steps), len(indices)):
            labels = self._result.select_labels(steps[block], indices, 1)[:, 0]
            drawn.append(np.stack([(word_counts @ (labels == label).T).T for label in self._classes], axis=1))
        return np.asarray(self._model.labeled_counts[:, self._words] + np.concatenate(drawn))

    def _compute_bar_edges(self, steps: Array) -> Array:
        """Return the cumulative class frequencies of the draws up to `steps`, as (steps, documents, classes)."""
        burn, edges = self._config.sizes.burn, []
        labels = self._gather_labels(np.arange(self._config.sizes.step_count + 1))
        for label in self._classes:
            frequencies = (labels <= label).mean(axis=1)
            totals = np.cumsum(frequencies, axis=0)
            running_means = (totals[steps] - totals[burn]) / np.maximum(steps - burn, 1)[:, None]
            edges.append(np.where((steps > burn)[:, None], running_means, frequencies[steps]))
        return np.stack(edges, axis=2)

    def _make_row_labels(self) -> list[Mark]:
        corpus, marks = self._config.corpus, []
        for index, document in enumerate(self._documents):
            suffix = "" if self._model.labels[document] == UNKNOWN else self._translate("gibbs.documents.known")
            text = f"{corpus.rows[document]}. {shorten_text(corpus.texts[document], 36 if suffix else 44)}{suffix}"
            marks.append(make_label("plain", 0, -index - 0.36, text, _ROWS_PANEL, _FIXED_LABEL_STYLE))
            if document == self._config.document:
                marks.append(make_rectangle("muted", (-0.08, 1.01), (-index - 1.04, -index - 0.04), _ROWS_PANEL))
        names = self._names[:_MAX_NAMED_CLASSES]
        marks += [
            make_label(
                get_class_role(label), label / (len(names) + 1), 0.4, f"● {name}", _ROWS_PANEL, _FIXED_LABEL_STYLE
            )
            for label, name in enumerate(names)
        ]
        return [replace(mark, reveals=False) for mark in marks]

    def _make_exact_marks(self) -> list[Mark]:
        exact, is_drawn = self._result.alignment.exact_probabilities, self._model.labels[self._documents] == UNKNOWN
        if exact is None or not is_drawn.any():
            return []
        edges = exact[np.searchsorted(self._model.unlabelled, self._documents[is_drawn])].cumsum(axis=1)[:, :-1]
        x, y = edges.ravel(), np.repeat(-np.flatnonzero(is_drawn), edges.shape[1])
        legend = self._translate("gibbs.documents.exact_key")
        return [
            Mark("line", "guess", join_shapes(x, x), join_shapes(y - 1, y - 0.64), _ROWS_PANEL),
            make_label("plain", 1, 0.4, legend, _ROWS_PANEL, "small middle before fixed"),
        ]

    def _draw(self, values: Values) -> Scene:
        steps, heights = np.ravel(values["at"]), -np.arange(len(self._documents))
        labels, edges, marks = self._gather_labels(steps)[:, 0], self._compute_bar_edges(steps), self._make_row_labels()
        for label in self._classes:
            role, starts = get_class_role(label), edges[:, :, label - 1] if label else 0
            marks += [
                make_bars(role, (starts, edges[:, :, label]), (heights - 0.93, heights - 0.71), _ROWS_PANEL),
                Mark("points", role, -0.04, np.where(labels == label, heights - 0.55, np.nan), _ROWS_PANEL),
            ]
        return Scene(marks + self._make_exact_marks() + self._make_count_bars(self._compute_first_chain_counts(steps)))

    def _pack(self, frame_stops: tuple[int, ...]) -> bytes:
        trace_panel, run = self._panels[_TRACE_PANEL], self._result.run
        peak_fraction = np.histogram(self._log_joint, _BIN_COUNT, trace_panel.y)[0].max() / self._log_joint.size
        lane = Lane(
            [Series(trace_panel, 1, self._log_joint)],
            self._translate(f"gibbs.documents.code.{self._config.sweep_name}").splitlines(),
            traces=[Trace(0, _TRACE_PANEL)],
            histograms=[Histogram(0, _HISTOGRAM_PANEL, _BIN_COUNT, 0.8 / peak_fraction)],
        )
        return pack_run(
            Figure(self._panels, self._draw, {"at": 0}, 470, 780),
            [lane],
            self._config.sizes.step_count,
            compute_run_id(run.log_joint.tobytes(), run.sweep_name),
            self._translate,
            frame_stops=frame_stops,
            labels=_LABELS,
        )

    def _format_probability(self, update: LabelUpdate, label: int) -> str:
        return self._names[label] + self._translate("common.colon") + format_percent(update.probabilities[label])

    def _make_probability_bar(self, update: LabelUpdate) -> list[Mark]:
        (left, right), top = self._panels[_COUNTS_PANEL].x, self._panels[_COUNTS_PANEL].y[1]
        edges, heights = left + (right - left) * np.append(0, np.cumsum(update.probabilities)), (0.76 * top, 0.83 * top)
        marks = [
            make_rectangle(get_class_role(label), (edges[label], edges[label + 1]), heights, _COUNTS_PANEL, "solid")
            for label in self._classes
        ]
        for label in np.sort(np.argsort(-update.probabilities)[:2]):
            text, centre = self._format_probability(update, label), edges[label : label + 2].mean()
            marks.append(make_label(get_class_role(label), centre, heights[1], text, _COUNTS_PANEL, "small"))
        return marks

    def _annotate_step(self, step: int) -> list[PackedPhase]:
        config, update = self._config, self._result.replay_update(step)
        columns = np.searchsorted(update.words, self._words)
        other_counts = update.other_counts[:, columns]
        # For each class that the document may be in, the counts of every class.
        totals = other_counts + np.eye(len(self._classes))[:, :, None] * update.word_counts[columns]
        leading_labels = np.sort(np.argsort(-update.probabilities)[:_MAX_NAMED_CLASSES])
        fields = {
            "row": config.corpus.rows[config.document],
            "size": update.word_counts.sum(),
            "old": self._names[update.old_label],
            "new": self._names[update.new_label],
            "probability": format_percent(update.probabilities[update.new_label]),
            "probabilities": self._translate("gibbs.comma").join(
                self._format_probability(update, label) for label in leading_labels
            ),
        }
        other_bars, probability_bar = self._make_count_bars(other_counts), self._make_probability_bar(update)
        draw_code = "draw" if self._model.labels[config.document] == UNKNOWN else "known"
        phases = {"theta": self._make_count_bars(totals[update.old_label])} if config.sweep_name == "sampled" else {}
        phases |= {
            "out": other_bars + self._make_count_bars(totals[update.old_label], other_counts, ""),
            f"score_{config.sweep_name}": other_bars + probability_bar,
            draw_code: other_bars + probability_bar + self._make_count_bars(totals[update.new_label], other_counts, ""),
            "back": self._make_count_bars(totals[update.new_label]) + probability_bar,
        }
        return [
            pack_phase(
                line, self._translate(f"gibbs.documents.phase.{code}", **fields), marks, self._panels, [_COUNTS_PANEL]
            )
            for line, (code, marks) in enumerate(phases.items(), 1)
        ]

    def build_player(self, playback: Playback) -> Player:
        """Return the player. Its packed run is cached for as long as the draws live."""
        config, sizes = self._config, self._config.sizes
        stops = compute_frame_stops(sizes.step_count, playback.step, _MAX_FRAMES // self._model.class_count)
        key = stops, config.document, sizes.burn, tuple(self._names), self._translate
        content = get_cached(self._result.alignment, key, lambda: self._pack(stops))
        return build_player(content, playback, sizes.step_count, self._annotate_step, burn=sizes.burn)
