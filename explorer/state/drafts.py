"""The work that a tab has set aside: by page, by alternative, and as replaced states."""

from dataclasses import dataclass
from typing import Any

from explorer.core.query import Keys

MAX_EARLIER_STATES = 20


@dataclass(frozen=True)
class Drafts:
    """Typed access to `entries`, a JSON object that the tab stores. Every value in it is a Keys or a list of them."""

    entries: dict[str, Any]

    def get(self, *path: str) -> Keys | None:
        """Return the keys saved under `path`, or None."""
        return self.entries.get("/".join(path))

    def put(self, keys: Keys | None, *path: str) -> None:
        """Save `keys` under `path`. None deletes the entry."""
        if keys is None:
            self.entries.pop("/".join(path), None)
        else:
            self.entries["/".join(path)] = keys

    def list_earlier(self, slug: str) -> list[Keys]:
        """Return the replaced states of a page, the latest first."""
        return self.entries.get(f"{slug}/earlier", [])

    def add_earlier(self, slug: str, keys: Keys) -> None:
        """Record a state that is about to be replaced."""
        others = [state for state in self.list_earlier(slug) if state != keys]
        self.entries[f"{slug}/earlier"] = [keys, *others][:MAX_EARLIER_STATES]
