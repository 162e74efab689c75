"""Redirects a path that names no page.

Streamlit answers any path with its own document, and then opens a modal "Page not found" dialog, which is hidden here
but makes the page inert.
"""

from difflib import get_close_matches

from starlette.datastructures import Headers
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from explorer.topics.registry import HOME, PAGES

_MIN_SIMILARITY = 0.75


def find_page_path(path: str) -> str:
    """Return the path of the page whose slug is nearest to the first segment of `path`, or "" for the home page."""
    segment = path.strip("/").partition("/")[0].lower()
    (slug,) = get_close_matches(segment, PAGES, 1, _MIN_SIMILARITY) or [HOME]
    return "" if slug == HOME else slug


class PageRedirectMiddleware:
    """Replaces an HTML answer under `base_path` that is neither a page nor a download with a redirect to a page."""

    def __init__(self, app: ASGIApp, base_path: str) -> None:
        self._app, self._base_path = app, base_path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_under_base = scope.get("method") == "GET" and scope["path"].startswith(self._base_path)
        path = scope["path"].removeprefix(self._base_path) if is_under_base else ""
        if not path or (path in PAGES and path != HOME) or path.startswith("explorer-api/"):
            return await self._app(scope, receive, send)
        is_redirected = False

        async def send_or_redirect(message: Message) -> None:
            nonlocal is_redirected
            if message["type"] == "http.response.start" and _is_document(message):
                is_redirected, query = True, scope["query_string"].decode("latin-1")
                location = self._base_path + find_page_path(path) + (query and f"?{query}")
                await RedirectResponse(location)(scope, receive, send)
            elif not is_redirected:
                await send(message)

        return await self._app(scope, receive, send_or_redirect)


def _is_document(response_start: Message) -> bool:
    return Headers(raw=response_start.get("headers", [])).get("content-type", "").startswith("text/html")
