"""The one exception that bad input raises."""

from functools import partial

MAX_EXCERPT_LENGTH = 60


class InputError(Exception):
    """Invalid input, identified by `code` and `details`. A Translator turns it into a message."""

    def __init__(self, code: str, **details: object) -> None:
        super().__init__(code, details)
        self.code = code
        self.details = details

    @property
    def key(self) -> str:
        """The link key at fault, here or in a nested error, without any "(entry)" suffix; "" if there is none."""
        nested_keys = (detail.key for detail in self.details.values() if isinstance(detail, InputError))
        return str(self.details.get("key") or next(nested_keys, "")).partition(" (")[0]

    def __reduce__(self) -> tuple[object, ...]:
        """Support pickling, so that a worker process can raise it."""
        return partial(InputError, self.code, **self.details), ()


def truncate_text(text: str) -> str:
    """Shorten a user's text to MAX_EXCERPT_LENGTH characters, for quoting in a message."""
    return text if len(text) <= MAX_EXCERPT_LENGTH else text[:MAX_EXCERPT_LENGTH] + "…"
