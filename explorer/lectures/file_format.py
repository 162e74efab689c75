"""A lecture and its JSON form. Version 2 adds `tables` to version 1."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from explorer.core.errors import InputError, truncate_text
from explorer.core.query import HOST_KEYS, MAX_LINK_LENGTH, Keys, build_link, split_link
from explorer.data.tables import File
from explorer.lectures.host_keys import SCENE_HOST_KEYS
from explorer.topics.registry import PAGES
from explorer.topics.shared.tables.link_keys import EDIT_ID, FILE_ID

FORMAT, VERSION = "bayes-explorer-lecture", 2
MAX_FILE_MB, MAX_TEXT_KB = 20, 1000
MAX_FILE_BYTES = MAX_FILE_MB * 10**6
MAX_SCENES, MAX_CAPTION_LENGTH, MAX_TITLE_LENGTH = 100, 300, 100

_MAX_NAME_LENGTH = 1000


@dataclass(frozen=True)
class Scene:
    """A page, its link keys and a plain-text caption."""

    page: str
    keys: Keys
    caption: str = ""

    @classmethod
    def from_address(cls, page: str, keys: Mapping[str, str], caption: str = "") -> Self:
        """Return the scene at an address. It omits the language, so that it opens in the presenter's."""
        scene_keys = {key: text for key, text in keys.items() if key not in HOST_KEYS or key in SCENE_HOST_KEYS}
        return cls(page, scene_keys, caption.strip())

    @property
    def link(self) -> str:
        """The scene as `page?query`."""
        return build_link(self.page, self.keys)


class TableReference(NamedTuple):
    """A table that a lecture carries. `byte_count` is the size of its content as a JSON string."""

    fingerprint: str
    name: str
    byte_count: int

    @classmethod
    def from_file(cls, file: File) -> Self:
        """Return the reference to a UTF-8 CSV file."""
        return cls(file.fingerprint, file.name, len(json.dumps(file.content.decode(), ensure_ascii=False).encode()))


@dataclass(frozen=True)
class Lecture:
    """A title, scenes in order, and references to the tables that the scenes open."""

    title: str = ""
    scenes: tuple[Scene, ...] = ()
    tables: tuple[TableReference, ...] = ()

    def prune_tables(self) -> Self:
        """Return the lecture with one reference to each table that a scene uses, and no others."""
        used_ids = {scene.keys.get(FILE_ID.name) for scene in self.scenes}
        tables = {table.fingerprint: table for table in self.tables if table.fingerprint in used_ids}
        return replace(self, tables=tuple(tables.values()))


def serialize_lecture(lecture: Lecture, files: Mapping[str, File] | None = None) -> str:
    """Return the lecture as JSON, with the content of its tables from `files`, or with references only if None.

    A lecture without tables is written as version 1, which earlier releases open.
    """

    def serialize_table(table: TableReference) -> dict[str, Any]:
        if files is None:
            return {"id": table.fingerprint, "name": table.name, "bytes": table.byte_count}
        return {"id": table.fingerprint, "name": table.name, "content": files[table.fingerprint].content.decode()}

    document = {
        "format": FORMAT,
        "version": VERSION if lecture.tables else 1,
        "title": lecture.title,
        "scenes": [{"caption": scene.caption, "link": scene.link} for scene in lecture.scenes],
    }
    if lecture.tables:
        document["tables"] = [serialize_table(table) for table in lecture.tables]
    return json.dumps(document, ensure_ascii=False, indent=2) + "\n"


def _read_text(entry: dict[str, Any], field: str, max_length: int) -> str:
    text = entry.get(field, "")
    # JSON can encode a lone surrogate, which UTF-8 cannot.
    if not isinstance(text, str) or text.encode(errors="replace").decode() != text:
        raise InputError("lecture_not_text", field=field)
    if len(text) > max_length:
        raise InputError("lecture_long_text", field=field, limit=f"{max_length:,}")
    return text


def _parse_scene(entry: object) -> Scene:
    if not isinstance(entry, dict) or "link" not in entry:
        raise InputError("lecture_no_link")
    page, query = split_link(_read_text(entry, "link", MAX_LINK_LENGTH))
    if page not in PAGES:
        raise InputError("unknown_page", value=truncate_text(page), options=", ".join(PAGES))
    scene = Scene.from_address(page, query.keys, _read_text(entry, "caption", MAX_CAPTION_LENGTH))
    # Percent-encoding may lengthen the link.
    _read_text({"link": scene.link}, "link", MAX_LINK_LENGTH)
    return scene


