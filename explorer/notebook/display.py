"""Displays a result in a notebook. anywidget is optional, and is imported only here."""

from importlib.util import find_spec
from typing import Any

from explorer.core.query import Keys
from explorer.data.tables import File
from explorer.i18n.translator import Translator, get_language
from explorer.notebook.host import NotebookHost
lazy from explorer.notebook.widget import FigureWidget


def _describe_missing_extra(keys: Keys) -> str:
    return Translator(get_language(keys))("notebook.needs_extra")


def create_widget(slug: str, keys: Keys, file: File | None = None) -> FigureWidget:
    """Return the live figure of a page, with `file` as its table. Raise ImportError if anywidget is not installed."""
    if find_spec("anywidget") is None:
        raise ImportError(_describe_missing_extra(keys), name="anywidget")
    return FigureWidget(NotebookHost(slug, keys, file))


def build_mime_bundle(slug: str, keys: Keys, file: File | None, text: str) -> Any:
    """Return what `_repr_mimebundle_` returns: the widget, or without anywidget `text` and how to install it."""
    if find_spec("anywidget") is None:
        return {"text/plain": f"{text}\n{_describe_missing_extra(keys)}"}
    return create_widget(slug, keys, file)._repr_mimebundle_()
