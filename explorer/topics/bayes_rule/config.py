"""The keys that give a list of hypotheses and the evidence about them."""

from dataclasses import dataclass

import numpy as np

from explorer.core.arrays import Array, Values
from explorer.core.errors import InputError
from explorer.core.lists import MAX_LIST_LENGTH, check_distinct, parse_entry, split_entries
from explorer.core.number_text import normalize_text
from explorer.core.parameters import Choice, Number, Text, define_count
from explorer.core.query import Query
from explorer.i18n.translator import Translator
from explorer.stats.hypotheses import replace_probability
from explorer.topics.bayes_rule.forms.analysis import FORM, FormConfig, parse_form_config
from explorer.topics.shared.decisions.config import LOSS, REJECT, Costs, read_costs

MAX_HYPOTHESIS_COUNT = 200
MAX_RESULT_COUNT = 100
# With more hypotheses than this, only the one in focus has sliders.
_MAX_SLIDER_COUNT = 3
# A prior written to two decimals, such as three times 0.33, may miss 1 by this much.
_PRIOR_TOTAL_TOLERANCE = 0.0201

OWN_EXAMPLE = "own"
EXAMPLES = {
    "screening": {"names": "ill,well", "prior": "0.01,0.99", "likelihood": "0.9,0.1"},
    "cabs": {"names": "blue,green", "prior": "0.15,0.85", "likelihood": "0.8,0.2"},
    "monty-hall": {"names": "door 1,door 2,door 3", "prior": "1/3,1/3,1/3", "likelihood": "0.5,1,0"},
    OWN_EXAMPLE: {"names": "H1,H2", "prior": "0.01,0.99", "likelihood": "0.9,0.1"},
}
LIST_KEYS = ("names", "prior", "likelihood")
FOCUS_KEY = "focus"
VIEW = Choice("view", ("evidence", "decide", "forms"))
EXAMPLE = Choice("example", tuple(EXAMPLES))
RESULTS = Text("results", "yes")
_RESULT = Choice(RESULTS.name, ("yes", "no"))
_PRIOR, _LIKELIHOOD = Number("prior", 0, low=0), Number("likelihood", 0, 0, 1)


@dataclass(frozen=True, eq=False)
class EvidenceConfig:
    """A list of hypotheses, the results of a repeated test, and the losses of deciding between them.

    Attributes:
        example: The built-in example whose hypotheses these are, or OWN_EXAMPLE.
        entries: The lists of LIST_KEYS as they were typed.
        outcomes: For each test, whether the evidence was observed.
        focus: The index of the hypothesis that the sentence is about.
        has_decision: Whether the report includes the decision.
    """

    view: str
    example: str
    names: list[str]
    prior: Array
    likelihood: Array
    entries: dict[str, list[str]]
    outcomes: Array
    focus: int
    costs: Costs
    has_decision: bool

    @property
    def slider_entries(self) -> dict[str, tuple[str, int]]:
        """The list, "prior" or "likelihood", and the index in it that each slider sets, by the slider's key."""
        count = len(self.names)
        indices = list(range(count)) if count <= _MAX_SLIDER_COUNT else [self.focus]
        lists = {"prior": [self.focus] if count == 2 else indices, "likelihood": indices}
        return {f"{key}_{index + 1}": (key, index) for key, key_indices in lists.items() for index in key_indices}

    @property
    def values(self) -> dict[str, float]:
        """The value of each slider, by key."""
        lists = {"prior": self.prior, "likelihood": self.likelihood}
        return {slider: float(lists[key][index]) for slider, (key, index) in self.slider_entries.items()}

    def compute_probabilities(self, values: Values) -> tuple[Array, Array]:
        """Return the prior and the likelihood at the slider `values`, with one row for each frame."""
        prior, likelihood = self.prior[None], self.likelihood[None]
        for slider, (key, index) in self.slider_entries.items():
            if key == "likelihood":
                likelihood = np.where(np.arange(len(self.names)) == index, values[slider], likelihood)
            elif np.ndim(values[slider]):
                prior = replace_probability(self.prior, index, values[slider])
        return prior, likelihood

    def translate_names(self, translate: Translator) -> list[str]:
        """Return the names to show: the user's own, or the example's in their language."""
        if self.example == OWN_EXAMPLE:
            return self.names
        return [translate(f"bayes-rule.{self.example}.name{number}") for number in range(1, len(self.names) + 1)]


