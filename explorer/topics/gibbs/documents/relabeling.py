"""Undoes label switching: in each draw, the classes that no known label identifies are permuted to match a pivot.

This is the method of equivalence class representatives (Papastamoulis and Iliopoulos 2010).
"""

import numpy as np
from scipy.optimize import linear_sum_assignment

from explorer.core.arrays import Array
from explorer.core.execution import Progress
from explorer.topics.gibbs.documents.model import DocumentModel, encode_one_hot, split_into_blocks
from explorer.topics.gibbs.monitoring import track_progress


def list_unidentified_classes(model: DocumentModel) -> Array:
    """Return the classes that have no labelled document."""
    return np.flatnonzero(model.labeled_sizes == 0)


def sort_classes_by_appearance(model: DocumentModel, labelling: Array) -> Array:
    """Return the same partition, with the unidentified classes numbered in order of first appearance."""
    classes, permutation = list_unidentified_classes(model), np.arange(model.class_count, dtype=np.int8)
    first_indices = [np.argmax(np.append(labelling == label, True)) for label in classes]
    permutation[classes[np.argsort(first_indices, kind="stable")]] = classes
    return np.asarray(permutation[labelling])


def find_permutations(model: DocumentModel, labellings: Array, pivot: Array, progress: Progress | None = None) -> Array:
    """Return for each labelling the permutation of the classes that agrees best with `pivot`."""
    classes = list_unidentified_classes(model)
    permutations = np.tile(np.arange(model.class_count, dtype=np.int8), (len(labellings), 1))
    # Slightly unequal weights break ties by the documents, and so never by the classes' arbitrary numbers.
    weights = 1 + np.random.default_rng(0).random(len(pivot)) / (2 * len(pivot))
    weighted_pivot = np.where(pivot[:, None] == classes, weights[:, None], 0)
    blocks = split_into_blocks(len(labellings), model.class_count * max(len(pivot), model.class_count))
    for block in track_progress(blocks, progress):
        agreements = encode_one_hot(labellings[block], model.class_count)[:, classes] @ weighted_pivot
        permutations[block, classes] = classes[[linear_sum_assignment(table, True)[1] for table in agreements]]
    return permutations


def apply_permutations(labellings: Array, permutations: Array) -> Array:
    """Return each labelling, along the last axis, with its classes renumbered by its own permutation."""
    return np.take_along_axis(permutations, labellings, axis=-1)
