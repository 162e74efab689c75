"""LaTeX as MathML. Browsers do not break MathML into lines, so a formula becomes a sequence of `math` elements."""

import html
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from math_core import LatexError, LatexToMathML

from explorer.views.palette import COLORS

_CONVERTER = LatexToMathML(fancy_error=False)
_TOKEN = re.compile(r"\\(?:begin|end)\{[^}]*\}|\\[a-zA-Z]+|\\.|(?<![\^_])[a-zA-Z0-9.]+|\S", re.DOTALL)
_MULTILINE = re.compile(r"\s*\\begin\{(aligned|align\*?|gathered|split)\}((?:(?!\\end\{\1\}).)*)\\end\{\1\}\s*", re.S)
_COLOR = re.compile(r"\\textcolor\{([^}]*)\}\{")
_BOX = re.compile(r'<menclose notation="box">((?:(?!<menclose).)*?)</menclose>')
_ROW_SPACING = re.compile(r"^\[[\d.]+[a-z]{2}\]")
_RELATIONS = frozenset(["=", r"\propto", r"\approx", r"\sim", r"\Rightarrow", r"\implies", r"\iff"])
_SPACES = frozenset([r"\quad", r"\qquad"])
_OPERATORS = frozenset(["+", r"\times", r"\cdot"])
# These apply to the rest of the line.
_UNBREAKABLE = frozenset([r"\color", r"\over"])
_STYLES = frozenset([r"\textstyle", r"\displaystyle"])
# A part with fewer characters of LaTeX than this fits on a phone, and is not split at its operators.
_MIN_SPLIT_LENGTH = 36
_UNSIGNED_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_NUMBER = re.compile(r"[-−]?\d+(?:\.\d+)?(?:\{\\times\}10\^\{[-−]?\d+\})?")
# A number that stands for a formula's varying part. Its last two digits are the part's index.
_PLACEHOLDER = re.compile(r"<mn>97(\d\d)</mn>")


class _Token(NamedTuple):
    text: str
    start: int
    end: int
    bracket_depth: int


@lru_cache(maxsize=1024)
def _list_top_level(latex: str) -> Sequence[_Token]:
    r"""Return the tokens outside braces, environments and `\left … \right`, except the argument of a script."""
    tokens = []
    group_depth, bracket_depth, previous = 0, 0, ""
    for match in _TOKEN.finditer(latex):
        text = match.group()
        if text in ("{", r"\left") or text.startswith(r"\begin{"):
            group_depth += 1
        elif text in ("}", r"\right") or text.startswith(r"\end{"):
            group_depth -= 1
        elif group_depth == 0 and previous not in ("^", "_", r"\right", r"\not"):
            if text in ("(", "[", r"\{"):
                bracket_depth += 1
            elif text in (")", "]", r"\}"):
                bracket_depth = max(bracket_depth - 1, 0)
            tokens.append(_Token(text, *match.span(), bracket_depth))
        previous = text
    return tokens


def _split_at(latex: str, separator: str) -> list[str]:
    if separator not in latex:
        return [latex]
    tokens = [token for token in _list_top_level(latex) if token.text == separator]
    starts, ends = [0, *(token.end for token in tokens)], [*(token.start for token in tokens), len(latex)]
    return [latex[start:end] for start, end in zip(starts, ends, strict=True)]


def _cut(latex: str, positions: list[int]) -> list[str]:
    """Cut `latex` at `positions`. Each piece keeps the style in force, and the spacing of a leading operator."""
    pieces, style = [], ""
    for start, end in pairwise([0, *positions, len(latex)]):
        piece = latex[start:end]
        if piece.strip() not in ("", "{}"):
            tokens = [token.text for token in _list_top_level(piece)]
            is_continuation = bool(tokens) and start > 0 and tokens[0] in _RELATIONS | _OPERATORS
            pieces.append(style + ("{}" if is_continuation else "") + piece)
            style = next((f"{token} " for token in reversed(tokens) if token in _STYLES), style)
    return pieces


def _find_breaks(latex: str, symbols: frozenset[str]) -> list[_Token]:
    return [token for token in _list_top_level(latex) if token.text in symbols and token.bracket_depth == 0]


def split_formula(latex: str) -> list[list[list[str]]]:
    r"""Split one line, in order of preference: after `\quad`, before relations, and at a long part's operators."""
    if _find_breaks(latex, _UNBREAKABLE):
        return [[[latex]]]
    return [
        [_split_operators(part) for part in _cut(clause, [token.start for token in _find_breaks(clause, _RELATIONS)])]
        for clause in _cut(latex, [token.end for token in _find_breaks(latex, _SPACES)])
    ]


