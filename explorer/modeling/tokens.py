"""The tokenizer of the model language. Offsets refer to the text as it was typed."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple

from explorer.core.errors import InputError, truncate_text

type TokenKind = Literal["number", "name", "text", "symbol", "separator", "end"]

# Replacements of one character by one, so that offsets stay valid.
_REPLACEMENTS = dict(zip("−–×·÷∼˜“”‘’【】、\r", "--**/~~\"\"''[],\n", strict=True))
_SYMBOL_ALIASES = {"**": "^", "≤": "<=", "≥": ">=", "≠": "!=", "&": "and", "&&": "and", "|": "or", "||": "or"}
_TOKEN = re.compile(
    r"""(?P<blank>[^\S\n]+|\#[^\n]*)
    |(?P<separator>[\n;])
    |(?P<number>(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)
    |(?P<symbol>\*\*|[<>=!]=|&&?|\|\|?|[-+*/^<>=~,()\[\]≤≥≠²³]|(?:and|or|not)\b)
    |(?P<name>[^\W\d²³][^\W²³]*|`[^`\n]+`)
    |(?P<text>"[^"\n]*"|'[^'\n]*')""",
    re.VERBOSE,
)


class Token(NamedTuple):
    """A token with its line, counted from 1, and its offsets."""

    kind: TokenKind
    text: str
    line: int
    start: int
    end: int


def build_line_error(key: str, line: int, reason: InputError) -> InputError:
    """Return `reason` as an error at `line` of the link key `key`. Line 0 means a formula without lines."""
    if line:
        return InputError("model_line", key=key, line=line, reason=reason)
    return InputError("model_key", key=key, reason=reason)


@contextmanager
def locate_errors(key: str, line: int) -> Iterator[None]:
    """Attribute the model errors that are raised inside the block to `line` of `key`."""
    try:
        yield
    except InputError as error:
        if error.key or not error.code.startswith("model_"):
            raise
        raise build_line_error(key, line, error) from None


def normalize_characters(text: str) -> str:
    """Replace full-width and typographic characters by plain ones, keeping the length of `text`."""

    def normalize_character(character: str) -> str:
        if character in _REPLACEMENTS:
            return _REPLACEMENTS[character]
        normalized = unicodedata.normalize("NFKC", character)
        return normalized if len(normalized) == 1 and character not in "²³" else character

    return "".join(map(normalize_character, text.replace("\r\n", " \n")))


def split_tokens(key: str, code: str) -> list[Token]:
    """Split `code` into tokens, the last of kind "end". Raise InputError at a character that starts no token."""
    source, tokens, line, offset = normalize_characters(code), [], 1, 0
    while offset < len(source):
        match = _TOKEN.match(source, offset)
        if not match:
            raise build_line_error(key, line, InputError("model_unexpected", value=truncate_text(code[offset])))
        text, offset = match.group(), match.end()
        match match.lastgroup:
            case "number" | "separator" as kind:
                tokens.append(Token(kind, text, line, *match.span()))
            case "symbol":
                tokens.append(Token("symbol", _SYMBOL_ALIASES.get(text, text), line, *match.span()))
            case "name":
                tokens.append(Token("name", text.strip("`"), line, *match.span()))
            case "text":
                tokens.append(Token("text", text[1:-1], line, *match.span()))
        if text == "\n":
            line += 1
    return [*tokens, Token("end", "", line, offset, offset)]
