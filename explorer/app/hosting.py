"""What the app adds to Streamlit's server: routes, middleware and background tasks."""

import asyncio
import gc
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st
from starlette.middleware import Middleware
from starlette.routing import BaseRoute, Mount

from explorer.app.redirects import PageRedirectMiddleware
from explorer.server import api_routes
from explorer.server.asset_routes import create_asset_route
from explorer.server.preload import preload_modules
from explorer.server.static_compression import StaticCompressionMiddleware

_EXPIRY_INTERVAL_SECONDS = 15


def get_base_path() -> str:
    """Return the URL path of the home page, with a slash at both ends."""
    return "/".join(["", *filter(None, [st.get_option("server.baseUrlPath").strip("/")]), ""])


def create_routes() -> list[BaseRoute]:
    """Return the routes of the renderer's files and requests, under the base path."""
    return [create_asset_route(get_base_path()), Mount(f"{get_base_path()}explorer-api", routes=api_routes.ROUTES)]


def create_middleware() -> list[Middleware]:
    """Return the middleware that compresses Streamlit's scripts and redirects unknown paths."""
    return [
        Middleware(StaticCompressionMiddleware, path_prefix=f"{get_base_path()}static/"),
        Middleware(PageRedirectMiddleware, base_path=get_base_path()),
    ]


async def _expire_tabs() -> None:
    while True:
        await asyncio.sleep(_EXPIRY_INTERVAL_SECONDS)
        if api_routes.TAB_CACHE.remove_expired():
            # A page has reference cycles, which would keep its table in memory until the next full collection.
            gc.collect()


@asynccontextmanager
async def run_background_tasks(app: object) -> AsyncIterator[None]:
    """For the server's lifetime, expire idle tabs. At its start, import the topics while the browser loads."""
    tasks = [asyncio.create_task(_expire_tabs()), asyncio.create_task(asyncio.to_thread(preload_modules))]
    yield
    for task in tasks:
        task.cancel()
