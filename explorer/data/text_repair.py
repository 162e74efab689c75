"""Rewrites of a file's text that make it a regular table, and the detection of its separator. Line numbers stay."""

import csv
import re
from collections.abc import Sequence
from itertools import islice

from explorer.core.errors import InputError
from explorer.data.layout import COMMENT_PATTERN, SAMPLE_ROW_COUNT, is_number
from explorer.data.separators import ONE_COLUMN, SPACES, find_separator, split_lines

MAX_LINE_LENGTH = 1_000_000
_COMMENT = re.compile(rf"^{COMMENT_PATTERN}.*", re.MULTILINE)
_FULL_WIDTH_SEPARATORS = {"；": ";", "，": ","}


def list_first_lines(text: str) -> list[str]:
    """Return the first lines that are neither blank nor comments, or else the comments."""
    for pattern in (rf"^(?!{COMMENT_PATTERN})[^\S\n]*(\S.*)", r"(\S.*)"):
        lines = [match[1] for match in islice(re.finditer(pattern, text, re.MULTILINE), SAMPLE_ROW_COUNT)]
        if lines and max(map(len, lines)) > MAX_LINE_LENGTH:
            raise InputError("line_too_long", limit=f"{MAX_LINE_LENGTH:,}")
        if lines:
            return lines
    raise InputError("file_empty")


def _split_number_list(text: str, line: str) -> str:
    """Put each number of a table that is one `line` on a line of its own."""
    if re.search(r"[;\t]", line):
        pattern = r"[;\t]\s*"
    elif re.fullmatch(r"(?:[+-]?[0-9]+(?:,[0-9]+)?\s+){2,}", line + " "):
        pattern = r"\s+"  # decimal commas
    else:
        pattern = r"[,，、\s]+"
    return re.sub(pattern, "\n", _COMMENT.sub("", text))


def _quote_comments(text: str, separator: str, first_line: str) -> str:
    """Make each comment one quoted cell, except a last leading comment that names the columns, as NumPy writes it."""
    first_cells = next(split_lines([first_line], separator))
    padding = "" if separator in (SPACES, ONE_COLUMN) else separator * (len(first_cells) - 1)
    position = quote_count = 0
    is_leading = any(map(is_number, first_cells)) and len(first_cells) > 1

    def quote_comment(match: re.Match[str]) -> str:
        nonlocal position, quote_count, is_leading
        quote_count += text.count('"', position, match.start())
        if quote_count % 2 and separator != "\t":
            position = match.start()
            return match[0]  # a line of a quoted cell
        is_leading = is_leading and not text[position : match.start()].strip()
        position = match.end()
        if is_leading and text.startswith(first_line, position + 1):
            for header in (match[0], re.sub(r"^#+ *", "#", match[0])):
                names = next(split_lines([header], separator))
                if len(names) == len(first_cells) and not any(map(is_number, names)):
                    return header
        return '"' + match[0][:1000].replace('"', '""') + '"' + padding

    return _COMMENT.sub(quote_comment, text)


def _lacks_row_name_header(lines: Sequence[str], separator: str) -> bool:
    """Return whether the first line has one cell fewer than the others, whose first cells are row names."""
    header, *rows = split_lines(lines, separator)
    if not rows or any(len(row) != len(header) + 1 for row in rows) or not any(row[-1].strip() for row in rows):
        return False
    names = [row[0] for row in rows]
    if len(set(names)) < len(names):
        return False
    if all(line.startswith('"') for line in lines):
        return True
    # Unquoted, the extra cell may instead be the fraction after a decimal comma, and the first line a title.
    are_names = all(map(str.isdecimal, names)) or not any(map(is_number, names))
    if separator == SPACES and all(map(str.isdecimal, names)):
        are_names = names[0] in ("0", "1")
    return separator != "," and are_names and any(map(is_number, rows[0]))


def repair_text(text: str, separator: str = "") -> tuple[str, str]:
    """Return `text` as a regular table, and its separator, which is detected unless it is given."""
    if declaration := re.match(r'"?sep=([,;\t|])"?$', text, re.IGNORECASE | re.MULTILINE):
        # Excel's first line that declares the separator.
        text, separator = text[declaration.end() :], separator or declaration[1]
    lines = list_first_lines(text)
    if not separator and len(lines) == 1 and re.fullmatch(r"[0-9eE+\-−.,;，、\s]+", lines[0]):
        return _split_number_list(text, lines[0]), ONE_COLUMN
    try:
        separator = separator or find_separator(lines)
        if narrow_separator := _FULL_WIDTH_SEPARATORS.get(separator):
            text, separator = text.replace(separator, narrow_separator), narrow_separator
            lines = list_first_lines(text)
        if "#" in text and not _COMMENT.match(lines[0]):
            text = _quote_comments(text, separator, lines[0])
        header = re.search(rf"^[^\S\n]*{re.escape(lines[0][:200])}", text, re.MULTILINE)
        # The sample lines have lost their leading whitespace, and with it any empty first cell.
        if header and _lacks_row_name_header(lines, separator) and (separator != "\t" or header[0][0] != "\t"):
            text = f'{text[: header.start()]}""{separator}{text[header.start() :]}'
    except csv.Error as error:
        raise InputError("file_quotes", row=1, limit=csv.field_size_limit()) from error
    return text, separator
