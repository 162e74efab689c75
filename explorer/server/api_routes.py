"""The routes through which the renderer gets pages, frames and downloads, and exchanges files."""

import asyncio
import json
import secrets
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from explorer.core.arrays import suppress_float_warnings
from explorer.core.errors import InputError
from explorer.data.tables import MAX_FILE_MB, File
from explorer.i18n.translator import Translator
from explorer.server.protocol import RequestCanceledError, answer_request, encode_message
from explorer.server.request_lock import RequestLease, count_waiting_requests, run_in_thread
from explorer.server.tab_cache import TabCache
from explorer.server.worker_pool import schedule_job
from explorer.state.session import FileNeededError
from explorer.views.elements import Download
from explorer.views.page import Page
from explorer.views.serialization import PackOptions, find_download, pack_frames

# A custom header, which another site cannot send without a CORS preflight that this server never grants.
TAB_HEADER = "x-explorer-tab"
MAX_REQUEST_BYTES = 16 * 2**20
# A table that the app has rewritten as CSV can be larger than the user's file.
MAX_UPLOAD_BYTES = 2 * MAX_FILE_MB * 2**20
_FIRST_STATUS_DELAY_SECONDS, _STATUS_INTERVAL_SECONDS = 0.4, 0.2
_DOWNLOAD_TIMEOUT_SECONDS = 60
# Behind more requests than this, frames would arrive after the drag. They are refused, and the slider acts on release.
_MAX_BACKLOG_FOR_FRAMES = 25
# "identity" stops the compression middleware, which would cost more than it saves and would buffer status messages.
_HEADERS = {"Cache-Control": "no-store", "Content-Encoding": "identity", "X-Accel-Buffering": "no"}
_BINARY_TYPE = "application/octet-stream"

TAB_CACHE = TabCache()
_downloads: dict[str, Response] = {}


def _get_token(request: Request) -> str:
    if not 16 <= len(token := request.headers.get(TAB_HEADER, "")) <= 64:
        raise HTTPException(400, f"The {TAB_HEADER} header must hold the tab's token.")
    return token


async def _read_body(request: Request, max_bytes: int) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > max_bytes:
            raise HTTPException(413)
    return bytes(body)


async def _read_json(request: Request, *required_fields: str) -> dict[str, Any]:
    body = await _read_body(request, MAX_REQUEST_BYTES)
    with suppress(ValueError, RecursionError):
        # A text box can hold half of a surrogate pair, which has no UTF-8 encoding.
        text = json.dumps(json.loads(body), ensure_ascii=False).encode(errors="replace") if b"\\ud" in body else body
        if isinstance(fields := json.loads(text), dict) and fields.keys() >= set(required_fields):
            return fields
    raise HTTPException(400, f"The body must be a JSON object with {', '.join(required_fields)}.")


async def _serve_page(request: Request) -> Response:
    """Answer at once if the page is quick. Otherwise stream its status, and cancel its job if the browser leaves."""
    token, fields = _get_token(request), await _read_json(request, "page", "keys", "origin")
    status: dict[str, Any] = {"progress": 0.0, "is_waiting": False}
    is_canceled, lease, entry = False, RequestLease(), TAB_CACHE.get(token)

    def record_status(fraction: float | None) -> None:
        # A download of the page runs its job here too, after this request has ended.
        if is_canceled or entry.is_closed:
            raise RequestCanceledError
        status.update(progress=fraction or 0.0, is_waiting=fraction is None)

    def run_job(job: Any) -> Any:
        tab_count = TAB_CACHE.count_active_tabs(token)
        return schedule_job(job, record_status, active_tab_count=tab_count, while_pooled=lease.suspend)

    answer = await lease.start(lambda: answer_request(fields, TAB_CACHE, token, run_job))
    await asyncio.wait([answer], timeout=_FIRST_STATUS_DELAY_SECONDS)
    if answer.done():
        return Response(answer.result(), headers=_HEADERS, media_type=_BINARY_TYPE)

    async def stream_answer() -> AsyncIterator[bytes]:
        nonlocal is_canceled
        try:
            while not answer.done():
                TAB_CACHE.get(token)
                yield encode_message({"status": status})
                await asyncio.wait([answer], timeout=_STATUS_INTERVAL_SECONDS)
            yield answer.result()
        finally:
            is_canceled = not answer.done()

    return StreamingResponse(stream_answer(), headers=_HEADERS, media_type=_BINARY_TYPE)


