"""The class probabilities of the unlabelled documents, from the draws and, where possible, by enumeration."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from explorer.core.arrays import Array
from explorer.core.errors import InputError
from explorer.core.execution import Executor
from explorer.core.shared_results import get_cached, get_or_compute
from explorer.data.exports import to_csv
from explorer.sampling.verdict import Verdict
from explorer.topics.base import Report
from explorer.topics.gibbs.documents.config import DocumentsConfig, estimate_sweep_seconds
from explorer.topics.gibbs.documents.relabeling import apply_permutations
from explorer.topics.gibbs.documents.runner import DocumentRun, LabelUpdate, run_document_sampler
from explorer.topics.gibbs.documents.summaries import Alignment, LabelSummary, align_draws, summarize_labels
from explorer.topics.gibbs.documents.sweeps import SWEEPS
from explorer.topics.gibbs.monitoring import (
    MAX_RUN_SECONDS,
    MonitoredQuantity,
    compute_sweep_verdict,
    diagnose_quantities,
)

_MONITORED_DOCUMENT_COUNT = 6
_CSV_BLOCK_ROW_COUNT = 1000


@dataclass(frozen=True, eq=False)
class DocumentsResult:
    """A run with the config that it answers.

    Attributes:
        quantities: The log joint probability, and the documents that are most uncertain or on which chains differ most.
        updates: The updates of the chosen document that have been replayed, by sweep, before any relabelling.
    """

    config: DocumentsConfig
    run: DocumentRun
    alignment: Alignment
    summary: LabelSummary
    quantities: Sequence[MonitoredQuantity] = ()
    updates: Mapping[int, LabelUpdate] = field(default_factory=dict)

    @property
    def posterior(self) -> Array:
        """The class frequencies over all chains, as (unlabelled documents, classes)."""
        return self.summary.posterior

    def select_labels(self, steps: Array, indices: Array, chain_count: int) -> Array:
        """Return the relabelled classes of the unlabelled documents `indices` as (steps, first chains, documents)."""
        labels = self.run.labels[np.ix_(steps, np.arange(chain_count), indices)]
        return apply_permutations(labels, self.alignment.permutations[steps, :chain_count])

    def replay_update(self, step: int) -> LabelUpdate:
        """Return the update of the chosen document in sweep `step`, with the classes relabelled."""
        update = self.updates.get(step) or self.run.replay_update(step, self.config.document)
        permutation = self.alignment.permutations[step, 0]
        order = np.argsort(permutation)
        return replace(
            update,
            old_label=int(permutation[update.old_label]),
            new_label=int(permutation[update.new_label]),
            other_counts=update.other_counts[order],
            other_sizes=update.other_sizes[order],
            log_likelihoods=update.log_likelihoods[order],
            probabilities=update.probabilities[order],
        )

    def build_indicator(self, index: int) -> MonitoredQuantity:
        """Return whether the unlabelled document `index` is in its most probable class, named "<row>:<class>"."""
        config, label, exact = self.config, int(self.posterior[index].argmax()), self.alignment.exact_probabilities
        steps = np.arange(config.sizes.burn, config.sizes.step_count) + 1
        labels = self.select_labels(steps, np.array([index]), config.sizes.chain_count)
        chains = np.equal(labels[:, :, 0].T, label).astype(float)
        name = f"{config.corpus.rows[config.model.unlabelled[index]]}:{config.class_names[label]}"
        return MonitoredQuantity(name, chains, np.nan if exact is None else float(exact[index, label]), True)

    def find_quantity(self, name: str) -> MonitoredQuantity | None:
        """Return the log joint probability, or the indicator of the row that `name` begins with, or None."""
        rows = self.config.corpus.rows[self.config.model.unlabelled].astype(str)
        if len(indices := np.flatnonzero(rows == name.partition(":")[0])):
            return self.build_indicator(int(indices[0]))
        return self.quantities[0] if name == self.quantities[0].name else None

    def build_quantities(self) -> list[MonitoredQuantity]:
        """Return the quantities to monitor, not yet diagnosed."""
        uncertainties, disagreements = 1 - self.posterior.max(axis=1), self.summary.disagreements
        indices = {
            int(index)
            for scores in (uncertainties, disagreements)
            for index in np.argsort(-scores)[:_MONITORED_DOCUMENT_COUNT]
        }
        # Rounded, because permuting the classes changes the order of the sum and so its last digits.
        log_joint = self.run.log_joint[self.config.sizes.burn + 1 :].T.round(6)
        first = MonitoredQuantity("log_joint", log_joint, self.alignment.exact_log_joint, is_discrete=True)
        return [first, *map(self.build_indicator, sorted(indices))]

    @cached_property
    def verdict(self) -> Verdict:
        """Whether the draws can be trusted."""
        return compute_sweep_verdict(self.quantities) if len(self.config.model.unlabelled) else Verdict("ok")

    def list_distinctive_words(self) -> list[list[tuple[str, float]]]:
        """Return for each class some words, with the ratio of their probability in it to that in the other classes."""
        vocabulary = self.config.corpus.word_counts.vocabulary
        return [[(vocabulary[word], ratio) for word, ratio in words] for words in self.summary.distinctive_words]

    def write_posterior_csv(self) -> Iterator[bytes]:
        """Yield a CSV file in blocks, with each unlabelled row's text and class probabilities."""
        corpus, unlabelled = self.config.corpus, self.config.model.unlabelled
        header = ["row", "text", *self.config.class_names]
        yield (header_line := to_csv(header, ()))
        for start in range(0, len(unlabelled), _CSV_BLOCK_ROW_COUNT):
            block = slice(start, start + _CSV_BLOCK_ROW_COUNT)
            rows = (
                [int(corpus.rows[document]), corpus.texts[document], *probabilities]
                for document, probabilities in zip(unlabelled[block], self.posterior[block].tolist(), strict=True)
            )
            yield to_csv(header, rows).removeprefix(header_line)

    def to_report(self) -> Report:
        """Return the numbers that `report` prints."""
        config, exact = self.config, self.alignment.exact_probabilities

        def map_by_row(table: Array) -> dict[str, dict[str, float]]:
            rows = zip(config.corpus.rows[config.model.unlabelled].tolist(), table.tolist(), strict=True)
            return {str(row): dict(zip(config.class_names, values, strict=True)) for row, values in rows}

        return {
            "n": len(config.corpus.texts),
            "vocabulary": len(config.corpus.word_counts.vocabulary),
            "words": config.sweep_name,
            "verdict": self.verdict.code,
            "diagnostics": {quantity.name: quantity.to_report() for quantity in self.quantities},
            "telling_words": dict(zip(config.class_names, map(dict, self.list_distinctive_words()), strict=True)),
            "posterior": map_by_row(self.posterior),
            "exact": None if exact is None else map_by_row(exact),
        }


