"""The lectures that ship with the app."""

from functools import cache
from pathlib import Path

from explorer.lectures.file_format import Lecture, parse_lecture_file

BUILT_IN_NAMES = ("updating", "decisions", "mcmc")


@cache
def load_built_in_lecture(name: str, language: str) -> Lecture:
    """Return the built-in lecture `name` in `language`."""
    return parse_lecture_file((Path(__file__).with_name("content") / language / f"{name}.json").read_bytes())[0]
