"""The link keys of the document model."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from string import ascii_uppercase

import numpy as np

from explorer.core.errors import InputError, truncate_text
from explorer.core.parameters import Choice, Number, define_count, define_positive
from explorer.core.query import Query
from explorer.data.tables import Table
from explorer.topics.gibbs.documents.corpus import EXAMPLE, LABEL, MAX_CLASSES, Corpus, read_corpus
from explorer.topics.gibbs.documents.model import UNKNOWN, DocumentModel
from explorer.topics.gibbs.documents.relabeling import list_unidentified_classes
from explorer.topics.gibbs.documents.sweeps import SWEEPS
from explorer.topics.gibbs.monitoring import read_sweep_sizes
from explorer.topics.shared.problem.config import read_source
from explorer.topics.shared.runs.sizes import STEPS, RunSizes

SOURCE = Choice("source", ("example", "file"))
WORDS = Choice("words", tuple(SWEEPS))
KNOWN = Choice("known", ("some", "none", "all"))
ALIGN = Choice("align", ("on", "off"))
PRIORS = tuple(
    replace(define_positive(name, 1, (0.05, 20), high=1e6), low=1e-9) for name in ("class_prior", "word_prior")
)

# The collapsed sweep mixes better, so it is the default unless its run would cost more than this.
_MAX_DEFAULT_COLLAPSED_SECONDS = 25
_DEFAULT_RUN_SECONDS = 6
_MAX_COUNT_CELLS = 40_000_000


@dataclass(frozen=True, eq=False)
class DocumentsConfig:
    """A corpus, its model and the sizes of the run.

    Attributes:
        is_aligned: Whether label switching is undone.
        document: The index of the document whose update is annotated.
        table: The user's table, if the corpus is from it.
    """

    corpus: Corpus
    model: DocumentModel
    class_names: list[str]
    sweep_name: str
    is_aligned: bool
    sizes: RunSizes
    source: str
    known: str
    document: int
    document_parameter: Number
    classes_parameter: Number
    table: Table | None

    @property
    def run_key(self) -> tuple[object, ...]:
        """Everything that the run depends on."""
        model, sizes = self.model, self.sizes
        priors = model.class_count, float(model.class_prior), float(model.word_prior)
        run_sizes = sizes.chain_count, sizes.step_count, sizes.seed
        return self.corpus.word_counts, model.labels.tobytes(), priors, self.sweep_name, run_sizes

    @property
    def has_label_switching(self) -> bool:
        """Whether several classes have no labelled document, so that their names can be exchanged."""
        return len(list_unidentified_classes(self.model)) > 1


def estimate_sweep_seconds(model: DocumentModel, sweep_name: str, chain_count: int) -> float:
    """Return the nominal time of one sweep by `chain_count` chains."""
    document_count, vocabulary_size = len(model.unlabelled), model.words.shape[1]
    if not document_count:
        return 1e-9
    if sweep_name == "sampled":
        fixed_nanoseconds = 300_000
        class_nanoseconds = 35 * vocabulary_size + 2 * model.unlabeled_words.nnz + 80 * document_count
    else:
        fixed_nanoseconds = 150_000 + 30_000 * document_count
        class_nanoseconds = 12 * vocabulary_size + 7 * int(model.unlabeled_words.sum()) + 100 * document_count
    return float(fixed_nanoseconds + chain_count * model.class_count * class_nanoseconds) / 1e9


def _read_classes(query: Query, corpus: Corpus, known: str) -> tuple[Number, list[str]]:
    """Return the key `classes` and the class names. Classes that no label names are called A, B and so on."""
    names = [] if known == "none" else corpus.class_names
    min_count = max(len(names), 2)
    parameter = define_count("classes", max(len(corpus.class_names), 2), (min_count, 6), min_count, MAX_CLASSES)
    if query.has(parameter.name):
        class_count = int(query.read(parameter))
    elif len(names) == 1:
        raise InputError("one_document_class", key=LABEL.name, other=parameter.name, value=truncate_text(names[0]))
    else:
        # The default stays out of the address, so that it follows the labels.
        class_count = int(parameter.default)
    letters = (letter * length for length in (1, 2, 3, 4) for letter in ascii_uppercase if letter * length not in names)
    return replace(parameter, label="document_classes"), [*names, *islice(letters, class_count - len(names))]


def _read_sweep_name(query: Query, model: DocumentModel) -> str:
    estimate_collapsed_seconds = partial(estimate_sweep_seconds, model, WORDS.default)
    other_keys = {key: text for key, text in query.keys.items() if key not in ("steps", "burn")}
    sizes = read_sweep_sizes(Query(other_keys), estimate_collapsed_seconds, _DEFAULT_RUN_SECONDS)
    step_count = query.peek(STEPS.with_default(sizes.step_count))
    collapsed_seconds = estimate_collapsed_seconds(sizes.chain_count)
    is_slow = step_count * collapsed_seconds > _MAX_DEFAULT_COLLAPSED_SECONDS
    is_other_faster = estimate_sweep_seconds(model, "sampled", sizes.chain_count) < collapsed_seconds / 2
    return query.read(WORDS.with_default("sampled") if is_slow and is_other_faster else WORDS)


def _read_model(query: Query, corpus: Corpus, known: str, class_count: int) -> DocumentModel:
    is_known = corpus.is_given if known == "some" else np.array(known == "all")
    labels = np.where(is_known, corpus.labels, UNKNOWN).astype(np.int8)
    if known == "all" and (labels == UNKNOWN).any():
        raise InputError("label_missing", key=KNOWN.name, row=corpus.rows[np.argmax(labels == UNKNOWN)])
    return DocumentModel(corpus.word_counts.counts, labels, class_count, *query.read_all(PRIORS).values())


def parse_documents_config(query: Query, table: Table | None) -> DocumentsConfig:
    """Read the corpus, the model and the sizes."""
    source = read_source(query, table, SOURCE, {"example": [EXAMPLE.name]})
    corpus, known = read_corpus(query, table, source), query.read(KNOWN)
    classes_parameter, class_names = _read_classes(query, corpus, known)
    model = _read_model(query, corpus, known, len(class_names))
    sweep_name = _read_sweep_name(query, model)
    estimate_seconds = partial(estimate_sweep_seconds, model, sweep_name)
    sizes = read_sweep_sizes(query, estimate_seconds, _DEFAULT_RUN_SECONDS, len(model.unlabelled))
    if sizes.chain_count * model.class_count * max(model.words.shape) > _MAX_COUNT_CELLS:
        raise InputError("too_many_word_counts", key="walkers", limit=_MAX_COUNT_CELLS)

    default_row, last_row = int(corpus.rows[model.unlabelled[0] if len(model.unlabelled) else 0]), int(corpus.rows[-1])
    document_parameter = define_count("document", default_row, (1, last_row), low=1, high=last_row)
    row = query.read(document_parameter) if query.has(document_parameter.name) else default_row
    return DocumentsConfig(
        corpus,
        model,
        class_names,
        sweep_name,
        query.read(ALIGN) == "on",
        sizes,
        source,
        known,
        int(np.searchsorted(corpus.rows, row)),
        document_parameter,
        classes_parameter,
        table,
    )
