"""The anywidget that carries the renderer's requests to a NotebookHost."""

import logging
from collections.abc import Sequence
from typing import Any

import anywidget
import traitlets

from explorer.notebook.host import NotebookHost
from explorer.views.assets import build_styles
from explorer.views.bundling import bundle_modules

_LOGGER = logging.getLogger(__name__)


class FigureWidget(anywidget.AnyWidget):
    """A page's figure and controls.

    Attributes:
        link: The link of the state on show. It follows the user's edits.
    """

    _esm = bundle_modules("notebook/widget.js")
    # The scope keeps the rules from applying to the notebook around the widget.
    _css = f"@scope (.be-widget) {{{build_styles().decode()}}}"
    # The first page is part of the state, so that it appears while the kernel is busy with later cells.
    _first_page = traitlets.Bytes().tag(sync=True)
    link = traitlets.Unicode(read_only=True)

    def __init__(self, host: NotebookHost) -> None:
        super().__init__(_first_page=host.pack_page())
        self._latest_host = host
        # One widget may be displayed several times. Each display has its own state.
        self._hosts: dict[str, NotebookHost] = {}
        self.set_trait("link", host.link)
        self.on_msg(self._handle_request)

    def _handle_request(self, _widget: Any, request: dict[str, Any], buffers: Sequence[memoryview]) -> None:
        if request["type"] == "close":
            self._hosts.pop(request["view_id"], None)
            return
        host = self._hosts.setdefault(request["view_id"], self._latest_host.clone())
        try:
            fields, content = host.answer_request(request, b"".join(buffers))
        except Exception:
            _LOGGER.exception("The %s request for %s failed.", request["type"], host.link)
            fields, content = {"failure": host.describe_failure()}, b""
        self.send(fields | {"view_id": request["view_id"], "request_id": request["request_id"]}, [content])
        if request["type"] == "page":
            self._latest_host = host
            self.set_trait("link", host.link)
