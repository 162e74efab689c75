"""How an action changes a topic's keys without discarding anything that the user entered."""

import math
from collections.abc import Collection
from typing import Any

from explorer.core.number_text import parse_number
from explorer.core.parameters import Choice, Number
from explorer.core.query import Changes, Keys, apply_changes
from explorer.state.drafts import Drafts
from explorer.state.evaluation import Evaluation
from explorer.topics.base import Alternative, Topic
from explorer.views.controls import Edit

# Keys that the user entered and that the current choices do not use. They return when a choice uses them again.
_INACTIVE = "inactive"
# The keys of a page that the user has not changed: its defaults, or a preset.
_UNEDITED = "unedited"


def _is_in_scope(alternative: Alternative, key: str) -> bool:
    if key == alternative.key or key in alternative.within:
        return False
    return key not in alternative.shared_keys if alternative.owned_keys is None else key in alternative.owned_keys


def _split_scope(alternative: Alternative, keys: Keys) -> tuple[Keys, Keys]:
    """Return the keys inside the scope of `alternative`, and those outside."""
    inside = {key: text for key, text in keys.items() if _is_in_scope(alternative, key)}
    return inside, {key: text for key, text in keys.items() if key not in inside}


def _get_draft_id(alternative: Alternative, keys: Keys) -> str:
    return "&".join(f"{key}={keys.get(key, '').strip().lower()}" for key in (*alternative.within, alternative.key))


def save_alternatives(topic: Topic[Any, Any], keys: Keys, drafts: Drafts) -> None:
    """Save `keys` as the draft of each alternative's current value."""
    inactive_keys = drafts.get(topic.slug, _INACTIVE) or {}
    for alternative in topic.alternatives:
        if alternative.key in keys:
            draft_id = _get_draft_id(alternative, keys)
            drafts.put(_split_scope(alternative, keys)[0], topic.slug, draft_id)
            drafts.put(_split_scope(alternative, inactive_keys)[0] or None, topic.slug, draft_id, _INACTIVE)


def _switch_alternatives(
    topic: Topic[Any, Any], keys: Keys, changes: Changes, explicit_keys: Collection[str], drafts: Drafts
) -> Keys:
    """Apply `changes`, exchanging the drafts of each alternative that they switch.

    `explicit_keys` are those that the user changed. If an alternative is among them, its draft takes precedence over
    the other changes. If not, the changes are the user's new work, and the draft that they replace is kept as earlier.
    """
    slug, target_keys = topic.slug, apply_changes(keys, changes)
    switched = [
        alternative
        for alternative in topic.alternatives
        if alternative.key in changes and target_keys.get(alternative.key) != keys.get(alternative.key)
    ]
    if not switched:
        return target_keys
    save_alternatives(topic, keys, drafts)
    inactive_keys, pending_changes = drafts.get(slug, _INACTIVE) or {}, dict(changes)
    for alternative in switched:
        if alternative.key not in pending_changes:
            continue  # The draft of an enclosing alternative has already set it.
        draft_id = _get_draft_id(alternative, target_keys)
        draft = drafts.get(slug, draft_id)
        keys, inactive_keys = _split_scope(alternative, keys)[1], _split_scope(alternative, inactive_keys)[1]
        if draft is not None and alternative.key in explicit_keys:
            keys |= draft
            inactive_keys |= drafts.get(slug, draft_id, _INACTIVE) or {}
            pending_changes = {
                key: text
                for key, text in pending_changes.items()
                if key in explicit_keys or not _is_in_scope(alternative, key)
            }
        elif draft:
            drafts.add_earlier(slug, _split_scope(alternative, target_keys)[1] | draft)
    drafts.put(inactive_keys or None, slug, _INACTIVE)
    return apply_changes(keys, pending_changes)


def _push_bounded_keys(evaluation: Evaluation, changes: Changes) -> Changes:
    """Add the changes that keep each `at_most` constraint true: a dragged slider takes its partner along."""
    keys, pushed = apply_changes(evaluation.keys, changes), dict(changes)
    for name, parameter in evaluation.parameters.items():
        if isinstance(parameter, Number) and (bound := parameter.at_most):
            value, limit = (parse_number(keys.get(key, "")) for key in (name, bound))
            if math.isfinite(limit) and value > limit and changes.keys() & {name, bound}:
                pushed |= {bound: keys[name]} if name in changes else {name: keys[bound]}
    return pushed


def exchange_inactive_keys(evaluation: Evaluation, keys: Keys, drafts: Drafts) -> Evaluation:
    """Return the evaluation of `keys` without those that have no effect, which become inactive.

    If a choice differs from that of `evaluation`, the inactive keys that the new choice uses are restored.
    """
    slug, old_keys = evaluation.topic.slug, evaluation.keys
    inactive_keys = dict(drafts.get(slug, _INACTIVE) or {})
    changed = evaluation.with_keys(keys)
    choice_keys = [key for key, one in (evaluation.parameters | changed.parameters).items() if isinstance(one, Choice)]
    if any(keys.get(key) != old_keys.get(key) for key in choice_keys):
        candidates = {key: text for key, text in inactive_keys.items() if key not in keys and key not in old_keys}
        while candidates:
            restored = evaluation.with_keys(candidates | keys)
            if not restored.parse_error:
                changed = restored
                break
            if candidates.pop(restored.parse_error.key, None) is None:
                break
    if (error := changed.parse_error) and error.code == "misspelt" and error.key in old_keys:
        # The user has seen the message, and no control of the page can correct the key's name.
        return exchange_inactive_keys(evaluation, apply_changes(keys, {error.key: None}), drafts)
    ignored_keys = {key: changed.entered_keys[key] for key in changed.ignored_keys}
    if ignored_keys:
        changed = evaluation.with_keys(apply_changes(changed.entered_keys, dict.fromkeys(ignored_keys)))
    inactive_keys = apply_changes(inactive_keys | ignored_keys, dict.fromkeys(changed.entered_keys))
    drafts.put(inactive_keys or None, slug, _INACTIVE)
    return changed


def evaluate_edit(evaluation: Evaluation, edit: Edit, drafts: Drafts) -> Evaluation:
    """Return the evaluation that follows `edit`. Raise InputError if the topic refuses it."""
    topic, keys = evaluation.topic, evaluation.keys
    changes = topic.apply_edit(evaluation.config, keys, edit)
    if edit.is_drag:
        changes = _push_bounded_keys(evaluation, changes)
    return exchange_inactive_keys(evaluation, _switch_alternatives(topic, keys, changes, edit.changes, drafts), drafts)


def mark_unedited(slug: str, keys: Keys, drafts: Drafts) -> None:
    """Record that `keys` are a default or a preset, and so need no draft when they are replaced."""
    drafts.put(keys, slug, _UNEDITED)


def set_aside(topic: Topic[Any, Any], keys: Keys, drafts: Drafts) -> None:
    """Keep the user's `keys` before a preset, an earlier state or another page's problem replaces them."""
    if keys and keys != drafts.get(topic.slug, _UNEDITED):
        save_alternatives(topic, keys, drafts)
        drafts.add_earlier(topic.slug, keys)
    drafts.put(None, topic.slug, _INACTIVE)
