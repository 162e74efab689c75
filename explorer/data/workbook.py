"""One sheet of an Excel or OpenDocument workbook, as CSV text."""

import io
import json
import subprocess
import sys
import zipfile
from dataclasses import dataclass

from explorer.core.errors import InputError, truncate_text
from explorer.data import sheet_to_csv

MAX_UNPACKED_MB = 400
_TIMEOUT_SECONDS = 120
_ZIP_SIGNATURE, _XLS_SIGNATURE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class Sheet:
    """One sheet as CSV `text`, with the names of all sheets of its workbook."""

    name: str
    sheet_names: tuple[str, ...]
    text: str


def is_workbook(content: bytes) -> bool:
    """Return whether `content` starts like an Excel or OpenDocument file."""
    return content.startswith((_ZIP_SIGNATURE, _XLS_SIGNATURE))


def _measure_unpacked_size(content: bytes) -> int:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return sum(member.file_size for member in archive.infolist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise InputError("workbook_unreadable") from error


def read_sheet(content: bytes, name: str = "") -> Sheet:
    """Return the sheet `name`, or without a name the first that holds a table. A subprocess parses the workbook."""
    too_large = InputError("workbook_too_large", limit=MAX_UNPACKED_MB)
    if content.startswith(_ZIP_SIGNATURE) and _measure_unpacked_size(content) > MAX_UNPACKED_MB * 2**20:
        raise too_large
    command = [sys.executable, "-P", sheet_to_csv.__file__, json.dumps(name)]
    try:
        process = subprocess.run(command, input=content, capture_output=True, timeout=_TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired as error:
        raise too_large from error
    if process.returncode:
        raise InputError("workbook_unreadable") if process.returncode == sheet_to_csv.EXIT_UNREADABLE else too_large
    first_line, _, text = process.stdout.decode().partition("\n")
    names, sheet_name = json.loads(first_line)
    if not sheet_name:
        options = ", ".join(map(truncate_text, names[:40]))
        raise InputError("sheet_absent", key="sheet", value=truncate_text(name), options=options, sheets=tuple(names))
    return Sheet(sheet_name, tuple(names), text)
