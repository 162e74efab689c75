"""One notebook output's state, and the answers to its renderer's requests. web/notebook/widget.js sends them."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

from explorer.core.arrays import suppress_float_warnings
from explorer.core.errors import InputError
from explorer.core.query import Keys, build_link
from explorer.data.tables import File
from explorer.i18n.translator import Translator
from explorer.shell.handler import get_address_keys, handle_request, open_address
from explorer.state.session import Session
from explorer.topics.shared.tables.link_keys import EDIT_ID, FILE, FILE_ID
from explorer.views.assets import get_asset
from explorer.views.controls import Edit
from explorer.views.serialization import DEFAULT_OPTIONS, PackOptions, find_download, pack_frames, pack_page

_EMBED_KEY = "embed"

type Reply = tuple[dict[str, Any], bytes]


class _EmptyStorage(Mapping[str, str | None]):
    """A localStorage in which no entry exists. A notebook has no lectures and no course progress."""

    def __getitem__(self, name: str) -> None:
        return None

    def __iter__(self) -> Iterator[str]:
        return iter(())

    def __len__(self) -> int:
        return 0


class NotebookHost:
    """Holds what a browser tab holds in the served app: the address, the drafts and the files."""

    def __init__(self, slug: str, keys: Keys, file: File | None = None) -> None:
        self._slug, self._keys = slug, dict(keys)
        self._tab_state: dict[str, Any] = {}
        self._files: dict[str, File] = {}
        self._options = DEFAULT_OPTIONS
        if file:
            self._files[file.fingerprint] = file
            if not keys.get(EDIT_ID.name):
                self._keys |= {FILE.name: keys.get(FILE.name) or file.name, FILE_ID.name: file.fingerprint}
        self._apply_edits(self._slug, self._keys, ())

    @property
    def link(self) -> str:
        """The link of the state on show, as `explorer.analyze` takes it."""
        return build_link(self._slug, self._keys)

    def clone(self) -> Self:
        """Return a host that continues from this state independently."""
        clone = copy.copy(self)
        clone._files = dict(self._files)
        return clone

    def _apply_edits(self, slug: str, keys: Keys, edits: Sequence[Edit]) -> None:
        session = Session(tab_state=copy.deepcopy(self._tab_state), storage=_EmptyStorage(), find_file=self._files.get)
        open_address(session, slug, keys | {_EMBED_KEY: "true"})
        self._page = handle_request(session, edits)
        self._slug, self._tab_state = session.page, session.tab_state
        self._keys = {key: text for key, text in get_address_keys(session).items() if key != _EMBED_KEY}
        self._files |= {fingerprint: file for fingerprint, (file, _) in session.file_writes.items()}

    def pack_page(self) -> bytes:
        """Return the page on show, for the renderer's `update`."""
        return pack_page(self._page, self._options)

    def _build_download(self, name: str) -> Reply:
        if (download := find_download(self._page, name, self._options)) is None:
            return {}, b""
        with suppress_float_warnings():
            return {"file_name": download.file_name, "media_type": download.media_type}, b"".join(download.build())

    def _dispatch_request(self, request: Mapping[str, Any], content: bytes) -> Reply:
        match request["type"]:
            case "page":
                location = request.get("location")
                slug = location["page"] if location else self._slug
                keys = {"lang": self._keys["lang"]} | (location["keys"] or {}) if location else self._keys
                self._apply_edits(slug, keys, [Edit(**edit) for edit in request["edits"]])
                self._options = PackOptions.from_json(request["options"])
                return {}, self.pack_page()
            case "frames":
                return {}, pack_frames(self._page, request["plot"], request["slider"], self._options)
            case "asset":
                asset = get_asset(request["path"])
                return ({"media_type": asset.media_type}, asset.content) if asset else ({}, b"")
            case "upload":
                file = File(request["name"], content)
                self._files[file.fingerprint] = file
                return {"fingerprint": file.fingerprint}, b""
            case "download":
                return self._build_download(request["name"])
        raise ValueError(f"Unknown request type {request['type']!r}.")

    def answer_request(self, request: Mapping[str, Any], content: bytes = b"") -> Reply:
        """Return the JSON fields and the bytes that answer `request`. A refusal has the field `failure`."""
        try:
            return self._dispatch_request(request, content)
        except InputError as error:
            return {"failure": Translator(self._page.language).describe_error(error, {})}, b""

    def describe_failure(self) -> str:
        """Return the message for an unexpected exception, in the page's language."""
        return Translator(self._page.language)("notebook.failure")
