"""Finds the lesson files: the app's own, and a teacher's."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from explorer.core.errors import InputError
from explorer.core.parameters import LANGUAGE
from explorer.course.lessons import Lesson, parse_lesson

LESSON_DIRECTORY_VARIABLE = "BAYES_EXPLORER_LESSONS"


@dataclass(frozen=True)
class LessonLibrary:
    """The valid lessons by name, in order, and an error for each invalid file."""

    lessons: dict[str, Lesson]
    errors: list[InputError]


def _list_files(directory: Path) -> dict[str, dict[str, Path]]:
    """Return the files by lesson name and language. A name is the file's stem without its leading number."""
    files: dict[str, dict[str, Path]] = {}
    for language in LANGUAGE.options:
        for file in sorted((directory / language).glob("*.md")):
            files.setdefault(re.sub(r"^\d+-", "", file.stem).lower(), {})[language] = file
    return files


def _read_source(file: Path) -> str:
    try:
        return file.read_text("utf-8-sig")
    except OSError, UnicodeError:
        raise InputError("lesson_unreadable") from None


def _read_lessons(language: str, directory: str) -> LessonLibrary:
    files = _list_files(Path(__file__).with_name("content"))
    if directory:
        for name, versions in _list_files(Path(directory)).items():
            # A teacher's English lesson also replaces the built-in translation, which describes other steps.
            files[name] = versions if LANGUAGE.default in versions else files.get(name, {}) | versions
    originals = {
        name: versions.get(LANGUAGE.default) or next(iter(versions.values())) for name, versions in files.items()
    }
    lessons, errors = {}, []
    for name, original in sorted(originals.items(), key=lambda item: item[1].name):
        file = files[name].get(language, original)
        try:
            lessons[name] = parse_lesson(name, _read_source(file), "" if file == original else _read_source(original))
        except InputError as error:
            errors.append(InputError("lesson_file", name=file.name, cause=error))
    return LessonLibrary(lessons, errors)


_read_cached_lessons = cache(_read_lessons)


def load_lessons(language: str) -> LessonLibrary:
    """Return the lessons in `language`. One without a translation is in the language that it has.

    If a teacher has a directory of lessons, the files are read at each call, so that an edit shows at once.
    """
    directory = os.environ.get(LESSON_DIRECTORY_VARIABLE, "")
    return (_read_lessons if directory else _read_cached_lessons)(language, directory)


@contextmanager
def locate_lesson_errors(lesson: Lesson, step_number: int) -> Iterator[None]:
    """Wrap an InputError in one that names the lesson and the step."""
    try:
        yield
    except InputError as error:
        cause = InputError("lesson_step", number=step_number, cause=error)
        raise InputError("lesson_file", name=lesson.name, cause=cause) from None
