"""A path that names no page never reaches Streamlit's "Page not found" dialog."""

import pytest
from starlette.datastructures import Headers
from starlette.responses import Response

from explorer.app.redirects import PageRedirectMiddleware
from explorer.topics.registry import HOME, PAGES
from tests.waiting import run_coroutine


def get_location(path, media_type="text/html"):
    """Return where a GET of `path` under /class/ is redirected, or None."""
    messages = []

    async def send(message):
        messages.append(message)

    middleware = PageRedirectMiddleware(Response("content", media_type=media_type), "/class/")
    scope = {"type": "http", "method": "GET", "path": f"/class/{path}", "query_string": b"a=2&lang=zh"}
    run_coroutine(middleware(scope, None, send))
    start, _ = messages
    return Headers(raw=start["headers"]).get("location")


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("home", ""),
        ("nonsense", ""),
        ("index.html", ""),
        ("/example.org", ""),
        ("updatng", "updating"),
        ("MCMC", "mcmc"),
        ("naive_bayes", "naive-bayes"),
        ("course/lesson/3", "course"),
    ],
)
def test_an_unknown_path_opens_the_nearest_page_with_its_keys(path, expected):
    assert get_location(path) == f"/class/{expected}?a=2&lang=zh"


def test_pages_downloads_and_scripts_are_not_redirected():
    assert not any(get_location(path) for path in ("", "explorer-api/download/1", *set(PAGES) - {HOME}))
    assert get_location("static/js/index.js", "text/javascript") is None
