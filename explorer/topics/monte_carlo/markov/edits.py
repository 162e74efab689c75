"""The actions that rewrite the transition matrix."""

from contextlib import suppress

from explorer.core.errors import InputError
from explorer.core.query import Changes, Keys, Query
from explorer.topics.monte_carlo.markov.config import (
    MATRIX,
    PROPOSAL,
    STATE_KEY,
    MarkovConfig,
    normalize_rows,
    parse_markov_config,
    parse_square_matrix,
    serialize_matrix,
)
from explorer.views.controls import Edit
from explorer.views.player import PLAYHEAD

NORMALIZE_ACTION, METROPOLIS_ACTION, UNDO_ACTION = "normalise", "metropolis", "undo-metropolis"


def _change_matrix(config: MarkovConfig, keys: Keys, edit: Edit) -> Changes:
    text = keys.get(MATRIX.name, MATRIX.default)
    if edit.action == NORMALIZE_ACTION:
        return {MATRIX.name: serialize_matrix(normalize_rows(parse_square_matrix(text)))}
    if edit.action == METROPOLIS_ACTION:
        matrix = parse_markov_config(Query(keys)).metropolis_matrix
        return {MATRIX.name: serialize_matrix(matrix), PROPOSAL.name: keys.get(PROPOSAL.name, text)}
    if edit.action == UNDO_ACTION:
        return {MATRIX.name: keys.get(PROPOSAL.name, text), PROPOSAL.name: None}
    if MATRIX.name not in edit.changes:
        return edit.changes
    changes: dict[str, str | None] = {PROPOSAL.name: None}
    with suppress(InputError):
        if config.start >= (state_count := len(parse_square_matrix(edit.changes[MATRIX.name] or MATRIX.default))):
            changes[STATE_KEY] = str(state_count)
    return {**changes, **edit.changes}


def apply_markov_edit(config: MarkovConfig, keys: Keys, edit: Edit) -> Changes:
    """Return the changes for `edit`. A change of the chain makes the new run play from its start."""
    changes = _change_matrix(config, keys, edit)
    is_new_run = changes.keys() & {MATRIX.name, *config.values}
    return {PLAYHEAD.name: None, **changes} if is_new_run else changes