def _get_page(token: str, page_id: str) -> tuple[Page, PackOptions]:
    """Return the tab's last page and its options. Status 410 tells the browser to request the page again."""
    entry = TAB_CACHE.get(token)
    if entry.page is None or entry.options is None or entry.page_id != page_id:
        raise HTTPException(410)
    return entry.page, entry.options


async def _serve_frames(request: Request) -> Response:
    fields = await _read_json(request, "page_id", "plot", "slider")
    token = _get_token(request)
    (page, options), is_busy = _get_page(token, fields["page_id"]), TAB_CACHE.count_active_tabs(token) > 1
    if count_waiting_requests() > _MAX_BACKLOG_FOR_FRAMES:
        return Response(status_code=204, headers=_HEADERS)
    frames = await RequestLease().start(
        lambda: pack_frames(page, fields["plot"], fields["slider"], options, is_busy=is_busy)
    )
    content = await frames
    return Response(content, 200 if content else 204, _HEADERS, _BINARY_TYPE)


async def _prepare_download(request: Request) -> Response:
    """Start building a file, and return a single-use URL from which the browser streams it to disk."""
    token, fields = _get_token(request), await _read_json(request, "page_id", "name")
    page, options = _get_page(token, fields["page_id"])
    if (download := find_download(page, fields["name"], options)) is None:
        raise HTTPException(404)
    TAB_CACHE.get(token).absent_files, blocks = fields.get("absent_files", ()), _generate_blocks(download)
    try:
        first_block = await run_in_thread(lambda: next(blocks, b""))
    except FileNeededError as needed:
        return JSONResponse({"needs_file": needed.args[0]})
    except RequestCanceledError:
        raise HTTPException(410) from None
    except InputError as error:
        return JSONResponse({"failure": Translator(page.language).describe_error(error, {})})
    headers = _HEADERS | {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(download.file_name)}"}
    ticket = secrets.token_urlsafe()
    _downloads[ticket] = StreamingResponse(chain([first_block], blocks), 200, headers, download.media_type)
    asyncio.get_running_loop().call_later(_DOWNLOAD_TIMEOUT_SECONDS, _downloads.pop, ticket, None)
    # A link cannot carry the header by which nginx chooses the process.
    return JSONResponse({"path": f"downloads/{ticket}?tab={quote(token)}"})


def _generate_blocks(download: Download) -> Iterator[bytes]:
    # Each block may be built in another thread, and NumPy's error state is per context.
    with suppress_float_warnings():
        blocks = iter(download.build())
    while True:
        with suppress_float_warnings():
            block = next(blocks, None)
        if block is None:
            return
        yield block


async def _serve_download(request: Request) -> Response:
    if (response := _downloads.pop(request.path_params["ticket"], None)) is None:
        raise HTTPException(404)
    return response


async def _receive_file(request: Request) -> Response:
    token, parameters = _get_token(request), request.query_params
    file = File(parameters.get("name", ""), await _read_body(request, MAX_UPLOAD_BYTES), "is_tidy" in parameters)
    await run_in_thread(lambda: TAB_CACHE.add_files(token, [file]))
    return JSONResponse({"fingerprint": file.fingerprint})


async def _serve_file(request: Request) -> Response:
    if (file := TAB_CACHE.get(_get_token(request)).files.get(request.path_params["fingerprint"])) is None:
        raise HTTPException(404)
    return Response(file.content, headers=_HEADERS, media_type=_BINARY_TYPE)


async def _close_tab(request: Request) -> Response:
    TAB_CACHE.remove(_get_token(request))
    return Response(status_code=204)


ROUTES = [
    Route("/page", _serve_page, methods=["POST"]),
    Route("/frames", _serve_frames, methods=["POST"]),
    Route("/downloads", _prepare_download, methods=["POST"]),
    Route("/downloads/{ticket}", _serve_download),
    Route("/files", _receive_file, methods=["POST"]),
    Route("/files/{fingerprint}", _serve_file),
    Route("/tab", _close_tab, methods=["DELETE"]),
]
