"""Word counts, labels and priors. A labelling gives each unlabelled document a class; there is one per chain."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from explorer.core.arrays import Array

UNKNOWN = -1
_MAX_ENUMERATED_CELLS = 3e7
_BLOCK_CELL_COUNT = 2**21
# A Document takes up to 32 bytes a token.
_MAX_CACHED_TOKEN_COUNT = 5_000_000
# Past both of these, a sparse membership matrix sums the word counts faster than a dense one.
_MAX_DENSE_CLASS_COUNT, _MAX_DENSE_ENTRY_COUNT = 16, 100_000


def split_into_blocks(count: int, cells_per_item: int) -> list[slice]:
    """Return slices that cover `count` items, each short enough to keep its temporary arrays small."""
    block_size = max(_BLOCK_CELL_COUNT // max(cells_per_item, 1), 1)
    return [slice(start, start + block_size) for start in range(0, count, block_size)]


def encode_one_hot(labels: Array, class_count: int) -> Array:
    """Return (chains, documents) `labels` as a (chains, classes, documents) mask."""
    return np.asarray(labels[:, None, :] == np.arange(class_count, dtype=labels.dtype)[:, None])


def sum_counts_by_class(counts_by_word: sparse.csc_array, labels: Array, class_count: int) -> Array:
    """Return each class's word counts as (chains, classes, vocabulary), given (vocabulary, documents) counts."""
    if class_count > _MAX_DENSE_CLASS_COUNT and counts_by_word.nnz > _MAX_DENSE_ENTRY_COUNT:
        chains, documents = np.nonzero(labels != UNKNOWN)
        rows, shape = chains * class_count + labels[chains, documents], (len(labels) * class_count, labels.shape[1])
        indices = rows.astype(np.int32), documents.astype(np.int32)
        membership = sparse.csr_array((np.ones(len(rows), counts_by_word.dtype), indices), shape)
        return np.asarray((membership @ counts_by_word.T).toarray()).reshape(len(labels), class_count, -1)
    members = encode_one_hot(labels, class_count).reshape(len(labels) * class_count, labels.shape[1])
    return np.asarray(counts_by_word @ members.T.astype(counts_by_word.dtype)).T.reshape(len(labels), class_count, -1)


def _compute_log_rising_factorial(start: float, length: Array) -> Array:
    return np.asarray(special.gammaln(start + length) - special.gammaln(start))


class Document(NamedTuple):
    """What a document adds to its class's column of a count table: each word, then all words, then documents.

    Attributes:
        rows: The rows of its words, followed by the table's last two.
        amounts: What it adds to each of those rows, as a column.
        token_rows: For each token, its word's index in `rows`.
        repeat_counts: For each token, the number of earlier tokens of the same word, as a column.
    """

    rows: Array
    amounts: Array
    token_rows: Array
    repeat_counts: Array

    @classmethod
    def from_counts(cls, words: Array, counts: Array, vocabulary_size: int) -> Document:
        """Return the document that uses each of `words` `counts` times."""
        token_rows = np.arange(len(words)).repeat(counts)
        repeat_counts = np.arange(len(token_rows)) - (counts.cumsum() - counts)[token_rows]
        rows = np.concatenate((words, (vocabulary_size, vocabulary_size + 1)))
        return cls(rows, np.concatenate((counts, (len(token_rows), 1)))[:, None], token_rows, repeat_counts[:, None])


