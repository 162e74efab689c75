"""Prepares the pages' code and assets before the first request needs them."""

import gc
from importlib import import_module

from explorer.lectures.student_address import is_loopback_only
from explorer.server.network import get_listening_address
from explorer.shell.handler import handle_request
from explorer.state.session import Session
from explorer.topics.registry import TOPICS
from explorer.views.assets import get_asset
from explorer.views.serialization import pack_page


def preload_modules() -> None:
    """Import what the home page needs, build its font, and exclude all of that from garbage collection.

    A server that other machines can reach also builds every topic's page once. An import takes many times longer
    while a class's requests contend for the GIL, and they would all wait for it.
    """
    import_module("explorer.topics.home.topic")
    get_asset("math.woff")
    if not is_loopback_only(get_listening_address()):
        for slug in TOPICS:
            pack_page(handle_request(Session(slug)))
        gc.collect()
    # Modules never become garbage, and each full collection would pause every request to traverse them.
    gc.freeze()
