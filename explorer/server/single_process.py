"""Serves the app in this process."""

import threading
import time

from explorer.server import streamlit_compat
from explorer.server.network import find_lan_address
from explorer.server.ports import is_listening
from explorer.server.settings import APP_SCRIPT, Settings
from explorer.server.startup_message import announce_startup


def _announce_when_listening(settings: Settings) -> None:
    while not is_listening(settings.address, settings.port):
        time.sleep(0.05)
    announce_startup(settings)


def serve(settings: Settings) -> None:
    """Run Streamlit until it is stopped."""
    streamlit_compat.disable_address_lookups(find_lan_address)
    threading.Thread(target=_announce_when_listening, args=[settings], daemon=True).start()
    # Of two flags with one name, the later one applies.
    overrides = [f"--server.address={settings.address}", f"--server.port={settings.port}"]
    streamlit_compat.run_streamlit(APP_SCRIPT, [*settings.flags, *overrides, "--logger.hideWelcomeMessage=true"])
