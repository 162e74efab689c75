"""The keys of the Updating page."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from explorer.core.arrays import Values
from explorer.core.parameters import LEVEL, Choice
from explorer.core.query import Keys, Query
from explorer.data.tables import Table
from explorer.stats.conjugate.base import ConjugateModel
from explorer.stats.conjugate.registry import MODELS
from explorer.stats.distributions.continuous import Distribution
from explorer.topics.shared.problem.binding import ProblemBinding
from explorer.topics.shared.problem.config import MODEL, SEEN, Problem, read_problem, read_seen
from explorer.topics.shared.problem.ranges import FUTURE, has_range, read_range
from explorer.topics.updating.groups import GROUP_KEYS, Groups, can_compare, names_second_group, read_groups

SHADE = Choice("shade", ("eti", "hdi", "range"))
ZOOM = Choice("zoom", ("auto", "whole", "posterior"))
VIEW = Choice("view", ("posterior", "prediction", "groups"))
BINDING = ProblemBinding(MODELS, dependent_keys={*GROUP_KEYS, "new_x"}, shared_keys=(ZOOM.name,))


@dataclass(frozen=True)
class UpdatingConfig:
    """The state of the Updating page.

    Attributes:
        values: Every number of the page, by link key.
        has_range: Whether the user has asked for the probability of a range.
        problem_keys: The link keys of the model, the prior and the data.
    """

    problem: Problem
    values: dict[str, float]
    view: str
    shade: str
    zoom: str
    has_range: bool
    groups: Groups | None
    problem_keys: Keys

    def compute_stages(self, values: Values) -> dict[str, Any]:
        """Return the prior, the scaled likelihood and the posterior at `values`, by role."""
        stats = self.problem.compute_statistics(values)
        stages = ("prior", "likelihood", "posterior")
        return {stage: self.problem.model.compute_stage(stage, values, stats) for stage in stages}


def get_first_marginal(model: ConjugateModel[Any], joint: Any) -> Distribution:
    """Return the distribution of the parameter that a range refers to."""
    return next(iter(model.get_marginals(joint).values()))


def get_view_choice(model: ConjugateModel[Any]) -> Choice:
    """Return the views that `model` has."""
    return VIEW if can_compare(model) else Choice(VIEW.name, VIEW.options[:2])


def parse_config(query: Query, table: Table | None) -> UpdatingConfig:
    """Read and validate the page's keys."""
    model = MODELS[query.read(MODEL)]
    view_choice = get_view_choice(model)
    view = query.read(view_choice.with_default("groups") if names_second_group(query, model) else view_choice)
    problem, groups = (
        read_groups(query, table, model) if view == "groups" else (read_problem(query, table, model), None)
    )
    problem_keys, stats = BINDING.export_problem(query.used_keys), problem.compute_statistics()
    values = problem.values | query.read_all((LEVEL, FUTURE, *model.prediction_params))
    values |= groups.values | {SEEN.name: np.inf} if groups else {SEEN.name: read_seen(query, stats.n)}
    shade = query.read(SHADE.with_default("range") if has_range(query) else SHADE)
    posterior = get_first_marginal(model, model.compute_posterior(values, stats))
    values |= read_range(query, posterior, records_default=shade == "range")
    is_range_asked = has_range(query) or shade == "range"
    return UpdatingConfig(problem, values, view, shade, query.read(ZOOM), is_range_asked, groups, problem_keys)
