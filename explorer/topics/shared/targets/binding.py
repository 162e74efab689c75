"""The state rules of a page that shows a target: its drafts, edits, table and exchange with other pages."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from explorer.core.number_text import serialize_number
from explorer.core.query import Changes, Keys, get_option
from explorer.stats.conjugate.registry import MODELS
from explorer.stats.observations import DataKind
from explorer.topics.base import Alternative, ColumnRole, TableRequest
from explorer.topics.shared.problem.binding import ProblemBinding
from explorer.topics.shared.problem.config import COLUMN, FILE_KEYS, MODEL, PREDICTOR, SEEN, SOURCE, WEIGHTS
from explorer.topics.shared.targets.config import TARGET
from explorer.topics.shared.targets.posteriors import (
    LOGISTIC,
    NORMAL_GAMMA,
    RATE_DATA,
    RATE_SAMPLE_SIZE,
    TWO_RATES,
    simulate_rate_counts,
)
from explorer.topics.shared.targets.spec import TargetSpec
lazy from explorer.views.controls import Edit

# The keys of the two rates that change the number of observations, and so the meaning of `seen`.
_SAMPLE_SIZE_KEYS = frozenset(parameter.name for parameter in (*RATE_DATA, RATE_SAMPLE_SIZE))


def _start_source(spec: TargetSpec, keys: Keys) -> Keys:
    """Return the keys with which another source first opens: the prior if the user has set it, and any counts."""
    start = {
        parameter.name: keys[parameter.name]
        for parameter in spec.parameters
        if parameter.name in keys and spec.values[parameter.name] != parameter.default
    }
    if spec.name == TWO_RATES and spec.source == "simulate":
        for parameter, sample in zip(RATE_DATA, simulate_rate_counts(spec.values), strict=True):
            start[parameter.name] = keys.get(parameter.name) or ", ".join(map(serialize_number, sample.values))
    return start


@dataclass(frozen=True)
class TargetBinding:
    """Implements the state methods of Topic for the keys of a target.

    Attributes:
        shared_keys: The page's own keys that survive a change of target. All others are kept for each target.
        dependent_keys: The page's own keys that are in the target's units, and so are kept for each source of data.
    """

    shared_keys: Collection[str] = ()
    dependent_keys: Collection[str] = ()

    @cached_property
    def _problem_binding(self) -> ProblemBinding:
        models = {NORMAL_GAMMA: MODELS[NORMAL_GAMMA]}
        dependent_keys = (*self.dependent_keys, RATE_DATA[1].name)
        return ProblemBinding(models, TARGET.name, dependent_keys=dependent_keys, shared_keys=self.shared_keys)

    @property
    def alternatives(self) -> tuple[Alternative, ...]:
        """A draft of the page for each target, and within it one for each source and example."""
        return self._problem_binding.alternatives

    def apply_edit(self, spec: TargetSpec, keys: Keys, edit: Edit) -> Changes:
        """Return the changes for `edit`. Raise InputError if it would add an invalid observation."""
        if TARGET.name in edit.changes:
            return edit.changes
        if spec.problem:
            return self._problem_binding.apply_edit(spec.problem, keys, edit)
        if get_option(edit.changes, SOURCE.name) not in ("", spec.source):
            return {**_start_source(spec, keys), **edit.changes}
        if edit.changes.keys() & _SAMPLE_SIZE_KEYS:
            return {SEEN.name: None, **edit.changes}
        return edit.changes

    def request_table(self, keys: Keys) -> TableRequest | None:
        """Return the columns that the target needs if its source is a file, else None."""
        name, source = get_option(keys, TARGET.name), get_option(keys, SOURCE.name)
        if name == NORMAL_GAMMA:
            return self._problem_binding.request_table(keys)
        if name != LOGISTIC or not (source == "file" or (not source and keys.keys() & FILE_KEYS)):
            return None
        roles = [
            ColumnRole(COLUMN.name, DataKind.BINARY),
            ColumnRole(PREDICTOR.name, DataKind.REAL),
            ColumnRole(WEIGHTS.name, DataKind.COUNT, is_optional=True),
        ]
        return TableRequest(roles, (SEEN.name, *self.dependent_keys))

    def export_problem(self, keys: Keys) -> Keys | None:
        """Return the shared problem if the target is the Normal–Gamma posterior, else None."""
        return self._problem_binding.export_problem(keys) if get_option(keys, TARGET.name) == NORMAL_GAMMA else None

    def import_problem(self, problem: Keys, own_keys: Keys) -> Keys:
        """Return the keys that show a Normal–Gamma `problem`.

        Another problem leaves the page as it is, and raises InputError only if the page is on the shared problem.
        """
        if NORMAL_GAMMA in (problem[MODEL.name], get_option(own_keys, TARGET.name)):
            return self._problem_binding.import_problem(problem, own_keys)
        return own_keys