def _read_entries(query: Query, defaults: dict[str, str]) -> dict[str, list[str]]:
    """Return the three lists. A missing one is that of `defaults`, if it has the right length."""
    lists = {key: split_entries(query.peek(Text(key, max_length=MAX_LIST_LENGTH))) for key in LIST_KEYS}
    default_count = len(split_entries(defaults["names"]))
    first_key = next((key for key in LIST_KEYS if lists[key]), None)
    count = len(lists[first_key]) if first_key else default_count
    if not 2 <= count <= MAX_HYPOTHESIS_COUNT:
        raise InputError("hypotheses_number", key=first_key, count=count, limit=MAX_HYPOTHESIS_COUNT)
    if count != default_count:
        names = ",".join(f"H{number}" for number in range(1, count + 1))
        defaults = {"names": names, "prior": ",".join([f"1/{count}"] * count)}
    for key in LIST_KEYS:
        lists[key] = split_entries(query.read(Text(key, defaults.get(key, ""), MAX_LIST_LENGTH)))
        if len(lists[key]) != count:
            raise InputError("hypotheses_entries", key=key, count=len(lists[key]), size=count)
    if not all(lists["names"]):
        raise InputError("hypothesis_unnamed", key="names", row=lists["names"].index("") + 1)
    check_distinct("names", lists["names"])
    return lists


def _parse_list(parameter: Number, entries: dict[str, list[str]]) -> Array:
    pairs = zip(entries[parameter.name], entries["names"], strict=True)
    return np.array([parse_entry(parameter, entry, name) for entry, name in pairs])


def _normalize_prior(weights: Array) -> Array:
    """Return `weights` divided by their total. Only integers, which are odds or counts, may add up to other than 1."""
    total = weights.sum()
    if not total or (abs(total - 1) > _PRIOR_TOTAL_TOLERANCE and (weights % 1).any()):
        raise InputError("prior_total", key=_PRIOR.name, total=f"{total:.6g}")
    return weights / total


def _read_outcomes(query: Query) -> Array:
    results = split_entries(normalize_text(query.read(RESULTS)))
    if len(results) > MAX_RESULT_COUNT:
        raise InputError("too_many_results", key=RESULTS.name, limit=MAX_RESULT_COUNT)
    return np.array([_RESULT.parse(result) == "yes" for result in results or [RESULTS.default]])


def parse_config(query: Query) -> EvidenceConfig | FormConfig:
    """Read and validate the keys of the view that the link selects."""
    has_costs = query.has(LOSS.name) | query.has(REJECT.name)
    view = query.read(VIEW.with_default("forms" if query.has(FORM.name) else "decide" if has_costs else "evidence"))
    if view == "forms":
        return parse_form_config(query)
    example = query.peek(EXAMPLE)
    entries = _read_entries(query, EXAMPLES[example])
    names = entries["names"]
    example = example if names == split_entries(EXAMPLES[example]["names"]) else OWN_EXAMPLE
    query.read(EXAMPLE.with_default(example))
    prior, likelihood = _normalize_prior(_parse_list(_PRIOR, entries)), _parse_list(_LIKELIHOOD, entries)
    focus = int(query.read(define_count(FOCUS_KEY, 1, (1, 2), low=1, high=len(names)))) if query.has(FOCUS_KEY) else 1
    outcomes, costs = _read_outcomes(query), read_costs(query, names)
    has_decision = has_costs or view == "decide"
    return EvidenceConfig(view, example, names, prior, likelihood, entries, outcomes, focus - 1, costs, has_decision)
