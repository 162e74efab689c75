"""The posterior of one query, its decision of least risk, and the cross-validation of the classifier."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple, cast

import numpy as np

from explorer.core.arrays import Array, Values
from explorer.core.errors import InputError, truncate_text
from explorer.core.execution import Executor, Progress, run_inline
from explorer.data.labels import MISSING_CODE
from explorer.stats.hypotheses import normalize_log_kernel
from explorer.topics.naive_bayes.classifier import CategoricalLikelihood, subtract_maximum
from explorer.topics.naive_bayes.config import SMOOTHING, NaiveBayesConfig, get_query_key, is_unknown_entry
from explorer.topics.naive_bayes.cross_validation import (
    BLOCK_SIZE,
    CrossValidation,
    HeldOutBlock,
    Validation,
    summarize_blocks,
)
from explorer.topics.shared.decisions.config import Decision, make_decision, map_by_name

# A cross-validation that visits fewer cells than this is quicker than its transfer to a worker.
_MAX_INLINE_COST = 2_000_000


class DataNote(NamedTuple):
    """Something that was left out or substituted. The string `naive-bayes.note.<code>` describes it."""

    code: str
    feature: str = ""
    value: str = ""


@dataclass(frozen=True, eq=False)
class NaiveBayesResult:
    """The classification of the query.

    Attributes:
        log_terms: One row for the log prior and one for each attribute's log likelihood; one column for each class.
        used_indices: The attributes that were not left out.
        held_out: The cross-validated scores, if they are few enough to be kept for the frames of a drag.
    """

    config: NaiveBayesConfig
    log_terms: Array
    used_indices: list[int]
    posterior: Array
    decision: Decision
    notes: list[DataNote]
    validation: Validation | None
    held_out: HeldOutBlock | None

    @cached_property
    def compared_classes(self) -> tuple[int, int]:
        """The two most probable classes, the later first. The log odds are of the first against the second."""
        log_kernel = sum(subtract_maximum(term[:, None]) for term in self.log_terms)
        earlier, later = sorted(np.argsort(-np.ravel(log_kernel), kind="stable")[:2].tolist())
        return later, earlier

    @property
    def log_ratios(self) -> Array:
        """The log prior odds, and each attribute's log likelihood ratio."""
        first, second = self.compared_classes
        return self.log_terms[:, first] - self.log_terms[:, second]


def compute_log_likelihood(config: NaiveBayesConfig, index: int, values: Values, points: Array | None = None) -> Array:
    """Return the log likelihood of one attribute, copies included, at `points` or at the query."""
    if points is None:
        points = np.atleast_1d(values.get(get_query_key(index), config.query[index]))
    logs = config.training.classifier.likelihoods[index].compute_logs(points, values["smoothing"])
    return logs * (1 + np.asarray(values["copies"])[..., None]) if index == config.duplicated_index else logs


def compute_log_terms(config: NaiveBayesConfig, values: Values) -> list[Array]:
    """Return the log prior, followed by each attribute's log likelihood, at the slider `values`."""
    logs = (compute_log_likelihood(config, index, values) for index in range(len(config.attributes)))
    return [config.training.classifier.compute_log_prior(values["smoothing"]), *logs]


def compute_posterior(log_terms: Sequence[Array]) -> Array:
    """Return the normalized product of the terms. It is NaN where every class has probability 0."""
    return normalize_log_kernel(sum(map(subtract_maximum, log_terms), np.zeros(1)))[0]


def compute_map_posterior(
    config: NaiveBayesConfig, values: Values, points: Sequence[Array | None] = (None, None)
) -> Array:
    """Return the posterior of the map of regions, at `points` on its axes or at the query."""
    others = [index for index in range(len(config.attributes)) if config.holds_others and index not in config.axes]
    log_terms = [config.training.classifier.compute_log_prior(values["smoothing"])]
    log_terms += [compute_log_likelihood(config, index, values) for index in others]
    for index, axis_points in zip(config.axes, points, strict=False):
        log_terms.append(compute_log_likelihood(config, index, values, axis_points))
    return compute_posterior(log_terms)


def _explain_omission(config: NaiveBayesConfig, index: int) -> DataNote | None:
    """Return why the attribute at `index` does not enter the query's posterior, or None if it does."""
    name, entry, value = config.attributes[index].name, config.entries[index], config.query[index]
    likelihood = config.training.classifier.likelihoods[index]
    if isinstance(likelihood, CategoricalLikelihood):
        if value != MISSING_CODE and likelihood.is_seen[int(value)]:
            return None
        return DataNote("unknown" if is_unknown_entry(entry) else "unseen", name, entry)
    if np.isnan(likelihood.sd).all():
        return DataNote("never_varies", name)
    return DataNote("unknown", name) if np.isnan(value) else None


