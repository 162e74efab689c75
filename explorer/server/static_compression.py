"""Compresses Streamlit's own scripts, which it serves uncompressed, once for all visitors."""

import gzip
from functools import partial

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send


class StaticCompressionMiddleware:
    """Caches the gzipped answer to each GET of a script or stylesheet under `path_prefix`.

    The files' names hold their content's hash, so the cache is bounded by the installed files and is never stale.
    """

    def __init__(self, app: ASGIApp, path_prefix: str) -> None:
        self._app, self._path_prefix = app, path_prefix
        self._responses: dict[str, tuple[bytes, dict[str, str]]] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "")
        is_static = scope.get("method") == "GET" and path.startswith(self._path_prefix) and "//" not in path
        if is_static and path.endswith((".js", ".css")) and "/." not in path and _accepts_gzip(scope):
            if path not in self._responses:
                await self._cache_response(scope, receive)
            if cached := self._responses.get(path):
                return await Response(cached[0], headers=cached[1])(scope, receive, send)
        return await self._app(scope, receive, send)

    async def _cache_response(self, scope: Scope, receive: Receive) -> None:
        messages: list[Message] = []

        async def record_message(message: Message) -> None:
            messages.append(message)

        await self._app({**scope, "headers": [], "extensions": {}}, receive, record_message)
        headers = Headers(raw=messages[0]["headers"])
        if messages[0]["status"] == 200 and "html" not in headers["content-type"]:
            content = b"".join(message.get("body", b"") for message in messages)
            kept_headers = {name: headers[name] for name in ("content-type", "cache-control") if name in headers}
            compressed = await run_in_threadpool(partial(gzip.compress, content, 6))
            self._responses[scope["path"]] = (
                compressed,
                kept_headers | {"content-encoding": "gzip", "vary": "Accept-Encoding"},
            )


def _accepts_gzip(scope: Scope) -> bool:
    return "gzip" in Headers(scope=scope).get("accept-encoding", "")
