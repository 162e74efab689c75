"""The state rules of a page that works on the shared problem: its drafts, edits, table and exchange with others."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from explorer.core.errors import InputError
from explorer.core.number_text import parse_number, serialize_number
from explorer.core.parameters import LEVEL, SEED, Number
from explorer.core.query import Changes, Keys, apply_changes, get_option
from explorer.data.typed import read_typed
from explorer.stats.conjugate.base import ConjugateModel
from explorer.stats.observations import DataKind
from explorer.topics.base import Alternative, ColumnRole, TableRequest
from explorer.topics.shared.problem import edits
from explorer.topics.shared.problem.config import (
    COLUMN,
    CONSTANT_KEYS,
    DATA,
    EXAMPLE_KEY,
    FILE_KEYS,
    MODEL,
    PREDICTOR,
    PROBLEM_KEYS,
    SEEN,
    SOURCE,
    SUCCESS,
    TRIALS_COLUMN,
    WEIGHTS,
    Problem,
    get_denominator_parameter,
)
from explorer.topics.shared.problem.ranges import LOWER, UPPER
lazy from explorer.views.controls import Edit

# A problem whose prior is conjugate but given in another form also holds its parameters, under this prefix.
FITTED_PREFIX = "fitted:"
_FORM_KEY, _CONJUGATE_FORM = "form", "conjugate"
# The keys that define the data. After a change in one, `seen` no longer means the same observations.
_DATA_KEYS = (PROBLEM_KEYS | {SEED.name}) - CONSTANT_KEYS - {MODEL.name, SOURCE.name}


def _can_read_typed(text: str, kind: DataKind) -> bool:
    try:
        return kind not in (DataKind.CATEGORY, DataKind.PAIR) and read_typed(DATA.name, text, kind).n > 0
    except InputError:
        return False


def _are_defaults(problem: Problem, parameters: Sequence[Number]) -> bool:
    """Return whether `parameters` all have the values of the model's defaults, or of one of its examples."""
    candidates = [{}, *(example.defaults for example in problem.model.examples)]
    return any(
        all(
            problem.values[parameter.name] == defaults.get(parameter.name, parameter.default)
            for parameter in parameters
        )
        for defaults in candidates
    )


def _restate_as_conjugate(problem: Keys) -> Keys:
    """Return `problem` with its prior as conjugate parameters. Raise InputError if the prior has none."""
    fitted = {key.removeprefix(FITTED_PREFIX): text for key, text in problem.items() if key.startswith(FITTED_PREFIX)}
    if not fitted:
        raise InputError("prior_not_conjugate")
    return {key: text for key, text in problem.items() if key in PROBLEM_KEYS or key == SEED.name} | fitted


