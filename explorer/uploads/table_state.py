"""What a tab remembers about its tables, besides the keys of the page on show."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

from explorer.core.query import Keys
from explorer.state.session import Session
from explorer.topics.shared.tables.link_keys import COPY, FILE_ID, TABLE_KEYS

_MAX_TABLE_COUNT = 6
_MAX_DRAFT_COUNT = 24


@dataclass(frozen=True)
class TableState:
    """Typed access to `entries`, the JSON object in the tab's state that belongs to the table panel."""

    entries: dict[str, Any]

    @classmethod
    def from_session(cls, session: Session) -> Self:
        """Return the state of the session's tab."""
        return cls(session.tab_state.setdefault("tables", {}))

    def get_dialog(self, page: str) -> str:
        """Return the dialog that is open on `page`: "paste", "edit", "preview", or "" for none."""
        dialog_page, dialog = self.entries.get("dialog", ("", ""))
        return str(dialog) if dialog_page == page else ""

    def set_dialog(self, page: str, dialog: str) -> None:
        """Open a dialog on `page`, or with "" close it."""
        self.entries["dialog"] = [page, dialog]

    @property
    def first_editor_row(self) -> int:
        """The number of the first row that the editor shows."""
        return int(self.entries.get("first_editor_row", 1))

    def scroll_editor(self, first_row: int) -> None:
        """Make the editor start at the row numbered `first_row`."""
        self.entries["first_editor_row"] = first_row

    @property
    def paste_id(self) -> str:
        """The fingerprint of the file that holds the text in the paste box, or ""."""
        return str(self.entries.get("paste_id", ""))

    def set_paste_id(self, fingerprint: str) -> None:
        """Record the file that holds the text in the paste box."""
        self.entries["paste_id"] = fingerprint

    def list_tables(self) -> list[Keys]:
        """Return the file and layer keys of each table that the tab has used, the latest first."""
        return list(self.entries.get("tables", []))

    def record_table(self, keys: Keys) -> None:
        """Make the table that `keys` name the latest."""
        table_keys = {key: text for key, text in keys.items() if key in TABLE_KEYS and key != COPY.name}
        others = [other for other in self.list_tables() if other[FILE_ID.name] != keys[FILE_ID.name]]
        self.entries["tables"] = [table_keys, *others][:_MAX_TABLE_COUNT]

    def save_draft(self, draft_id: str, keys: Keys, names: Collection[str]) -> None:
        """Save those of `keys` that are among `names`, dropping the oldest draft past a limit."""
        drafts = [draft for draft in self.entries.get("drafts", []) if draft[0] != draft_id]
        draft = {key: text for key, text in keys.items() if key in names}
        self.entries["drafts"] = [[draft_id, draft], *drafts][:_MAX_DRAFT_COUNT] if draft else drafts

    def get_draft(self, draft_id: str) -> Keys:
        """Return the keys saved under `draft_id`, or {}."""
        return next((dict(keys) for other_id, keys in self.entries.get("drafts", []) if other_id == draft_id), {})
