"""A sweep of the document sampler beside one fit and prediction of scikit-learn's MultinomialNB, on the same counts."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from sklearn.naive_bayes import MultinomialNB

from benchmarks import Row, compare_times, measure_best_seconds
from explorer.topics.gibbs.documents.model import UNKNOWN, DocumentModel
from explorer.topics.gibbs.documents.runner import run_document_sampler

VOCABULARY_SIZE, DOCUMENT_LENGTH, SWEEP_COUNT = 5000, 100, 30


def simulate_corpus(size: int, class_count: int) -> tuple[DocumentModel, np.ndarray]:
    """Return a model of `size` simulated documents, a tenth of them labelled, and the true labels of all."""
    rng = np.random.default_rng(1)
    probabilities = rng.gamma(8, size=(class_count, VOCABULARY_SIZE)) / np.arange(1, VOCABULARY_SIZE + 1)
    true_labels = rng.integers(class_count, size=size)
    rows = [
        sparse.csr_array(rng.multinomial(DOCUMENT_LENGTH, probabilities[c] / probabilities[c].sum())[None])
        for c in true_labels
    ]
    labels = np.where(np.arange(size) < size // 10, true_labels, UNKNOWN).astype(np.int8)
    return DocumentModel(sparse.vstack(rows, "csr").astype(np.int32), labels, class_count, 1, 1), true_labels


def measure_sweep(model: DocumentModel, sweep_name: str, sweep_count: int = SWEEP_COUNT) -> float:
    """Return the seconds per sweep of one chain from a random start, including the recording of its draws."""
    return (
        measure_best_seconds(lambda: run_document_sampler(model, sweep_name, 1, sweep_count, seed=1), 5) / sweep_count
    )


def compare_with_scikit_learn(class_count: int) -> Row:
    """Return the row for one sweep of 1,000 documents beside one MultinomialNB fit and prediction."""
    model, true_labels = simulate_corpus(1000, class_count)
    baseline_seconds = measure_best_seconds(
        lambda: MultinomialNB().fit(model.words, true_labels).predict(model.words), 50
    )
    description = f"a sweep of 1,000 documents in {class_count} classes, word probabilities sampled"
    return compare_times(description, measure_sweep(model, "sampled"), baseline_seconds, 1)


def measure_growth(sweep_name: str, sweep_count: int) -> Row:
    """Return the row for a sweep of 10,000 documents beside a sweep of 1,000."""
    small, large = (measure_sweep(simulate_corpus(size, 2)[0], sweep_name, sweep_count) for size in (1000, 10_000))
    times = f"{1000 * large:,.1f} ms", f"{1000 * small:,.1f} ms"
    description, ratio = f"a sweep of 10,000 documents beside 1,000, word probabilities {sweep_name}", large / small
    return Row(description, *times, f"{ratio:.1f}× as long", "about 10× as long", ratio < 13)


def run_benchmark() -> Iterator[Row]:
    """Yield the comparisons with scikit-learn, and the scaling of each kind of sweep."""
    yield compare_with_scikit_learn(2)
    yield compare_with_scikit_learn(4)
    yield measure_growth("sampled", SWEEP_COUNT)
    yield measure_growth("integrated", 2)
