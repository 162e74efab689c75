"""Markdown and source code as HTML."""

import html
from functools import cache, lru_cache
from typing import Any

lazy from markdown_it import MarkdownIt
lazy from mdit_py_plugins.dollarmath import dollarmath_plugin
lazy from pygments import highlight
lazy from pygments.formatters.html import HtmlFormatter
lazy from pygments.lexers.python import PythonLexer

from explorer.views.formulas import render_display_formula, render_inline_formula

# Longer code, such as a script that holds a table, is shown without colours.
_MAX_HIGHLIGHTED_LENGTH = 20_000


def _render_inline_token(_renderer: Any, tokens: Any, index: int, *_: Any) -> str:
    return render_inline_formula(tokens[index].content)


def _render_display_token(_renderer: Any, tokens: Any, index: int, *_: Any) -> str:
    return f'<span class="be-formula">{render_display_formula(tokens[index].content)}</span>'


@cache
def _create_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": True}).enable(["table", "strikethrough"])
    parser.use(dollarmath_plugin, allow_labels=False, double_inline=True)
    parser.add_render_rule("math_inline", _render_inline_token)
    parser.add_render_rule("math_inline_double", _render_display_token)
    parser.add_render_rule("math_block", _render_display_token)
    return parser


@lru_cache(maxsize=1024)
def render_markdown(source: str) -> str:
    """Return the HTML of trusted Markdown with tables, inline HTML, `$…$` and `$$…$$`."""
    return str(_create_parser().render(source))


def render_code(text: str, language: str) -> str:
    """Return `text` as escaped HTML, with Pygments' token classes if `language` is Python."""
    if language != "python" or len(text) > _MAX_HIGHLIGHTED_LENGTH:
        return html.escape(text)
    return _highlight_python(text)


@lru_cache(maxsize=32)
def _highlight_python(text: str) -> str:
    return str(highlight(text, PythonLexer(), HtmlFormatter(nowrap=True)))
