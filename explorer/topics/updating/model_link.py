"""The current problem as a text in the Model page's language."""

import numpy as np

from explorer.core.number_text import round_significant, serialize_number
from explorer.i18n.translator import Translator
from explorer.stats.conjugate.base import ScalarModel
from explorer.stats.observations import DataKind
from explorer.topics.shared.model_links import build_model_link, format_data, tabulate_density
from explorer.topics.shared.problem.config import EXPOSURE_KEY
from explorer.topics.updating.analysis import UpdatingResult
from explorer.views.elements import Element

# A larger sample is written as its sufficient statistics where the language can express their likelihood.
_MAX_LISTED_COUNT = 100
# A larger sample does not fit in a link.
_MAX_LINKED_COUNT = 2000


def _write_observations(result: UpdatingResult, max_count: int) -> list[str]:
    """Return the statements that list the observations seen, or nothing if they are unknown or too many."""
    observations, count = result.config.problem.observations, int(result.stats.n)
    if observations is None or observations.exposures is not None or count > max_count:
        return []
    rows = observations.in_arrival_order
    repeats = np.diff(np.minimum(np.cumsum(rows.weights[:count]), count), prepend=0).astype(int)
    columns = {"x": rows.x, "y": rows.values}
    return [
        format_data(name, np.repeat(column[:count], repeats)) for name, column in columns.items() if column is not None
    ]


def write_model_text(result: UpdatingResult) -> str | None:
    """Return the prior and the observations seen as a model, or None if the language cannot express them."""
    model, values, stats = result.config.problem.model, result.config.values, result.stats
    if model.text is None or not stats.n:
        return None
    relative_exposure = stats.n if stats.relative_exposure is None else stats.relative_exposure
    numbers = {
        "n": stats.n,
        "total": stats.total,
        "mean": stats.mean,
        "scatter": stats.scatter,
        "centre": stats.predictor.centre if stats.predictor else 0,
        "statistic": model.get_statistic(values, stats) if isinstance(model, ScalarModel) else 0,
        "total_exposure": relative_exposure * values.get(EXPOSURE_KEY, 1),
    }
    # A sum of squares or of waiting times has no density at 0.
    positive_names = ("total",) if model.kind is DataKind.TIME else ("scatter", "statistic")
    template = model.text.summary_likelihood
    has_summary = bool(template) and all(numbers[name] > 0 for name in positive_names if name in template)
    if data_lines := _write_observations(result, _MAX_LISTED_COUNT if has_summary else _MAX_LINKED_COUNT):
        likelihood = model.text.likelihood
    elif has_summary:
        likelihood = template
    else:
        return None
    fields = {name: serialize_number(round_significant(value, 14)) for name, value in (values | numbers).items()}
    return "\n".join([*data_lines, model.text.prior.format(**fields), likelihood.format(**fields)])


def build_open_as_model_link(result: UpdatingResult, translate: Translator) -> list[Element]:
    """Return the link that opens this problem on the Model page with its exact marginals, if there is one."""
    model, code = result.config.problem.model, write_model_text(result)
    if code is None or model.text is None:
        return []
    marginals = model.get_marginals(result.posterior).values()
    exact = {name: tabulate_density(marginal) for name, marginal in zip(model.text.names, marginals, strict=True)}
    return build_model_link(code, translate, exact=exact)
