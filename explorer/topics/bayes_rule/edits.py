"""The changes of link keys for the actions on a list of hypotheses."""

from collections.abc import Iterable, Sequence

import numpy as np

from explorer.core.lists import join_entries, split_entries
from explorer.core.parameters import MIN_MAGNITUDE, Number
from explorer.core.query import Changes, Keys
from explorer.stats.hypotheses import replace_probability
from explorer.topics.bayes_rule.analysis import compute_result
from explorer.topics.bayes_rule.config import EXAMPLE, FOCUS_KEY, LIST_KEYS, OWN_EXAMPLE, RESULTS, EvidenceConfig
from explorer.topics.shared.decisions.config import LOSS, LOSS_KEYS, MISTAKE_KEY
from explorer.topics.shared.decisions.controls import apply_loss_edit
from explorer.views.controls import Edit

# "add-result" is followed by a colon and the result. The last two are followed by a colon and, for an example, its
# names in the user's language.
ADD_RESULT, UNDO_RESULT, ADOPT_POSTERIOR, ADD_HYPOTHESIS = "add-result", "undo-result", "adopt", "add-hypothesis"
# Equal likelihoods leave the prior unchanged.
_NEUTRAL_LIKELIHOOD = "0.5"


def _format_probabilities(probabilities: Iterable[float]) -> list[str]:
    return [f"{max(probability, MIN_MAGNITUDE):.12g}" if probability else "0" for probability in probabilities]


def _apply_slider_changes(config: EvidenceConfig, changes: Changes) -> Changes:
    """Return `changes` with those of single entries replaced by changes of their lists."""
    sliders, lists, prior = config.slider_entries, {}, config.prior
    for slider in (key for key in changes if key in sliders):
        (key, index), text = sliders[slider], (changes[slider] or "").strip()
        probability = Number(slider, 0, 0, 1).parse(text)
        if key == "prior":
            prior = replace_probability(prior, index, np.array(probability))[0]
            lists[key] = _format_probabilities(prior)
        lists.setdefault(key, list(config.entries[key]))[index] = text
    other_changes = {key: text for key, text in changes.items() if key not in sliders}
    return other_changes | {key: join_entries(entries) for key, entries in lists.items()}


def _add_hypothesis(config: EvidenceConfig, keys: Keys, names: Sequence[str]) -> Changes:
    """Return the changes that append a hypothesis with an equal share of the prior, and 0-1 losses."""
    count = len(names)
    name = next(name for number in range(count + 1, 2 * count + 2) if (name := f"H{number}") not in names)
    changes = {
        "names": join_entries([*names, name]),
        "prior": ",".join(_format_probabilities(np.append(config.prior * count, 1) / (count + 1))),
        "likelihood": join_entries([*config.entries["likelihood"], _NEUTRAL_LIKELIHOOD]),
        MISTAKE_KEY: None,
    }
    if LOSS.name in keys:
        rows = [*([*row, "1"] for row in config.costs.entries), ["1"] * count + ["0"]]
        changes[LOSS.name] = ";".join(map(join_entries, rows))
    return changes


def _adopt_posterior(config: EvidenceConfig, names: Sequence[str]) -> Changes:
    """Return the changes that make the posterior the prior of new evidence, whose likelihoods the user then sets."""
    return {
        "names": join_entries(names),
        "prior": ",".join(_format_probabilities(compute_result(config).posterior)),
        "likelihood": ",".join([_NEUTRAL_LIKELIHOOD] * len(names)),
        RESULTS.name: None,
    }


def apply_edit(config: EvidenceConfig, keys: Keys, edit: Edit) -> Changes:
    """Return the changes for `edit`. Raise InputError if a slider's text is not a probability."""
    action, _, argument = edit.action.partition(":")
    results = ["yes" if outcome else "no" for outcome in config.outcomes]
    names = shown_names if len(shown_names := split_entries(argument)) == len(config.names) else config.names
    if action == ADD_RESULT:
        return {RESULTS.name: ",".join([*results, argument])}
    if action == UNDO_RESULT:
        return {RESULTS.name: ",".join(results[:-1]) or None}
    if action == ADOPT_POSTERIOR:
        changes = _adopt_posterior(config, names)
    elif action == ADD_HYPOTHESIS:
        changes = _add_hypothesis(config, keys, names)
    else:
        changes = apply_loss_edit(config.costs, _apply_slider_changes(config, edit.changes))
    if "names" in edit.changes and len(split_entries(edit.changes["names"] or "")) < len(config.names):
        # These keys are indices, which a shorter list may not have.
        changes = {**changes, FOCUS_KEY: None, MISTAKE_KEY: None}
    if "names" in changes or changes.get(EXAMPLE.name) == OWN_EXAMPLE:
        # The hypotheses become the user's own, and the example keeps its draft.
        current_keys = {key: keys[key] for key in (*LIST_KEYS, RESULTS.name, FOCUS_KEY, *LOSS_KEYS) if key in keys}
        return {**current_keys, **changes, EXAMPLE.name: OWN_EXAMPLE}
    return changes
