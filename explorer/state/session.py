"""One tab's state for the duration of one request. The browser owns the state; the server keeps only caches."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from explorer.core.errors import InputError
from explorer.core.execution import Executor, run_inline
from explorer.core.query import Keys
from explorer.data.tables import File
from explorer.i18n.translator import Translator

# A "tab" file survives a reload and ends with its tab. A "browser" file stays until it is deleted.
type FileScope = Literal["tab", "browser"]


class StorageNeededError(Exception):
    """The request lacks the localStorage entry `args[0]`. The browser repeats the request with it."""


class FileNeededError(Exception):
    """The server lacks the file with the fingerprint `args[0]`. The browser sends it and repeats the request."""


@dataclass
class Session:
    """The state that a request brings, as the request's handlers change it.

    Attributes:
        page: The slug of the page on show: a topic's, "home" or "course".
        keys: The page's link keys, without the host's.
        host_keys: The keys of lecture mode and embedding, which share the address with the page's.
        language: "en" or "zh".
        tab_state: JSON values that the tab keeps across reloads and sends with every request, by owner. Keep it small.
        storage: The localStorage entries that came with the request; None for one that does not exist.
        origin: The URL of the home page as the browser sees it, without a closing slash.
        find_file: Returns one of the browser's files by fingerprint, or None if the browser does not have it. It may
            raise FileNeededError.
        listening_address: The address on which students reach the server, or on which it shuts them out.
        storage_writes: localStorage entries to write; None deletes one.
        file_writes: Files for the browser to keep.
        file_deletions: Fingerprints of "browser" files to delete.
        refusal: Why the request's last action was refused, to be shown beside the control that its `key` names.
    """

    page: str = "home"
    keys: Keys = field(default_factory=dict)
    host_keys: Keys = field(default_factory=dict)
    language: str = "en"
    tab_state: dict[str, Any] = field(default_factory=dict)
    storage: Mapping[str, str | None] = field(default_factory=dict)
    origin: str = "http://127.0.0.1:8501"
    executor: Executor = run_inline
    find_file: Callable[[str], File | None] = lambda fingerprint: None
    listening_address: str | None = "127.0.0.1"
    find_lan_address: Callable[[], str | None] = lambda: None
    storage_reads: set[str] = field(default_factory=set)
    storage_writes: dict[str, str | None] = field(default_factory=dict)
    file_writes: dict[str, tuple[File, FileScope]] = field(default_factory=dict)
    file_deletions: set[str] = field(default_factory=set)
    refusal: InputError | None = None

    @property
    def translate(self) -> Translator:
        """The translator for `language`."""
        return Translator(self.language)

    def read_storage(self, name: str) -> str | None:
        """Return the localStorage entry `name`, as it is at the time of this request."""
        self.storage_reads.add(name)
        if name in self.storage_writes:
            return self.storage_writes[name]
        if name not in self.storage:
            raise StorageNeededError(name)
        return self.storage[name]

    def read_file(self, fingerprint: str) -> File | None:
        """Return the browser's file with this fingerprint, or None."""
        if fingerprint in self.file_writes:
            return self.file_writes[fingerprint][0]
        return self.find_file(fingerprint)

    def write_file(self, file: File, scope: FileScope = "tab") -> None:
        """Have the browser keep `file` under its fingerprint."""
        self.file_writes[file.fingerprint] = file, scope