@dataclass(frozen=True)
class ProblemBinding:
    """Implements the state methods of Topic for the keys of the shared problem.

    Attributes:
        models: The models that the page can show. The first is its default.
        model_key: The link key that names the model.
        extra_prior_keys: Further keys of the prior, which other pages receive with the problem.
        dependent_keys: The page's own keys that are in the data's units, and so are kept for each source.
        shared_keys: The page's own keys that survive a change of model. All others are kept for each model.
    """

    models: Mapping[str, ConjugateModel[Any]]
    model_key: str = MODEL.name
    extra_prior_keys: Collection[str] = ()
    dependent_keys: Collection[str] = ()
    shared_keys: Collection[str] = ()

    @property
    def _page_data_keys(self) -> set[str]:
        return {SEEN.name, LOWER.name, UPPER.name, *self.dependent_keys}

    @property
    def source_alternatives(self) -> tuple[Alternative, ...]:
        """A draft of the data and the prior for each source, and of the prior for each example."""
        example_keys = {*CONSTANT_KEYS, *self.extra_prior_keys, *self._page_data_keys}
        return (
            Alternative(SOURCE.name, (example_keys | PROBLEM_KEYS) - {MODEL.name}, within=(self.model_key,)),
            Alternative(EXAMPLE_KEY, example_keys, within=(self.model_key,)),
        )

    @property
    def alternatives(self) -> tuple[Alternative, ...]:
        """A draft of the page for each model, and the `source_alternatives` within it."""
        shared_keys = {LEVEL.name, SEED.name, *self.shared_keys}
        return (Alternative(self.model_key, shared_keys=shared_keys), *self.source_alternatives)

    def _get_prior_keys(self, problem: Problem, keys: Keys) -> Keys:
        """Return the prior and the known constants as keys, with the scaled defaults written out."""
        prior_keys = {key: text for key, text in keys.items() if key in CONSTANT_KEYS or key in self.extra_prior_keys}
        return edits.serialize_values(problem.report_scaled_defaults()) | prior_keys

    def _start_model(self, keys: Keys, name: str) -> Keys:
        """Return the keys with which a model first opens: the user's file, or typed data that it can read."""
        source = get_option(keys, SOURCE.name)
        if source == "file":
            return {key: text for key, text in keys.items() if key in FILE_KEYS or key == SOURCE.name}
        if source == "typed" and _can_read_typed(keys.get(DATA.name, ""), self.models[name].kind):
            return {SOURCE.name: source, DATA.name: keys[DATA.name]}
        return {}

    def _start_source(self, problem: Problem, keys: Keys, source: str) -> Keys:
        """Return the keys with which a source first opens: the present data, and the prior if the user has set it."""
        if source == "example":
            return {}
        prior_keys = self._get_prior_keys(problem, keys)
        if source in ("typed", "file"):
            unset_keys = set(problem.scaled_keys)
            for parameters in (problem.model.prior_params, problem.known_params):
                if _are_defaults(problem, parameters):
                    unset_keys.update(parameter.name for parameter in parameters)
            prior_keys = apply_changes(prior_keys, dict.fromkeys(unset_keys))
        return prior_keys | edits.compute_starting_data(problem, source)

    def _change_data(self, problem: Problem, keys: Keys, edit: Edit) -> Changes:
        """Return the changes of an action that extends or redraws the data, or else the edit's own."""
        action, _, argument = edit.action.partition(":")
        is_addition = action in (edits.INCREMENT_ACTION, edits.ADD_ACTION) or edits.POINT_KEY in edit.changes
        if is_addition and get_option(keys, SOURCE.name) == "file":
            # Until a file arrives, the page still shows the controls of the previous source.
            raise InputError("add_to_file", key=SOURCE.name)
        if action == edits.INCREMENT_ACTION and argument in problem.values:
            return {argument: serialize_number(problem.values[argument] + 1)}
        if action == edits.ADD_ACTION and problem.model.kind not in (DataKind.CATEGORY, DataKind.PAIR):
            entry = argument or edit.fields.get(edits.NEW_OBSERVATION_KEY, "").strip()
            changes = edits.add_observation(problem, keys, entry or edits.suggest_observation(problem))
        elif (point := edit.changes.get(edits.POINT_KEY)) and problem.model.kind is DataKind.PAIR:
            changes = edits.add_point(problem, keys, point)
        else:
            return edit.changes
        if changes.get(SOURCE.name, problem.source) == problem.source:
            return changes
        # The data move to another source, and everything that the user has set moves with them.
        page_keys = {key: text for key, text in keys.items() if key in self._page_data_keys}
        return {**self._get_prior_keys(problem, keys), **page_keys, **changes}

    def apply_edit(self, problem: Problem, keys: Keys, edit: Edit) -> Changes:
        """Return the changes for `edit`. Raise InputError if it would add an invalid observation."""
        name, source = get_option(edit.changes, self.model_key), get_option(edit.changes, SOURCE.name)
        if name in self.models and name != get_option(keys, self.model_key):
            return {**self._start_model(keys, name), **edit.changes}
        if source and source != get_option(keys, SOURCE.name):
            return {**self._start_source(problem, keys, source), **edit.changes}
        changes = dict(self._change_data(problem, keys, edit))
        data_keys = {*_DATA_KEYS, *(parameter.name for parameter in problem.known_params)}
        if problem.source != "simulate":
            data_keys.remove(SEED.name)
        if changes.keys() & data_keys and SEEN.name not in edit.changes:
            changes[SEEN.name] = None
        elif parse_number(changes.get(SEEN.name) or "") == problem.compute_statistics().n:
            # "All observations" stays valid when a row of the table is later left out.
            changes[SEEN.name] = None
        prior_keys = {parameter.name for parameter in problem.model.prior_params}
        if changes.keys() & prior_keys:
            # Scaled defaults depend on the rest of the prior, and must not jump when the user moves another part of it.
            scaled_values = {key: problem.values[key] for key in problem.scaled_keys if key in prior_keys}
            return {**edits.serialize_values(scaled_values), **changes}
        return changes

    def request_table(self, keys: Keys) -> TableRequest | None:
        """Return the columns that the model needs if the source is a file, else None."""
        source = get_option(keys, SOURCE.name)
        if source != "file" and (source or not keys.keys() & (FILE_KEYS - {SUCCESS.name})):
            return None
        model = self.models.get(get_option(keys, self.model_key)) or next(iter(self.models.values()))
        if model.kind is DataKind.PAIR:
            roles = [ColumnRole(COLUMN.name, DataKind.REAL), ColumnRole(PREDICTOR.name, DataKind.REAL)]
        elif model.kind is DataKind.BINARY and keys.get(TRIALS_COLUMN.name):
            roles = [ColumnRole(COLUMN.name, DataKind.COUNT, label="successes_column")]
        else:
            roles = [ColumnRole(COLUMN.name, model.kind)]
        if denominator := get_denominator_parameter(model):
            kind = DataKind.COUNT if denominator is TRIALS_COLUMN else DataKind.TIME
            roles.append(ColumnRole(denominator.name, kind, is_optional=True))
        return TableRequest([*roles, ColumnRole(WEIGHTS.name, DataKind.COUNT, is_optional=True)], (SEEN.name,))

    def export_problem(self, keys: Keys) -> Keys:
        """Return the keys of the model, the prior and the data."""
        problem = {key: text for key, text in keys.items() if key in PROBLEM_KEYS or key in self.extra_prior_keys}
        if get_option(keys, SOURCE.name) == "simulate":
            problem |= {key: text for key, text in keys.items() if key == SEED.name}
        else:
            # A page may use `truth` for a purpose of its own.
            problem = {key: text for key, text in problem.items() if not key.startswith("truth")}
        if get_option(problem, _FORM_KEY) == _CONJUGATE_FORM:
            del problem[_FORM_KEY]
        return problem | {MODEL.name: get_option(keys, self.model_key) or next(iter(self.models))}

    def import_problem(self, problem: Keys, own_keys: Keys) -> Keys:
        """Return `own_keys` with `problem` in place of their own. Raise InputError if the page cannot show it."""
        name, own_problem = problem[MODEL.name], self.export_problem(own_keys)
        if name not in self.models:
            raise InputError("model_not_shown")
        if _FORM_KEY in problem and _FORM_KEY not in self.extra_prior_keys:
            problem = _restate_as_conjugate(problem)
        if own_keys and problem == own_problem:
            return own_keys
        if name != own_problem[MODEL.name]:
            kept_keys = {key: text for key, text in own_keys.items() if key in (LEVEL.name, *self.shared_keys)}
        else:
            changed_keys = {key for key, _ in problem.items() ^ own_problem.items()}
            stale_keys = {
                *own_problem,
                *self.extra_prior_keys,
                *(self._page_data_keys if changed_keys & _DATA_KEYS else ()),
            }
            kept_keys = apply_changes(own_keys, dict.fromkeys(stale_keys))
        return kept_keys | apply_changes(problem, {MODEL.name: None}) | {self.model_key: name}