def _split_operators(latex: str) -> list[str]:
    if len(latex) < _MIN_SPLIT_LENGTH:
        return [latex]
    positions = []
    for previous, token in pairwise(_list_top_level(latex)):
        if token.text in _OPERATORS and latex[previous.end : token.start].strip() + previous.text not in _RELATIONS:
            positions.append(token.start)
        elif previous.text == "," and token.text in ("\\ ", r"\;"):
            positions.append(token.end)
    return _cut(latex, positions)


def _resolve_color(match: re.Match[str]) -> str:
    """Rewrite the start of a `\\textcolor` as a group with `\\color`, the only command that takes a hex code."""
    colour = COLORS.get(match[1], match[1])
    return rf"{{\color[HTML]{{{colour[1:].upper()}}}" if colour.startswith("#") else match[0]


@lru_cache(maxsize=4096)
def _convert(latex: str, *, is_display: bool) -> str:
    """Return one inline `math` element, or the escaped source if `latex` is invalid."""
    try:
        mathml = _CONVERTER.convert_with_local_state(_COLOR.sub(_resolve_color, latex), displaystyle=is_display)
    except LatexError:
        return f'<code class="be-invalid-formula">{html.escape(latex)}</code>'
    # Chromium does not draw menclose, so the stylesheet draws the box in every browser.
    mathml = _BOX.sub(r'<mrow class="be-boxed">\1</mrow>', mathml)
    return mathml.replace('<math display="block">', '<math displaystyle="true">', 1)


def _render_line(latex: str, *, is_display: bool) -> str:
    def render_part(pieces: list[str]) -> str:
        return f"<span>{''.join(_convert(piece, is_display=is_display) for piece in pieces)}</span>"

    clauses = ("".join(map(render_part, clause)) for clause in split_formula(latex))
    return "".join(f'<span class="be-math">{clause}</span>' for clause in clauses)


def render_inline_formula(latex: str) -> str:
    """Return the HTML of a formula inside a sentence."""
    return _render_line(latex, is_display=False)


@lru_cache(maxsize=512)
def render_display_formula(latex: str) -> str:
    r"""Return the HTML of a displayed formula. `\textcolor` also takes `#rrggbb` and the roles of the palette."""
    multiline = _MULTILINE.fullmatch(latex)
    rows = []
    for row in _split_at(multiline[2] if multiline else latex, "\\\\"):
        first, *others = _split_at(_ROW_SPACING.sub("", row), "&")
        cells = [first, "{}" + r"\quad ".join(others)] if others else [first]
        if row.strip():
            content = "".join(f"<span>{_render_line(cell, is_display=True)}</span>" for cell in cells)
            rows.append(f'<span class="be-formula-row">{content}</span>')
    return f'<span class="be-formula-rows">{"".join(rows)}</span>'


@lru_cache(maxsize=4096)
def _render_number(latex: str) -> str:
    """Return the MathML of a number, or "" for any other text."""
    if not _NUMBER.fullmatch(latex):
        return ""
    if _UNSIGNED_NUMBER.fullmatch(latex):
        return f"<mn>{latex}</mn>"
    return f"<mrow>{_convert(latex, is_display=False).partition('>')[2].removesuffix('</math>')}</mrow>"


def render_formula_frames(parts: Sequence[str | list[str]]) -> list[str | list[str]]:
    """Return the HTML of a displayed formula, in parts like those of its LaTeX: a constant, or a text for each frame.

    If only numbers vary, the formula is laid out once, with placeholders. Otherwise each frame is laid out in full.
    """
    varying_parts = {index: part for index, part in enumerate(parts) if isinstance(part, list)}
    template = "".join(part if isinstance(part, str) else f"97{index:02}" for index, part in enumerate(parts))
    pieces = _PLACEHOLDER.split(render_display_formula(template))
    has_all_placeholders = sorted(map(int, pieces[1::2])) == list(varying_parts)
    numbers = {index: list(map(_render_number, part)) for index, part in varying_parts.items()}
    if has_all_placeholders and all(map(all, numbers.values())):
        return [numbers[int(piece)] if index % 2 else piece for index, piece in enumerate(pieces)]
    frames = range(max(map(len, varying_parts.values())))
    sources = ("".join(part if isinstance(part, str) else part[frame] for part in parts) for frame in frames)
    return [list(map(render_display_formula, sources))]