@dataclass(frozen=True, eq=False)
class DocumentModel:
    """Naive Bayes with symmetric Dirichlet priors.

    Attributes:
        words: The integer counts as (documents, vocabulary).
        labels: Each document's class, or UNKNOWN.
    """

    words: sparse.csr_array
    labels: Array
    class_count: int
    class_prior: float
    word_prior: float

    def __getstate__(self) -> dict[str, object]:
        """Omit the cached properties, which are several times the size of the fields."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def unlabelled(self) -> Array:
        """The indices of the unlabelled documents."""
        return np.flatnonzero(self.labels == UNKNOWN)

    @cached_property
    def unlabeled_words(self) -> sparse.csr_array:
        """The rows of `words` that belong to unlabelled documents."""
        return self.words if len(self.unlabelled) == len(self.labels) else self.words[self.unlabelled]

    @cached_property
    def _unlabeled_by_word(self) -> sparse.csc_array:
        return self.unlabeled_words.T

    @cached_property
    def labeled_sizes(self) -> Array:
        """The number of labelled documents in each class."""
        return np.bincount(self.labels[self.labels != UNKNOWN], minlength=self.class_count)

    @cached_property
    def labeled_counts(self) -> Array:
        """The word counts of each class's labelled documents."""
        return np.asarray(sum_counts_by_class(self.words.T, self.labels[None], self.class_count)[0])

    def build_document(self, index: int) -> Document:
        """Return the document at `index`."""
        entries = np.s_[self.words.indptr[index] : self.words.indptr[index + 1]]
        return Document.from_counts(self.words.indices[entries], self.words.data[entries], self.words.shape[1])

    @cached_property
    def _unlabelled_documents(self) -> list[Document]:
        return [self.build_document(index) for index in self.unlabelled]

    @cached_property
    def _token_count(self) -> int:
        return int(self.unlabeled_words.data.sum())

    def iterate_unlabelled_documents(self, block: slice) -> Iterable[Document]:
        """Return the unlabelled documents in `block`, in order."""
        if self._token_count > _MAX_CACHED_TOKEN_COUNT:
            return map(self.build_document, self.unlabelled[block])
        return self._unlabelled_documents[block]

    @cached_property
    def log_sizes(self) -> Array:
        """log(size + class_prior) for every size that a class can have."""
        return np.log(np.arange(len(self.labels) + 1) + self.class_prior)

    @cached_property
    def log_counts(self) -> Array:
        """log(count + word_prior) for every count that a word can have."""
        return np.log(np.arange(self.words.sum(axis=0).max() + 1) + self.word_prior)

    @cached_property
    def _log_word_factors(self) -> Array:
        return np.append(0, np.cumsum(self.log_counts))

    @cached_property
    def _log_size_factors(self) -> Array:
        """Each class's term in log p(labels) by its size, with an equal part of the normalising constant."""
        document_count = len(self.labels)
        normalizer = _compute_log_rising_factorial(self.class_count * self.class_prior, np.array(document_count))
        factors = _compute_log_rising_factorial(self.class_prior, np.arange(document_count + 1))
        return np.asarray(factors - normalizer / self.class_count)

    @cached_property
    def total_word_prior(self) -> float:
        """The sum of `word_prior` over the vocabulary."""
        return float(self.words.shape[1] * self.word_prior)

    def split_chains(self, chain_count: int) -> list[slice]:
        """Return blocks of chains, for work that needs an array over classes and words, or classes and documents."""
        return split_into_blocks(chain_count, self.class_count * max(self.words.shape))

    def compute_sizes(self, labels: Array) -> Array:
        """Return the number of documents in each class, as (chains, classes)."""
        return np.asarray(self.labeled_sizes + encode_one_hot(labels, self.class_count).sum(axis=2))

    def compute_counts(self, labels: Array) -> Array:
        """Return each class's word counts, as (chains, classes, vocabulary)."""
        counts = np.tile(self.labeled_counts, (len(labels), 1, 1))
        for chains in self.split_chains(len(labels)):
            counts[chains] += sum_counts_by_class(self._unlabeled_by_word, labels[chains], self.class_count)
        return counts

    def compute_log_joint(self, labels: Array, counts: Array) -> Array:
        """Return log p(all labels, all words), with the class and word probabilities integrated out."""
        blocks = self.split_chains(len(labels))
        word_terms = np.concatenate([self._log_word_factors.take(counts[chains]).sum(axis=2) for chains in blocks])
        word_terms -= _compute_log_rising_factorial(self.total_word_prior, counts.sum(axis=2))
        return np.asarray((self._log_size_factors.take(self.compute_sizes(labels)) + word_terms).sum(axis=1))

    @cached_property
    def enumeration(self) -> tuple[Array, Array] | None:
        """Every labelling and its log joint probability, or None if there are too many."""
        length, base = len(self.unlabelled), self.class_count
        cell_count = base * max(self.words.shape[1], 30)
        if length * np.log(base) + np.log(cell_count) > np.log(_MAX_ENUMERATED_CELLS):
            return None
        labellings = (np.arange(base**length)[:, None] // base ** np.arange(length) % base).astype(np.int8)
        blocks = np.array_split(labellings, min(len(labellings) * cell_count // 2**20 + 1, len(labellings)))
        log_joint = [self.compute_log_joint(block, self.compute_counts(block)) for block in blocks]
        return labellings, np.concatenate(log_joint)