def _parse_document(content: bytes) -> dict[str, Any]:
    """Return the JSON object in `content`, migrated to the current version."""
    if len(content) > MAX_FILE_BYTES:
        raise InputError("lecture_too_large", limit=MAX_FILE_MB)
    try:
        document = json.loads(content)
    except json.JSONDecodeError as error:
        raise InputError("lecture_damaged", line=error.lineno) from error
    except (ValueError, RecursionError) as error:
        raise InputError("lecture_other_file") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError("lecture_other_file")
    version = document.get("version")
    if type(version) is not int or version < 1:
        raise InputError("lecture_no_version")
    if version > VERSION:
        raise InputError("lecture_newer", version=truncate_text(str(version)), known=VERSION)
    # Version 1 ignores unknown fields, `tables` included.
    tables = document.get("tables", []) if version > 1 else []
    if not isinstance(tables, list) or len(tables) > MAX_SCENES or not all(isinstance(one, dict) for one in tables):
        raise InputError("lecture_bad_tables")
    return document | {"tables": tables}


def _parse_scenes(document: dict[str, Any]) -> Lecture:
    entries, scenes = document.get("scenes"), []
    if not isinstance(entries, list):
        raise InputError("lecture_no_scenes")
    if len(entries) > MAX_SCENES:
        raise InputError("lecture_many_scenes", limit=MAX_SCENES)
    for number, entry in enumerate(entries, 1):
        try:
            scenes.append(_parse_scene(entry))
        except InputError as error:
            raise InputError("lecture_scene", number=number, cause=error) from error
    return Lecture(_read_text(document, "title", MAX_TITLE_LENGTH), tuple(scenes))


def _check_size(lecture: Lecture) -> Lecture:
    if len(serialize_lecture(replace(lecture, tables=())).encode()) > 1000 * MAX_TEXT_KB:
        raise InputError("lecture_long_scenes", limit=f"{MAX_TEXT_KB:,}")
    if (
        len(serialize_lecture(lecture).encode()) + sum(table.byte_count + 2 for table in lecture.tables)
        > MAX_FILE_BYTES
    ):
        raise InputError("lecture_too_large", limit=MAX_FILE_MB)
    return lecture


def parse_lecture_file(content: bytes) -> tuple[Lecture, dict[str, File]]:
    """Return the lecture in a file and its tables by fingerprint. Raise InputError if any part is invalid."""
    document = _parse_document(content)
    lecture = _parse_scenes(document)
    files = {
        _read_text(entry, "id", _MAX_NAME_LENGTH): File(
            _read_text(entry, "name", _MAX_NAME_LENGTH),
            _read_text(entry, "content", MAX_FILE_BYTES).encode(),
        )
        for entry in document["tables"]
    }

    def link_table(scene: Scene) -> Scene:
        # A table that was edited in the file has a new fingerprint.
        if not (table_id := scene.keys.get(FILE_ID.name)) or table_id not in files:
            return scene
        id_keys = [key for key in (FILE_ID.name, EDIT_ID.name) if scene.keys.get(key) == table_id]
        return replace(scene, keys=scene.keys | dict.fromkeys(id_keys, files[table_id].fingerprint))

    tables = tuple(map(TableReference.from_file, files.values()))
    lecture = Lecture(lecture.title, tuple(map(link_table, lecture.scenes)), tables).prune_tables()
    return _check_size(lecture), {file.fingerprint: file for file in files.values()}


def parse_stored_lecture(text: str) -> Lecture:
    """Return the lecture that `serialize_lecture` wrote with references only. Raise InputError if it is invalid."""
    document = _parse_document(text.encode(errors="replace"))
    if not all(type(entry.get("bytes")) is int for entry in document["tables"]):
        raise InputError("lecture_bad_tables")
    tables = tuple(
        TableReference(
            _read_text(entry, "id", _MAX_NAME_LENGTH), _read_text(entry, "name", _MAX_NAME_LENGTH), entry["bytes"]
        )
        for entry in document["tables"]
    )
    return _check_size(replace(_parse_scenes(document), tables=tables))