def _iterate_training_notes(config: NaiveBayesConfig) -> Iterator[DataNote]:
    training, data = config.training, config.training.data
    for name in training.id_names:
        yield DataNote("id_kept" if name in training.names else "id", name)
    for attribute, likelihood in zip(data.attributes, training.classifier.likelihoods, strict=True):
        if missing_count := data.size - int(likelihood.known_counts.sum()):
            yield DataNote("missing", attribute.name, str(missing_count))
        masks = {"no_values": likelihood.known_counts == 0}
        if isinstance(likelihood, CategoricalLikelihood):
            if len({level.casefold() for level in attribute.levels}) < len(attribute.levels):
                yield DataNote("case_differs", attribute.name)
        elif np.isnan(likelihood.sd).all():
            continue
        else:
            masks |= {"one_value": likelihood.known_counts == 1, "constant": likelihood.is_constant}
        for code, mask in masks.items():
            yield from (DataNote(code, attribute.name, data.classes[index]) for index in np.flatnonzero(mask))


def _validate(config: NaiveBayesConfig, executor: Executor) -> tuple[Validation, HeldOutBlock | None]:
    """Cross-validate. A small table's scores are kept, so that a change of losses or copies needs no new fit."""
    training, data, settings, matrix = config.training, config.training.data, config.settings, config.costs.matrix
    arguments = int(settings["folds"]), int(settings["seed"]), settings["smoothing"], config.duplicated_index
    job = CrossValidation(data.attributes, data.labels, data.weights, len(data.classes), *arguments)
    cost = (data.size + 2000) * len(data.attributes) * (job.fold_count + job.class_count)

    def run_cached[T](cache_key: object, run: Callable[[Progress | None], T]) -> T:
        if (outcome := training.cache.get(cache_key)) is None:
            outcome = run_inline(run) if cost <= _MAX_INLINE_COST else executor(run)
            training.cache = {cache_key: outcome}
        return cast(T, outcome)

    if data.size * job.class_count <= BLOCK_SIZE:
        held_out = run_cached(arguments, job.score_rows)
        return summarize_blocks([held_out], settings["copies"], matrix), held_out
    cache_key = arguments, settings["copies"], matrix.losses.tobytes(), repr(matrix.reject)
    return run_cached(cache_key, partial(job.summarize, settings["copies"], matrix)), None


def compute_result(config: NaiveBayesConfig, executor: Executor) -> NaiveBayesResult:
    """Classify the query, and in the validation view cross-validate. Raise InputError if every class is ruled out."""
    log_terms = compute_log_terms(config, config.values)
    posterior = compute_posterior(log_terms)[:, 0]
    if np.isnan(posterior).any():
        names = [
            name for name, term in zip(config.training.names, log_terms[1:], strict=True) if np.isneginf(term).any()
        ]
        raise InputError("every_class_ruled_out", key=SMOOTHING.name, names=truncate_text(", ".join(names)))
    omissions = [_explain_omission(config, index) for index in range(len(config.attributes))]
    validation, held_out = _validate(config, executor) if config.view == "check" else (None, None)
    return NaiveBayesResult(
        config=config,
        log_terms=np.array(log_terms)[..., 0],
        used_indices=[index for index, note in enumerate(omissions) if not note],
        posterior=posterior,
        decision=make_decision(config.costs, config.classes, posterior),
        notes=[*filter(None, omissions), *_iterate_training_notes(config)],
        validation=validation,
        held_out=held_out,
    )


def build_report(result: NaiveBayesResult) -> dict[str, Any]:
    """Return the numbers that `report` prints."""
    config, log_ratios = result.config, result.log_ratios.tolist()
    classes, names, (first, second) = config.classes, config.training.names, result.compared_classes
    report = {
        "n": config.training.data.size,
        "skipped": config.training.data.skipped_count,
        "classes": classes,
        "features": names,
        "prior": map_by_name(classes, np.exp(result.log_terms[0])),
        "likelihood": {
            names[index]: map_by_name(classes, np.exp(result.log_terms[index + 1])) for index in result.used_indices
        },
        "log_odds": {
            "of": classes[first],
            "against": classes[second],
            "prior": log_ratios[0],
            "pulls": {names[index]: log_ratios[index + 1] for index in result.used_indices},
        },
        "posterior": map_by_name(classes, result.posterior),
        **result.decision.to_report(),
        "notes": [{key: text for key, text in note._asdict().items() if text} for note in result.notes],
    }
    if config.axes and np.isfinite(posterior := compute_map_posterior(config, config.values)).all():
        report["regions"] = {
            "features": [names[index] for index in config.axes],
            "posterior": map_by_name(classes, posterior),
            **make_decision(config.costs, classes, posterior).to_report(),
        }
    if result.validation:
        report["validation"] = result.validation.to_report()
    return report
