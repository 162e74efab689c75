"""A tab without a browser: it keeps the state as the HTTP transport does, and calls the shell directly."""

import json

from explorer.core.arrays import suppress_float_warnings
from explorer.core.query import build_link, split_link
from explorer.data.tables import File
from explorer.shell.handler import get_address_keys, handle_request, open_address
from explorer.state.session import Session
from explorer.views.controls import Button, Control, Edit, FileInput, TextBox
from explorer.views.elements import Note
from explorer.views.serialization import pack_page


class _Storage(dict):
    """localStorage, of which every entry comes with each request."""

    def __contains__(self, name):
        return True

    def __missing__(self, name):
        return None


class Client:
    """`page` is the Page on show, and `slug` and `keys` are its address. Pass one `storage` to share a browser."""

    def __init__(self, link="", storage=None):
        self.storage = _Storage() if storage is None else storage
        self.tab_state, self.files, self.history = {}, {}, []
        self.slug, self.keys = "", {}
        self.open(link)

    def _request(self, slug, keys, edits=()):
        session = Session(
            language=self.keys.get("lang", "en"),
            tab_state=json.loads(json.dumps(self.tab_state)),
            storage=self.storage,
            find_file=self.files.get,
        )
        open_address(session, slug, keys)
        with suppress_float_warnings():
            self.page = handle_request(session, edits)
            self.packed_page = pack_page(self.page)
        self.slug, self.keys, self.tab_state = session.page, get_address_keys(session), session.tab_state
        self.storage.update(session.storage_writes)
        self.files.update({fingerprint: file for fingerprint, (file, _) in session.file_writes.items()})
        return self

    def _push(self):
        if self.history[-1:] != [self.link]:
            self.history.append(self.link)
        return self

    @property
    def link(self):
        return build_link(self.slug, self.keys)

    def open(self, link):
        """Follow a link. A bare slug is what the menu opens."""
        slug, query = split_link(link)
        return self._request(slug, dict(query.keys))._push()

    def reload(self):
        return self._request(self.slug, self.keys)

    def go_back(self):
        self.history.pop()
        return self.open(self.history.pop())

    def send(self, *edits):
        return self._request(self.slug, self.keys, edits)._push()

    def change(self, is_drag=False, **changes):
        """Change controls by key."""
        return self.send(Edit(changes, is_drag=is_drag))

    def press(self, name, **fields):
        """Click the button with this label or name. `fields` override the texts of the page's fields."""
        button = next(one for one in self.list_elements(Button) if name in (one.label, one.name))
        texts = {box.key: box.text for box in self.list_elements(TextBox) if box.is_field}
        return self.send(Edit(button.changes, button.action, texts | fields))

    def upload(self, name, content):
        file = File(name, content)
        self.files[file.fingerprint] = file
        return self.send(Edit(action=self.list_elements(FileInput)[0].key, file_id=file.fingerprint))

    def list_elements(self, element_type):
        return [element for element in self.page.iterate() if isinstance(element, element_type)]

    def get_element(self, name):
        """Return the element with this name or control key, or None."""
        return next((one for one in self.page.iterate() if name in (one.name, getattr(one, "key", None))), None)

    @property
    def errors(self):
        """The messages beside controls, then the alerts."""
        alerts = [note.text for note in self.list_elements(Note) if note.role == "rejected" and not note.lead]
        return [control.error for control in self.list_elements(Control) if control.error] + alerts
