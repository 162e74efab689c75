"""The model, prior and data that follow the user from page to page."""

from contextlib import suppress
from typing import Any

from explorer.core.errors import InputError
from explorer.core.query import Keys
from explorer.state.drafts import Drafts
from explorer.state.transitions import set_aside
from explorer.topics.base import Topic

_PROBLEM = "problem"
# The keys of a page when it was last shown, and the problem at that time.
_LAST_KEYS, _LAST_PROBLEM = "last", "last-problem"


def get_last_keys(slug: str, drafts: Drafts) -> Keys | None:
    """Return the keys that the page `slug` had when it was last shown."""
    return drafts.get(slug, _LAST_KEYS)


def record_page(slug: str, keys: Keys, drafts: Drafts) -> None:
    """Record the keys of the page on show."""
    drafts.put(keys, slug, _LAST_KEYS)


def record_problem(topic: Topic[Any, Any], keys: Keys, drafts: Drafts, *, is_resumed: bool) -> None:
    """Make the problem in `keys` the shared one if the user has changed it since the page was last shown.

    A page that was just resumed changes nothing, so that one which cannot show the problem leaves it as it is.
    """
    problem, shared_problem = topic.export_problem(keys), drafts.get(_PROBLEM)
    last_keys = get_last_keys(topic.slug, drafts)
    is_changed = not is_resumed and (last_keys is None or problem != topic.export_problem(last_keys))
    if problem is not None and (is_changed or shared_problem is None):
        drafts.put(shared_problem := problem, _PROBLEM)
    if is_resumed or is_changed:
        drafts.put(shared_problem, topic.slug, _LAST_PROBLEM)


def resume_page(topic: Topic[Any, Any], drafts: Drafts) -> Keys:
    """Return the keys that open a page as it was left, with the shared problem if that is new and it can show it."""
    own_keys, problem = get_last_keys(topic.slug, drafts) or {}, drafts.get(_PROBLEM)
    if problem is not None and problem != drafts.get(topic.slug, _LAST_PROBLEM):
        with suppress(InputError):
            if (keys := topic.import_problem(problem, own_keys)) != own_keys:
                set_aside(topic, own_keys, drafts)
                return keys
    return own_keys


def find_import_error(topic: Topic[Any, Any], keys: Keys, drafts: Drafts) -> InputError | None:
    """Return the reason why the page cannot show the shared problem, if it cannot."""
    if (problem := drafts.get(_PROBLEM)) is not None and problem != topic.export_problem(keys):
        try:
            topic.import_problem(problem, keys)
        except InputError as error:
            return error
    return None
