"""The messages of the page route. web/transport/messages.js reads them.

A response is a sequence of messages, each a 4-byte little-endian length and that many bytes of JSON. Any number of
status messages may precede the final one. If the final one has `address`, the packed page follows it.
"""

import json
import logging
import secrets
import time
from typing import Any

from explorer.core.arrays import suppress_float_warnings
from explorer.core.errors import InputError
from explorer.core.execution import Executor
from explorer.core.parameters import LANGUAGE
from explorer.core.query import MAX_LINK_LENGTH
from explorer.data.tables import File
from explorer.lectures.student_address import build_relative_url
from explorer.server.network import find_lan_address, get_listening_address
from explorer.server.tab_cache import TabCache, TabEntry
from explorer.shell.handler import get_address_keys, handle_request, open_address
from explorer.state.session import FileNeededError, Session, StorageNeededError
from explorer.views.controls import Edit
from explorer.views.serialization import PackOptions, pack_page

# MAX_LINK_LENGTH bounds the entered keys. This leaves room for defaults, below the web server's 64 kB.
MAX_ADDRESS_LENGTH = MAX_LINK_LENGTH + 2000
# Parsing the state before the canceled edit may need a job too.
_MAX_QUICK_JOB_SECONDS = 0.1

_LOGGER = logging.getLogger(__name__)


class RequestCanceledError(Exception):
    """The browser has closed the request."""


def encode_message(message: dict[str, Any]) -> bytes:
    """Return `message` as length-prefixed JSON, padded so that what follows is aligned to four bytes."""
    content = json.dumps(message, separators=(",", ":")).encode()
    content += b" " * (-len(content) % 4)
    return len(content).to_bytes(4, "little") + content


def _create_session(request: dict[str, Any], entry: TabEntry, executor: Executor) -> Session:
    def find_file(fingerprint: str) -> File | None:
        if fingerprint not in entry.files and fingerprint not in entry.absent_files:
            raise FileNeededError(fingerprint)
        return entry.files.get(fingerprint)

    entry.absent_files = request.get("absent_files", ())
    session = Session(
        language="zh" if request.get("language") == "zh" else LANGUAGE.default,
        tab_state=request.get("tab_state") or {},
        storage=request.get("storage") or {},
        origin=request["origin"],
        executor=executor,
        find_file=find_file,
        listening_address=get_listening_address(),
        find_lan_address=find_lan_address,
    )
    open_address(session, request["page"], request["keys"])
    return session


def _build_address(session: Session) -> str:
    """Return the relative URL of `session`. If the server could not reopen it, only the tab's history has the keys."""
    address = build_relative_url(session.page, get_address_keys(session))
    if len(address) > MAX_ADDRESS_LENGTH:
        return build_relative_url(session.page, {LANGUAGE.name: session.language})
    return address


def make_canceling_executor(executor: Executor) -> Executor:
    """Return an executor that refuses its first slow job, the one that the user canceled, and runs the others."""
    has_refused = False

    def run_job(job: Any) -> Any:
        if has_refused:
            return executor(job)
        deadline = time.thread_time() + _MAX_QUICK_JOB_SECONDS

        def refuse_after_deadline(fraction: float) -> None:
            nonlocal has_refused
            if has_refused := time.thread_time() > deadline:
                raise InputError("run_cancelled")

        return job(refuse_after_deadline)

    return run_job


def answer_request(request: dict[str, Any], cache: TabCache, token: str, executor: Executor) -> bytes:
    """Return the final message for a page request, followed by the packed page if there is one."""
    entry = cache.get(token)
    session = _create_session(request, entry, make_canceling_executor(executor) if request.get("cancel") else executor)
    options = PackOptions.from_json(request.get("options") or {})
    try:
        with suppress_float_warnings():
            page = handle_request(session, [Edit(**edit) for edit in request.get("edits", ())])
            packed_page = pack_page(page, options)
    except StorageNeededError as needed:
        return encode_message({"needs_storage": needed.args[0]})
    except FileNeededError as needed:
        return encode_message({"needs_file": needed.args[0]})
    except RequestCanceledError:
        return b""
    except Exception:
        _LOGGER.exception("The page %r failed.", session.page)
        return encode_message({"failure": session.translate("errors.unexpected")})
    if session.file_writes:
        cache.add_files(token, [file for file, _ in session.file_writes.values()])
    entry.page, entry.options, entry.page_id = page, options, secrets.token_urlsafe(9)
    message = {
        "address": _build_address(session),
        "page": session.page,
        "keys": get_address_keys(session),
        "page_id": entry.page_id,
        "tab_state": session.tab_state,
        "storage_reads": sorted(session.storage_reads),
        "storage_writes": session.storage_writes,
        "file_writes": [
            {"fingerprint": fingerprint, "name": file.name, "is_tidy": file.is_tidy, "scope": scope}
            for fingerprint, (file, scope) in session.file_writes.items()
        ],
        "file_deletions": sorted(session.file_deletions),
    }
    if session.storage_writes or session.file_writes:
        message["storage_failure"] = session.translate("shell.storage_failure")
    return encode_message(message) + packed_page
