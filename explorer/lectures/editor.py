"""The lecture that a tab has open, and the operations on it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from explorer.core.errors import InputError
from explorer.data.tables import File
from explorer.lectures.built_in import BUILT_IN_NAMES, load_built_in_lecture
from explorer.lectures.file_format import (
    Lecture,
    Scene,
    TableReference,
    parse_lecture_file,
    parse_stored_lecture,
    serialize_lecture,
)
from explorer.lectures.host_keys import (
    HIDDEN,
    ON,
    PRESENTING,
    SCENE_HOST_KEYS,
    SCENE_NUMBER,
    is_hiding,
    is_presenting,
    set_host_key,
)
from explorer.lectures.library import Library, compute_digest
from explorer.state.session import Session

BUILT_IN_PREFIX = "built-in-"
MAX_UNDO_COUNT = 30

_BUILT_IN_IDS = {BUILT_IN_PREFIX + name: name for name in BUILT_IN_NAMES}


def get_lecture_state(session: Session) -> dict[str, Any]:
    """Return lecture mode's part of the tab's state."""
    return session.tab_state.setdefault("lecture", {})


class LectureEditor:
    """The open lecture for the duration of one edit or one page. An operation that raises changes nothing.

    A built-in lecture and a new, empty one are not in the library. The first change stores them under a new id.
    """

    def __init__(self, session: Session) -> None:
        self._session, self._state = session, get_lecture_state(session)

    @cached_property
    def library(self) -> Library:
        """The browser's lectures."""
        return Library(self._session)

    @property
    def open_id(self) -> str:
        """The id of the open lecture, or "" for a new one. Each tab has its own."""
        if not self._state.get("open") and "is_new" not in self._state:
            self._state["open"] = self.library.last_open_id
        return self._state["open"]

    @cached_property
    def _loaded(self) -> tuple[Lecture, InputError | None]:
        if name := _BUILT_IN_IDS.get(self.open_id):
            return load_built_in_lecture(name, self._session.language), None
        try:
            return self.library.load_lecture(self.open_id) if self.open_id in self.library.entries else Lecture(), None
        except InputError as error:
            return Lecture(), error

    @property
    def lecture(self) -> Lecture:
        """The open lecture, which is empty if it cannot be read."""
        return self._loaded[0]

    @property
    def load_error(self) -> InputError | None:
        """The reason why the open lecture cannot be read, if any."""
        return self._loaded[1]

    @property
    def scene_index(self) -> int | None:
        """The index of the scene on show. It is None if the address numbers a scene of some other lecture."""
        session = self._session
        indices = {
            str(index + 1): index for index, scene in enumerate(self.lecture.scenes) if scene.page == session.page
        }
        return indices.get(session.host_keys.get(SCENE_NUMBER, ""))

    @property
    def can_undo(self) -> bool:
        """Whether this tab has a change to undo."""
        return bool(self._state.get("undo"))

    def _set_open(self, lecture_id: str, scene_index: int | None) -> None:
        self._state |= {"open": lecture_id, "is_new": not lecture_id}
        self.library.set_last_open(lecture_id)
        set_host_key(self._session, SCENE_NUMBER, None if scene_index is None else str(scene_index + 1))
        vars(self).pop("_loaded", None)

    def _record_undo(self, lecture_id: str, previous: Lecture) -> None:
        """Keep `previous` as a file of the tab, with the digest of the stored lecture that replaced it."""
        snapshot = File("lecture.json", serialize_lecture(previous).encode())
        self._session.write_file(snapshot)
        record = [lecture_id, snapshot.fingerprint, self.library.get_digest(lecture_id)]
        self._state["undo"] = [*self._state.get("undo", []), record][-MAX_UNDO_COUNT:]

    def _save_lecture(self, lecture: Lecture, scene_index: int | None, table: File | None = None) -> None:
        """Store `lecture` if its file would open again. `table` is one that it newly refers to."""
        previous, lecture_id = self.lecture, self.open_id
        if table:
            lecture = replace(lecture, tables=(*lecture.tables, TableReference.from_file(table)))
        lecture = parse_stored_lecture(serialize_lecture(lecture.prune_tables()))
        if lecture != previous:
            if lecture_id not in self.library.entries or self.load_error:
                lecture_id = self.library.allocate_id()
            if table:
                self._session.write_file(table, "browser")
            self.library.save_lecture(lecture_id, lecture)
            self._record_undo(lecture_id, previous)
        self._set_open(lecture_id, scene_index)

    def _splice_scenes(
        self, start: int, end: int, scenes: Sequence[Scene], scene_index: int | None, table: File | None = None
    ) -> None:
        current = self.lecture.scenes
        self._save_lecture(
            replace(self.lecture, scenes=(*current[:start], *scenes, *current[end:])), scene_index, table
        )

    def undo_change(self) -> None:
        """Restore the lecture that this tab changed last. Raise InputError if another tab has changed it since."""
        if not self.can_undo:
            return
        lecture_id, snapshot_id, expected_digest = self._state["undo"][-1]
        snapshot = self._session.read_file(snapshot_id)
        if snapshot is None or self.library.get_digest(lecture_id) != expected_digest:
            self._state["undo"] = [record for record in self._state["undo"] if record[0] != lecture_id]
            raise InputError("lecture_cannot_undo")
        self.library.save_lecture(lecture_id, parse_stored_lecture(snapshot.content.decode()))
        self._state["undo"].pop()
        self._set_open(lecture_id, None)

    def open_lecture(self, lecture_id: str) -> None:
        """Open a stored or built-in lecture at its first scene, or a new one if `lecture_id` is ""."""
        self._set_open(lecture_id, None)
        self.open_scene(0)

    def import_file(self, content: bytes) -> None:
        """Add the lecture in a file to the library, unless an equal one is there, and open it."""
        lecture, files = parse_lecture_file(content)
        ids_by_digest = {entry.digest: entry.lecture_id for entry in self.library.entries.values()}
        lecture_id = ids_by_digest.get(compute_digest(lecture)) or self.library.allocate_id()
        for table in lecture.tables:
            self._session.write_file(files[table.fingerprint], "browser")
        self.library.save_lecture(lecture_id, lecture)
        self.open_lecture(lecture_id)

    def delete_lecture(self, lecture_id: str) -> None:
        """Remove the open lecture from the library, if `lecture_id` is its id."""
        if lecture_id == self.open_id and lecture_id in self.library.entries:
            previous = self.lecture
            self.library.save_lecture(lecture_id, None)
            self._record_undo(lecture_id, previous)
            self._set_open("", None)

    def set_title(self, title: str) -> None:
        """Rename the open lecture."""
        self._save_lecture(replace(self.lecture, title=title.strip()), self.scene_index)

    def set_caption(self, index: int, caption: str) -> None:
        """Change the caption of a scene."""
        scenes = [replace(scene, caption=caption) for scene in self.lecture.scenes[index : index + 1]]
        self._splice_scenes(index, index + 1, scenes, self.scene_index)

    def add_scene(self, scene: Scene, table: File | None = None) -> None:
        """Append `scene`, unless it repeats the last one without a new caption, as after a double click."""
        scenes = self.lecture.scenes
        if not (scenes and replace(scene, caption=scene.caption or scenes[-1].caption) == scenes[-1]):
            self._splice_scenes(len(scenes), len(scenes), [scene], len(scenes), table)

    def replace_scene(self, scene: Scene, table: File | None = None) -> None:
        """Replace the page and the keys of the scene on show, keeping its caption."""
        if (index := self.scene_index) is not None:
            scene = replace(scene, caption=self.lecture.scenes[index].caption)
            self._splice_scenes(index, index + 1, [scene], index, table)

    def swap_scenes(self, index: int) -> None:
        """Exchange the scenes at `index` and `index + 1`."""
        pair, current = self.lecture.scenes[index : index + 2], self.scene_index
        if len(pair) == 2:
            moved: dict[int | None, int] = {index: index + 1, index + 1: index}
            self._splice_scenes(index, index + 2, pair[::-1], moved.get(current, current))

    def remove_scene(self, index: int) -> None:
        """Delete a scene."""
        current = None if self.scene_index == index else self.scene_index
        self._splice_scenes(index, index + 1, [], current - 1 if current and current > index else current)

    def open_scene(self, index: int) -> None:
        """Put the scene at `index`, if there is one, in the session's address."""
        if not 0 <= index < len(self.lecture.scenes):
            return
        session, scene = self._session, self.lecture.scenes[index]
        tool_keys = {key: text for key, text in scene.keys.items() if key in SCENE_HOST_KEYS}
        # Only lecture mode hides, locks and pins.
        mode_keys = {PRESENTING: ON} if tool_keys or is_presenting(session) else {}
        session.page = scene.page
        session.keys = {key: text for key, text in scene.keys.items() if key not in tool_keys}
        session.host_keys = mode_keys | {SCENE_NUMBER: str(index + 1)} | tool_keys

    def step_forward(self) -> None:
        """Reveal a hidden posterior, or else open the next scene."""
        if is_hiding(self._session):
            set_host_key(self._session, HIDDEN, None)
        else:
            self.open_scene(0 if self.scene_index is None else self.scene_index + 1)

    def step_back(self) -> None:
        """Open the previous scene, as it was saved."""
        self.open_scene(max((self.scene_index or 0) - 1, 0))
