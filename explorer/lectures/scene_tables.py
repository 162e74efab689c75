"""The copy of the user's table that a scene may carry: only the columns that its result uses."""

from explorer.core.errors import truncate_text
from explorer.core.query import Keys, apply_changes
from explorer.data.tables import File
from explorer.state.session import Session
from explorer.topics.registry import TOPICS, get_topic
from explorer.topics.shared.tables.link_keys import COPY, FILE_ID
lazy from explorer.uploads.sharing import copy_used_table, describe_used_table

_MAX_LISTED_COLUMNS = 12


def _names_file(session: Session) -> bool:
    return session.page in TOPICS and FILE_ID.name in session.keys


def describe_scene_table(session: Session) -> str:
    """Return a sentence on what a scene of the current page would copy, or "" if the page uses no table of the tab."""
    if not (_names_file(session) and (description := describe_used_table(session, get_topic(session.page)))):
        return ""
    file_name, column_names, row_count = description
    columns = ", ".join(map(truncate_text, column_names[:_MAX_LISTED_COLUMNS]))
    if len(column_names) > _MAX_LISTED_COLUMNS:
        columns += f", … ({len(column_names)})"
    return session.translate(
        "lecture.table_copy", name=truncate_text(file_name), columns=columns, rows=f"{row_count:,}"
    )


def extract_scene_data(session: Session, *, copies_table: bool) -> tuple[Keys, File | None]:
    """Return the keys for a scene of the current page, and if `copies_table`, the file that they open.

    Without a copy, the keys hold no data of the tab's table, even if the user has put it in the link.
    """
    if not describe_scene_table(session):
        return session.keys, None
    if copies_table and (copy := copy_used_table(session, get_topic(session.page))):
        return copy.keys, copy.file
    return apply_changes(session.keys, {COPY.name: None}), None
