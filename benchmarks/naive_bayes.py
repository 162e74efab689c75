"""Fitting and classifying a mixed table, beside scikit-learn with its encoding step."""

import io
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import special
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.preprocessing import OrdinalEncoder

from benchmarks import Row, compare_times, measure_best_seconds
from benchmarks.harness.inputs import simulate_mixed_table
from explorer.core.arrays import Array, suppress_float_warnings
from explorer.data.cells import Column
from explorer.data.tables import File, read_file
from explorer.stats.hypotheses import normalize_log_kernel
from explorer.topics.naive_bayes.classifier import Attribute, Classifier
from explorer.topics.naive_bayes.labeled_data import read_categorical, read_labeled_data

ROW_COUNT, FEATURES_PER_KIND, CLASS_COUNT = 100_000, 10, 3
NUMERIC_COLUMNS, CATEGORICAL_COLUMNS = (
    [f"{kind}{index}" for index in range(FEATURES_PER_KIND)] for kind in ("number", "word")
)


def fit_and_classify(attributes: list[Attribute], labels: Array) -> Array:
    """Fit to all rows with Laplace smoothing, and return their posteriors as (rows, classes)."""
    classifier = Classifier.fit(attributes, labels, CLASS_COUNT)
    return normalize_log_kernel(classifier.compute_log_kernel([attribute.values for attribute in attributes], 1))[0].T


def classify_frame(frame: pd.DataFrame) -> Array:
    """Encode the columns of `frame`, and return each row's posterior."""
    label, *categories = (read_categorical(Column(name, frame[name])) for name in ("label", *CATEGORICAL_COLUMNS))
    numbers = [Attribute(name, frame[name].to_numpy()) for name in NUMERIC_COLUMNS]
    return fit_and_classify([*numbers, *categories], label.values.astype(np.intp))


def classify_file(content: bytes) -> Array:
    """Parse the CSV `content`, whose last column is the class, and return each row's posterior."""
    *features, label = read_file(File("table.csv", content)).columns.values()
    data = read_labeled_data(label, features, (), None)
    return fit_and_classify(list(data.attributes), data.labels)


def classify_with_scikit_learn(frame: pd.DataFrame) -> Array:
    """Return each row's posterior from CategoricalNB and GaussianNB combined."""
    labels = OrdinalEncoder().fit_transform(frame[["label"]]).ravel()
    codes, numbers = OrdinalEncoder().fit_transform(frame[CATEGORICAL_COLUMNS]), frame[NUMERIC_COLUMNS].to_numpy()
    categorical, normal = CategoricalNB().fit(codes, labels), GaussianNB().fit(numbers, labels)
    log_kernel = categorical.predict_joint_log_proba(codes) + normal.predict_joint_log_proba(numbers)
    return special.softmax(log_kernel - categorical.class_log_prior_, axis=1)


def run_benchmark() -> Iterator[Row]:
    """Assert that both classifiers agree, then yield their times from a frame and from a file."""
    frame = simulate_mixed_table(ROW_COUNT, FEATURES_PER_KIND)
    content, size = frame.to_csv(index=False).encode(), f"{ROW_COUNT:,} rows of {2 * FEATURES_PER_KIND} mixed features"
    with suppress_float_warnings():
        # The two differ only by n − 1 against n, and by the smoothing of the class prior.
        for posterior in (classify_frame(frame), classify_file(content)):
            np.testing.assert_allclose(posterior, classify_with_scikit_learn(frame), atol=1e-3)
        frame_seconds = (
            measure_best_seconds(lambda: classify_frame(frame), 5),
            measure_best_seconds(lambda: classify_with_scikit_learn(frame), 5),
        )
        file_seconds = (
            measure_best_seconds(lambda: classify_file(content), 5),
            measure_best_seconds(lambda: classify_with_scikit_learn(pd.read_csv(io.BytesIO(content))), 5),
        )
    yield compare_times(f"encode, fit and classify {size}", *frame_seconds, 1)
    yield compare_times("the same, reading a CSV file first", *file_seconds, 1)
