"""Serves the renderer's files, compressed and cacheable."""

import gzip
import hashlib
from functools import cache
from importlib import metadata

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from explorer.views.assets import ASSET_DISTRIBUTIONS, WEB_DIRECTORY, get_asset

_GZIP_LEVEL = 6
_HEADERS = {"Cache-Control": "public, max-age=31536000, immutable", "Content-Encoding": "gzip"}


@cache
def get_asset_directory_name() -> str:
    """Return the URL directory of the renderer's files. It changes with their content, so they never expire."""
    digest = hashlib.sha256(" ".join(map(metadata.version, ASSET_DISTRIBUTIONS)).encode())
    for file in sorted([*WEB_DIRECTORY.rglob("*.*"), WEB_DIRECTORY.parent / "views" / "palette.py"]):
        digest.update(file.read_bytes())
    return f"explorer-{digest.hexdigest()[:10]}"


@cache
def _compress_asset(path: str) -> tuple[bytes, str]:
    if (asset := get_asset(path)) is None:
        raise HTTPException(404)
    return gzip.compress(asset.content, _GZIP_LEVEL), asset.media_type


def _serve_asset(request: Request) -> Response:
    content, media_type = _compress_asset(request.path_params["path"])
    return Response(content, headers=_HEADERS, media_type=media_type)


def create_asset_route(base_path: str) -> Route:
    """Return the route for the renderer's files."""
    return Route(f"{base_path}{get_asset_directory_name()}/{{path:path}}", _serve_asset)
