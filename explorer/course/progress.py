"""A student's progress, which the browser stores as {"updating/p1": "0.4", "updating/e1": "solved"}."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from explorer.core.errors import InputError
from explorer.course.lessons import Lesson
from explorer.state.session import Session

STORAGE_NAME = "bayes-explorer.course"
SOLVED = "solved"
FILE_NAME = "bayes-explorer-progress.json"
FILE_FORMAT, FILE_VERSION, MAX_FILE_BYTES = "bayes-explorer-progress", 1, 2_000_000

_MAX_ENTRIES, _MAX_ENTRY_LENGTH = 5000, 200


@dataclass(frozen=True)
class CourseProgress:
    """The prediction or SOLVED for each completed task, by task key."""

    entries: Mapping[str, str]

    def is_completed(self, task_key: str) -> bool:
        """Return whether a task is completed."""
        return task_key in self.entries

    def count_completed(self, lesson: Lesson) -> int:
        """Return the number of the lesson's tasks that are completed."""
        return sum(map(self.is_completed, lesson.task_keys))

    def has_finished(self, lesson: Lesson) -> bool:
        """Return whether every task of the lesson is completed."""
        return self.count_completed(lesson) == len(lesson.task_keys)

    def find_next_step(self, lesson: Lesson) -> int:
        """Return the number of the step at which to resume, counted from 1."""
        numbers = (
            number
            for number, step in enumerate(lesson.steps, 1)
            if step.task_key and not self.is_completed(step.task_key)
        )
        return next(numbers, 1) if self.count_completed(lesson) else 1


def _parse_json(content: str | bytes) -> Any:
    try:
        return json.loads(content)
    except ValueError, RecursionError:
        return None


def _select_valid_entries(entries: Any) -> dict[str, str]:
    items = list(entries.items())[:_MAX_ENTRIES] if isinstance(entries, dict) else []
    return {key: text for key, text in items if isinstance(text, str) and text and len(key + text) <= _MAX_ENTRY_LENGTH}


def read_progress(session: Session) -> CourseProgress:
    """Return the progress that the browser has now, skipping unreadable entries. The tab keeps no copy."""
    return CourseProgress(_select_valid_entries(_parse_json(session.read_storage(STORAGE_NAME) or "{}")))


def write_progress(session: Session, entries: Mapping[str, str | None]) -> None:
    """Replace the stored progress. An entry of None is omitted."""
    session.storage_writes[STORAGE_NAME] = json.dumps(_select_valid_entries(dict(entries)), separators=(",", ":"))


def serialize_progress(progress: CourseProgress) -> bytes:
    """Return the content of a progress file."""
    document = {"format": FILE_FORMAT, "version": FILE_VERSION, "entries": dict(progress.entries)}
    return json.dumps(document, indent=2).encode() + b"\n"


def parse_progress_file(content: bytes) -> CourseProgress:
    """Return the progress in a file. Raise InputError if it is not a progress file that this release reads."""
    document = _parse_json(content) if len(content) <= MAX_FILE_BYTES else None
    if not isinstance(document, dict) or document.get("format") != FILE_FORMAT:
        raise InputError("progress_other_file")
    if document.get("version") != FILE_VERSION or not isinstance(document.get("entries"), dict):
        raise InputError("progress_unreadable")
    return CourseProgress(_select_valid_entries(document["entries"]))
