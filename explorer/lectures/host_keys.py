"""The address keys that say how a page is presented. No topic reads them."""

from explorer.state.session import Session

PRESENTING, SCENE_NUMBER = "lecture", "lecture_scene"
HIDDEN, AXES, PINNED = "lecture_hide", "lecture_axes", "lecture_pin"
ON = "on"
# The keys that a scene stores with those of its page.
SCENE_HOST_KEYS = (HIDDEN, AXES, PINNED)


def is_presenting(session: Session) -> bool:
    """Return whether lecture mode is on."""
    return session.host_keys.get(PRESENTING) == ON


def is_hiding(session: Session) -> bool:
    """Return whether lecture mode hides the posterior."""
    return is_presenting(session) and HIDDEN in session.host_keys


def set_host_key(session: Session, key: str, text: str | None) -> None:
    """Set a host key. None or "" removes it."""
    if text:
        session.host_keys[key] = text
    else:
        session.host_keys.pop(key, None)
