"""Bayes' rule as a script."""

from explorer.topics.bayes_rule.config import EvidenceConfig
from explorer.topics.bayes_rule.forms.analysis import FormConfig
from explorer.topics.bayes_rule.forms.models import DiscreteForm
from explorer.topics.shared.decisions.codegen import generate_decision_lines

_PRINT = "\nprint(json.dumps(numbers, indent=2))\n"

_MODELS = {
    "coins": """theta = np.array([0.25, 0.5, 0.75])
prior = np.array([(1 - fair) / 2, fair, (1 - fair) / 2])
log_likelihood = stats.binom.logpmf(heads, tosses, theta)""",
    "signal": """theta = np.array([0, 1])
prior = np.array([1 - ones, ones])
log_likelihood = stats.norm.logpdf(x, theta, sigma)""",
    "bias": """prior = stats.beta(a, b)
posterior = stats.beta(a + heads, b + tosses - heads)
evidence = stats.betabinom.pmf(heads, tosses, a, b)  # the integral of prior × likelihood""",
    "score": """prior = stats.norm(mu0, sd0)
precision = 1 / sd0**2 + 1 / sigma**2
posterior = stats.norm((mu0 / sd0**2 + x / sigma**2) / precision, precision**-0.5)
evidence = stats.norm.pdf(x, mu0, np.hypot(sd0, sigma))  # the integral of prior × likelihood""",
}
_SUM = """
kernel = prior * np.exp(log_likelihood)
posterior = special.softmax(np.log(prior) + log_likelihood)  # kernel / evidence, safe from underflow
columns = {"prior": prior, "likelihood": np.exp(log_likelihood), "kernel": kernel, "posterior": posterior}
numbers = {name: dict(zip((f"{value:g}" for value in theta), column)) for name, column in columns.items()}
numbers["evidence"] = kernel.sum()
"""
_INTEGRAL = """
numbers = {"evidence": evidence}
for name, distribution in {"prior": prior, "posterior": posterior}.items():
    numbers[name] = {"mean": distribution.mean(), "sd": distribution.std(), "median": distribution.median()}
"""


def _generate_form_script(config: FormConfig) -> str:
    form = config.form
    assignments = "".join(
        f"{parameter.name} = {float(config.values[parameter.name])!r}\n"
        for parameter in (*form.prior_params, *form.data_params)
    )
    modules, steps = ("special, stats", _SUM) if isinstance(form, DiscreteForm) else ("stats", _INTEGRAL)
    imports = f"import json\n\nimport numpy as np\nfrom scipy import {modules}"
    return f"{imports}\n\n{assignments}\n{_MODELS[form.name]}\n{steps}{_PRINT}"


def generate_script(config: EvidenceConfig | FormConfig) -> str:
    """Return a script that prints the posterior, the evidence and any decision."""
    if isinstance(config, FormConfig):
        return _generate_form_script(config)
    return f"""import json

import numpy as np

names = {config.names!r}
prior = np.array({config.prior.tolist()!r})
likelihood = np.array({config.likelihood.tolist()!r})  # the probability of the evidence under each hypothesis
results = {config.outcomes.tolist()!r}  # whether each test showed it

posterior, evidence = prior, 1.0
for is_observed in results:  # each posterior is the next prior
    kernel = posterior * (likelihood if is_observed else 1 - likelihood)
    posterior = kernel / kernel.sum()
    evidence *= kernel.sum()
numbers = {{"posterior": dict(zip(names, posterior)), "evidence": evidence}}
{generate_decision_lines(config.costs, "names") if config.has_decision else ""}{_PRINT}"""
