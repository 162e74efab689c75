"""The keys and the numbers of the rule's four forms."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from explorer.core.number_text import serialize_number
from explorer.core.parameters import LEVEL, Choice, Number
from explorer.core.query import Query
from explorer.stats.summaries import summarize_distribution
from explorer.topics.base import Report
from explorer.topics.bayes_rule.forms.models import FORMS, ContinuousForm, DiscreteForm
from explorer.topics.shared.decisions.config import map_by_name

STEPS = ("prior", "likelihood", "kernel", "evidence", "posterior")
FORM = Choice("form", tuple(FORMS))
STEP = Number("step", len(STEPS), 1, len(STEPS), is_integer=True, slider=(1, len(STEPS)), label="rule_step")
FORM_PARAMETER_KEYS = frozenset(
    parameter.name for form in FORMS.values() for parameter in (*form.prior_params, *form.data_params)
)


@dataclass(frozen=True)
class FormConfig:
    """One of the four forms, and its numbers by link key."""

    form: DiscreteForm | ContinuousForm
    values: dict[str, float]


@dataclass(frozen=True)
class FormResult:
    """`columns` holds each step's values by θ if θ is discrete, and else summaries of the prior and the posterior."""

    config: FormConfig
    log_evidence: float
    columns: dict[str, dict[str, Any]]

    @property
    def evidence(self) -> float:
        """The marginal likelihood."""
        return float(np.exp(self.log_evidence))


def parse_form_config(query: Query) -> FormConfig:
    """Read and validate the keys of the selected form."""
    form = FORMS[query.read(FORM)]
    return FormConfig(form, query.read_all((*form.prior_params, *form.data_params, STEP, LEVEL)))


def compute_form_result(config: FormConfig) -> FormResult:
    """Apply Bayes' rule in the selected form."""
    form, values = config.form, config.values
    if isinstance(form, DiscreteForm):
        names = [serialize_number(theta) for theta in form.thetas]
        steps = {"prior": form.log_prior, "likelihood": form.log_likelihood, "kernel": form.log_kernel}
        columns = {name: map_by_name(names, np.exp(step(form.thetas, values))) for name, step in steps.items()}
        columns["posterior"] = map_by_name(names, form.compute_posterior(values))
    else:
        prior, _, posterior = form.compute_distributions(values)
        distributions = {"prior": prior, "posterior": posterior}
        columns = {name: asdict(summarize_distribution(one, values["level"])) for name, one in distributions.items()}
    return FormResult(config, float(np.squeeze(form.compute_log_evidence(values))), columns)


def build_form_report(result: FormResult) -> Report:
    """Return the page's numbers."""
    return {**result.columns, "evidence": result.evidence, "log_evidence": result.log_evidence}
