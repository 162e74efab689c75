"""What the server keeps for each tab: copies of its files and its last page. The tab can restore all of it."""

import threading
import time
from collections import OrderedDict
from collections.abc import Collection
from dataclasses import dataclass, field

from explorer.data.tables import File
from explorer.views.page import Page
from explorer.views.serialization import PackOptions

IDLE_TIMEOUT_SECONDS = 180
MAX_TAB_COUNT = 1000
MAX_FILE_BYTES = 400 * 2**20  # over all tabs
_ACTIVE_INTERVAL_SECONDS = 2


@dataclass(eq=False)
class TabEntry:
    """One tab's cache. `page_id` identifies `page`, whose frames and downloads the tab may still request."""

    files: dict[str, File] = field(default_factory=dict)
    absent_files: Collection[str] = ()  # fingerprints that the browser has said it lacks
    page: Page | None = None
    page_id: str = ""
    options: PackOptions | None = None
    last_used_time: float = 0.0
    is_closed: bool = False  # the tab has said that it is closing, so its jobs can stop

    def clear(self) -> None:
        """Release the files and the page now. The page refers back to this entry, which would delay that."""
        self.files, self.page = {}, None


class TabCache:
    """Entries by tab token, least recently used first. Only the tab knows its token, so no link can reach a file."""

    def __init__(self) -> None:
        self._entries: OrderedDict[str, TabEntry] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, token: str) -> TabEntry:
        """Return the entry of `token`, creating it if needed, and mark it as used."""
        with self._lock:
            entry = self._entries.setdefault(token, TabEntry())
            entry.last_used_time = time.monotonic()
            self._entries.move_to_end(token)
            if len(self._entries) > MAX_TAB_COUNT:
                self._entries.popitem(last=False)[1].clear()
            return entry

    def add_files(self, token: str, files: Collection[File]) -> None:
        """Cache a tab's files. While the total exceeds MAX_FILE_BYTES, evict older ones, least recently used first."""
        new_files = {file.fingerprint: file for file in files}
        self.get(token).files.update(new_files)
        with self._lock:
            sizes = {
                key: sum(len(one.content) for one in [*entry.files.values()]) for key, entry in self._entries.items()
            }
            total_bytes = sum(sizes.values())
            for key, size in sizes.items():
                if total_bytes > MAX_FILE_BYTES and size:
                    self._entries[key].files = new_files if key == token else {}
                    self._entries[key].page, total_bytes = None, total_bytes - size

    def remove(self, token: str) -> None:
        """Drop everything that belongs to `token`."""
        with self._lock:
            entry = self._entries.pop(token, TabEntry())
            entry.is_closed = True
            entry.clear()

    def remove_expired(self) -> int:
        """Drop the entries that have been idle for IDLE_TIMEOUT_SECONDS, and return their count."""
        deadline = time.monotonic() - IDLE_TIMEOUT_SECONDS
        with self._lock:
            expired_tokens = [token for token, entry in self._entries.items() if entry.last_used_time < deadline]
            for token in expired_tokens:
                self._entries.pop(token).clear()
        return len(expired_tokens)

    def count_active_tabs(self, token: str) -> int:
        """Return the number of tabs that have made a request in the last two seconds, always counting `token`."""
        deadline = time.monotonic() - _ACTIVE_INTERVAL_SECONDS
        with self._lock:
            return 1 + sum(entry.last_used_time > deadline and key != token for key, entry in self._entries.items())