def compute_documents_result(config: DocumentsConfig, executor: Executor, steps: Sequence[int] = ()) -> DocumentsResult:
    """Return the result of `config` with the updates of `steps` replayed, sampling only if no equal run is alive."""
    sizes, model = config.sizes, config.model
    job = partial(run_document_sampler, model, config.sweep_name, sizes.chain_count, sizes.step_count, sizes.seed)
    run = get_or_compute(config.run_key, lambda: replace(executor(job), model=model))
    is_relabeled, kept = config.is_aligned and config.has_label_switching, np.s_[sizes.burn + 1 :]
    align = partial(align_draws, run, is_relabeled)
    alignment = get_cached(run, ("alignment", is_relabeled), lambda: executor(align))
    summarize = partial(summarize_labels, run.model, run.labels[kept], alignment.permutations[kept])
    summary = get_cached(alignment, ("summary", sizes.burn), lambda: executor(summarize))
    result = DocumentsResult(replace(config, model=run.model), run, alignment, summary)
    quantities = get_cached(
        summary, tuple(config.class_names), lambda: executor(partial(diagnose_quantities, result.build_quantities()))
    )
    first_chain = replace(run, labels=run.labels[:, :1])
    updates = executor(partial(first_chain.replay_updates, steps, config.document))
    return replace(result, quantities=quantities, updates=updates)


def configure_other_sweep(config: DocumentsConfig) -> DocumentsConfig:
    """Return `config` with the other sweep. Raise InputError if that run would cost too much."""
    sizes, sweep_name = config.sizes, next(name for name in SWEEPS if name != config.sweep_name)
    max_steps = int(MAX_RUN_SECONDS / estimate_sweep_seconds(config.model, sweep_name, sizes.chain_count))
    if sizes.step_count > max_steps:
        details = {"steps": sizes.step_count, "walkers": sizes.chain_count, "limit": max_steps}
        raise InputError("run_too_long", key="steps", other="walkers", **details)
    return replace(config, sweep_name=sweep_name)
