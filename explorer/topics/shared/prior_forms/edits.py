"""The state rules of the prior's forms."""

from contextlib import suppress

from explorer.core.arrays import Values, suppress_float_warnings
from explorer.core.errors import InputError
from explorer.core.number_text import normalize_text, parse_number, round_significant, serialize_number
from explorer.core.query import Changes, Keys, Query
from explorer.stats.conjugate.base import ScalarModel
from explorer.stats.conjugate.registry import SCALAR_MODELS
from explorer.stats.priors import IntervalPrior, MixturePrior
from explorer.topics.base import Alternative
from explorer.topics.shared.prior_forms.config import (
    BETWEEN,
    BETWEEN_LEVEL,
    FORM,
    MIXTURE,
    REFERENCE_FORMS,
    PriorSpec,
    build_reference_prior,
    read_interval_prior,
)
from explorer.topics.shared.problem.binding import FITTED_PREFIX
from explorer.topics.shared.problem.config import MODEL
lazy from explorer.views.controls import Edit

# The other keys of a form are kept because they fall out of use. This one also has a starting value.
FORM_ALTERNATIVE = Alternative(FORM.name, (BETWEEN_LEVEL.name,))
_STARTING_INTERVAL_LEVEL = "0.9"
_END_KEYS = ("between_low", "between_high")


def _change_interval(spec: PriorSpec, keys: Keys, edit: Edit) -> str:
    ends = normalize_text(keys.get(BETWEEN.name, "")).strip("()[]").split(",")
    if len(ends) != len(_END_KEYS):
        ends = [serialize_number(spec.values[key]) for key in _END_KEYS]
    ends = [edit.changes.get(key) or end for key, end in zip(_END_KEYS, ends, strict=True)]
    return ",".join(sorted(ends, key=parse_number) if edit.is_drag else ends)


def _change_first_weight(spec: PriorSpec, prior: MixturePrior, text: str) -> str:
    weights = prior.compute_weights({"first_weight": spec.parameters[0].parse(text)})
    return ",".join(
        ":".join(map(serialize_number, (round_significant(weight, 6), *component[1:])))
        for weight, component in zip(weights, prior.components, strict=True)
    )


def apply_prior_edit(spec: PriorSpec, keys: Keys, edit: Edit) -> Changes | None:
    """Return the changes for an edit of the form, or of a slider that moves part of a key. Else return None."""
    if edit.changes.get(FORM.name) == BETWEEN.name != keys.get(FORM.name):
        return {BETWEEN_LEVEL.name: _STARTING_INTERVAL_LEVEL, **edit.changes}
    if isinstance(spec.prior, IntervalPrior) and edit.changes.keys() & _END_KEYS:
        return {BETWEEN.name: _change_interval(spec, keys, edit)}
    if isinstance(spec.prior, MixturePrior) and spec.parameters and (text := edit.changes.get("first_weight")):
        return {MIXTURE.name: _change_first_weight(spec, spec.prior, text)}
    return None


def _find_conjugate_parameters(problem: Keys, model: ScalarModel) -> Values:
    """Return the parameters of the problem's prior if it is a proper conjugate prior in another form."""
    form = problem.get(FORM.name, "")
    if form == BETWEEN.name and BETWEEN.name in problem:
        with suppress(InputError), suppress_float_warnings():
            prior = read_interval_prior(Query(problem), model, model.support).prior
            return dict(prior.fitted) if isinstance(prior, IntervalPrior) else {}
    if form in REFERENCE_FORMS and (reference := build_reference_prior(model, form)).is_proper:
        return reference.get_parameters({})
    return {}


def add_fitted_parameters(problem: Keys) -> Keys:
    """Return an exported problem with its prior's conjugate parameters, if it has any, for pages with no forms."""
    model = SCALAR_MODELS.get(problem[MODEL.name])
    parameters = _find_conjugate_parameters(problem, model) if model else {}
    return problem | {FITTED_PREFIX + name: serialize_number(round_significant(x, 8)) for name, x in parameters.items()}


def remove_fitted_parameters(problem: Keys) -> Keys:
    """Return an exported problem without what `add_fitted_parameters` added."""
    return {key: text for key, text in problem.items() if not key.startswith(FITTED_PREFIX)}
