"""The lectures that a browser keeps: an index and one localStorage entry each, with their tables as browser files."""

import hashlib
import json
import secrets
from contextlib import suppress
from dataclasses import asdict, dataclass

from explorer.core.errors import InputError, truncate_text
from explorer.data.tables import File
from explorer.lectures.file_format import Lecture, parse_stored_lecture, serialize_lecture
from explorer.state.session import Session

INDEX_STORAGE_NAME = "bayes-explorer.lectures"
# Release 0.1.0 kept its one lecture here. It stays in place, as the library's first entry.
LEGACY_STORAGE_NAME = "bayes-explorer-lecture"
MAX_LECTURES = 100

_LEGACY_ID = "first"


@dataclass(frozen=True)
class LibraryEntry:
    """What the index records about a lecture, so that listing the library loads none."""

    lecture_id: str
    title: str
    scene_count: int
    digest: str
    table_ids: list[str]


def compute_digest(lecture: Lecture) -> str:
    """Return a short hash of the lecture's content."""
    return hashlib.sha256(serialize_lecture(lecture).encode()).hexdigest()[:16]


def _make_entry(lecture_id: str, lecture: Lecture) -> LibraryEntry:
    table_ids = [table.fingerprint for table in lecture.tables]
    return LibraryEntry(lecture_id, lecture.title, len(lecture.scenes), compute_digest(lecture), table_ids)


def _get_storage_name(lecture_id: str) -> str:
    return LEGACY_STORAGE_NAME if lecture_id == _LEGACY_ID else f"bayes-explorer.lecture.{lecture_id}"


class Library:
    """The browser's lectures as of this request.

    Attributes:
        entries: The index, by lecture id.
        last_open_id: The id of the lecture that a new tab opens.
    """

    def __init__(self, session: Session) -> None:
        self._session = session
        self.entries: dict[str, LibraryEntry] = {}
        self.last_open_id = ""
        try:
            index = json.loads(session.read_storage(INDEX_STORAGE_NAME) or "")
            self.entries = {entry["lecture_id"]: LibraryEntry(**entry) for entry in index["lectures"]}
            self.last_open_id = str(index["open"])
        except ValueError, LookupError, TypeError, RecursionError:
            self._adopt_legacy_lecture()

    def _adopt_legacy_lecture(self) -> None:
        if text := self._session.read_storage(LEGACY_STORAGE_NAME):
            # An unreadable lecture is listed too, so that only the user deletes it.
            self.entries = {_LEGACY_ID: LibraryEntry(_LEGACY_ID, "", 0, "unreadable", [])}
            self.last_open_id = _LEGACY_ID
            with suppress(InputError):
                self.entries[_LEGACY_ID] = _make_entry(_LEGACY_ID, parse_stored_lecture(text))

    def _write_index(self) -> None:
        index = {"open": self.last_open_id, "lectures": [asdict(entry) for entry in self.entries.values()]}
        self._session.storage_writes[INDEX_STORAGE_NAME] = json.dumps(index, ensure_ascii=False)

    def set_last_open(self, lecture_id: str) -> None:
        """Record the lecture that a new tab opens."""
        self.last_open_id = lecture_id
        self._write_index()

    def get_digest(self, lecture_id: str) -> str:
        """Return the digest of a stored lecture, or "" if there is none with this id."""
        return self.entries[lecture_id].digest if lecture_id in self.entries else ""

    def allocate_id(self) -> str:
        """Return an id for a new lecture. Raise InputError if the library is full."""
        if len(self.entries) >= MAX_LECTURES:
            raise InputError("lecture_library_full", limit=MAX_LECTURES)
        return secrets.token_hex(6)

    def load_lecture(self, lecture_id: str) -> Lecture:
        """Return a stored lecture. Raise InputError if its entry is missing or damaged."""
        try:
            return parse_stored_lecture(self._session.read_storage(_get_storage_name(lecture_id)) or "")
        except InputError as error:
            raise InputError("lecture_stored", cause=error) from error

    def save_lecture(self, lecture_id: str, lecture: Lecture | None) -> None:
        """Store `lecture` under `lecture_id`, or delete the entry if it is None.

        A table that no lecture uses any more becomes a file of this tab, so that Undo can still find it.
        """
        session, entries = self._session, dict(self.entries)
        if lecture is None:
            entries.pop(lecture_id, None)
        else:
            entries[lecture_id] = _make_entry(lecture_id, lecture)
        old_ids, new_ids = (
            {table_id for entry in index.values() for table_id in entry.table_ids} for index in (self.entries, entries)
        )
        for table_id in old_ids ^ new_ids:
            if file := session.read_file(table_id):
                session.write_file(file, "browser" if table_id in new_ids else "tab")
        session.file_deletions = (session.file_deletions | old_ids) - new_ids
        session.storage_writes[_get_storage_name(lecture_id)] = serialize_lecture(lecture) if lecture else None
        self.entries = entries
        self._write_index()


def write_lecture_file(session: Session, lecture: Lecture) -> bytes:
    """Return the lecture's file, with its tables. Raise InputError if the browser no longer has one of them."""
    files: dict[str, File] = {}
    for table in lecture.tables:
        if (file := session.read_file(table.fingerprint)) is None:
            raise InputError("lecture_table_missing", name=truncate_text(table.name))
        files[table.fingerprint] = file
    return serialize_lecture(lecture, files).encode()
